"""How far apart two vectors, two sets of words or two bags of word vectors lie."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from feint.protocol.outputs import Floats


def vector_distances(first: Floats, second: Floats) -> tuple[float, float, float | None]:
    """The Euclidean and Manhattan distances, and the cosine, which a zero vector doesn't have."""
    from scipy.spatial import distance

    u, v = np.asarray(first, np.float64), np.asarray(second, np.float64)
    cosine = 1 - float(distance.cosine(u, v)) if u.any() and v.any() else None
    return float(distance.euclidean(u, v)), float(distance.cityblock(u, v)), cosine


def angular_similarity(cosine: float) -> float:
    return 1 - math.acos(max(-1.0, min(cosine, 1.0))) / math.pi


def jaccard(first: Collection[str], second: Collection[str]) -> float:
    union = {*first, *second}
    return len(set(first) & set(second)) / len(union) if union else 1.0


def word_movers_distance(
    first: Sequence[str], second: Sequence[str], matrix: Callable[[Sequence[str]], Any]
) -> float | None:
    """`matrix` gives a row for each word. None if either text has no words."""
    import ot

    if not first or not second:
        return None
    # Under a metric, the weight that both texts give a word stays put, so only the surplus is moved.
    ours, theirs = (
        Counter({word: count * len(other) for word, count in Counter(text).items()})
        for text, other in ((first, second), (second, first))
    )
    sources, sinks = ours - theirs, theirs - ours
    if not sources:
        return 0.0
    costs = ot.dist(*(np.asarray(matrix(list(side)), np.float64) for side in (sources, sinks)), metric="euclidean")
    weights = (np.array(list(side.values())) / (len(first) * len(second)) for side in (sources, sinks))
    return float(ot.emd2(*weights, costs, numItermax=10**8))
