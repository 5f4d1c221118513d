"""How much of a dependency parse is right."""

from collections.abc import Sequence
from typing import NamedTuple

from feint.metrics.intervals import ratio


class Arc(NamedTuple):
    head: int
    label: str


def attachment_scores(
    parsed: Sequence[Arc], gold: Sequence[Arc], *, punctuation: bool = True
) -> tuple[float | None, float | None]:
    """UAS and LAS over tokens. Without `punctuation`, those whose gold label is punct don't count."""
    pairs = [(arc, right) for arc, right in zip(parsed, gold, strict=True) if punctuation or right.label != "punct"]
    heads = sum(arc.head == right.head for arc, right in pairs)
    return ratio(heads, len(pairs)), ratio(sum(arc == right for arc, right in pairs), len(pairs))
