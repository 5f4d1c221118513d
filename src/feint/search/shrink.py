"""Undoing the edits that a finding doesn't need."""

from collections.abc import Callable

from feint.protocol.requests import Steps, score
from feint.search.base import Row
from feint.text.edits import Change, Edit, without


def shrink(row: Row, change: Change, worth: Callable[[Edit], float]) -> Steps[Change]:
    """Drop each edit whose loss leaves the goal reached, least worth first."""
    for edit in sorted(change, key=worth):
        if len(change) == 1 or not row.remaining():
            break
        if (yield from score([without(change, edit)]))[0].margin < 0:
            change = without(change, edit)
    return change
