"""Whether a sentence is English, so that English synonyms stay out of other languages."""

from collections.abc import Sequence

from feint.lexicon.dictionary import spellings
from feint.lexicon.english import STOP_WORDS

_FOREIGN = frozenset(
    """
    der das dem den ein eine einen und ist nicht sehr ich mit auf aber auch sind wir zu für
    le la les un une des du est et très je ce il elle pas mais avec sont dans qui que
    el los las es muy una pero por del con y se su de en
    di che è molto non sono gli uma não muito com
    het een niet zeer van och är inte er og ikke det jest nie się bardzo
    """.split()  # noqa: SIM905
)
"""Common words of languages that share many spellings with English."""


def is_english(words: Sequence[str]) -> bool:
    lower = [word.lower() for word in words if word.isalpha()]
    english, foreign = sum(word in STOP_WORDS for word in lower), sum(word in _FOREIGN for word in lower)
    known = sum(word in spellings() for word in lower)
    return (not foreign or english > foreign) and known >= 0.6 * len(lower)
