"""Synonyms that a reader would accept in their sentence, each at the price of its risk."""

import math
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt, Lt

from feint.lexicon import dictionary, thesaurus, wordnet
from feint.protocol.requests import Steps
from feint.threats.space import Scope, Site
from feint.threats.synonym.features import MASKED_LM, options
from feint.threats.synonym.score import MIN_SOUNDNESS, probability
from feint.threats.threat import Candidates

_BENEFIT_OF_DOUBT = 0.85
"""A change may start this far under the cut-off, as the check of a finding knows more and may raise its score."""


@dataclass(frozen=True)
class FittingSynonyms(Candidates):
    """An option costs -log of its probability of being sound, so the allowance bounds their product."""

    min_soundness: Annotated[float, Gt(0), Lt(1)] = MIN_SOUNDNESS
    masked_lm: str = MASKED_LM

    def load(self) -> None:
        from feint.models.masked_lm import masked_lm

        masked_lm(self.masked_lm)
        wordnet.table()
        thesaurus.table()
        dictionary.spellings()

    def allowance(self) -> float:
        return -math.log(self.min_soundness * _BENEFIT_OF_DOUBT)

    def sites(self, scope: Scope) -> Steps[list[Site]]:
        sites = []
        for place, offered in (yield from options(scope, self.masked_lm)):
            # Rounding keeps the last bits of a batched model's answer from changing a run.
            priced = sorted((round(-math.log(probability("candidate", known)), 2), edit) for edit, known in offered)
            if kept := [(cost, edit) for cost, edit in priced if cost <= self.allowance()]:
                sites.append(Site(place.span, [edit for _, edit in kept], [cost for cost, _ in kept]))
        return sites
