"""A user's pairs of an original and a perturbed text."""

from typing import Any

from feint.data.columns import NO_LABEL
from feint.data.dataset import Dataset
from feint.data.sources import open_table
from feint.protocol.errors import InputError, listing
from feint.tasks.classification import Classification
from feint.tasks.known import TASKS

COLUMNS = ("original", "perturbed")


def read_pairs(data: Any, encoding: str | None = None) -> Dataset:
    """Each sample has the two texts as its fields."""
    table = open_table(data, COLUMNS, encoding)
    if table.columns and not set(COLUMNS) <= set(table.columns):
        raise InputError(
            f"{table.name} needs the columns original and perturbed; "
            f"its columns are {listing(map(repr, table.columns.values()))}"
        )
    return Dataset(table, TASKS[Classification.name], text=COLUMNS, label=NO_LABEL)
