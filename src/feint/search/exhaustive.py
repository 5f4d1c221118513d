"""Every allowed change, fewest edits first. It is the search that can prove."""

from dataclasses import dataclass
from itertools import islice

from feint.protocol import access
from feint.protocol.access import Capability
from feint.protocol.requests import CALL_SIZE, Steps, prove, score
from feint.search.base import Row, Search, claim_any


@dataclass(frozen=True)
class Exhaustive(Search):
    @property
    def needs(self) -> Capability:
        return access.DECISION

    def __call__(self, row: Row) -> Steps[None]:
        # Where the budget rules a proof out, the fast copy may as well do the scoring.
        exact = row.can_prove and (not row.screens or row.space.size(min(row.remaining(), 10**6)) is not None)
        yield from enumerate_space(row, exact=exact)


def enumerate_space(row: Row, *, exact: bool) -> Steps[None]:
    everything, size = row.space.changes(), 8
    while chunk := list(islice(everything, size)):
        changes = yield from row.space.admissible(chunk)
        if (yield from claim_any(changes, (yield from score(changes, exact=exact)))):
            return
        size = min(2 * size, CALL_SIZE)
    if exact:
        yield from prove()
