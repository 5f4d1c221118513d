"""The score of a finding: how likely it is that all of its edits are sound."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Gt, Lt

from feint.protocol.requests import Steps, ask
from feint.text.edits import Change, Edit
from feint.text.words import changed_sentences
from feint.threats.space import Space, Verdict
from feint.threats.synonym.context import Context
from feint.threats.synonym.features import Features, zipf
from feint.threats.synonym.score import MIN_SOUNDNESS, logit, probability

LANGUAGE_MODEL = "distilbert/distilgpt2"


@dataclass(frozen=True)
class Soundness:
    """Scores each edit again, now with the fluency of its sentence. Their product must reach `min_soundness`."""

    min_soundness: Annotated[float, Gt(0), Lt(1)] = MIN_SOUNDNESS
    language_model: str = LANGUAGE_MODEL
    early: ClassVar[bool] = False

    def load(self) -> None:
        from feint.models.causal_lm import causal_lm

        causal_lm(self.language_model)

    def __call__(self, space: Space, changes: Sequence[Change]) -> Steps[list[Verdict]]:
        priors = {edit: math.exp(-space.cost((edit,))) for change in changes for edit in change}
        features = yield from finding_features(space.fields, priors, self.language_model)
        scores = [math.prod(probability("finding", features[edit]) for edit in change) for change in changes]
        return [
            Verdict(score >= self.min_soundness and not _repeats(space, change), {"soundness": round(score, 3)})
            for score, change in zip(scores, changes, strict=True)
        ]


def finding_features(
    fields: Mapping[str, str], priors: Mapping[Edit, float], model: str
) -> Steps[dict[Edit, Features]]:
    """`priors` has each edit's probability as a candidate."""
    from feint.models.causal_lm import causal_lm

    pairs = {edit: _before_and_after(fields, edit) for edit in priors}
    texts = list(dict.fromkeys(text for pair in pairs.values() for text in pair))
    likelihoods = dict(zip(texts, (yield from ask(causal_lm(model), texts)), strict=True))
    features = {}
    for edit, (before, after) in pairs.items():
        gain = likelihoods[after].log_probability - likelihoods[before].log_probability
        features[edit] = {
            "candidate": logit(priors[edit]),
            "fluency_gain": min(max(gain, -14), 3),
            # A rarer word lowers a text's probability even where it fits.
            "zipf_gain": zipf(edit.replacement) - zipf(fields[edit.field][edit.start : edit.end]),
        }
    return features


def _before_and_after(fields: Mapping[str, str], edit: Edit) -> tuple[str, str]:
    ((_, start, end),), text = changed_sentences(fields, (edit,)), fields[edit.field]
    context = Context.around(text[start:end], edit.start - start, edit.end - start)
    return context.filled(text[edit.start : edit.end]), context.filled(edit.replacement)


def _repeats(space: Space, change: Change) -> bool:
    """Whether two different words of one sentence became the same, as in "dull and dull"."""
    for field, start, end in changed_sentences(space.fields, change):
        inside = [edit for edit in change if edit.field == field and start <= edit.start < end]
        swaps = {(_bare(space.original(edit)), _bare(edit.replacement)) for edit in inside}
        if len({new for _, new in swaps}) < len(swaps):
            return True
    return False


def _bare(words: str) -> str:
    return words.lower().removeprefix("a ").removeprefix("an ")
