"""The shape that every source of data is read into."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

Record = tuple[int | None, Mapping[str, Any]]
"""A row's line in its file, where it has one, and its cells by column key."""

MAX_TEXT = 1_000_000
"""The most characters in one text."""


def column_key(name: object) -> str:
    """The form in which two spellings of a column's name are equal."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", str(name)).casefold().strip())


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, str]
    """From each column's key to its name as the user spelled it."""
    records: Callable[[], Iterator[Record]]
    """Reads from the start on each call, so a file is never held in memory."""
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The names behind a numbered column, where the source states them."""


def from_objects(name: str, objects: Callable[[], Iterable[tuple[int | None, Any]]]) -> Table:
    """A table of dicts, (text, label) pairs, (text, text, label) triples or bare strings."""
    keys: dict[Any, str] = {}

    def records() -> Iterator[Record]:
        for line, item in objects():
            cells = _as_cells(item)
            keys.update({column: column_key(column) for column in cells if column not in keys})
            yield line, {keys[column]: cell for column, cell in cells.items()}

    for _ in islice(records(), 1000):
        pass
    return Table(name, {key: str(column) for column, key in keys.items()}, records)


def _as_cells(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if isinstance(item, list | tuple):
        if len(item) == 2 and isinstance(item[0], list | tuple):
            item = (*item[0], item[1])
        if len(item) in (2, 3):
            return dict(zip(("text", "label") if len(item) == 2 else ("text1", "text2", "label"), item, strict=True))
    return {"text": item}
