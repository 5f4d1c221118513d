"""SQuAD's scores of an answer against the gold ones."""

import re
import string
from collections import Counter
from collections.abc import Iterable

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def _tokens(answer: str) -> list[str]:
    return _ARTICLE.sub(" ", str(answer).lower().translate(_NO_PUNCTUATION)).split()


def exact_match(answer: str, gold: Iterable[str]) -> bool:
    return any(_tokens(answer) == _tokens(right) for right in gold)


def answer_f1(answer: str, gold: Iterable[str]) -> float:
    given = Counter(_tokens(answer))

    def f1(right: Counter[str]) -> float:
        size = given.total() + right.total()
        return 2 * (given & right).total() / size if size else 1.0

    return max(f1(Counter(_tokens(right))) for right in gold)
