"""The edits that lie between two free texts."""

from collections.abc import Iterator
from os.path import commonprefix

from rapidfuzz.distance import LCSseq

from feint.text.edits import Change, Edit
from feint.text.words import TOKEN


def diff(original: str, changed: str, field: str = "text") -> Change:
    """Edits of whole words and marks that turn one text into the other, and keep as many as possible."""
    edits = []
    start = other_start = 0
    for (end, next_start), (other_end, next_other_start) in _kept(original, changed):
        removed, added = original[start:end], changed[other_start:other_end]
        if removed != added:
            lead = _shared_space(removed, added)
            trail = _shared_space(removed[lead:][::-1], added[lead:][::-1])
            edits.append(Edit(field, start + lead, end - trail, added[lead : len(added) - trail]))
        start, other_start = next_start, next_other_start
    return tuple(edits)


def _kept(original: str, changed: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Where each token that stays lies in both texts, and then their ends."""
    before, after = list(TOKEN.finditer(original)), list(TOKEN.finditer(changed))
    for block in LCSseq.opcodes([token[0] for token in before], [token[0] for token in after]).as_matching_blocks():
        for offset in range(block.size):
            yield before[block.a + offset].span(), after[block.b + offset].span()
    yield (len(original),) * 2, (len(changed),) * 2


def _shared_space(first: str, second: str) -> int:
    shared = commonprefix([first, second])  # noqa: RUF071 (these are not paths)
    return len(shared) - len(shared.lstrip())
