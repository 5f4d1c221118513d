"""The wider search for rows that survive the surrogate. It assumes nothing about how edits combine."""

import heapq
from collections.abc import Mapping

from feint.protocol.requests import Steps, claim, score
from feint.search.base import Row
from feint.search.sampling import random_change
from feint.text.edits import Change, combine, without

_PARENTS = 12
_STALE_ROUNDS = 30
"""Rounds without a new change, after which a small space is all but used up."""


def evolve(row: Row, known: Mapping[Change, float], queries: int) -> Steps[None]:
    """Mutate the changes with the lowest margins, starting from those already scored."""
    seen, stale, spent = set(known), 0, 0
    ranked = [(margin, 0, change) for change, margin in known.items() if margin > 0 and row.space.holds(change)]
    while spent < queries and stale < _STALE_ROUNDS:
        ranked = heapq.nsmallest(_PARENTS, ranked)
        parents = [change for *_, change in ranked]
        children = dict.fromkeys(_child(row, parents) for _ in range(min(16 + spent // 8, 128)))
        changes = yield from row.space.admissible([child for child in children if child not in seen][: queries - spent])
        seen.update(children)
        stale, spent = (0 if changes else stale + 1), spent + len(changes)
        scores = yield from score(changes)
        for change, reading in sorted(zip(changes, scores.readings, strict=True), key=lambda pair: len(pair[0])):
            if reading.margin > 0:
                # Of equals the newest rank first, so that on flat scores the search keeps moving.
                ranked.append((reading.margin, -spent, change))
            elif (yield from claim_shrunk(row, change)):
                return


def claim_shrunk(row: Row, flip: Change) -> Steps[bool]:
    """Undo each edit that the flip can do without, and claim what is left."""
    for edit in flip:
        if len(flip) > 1 and row.remaining() and (yield from score([without(flip, edit)]))[0].margin < 0:
            flip = without(flip, edit)
    return (yield from claim(flip))


def _child(row: Row, parents: list[Change]) -> Change:
    space, (kind, first, second, place, option, dropped) = row.space, row.rng.random(6).tolist()
    if not parents or kind < 0.15:
        return random_change(space, row.rng, 1 + int(first**0.5 * space.limit))
    by_site = {space.site_of(edit): edit for edit in parents[int(first**2 * len(parents))]}
    if kind < 0.3:
        by_site |= {space.site_of(edit): edit for edit in parents[int(second * len(parents))] if row.rng.random() < 0.5}
    index = list(by_site)[int(place * len(by_site))] if kind > 0.7 else int(place * len(space.sites))
    options = space.sites[index or 0].options
    by_site.pop(index, None)
    kept = list(by_site.values())
    while kept and (len(kept) >= space.limit or dropped < 0.2):
        kept.pop(int(row.rng.integers(len(kept))))
        dropped = 1
    return combine(*kept, options[int(option * len(options))])
