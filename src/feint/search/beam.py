"""Greedy and beam search: every step scores every edit anew."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from annotated_types import Ge

from feint.protocol.requests import CALL_SIZE, Steps, score
from feint.search.base import Row, Search, claim_any
from feint.text.edits import Change, combine
from feint.threats.space import Space


@dataclass(frozen=True)
class Beam(Search):
    """Add one edit to each of the `width` changes with the lowest margin. A width of 1 is greedy search."""

    width: Annotated[int, Ge(1)] = 1

    def __call__(self, row: Row) -> Steps[None]:
        beam: list[Change] = [()]
        for _ in range(row.space.limit):
            longer, best = extensions(row.space, beam), dict[Change, float]()
            while chunk := list(islice(longer, CALL_SIZE)):
                changes = yield from row.space.admissible(chunk)
                scores = yield from score(changes)
                if (yield from claim_any(changes, scores)):
                    return
                best |= {c: r.margin for c, r in zip(changes, scores.readings, strict=True) if r.margin > 0}
            beam = heapq.nsmallest(self.width, best, key=best.__getitem__)


def extensions(space: Space, changes: Sequence[Change]) -> Iterator[Change]:
    """Each change with one more edit, at a site that it hasn't used."""
    for change in changes:
        used = set(map(space.site_of, change))
        for index, site in enumerate(space.sites):
            if index not in used:
                yield from (combine(*change, edit) for edit in site.options)
