"""Whether a changed text still says the same: each must entail the other."""

from collections.abc import Sequence

from feint.protocol.requests import Steps, ask

DEFAULT_JUDGE = "cross-encoder/nli-deberta-v3-xsmall"
SECOND_JUDGE = "cross-encoder/nli-MiniLM2-L6-H768"
"""Stands in when the default judge is itself the victim."""


def mutual_entailment(pairs: Sequence[tuple[str, str]], judge: str = DEFAULT_JUDGE) -> Steps[list[float]]:
    """For each pair of sentences, the probability of entailment in the weaker direction."""
    from feint.models.entailment import entailment

    both_ways = yield from ask(entailment(judge), [*pairs, *(pair[::-1] for pair in pairs)])
    return list(map(min, both_ways[: len(pairs)], both_ways[len(pairs) :]))
