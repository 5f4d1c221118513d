"""Conditions on a whole change. Each is judged against the original, never the previous step."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, ClassVar

from annotated_types import Ge, Le
from rapidfuzz.distance import Levenshtein

from feint.metrics.meaning import DEFAULT_JUDGE, mutual_entailment
from feint.protocol.requests import Steps, at_once
from feint.text.edits import Change, excerpt
from feint.text.words import changed_sentences
from feint.threats.space import Space, Verdict


@dataclass(frozen=True)
class EditDistance:
    """The Levenshtein distances of the edits add up to no more than `max_distance` characters."""

    max_distance: Annotated[int, Ge(1)]
    early: ClassVar[bool] = True

    def __call__(self, space: Space, changes: Sequence[Change]) -> Steps[list[Verdict]]:
        distances = (sum(Levenshtein.distance(space.original(e), e.replacement) for e in c) for c in changes)
        return at_once([Verdict(distance <= self.max_distance) for distance in distances])


@dataclass(frozen=True)
class KeepsMeaning:
    """Each changed sentence and its original entail one another."""

    judge: str = DEFAULT_JUDGE
    min_entailment: Annotated[float, Ge(0), Le(1)] = 0.5
    early: ClassVar[bool] = False

    def load(self) -> None:
        from feint.models.entailment import entailment

        entailment(self.judge)

    def __call__(self, space: Space, changes: Sequence[Change]) -> Steps[list[Verdict]]:
        pairs = [
            [
                (space.original(span), excerpt(space.fields, span, change))
                for span in changed_sentences(space.fields, change)
            ]
            for change in changes
        ]
        scores = iter((yield from mutual_entailment([pair for group in pairs for pair in group], self.judge)))
        weakest = [min(islice(scores, len(group))) for group in pairs]
        return [Verdict(score >= self.min_entailment, {"entailment": round(score, 3)}) for score in weakest]
