"""A rough, small vector for any string, misspelt or not: the mean of its word pieces' vectors.

The table is bundled, so the default search needs no model. scripts/build_word_pieces.py writes it.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from feint.protocol.outputs import Floats


class Sketches(NamedTuple):
    tone: Floats
    """How pleasant each string is, in standard deviations of English words."""
    topic: Floats
    """A row for each string, of length about 1 for a word."""
    pieces: Floats


@cache
def load() -> tuple[Any, Floats]:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    with (files(__package__) / "data/word_pieces.npz").open("rb") as file, np.load(file) as stored:
        pieces, table = stored["pieces"].tobytes().decode().split("\n"), stored["levels"] * stored["steps"]
    vocabulary = {piece: index for index, piece in enumerate([*pieces, "[UNK]"])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    return tokenizer, np.vstack([table, np.zeros_like(table[0])])


def sketch(strings: Sequence[str]) -> Sketches:
    tokenizer, table = load()
    readable = [string.encode(errors="replace").decode() for string in strings]
    ids = [encoding.ids or [len(table) - 1] for encoding in tokenizer.encode_batch_fast(readable)]
    counts = np.array(list(map(len, ids)))
    sums = np.add.reduceat(table[list(chain.from_iterable(ids))], counts.cumsum() - counts)
    pieces = counts.astype(np.float32)
    # One strong piece colours a whole word, so tone fades more slowly than a mean would.
    return Sketches(sums[:, 0] / np.sqrt(pieces), sums[:, 1:] / pieces[:, None], pieces)
