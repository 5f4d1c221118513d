"""Stretches of a sample that no edit may touch."""

from collections.abc import Iterable, Iterator, Mapping

import regex

from feint.text.sample import Span

NUMBER = r"\b\w*\d\w*+"
URL = r"(?i)\b(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]++@[\w.-]+|\b[\w-]{1,63}+\.(?:(?:com|org|net|io|edu|gov)\b|[a-z]{2,6}/)\S*"
PLACEHOLDER = r"\{[^{}\n]{0,200}\}|</?[A-Za-z][^<>\n]{0,200}>|&\w{2,8};|(?<!\w)@\w+"


def matches(fields: Mapping[str, str], patterns: Iterable[str]) -> Iterator[Span]:
    for pattern in patterns:
        for name, text in fields.items():
            for found in regex.finditer(pattern, text):
                yield Span(name, *found.span())


class Protection:
    """Answers whether a stretch may be edited, in time that doesn't grow with the number of spans."""

    def __init__(self, fields: Mapping[str, str], spans: Iterable[Span]) -> None:
        self._locked = {name: bytearray(len(text)) for name, text in fields.items()}
        for field, start, end in spans:
            self._locked[field][start:end] = b"\1" * (end - start)

    def covers(self, field: str, start: int, end: int) -> bool:
        locked = self._locked[field]
        if start == end:
            # An insertion beside a protected span would fuse with it.
            start, end = max(start - 1, 0), end + 1
        return locked.find(1, start, end) >= 0
