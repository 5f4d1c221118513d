"""Random changes: the baseline that every search must beat."""

from dataclasses import dataclass

import numpy as np

from feint.protocol import access
from feint.protocol.access import Capability
from feint.protocol.requests import Steps, score
from feint.search.base import Row, Search, claim_any
from feint.text.edits import Change
from feint.threats.space import Space


def random_change(space: Space, rng: np.random.Generator, size: int) -> Change:
    """A random option at each of `size` random sites."""
    chosen = np.sort(rng.choice(len(space.sites), size, replace=False, shuffle=False)).tolist()
    options = [space.sites[index].options for index in chosen]
    return tuple([some[int(draw * len(some))] for some, draw in zip(options, rng.random(size).tolist(), strict=True)])


@dataclass(frozen=True)
class RandomSampling(Search):
    """Draws the number of edits, their sites and their options uniformly, and never learns."""

    @property
    def needs(self) -> Capability:
        return access.DECISION

    def __call__(self, row: Row) -> Steps[None]:
        seen: set[Change] = set()
        stale = 0
        while stale < 50:  # By then a small space is all but used up.
            # Batches grow with the queries spent, so that an early find wastes few.
            sizes = row.rng.integers(1, row.space.limit + 1, min(4 + len(seen) // 4, 64)).tolist()
            drawn = dict.fromkeys(random_change(row.space, row.rng, size) for size in sizes)
            changes = yield from row.space.admissible([change for change in drawn if change not in seen])
            seen.update(changes)
            stale = 0 if changes else stale + 1
            if (yield from claim_any(changes, (yield from score(changes)))):
                return
