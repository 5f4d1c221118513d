"""Counter-fitting (Mrkšić et al. 2016): synonyms attract, antonyms repel, and neighbours stay as near as they were."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from feint.protocol.outputs import Floats

_CHUNK = 512


class Pairs(NamedTuple):
    rows: NDArray[np.intp]
    """Two rows of the vectors for each pair."""
    weights: Floats


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return scaled


def cosines(vectors: Floats, rows: NDArray[np.intp]) -> Floats:
    chunks = np.array_split(rows, len(rows) // _CHUNK + 1)
    return np.concatenate([np.einsum("ij,ij->i", vectors[chunk[:, 0]], vectors[chunk[:, 1]]) for chunk in chunks])


def counter_fit(vectors: Floats, synonyms: Pairs, antonyms: Pairs, anchor: float, steps: int) -> Floats:
    """Vectors of length 1, after some steps on the weighted hinges of all pairs at once.

    Synonyms are drawn to a cosine of 1 and antonyms pushed to 0, as in the paper. To preserve the space, each
    word is tied to its own first vector with the weight `anchor`, where the paper ties it to its neighbours.
    """
    first = current = unit(vectors)
    attraction = _symmetric(synonyms, len(vectors))
    # Dividing by a word's stiffness keeps the step stable however many pairs it is in.
    stiffness = anchor + (attraction + _symmetric(antonyms, len(vectors))).sum(axis=1)[:, None]
    for _ in range(steps):
        overlap = cosines(current, antonyms.rows).clip(0)
        repulsion = _symmetric(Pairs(antonyms.rows, antonyms.weights * overlap), len(vectors))
        force = anchor * first + (attraction - repulsion) @ current
        current = unit(current + force / stiffness)
    return current


def _symmetric(pairs: Pairs, size: int) -> sparse.csr_array:
    one_way = sparse.csr_array((pairs.weights.astype(np.float32), pairs.rows.T), shape=(size, size))
    return one_way + one_way.T
