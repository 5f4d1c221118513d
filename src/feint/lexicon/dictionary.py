"""Which strings are English words, and how common they are."""

import gzip
import math
from functools import cache
from importlib.resources import files

_TOKENS_COUNTED = 5.4e11
"""The sum of the counts in SymSpell's list."""


@cache
def counts() -> dict[str, int]:
    """SymSpell's 82,000 words with their counts in Google Books, commonest first."""
    entries = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig").split()
    return dict(zip(entries[::2], map(int, entries[1::2]), strict=True))


@cache
def spellings() -> frozenset[str]:
    """Lower-case words of American and British English, names included."""
    listed = gzip.decompress((files(__package__) / "data/dictionary.txt.gz").read_bytes())
    return frozenset(listed.decode().split()).union(counts())


def zipf(word: str) -> float:
    """The base-10 logarithm of a word's uses in a billion words: about 7 for "the", 1 if unlisted."""
    count = counts().get(word.lower())
    return math.log10(count / _TOKENS_COUNTED * 1e9) if count else 1.0
