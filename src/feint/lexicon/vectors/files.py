"""Text files of word vectors: on each line a word and its numbers, after word2vec's header if there is one."""

import gzip
import zlib
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import numpy as np

from feint.protocol.errors import InputError, one_line
from feint.protocol.outputs import Floats

_REMEDY = "give a GloVe, word2vec or counter-fitted file in UTF-8 text, not a binary one"


def read_vectors(path: Path) -> tuple[list[str], Floats]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return _parse(path, file)
    except (UnicodeError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"can't read word vectors from {path} ({one_line(error, 120)}); {_REMEDY}") from error


def _parse(path: Path, file: Iterable[str]) -> tuple[list[str], Floats]:
    # Only ASCII spaces separate: GloVe has words that are, or hold, a no-break space.
    lines = ((number, fields) for number, line in enumerate(file, 1) if (fields := line.encode().split()))
    first = list(islice(lines, 1))
    if not first:
        raise InputError(f"{path} holds no word vectors; {_REMEDY}")
    top, promised = first[0][1], None
    if len(top) == 2 and all(map(bytes.isdigit, top)):
        (promised, size), first = map(int, top), []
    else:
        size = len(top) - 1
    words, rows = [], []
    for number, fields in chain(first, lines):
        if (row := _numbers(fields, size)) is None:
            wanted = f"a word and {size} finite numbers" if size > 1 else "a word and its numbers, parted by spaces"
            raise InputError(f"{path}, line {number}: expected {wanted}; {_REMEDY}")
        words.append(b" ".join(fields[:-size]).decode())
        rows.append(row)
    if not words or promised not in (None, len(words)):
        raise InputError(f"{path} has {len(words)} word vectors, but its first line says {promised}; correct either")
    return words, np.stack(rows)


def _numbers(fields: list[bytes], size: int) -> Floats | None:
    """A line's vector. A word may hold spaces, as GloVe's ". . ." does, but a number there is one too many."""
    if not 1 < size < len(fields) or any(part[-1:].isdigit() for part in fields[1:-size]):
        return None
    try:
        with np.errstate(over="ignore"):
            row = np.array(fields[-size:], np.float32)
    except ValueError:
        return None
    return row if np.isfinite(row).all() else None
