"""Blockwise Bayesian attack: optimise a surrogate of the margin block by block, then shrink what flips."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from feint.protocol.requests import Steps, claim, score
from feint.search.base import Row, Search
from feint.search.learning.categorical_gp import CategoricalProcess
from feint.search.learning.lattice import Indices, Lattice, Points
from feint.text.edits import Edit

_SHORTLIST = 100
"""How many points of the highest expected improvement a diverse batch is drawn from."""
_MOST_NEIGHBOURS = 2000
_MOST_CELLS = 2_000_000
_CENTRES = 5
"""How many of the best points are tried as a centre before a block counts as used up."""
_REFUSALS = 5
"""How many times a batch is drawn again when early constraints turn all of it down."""
_CLAIMS = 8


@dataclass(frozen=True)
class BlockwiseBayes(Search):
    block_size: Annotated[int, Ge(1)] = 40
    batch: Annotated[int, Ge(1)] = 4
    passes: Annotated[int, Ge(1)] = 6
    """How many times each block is visited. A visit may spend as many queries as the block has options."""
    patience: Annotated[int, Ge(0)] = 20
    """How many queries in a row may fail to shrink a flip."""
    fit_steps: Annotated[int, Ge(0)] = 3
    max_fitted: Annotated[int, Ge(8)] = 192
    """The most points that the surrogate is fitted on."""

    def __call__(self, row: Row) -> Steps[None]:
        return _Optimiser(self, row).run()


class _Optimiser:
    def __init__(self, settings: BlockwiseBayes, row: Row) -> None:
        self._settings, self._row, self._lattice = settings, row, Lattice(row.space)
        self._sites = np.arange(len(row.space.sites))
        self._process = CategoricalProcess(len(self._sites))
        self._points, self._margins = [self._lattice.origin], [row.start.margin]
        self._seen = {self._lattice.origin.tobytes()}
        self._flips: list[int] = []
        """The points that reached the goal and haven't been claimed."""

    def run(self) -> Steps[None]:
        size = self._settings.block_size
        blocks = [self._sites[start : start + size] for start in range(0, len(self._sites), size)]
        importance = yield from self._drops_without(blocks)
        for _ in range(self._settings.passes):
            for index in np.argsort(-np.array(importance), kind="stable").tolist():
                if (yield from self._visit(blocks[index])):
                    return
            importance = [float(self._process.relevance[block].sum()) for block in blocks]

    def _drops_without(self, blocks: list[Indices]) -> Steps[list[float]]:
        if len(blocks) == 1:
            return [0.0]
        deletions = [Edit(*site.span, "") for site in self._row.space.sites]
        scores = yield from score([tuple(deletions[block[0] : block[-1] + 1]) for block in blocks])
        return [self._row.start.margin - reading.margin for reading in scores.readings]

    def _visit(self, block: Indices) -> Steps[bool]:
        """Random points first and then the surrogate's, with all other blocks as in the best point."""
        options, batch = int(self._lattice.options[block].sum()), self._settings.batch
        start, centre = len(self._points), self._points[self._best()[0]]
        explored = options // len(block) * (2 if len(block) > 3 else 1)
        for done in range(0, explored, batch):
            yield from self._query(
                [self._scrambled(centre, block) for _ in range(min(batch, explored - done))], thin=True
            )
            if (yield from self._settle()):
                return True
        while len(self._points) - start < options:
            for index in self._best()[:_CENTRES]:
                centres = self._with_room(self._points[index])
                if (yield from self._step(centres, block, self._row.space.limit, self._margins[self._best()[0]])):
                    break
            else:
                return False
            if (yield from self._settle()):
                return True
        return False

    def _best(self) -> list[int]:
        """Lowest margin first. A flip that is still here was turned down, so nothing is built on it."""
        return [i for i in np.argsort(self._margins, kind="stable").tolist() if self._margins[i] > 0]

    def _scrambled(self, centre: Points, block: Indices) -> Points:
        """A random option at each site of the block, less random edits where the limits ask for it."""
        rng, point = self._row.rng, centre.copy()
        point[block] = rng.integers(1, self._lattice.options[block] + 1)
        edited = rng.permutation(np.flatnonzero(point))
        point[edited[self._row.space.limit :]] = 0
        spent, costs = 0.0, self._lattice.costs(point)
        for site in edited[costs[edited] > 0]:
            if spent + costs[site] > self._row.space.allowance:
                point[site] = 0
            else:
                spent += costs[site]
        return point

    def _with_room(self, point: Points) -> Points:
        """The point, and at the limits also those with one edit fewer, from which that edit can move elsewhere."""
        space = self._row.space
        is_tight = np.count_nonzero(point) == space.limit < len(point) or space.allowance < np.inf
        return np.vstack([point, _each_undone(point)]) if is_tight else point[None]

    def _step(self, centres: Points, sites: Indices, most_edits: int, best: float) -> Steps[int]:
        """Query one batch from among the centres and their neighbours. Gives its size."""
        lattice, rng, process = self._lattice, self._row.rng, self._process
        self._fit()
        if len(centres) > self._settings.batch:
            centres = centres[np.argsort(-process.improvement(centres, best), kind="stable")[: self._settings.batch]]
        each = max(8, min(_MOST_NEIGHBOURS, _MOST_CELLS // len(self._sites)) // len(centres))
        near = [centres]
        for centre in centres:
            movable = sites if np.count_nonzero(centre) < most_edits else sites[centre[sites] > 0]
            near += [lattice.neighbours(centre, movable, each, rng)] if len(movable) else []
        points = np.vstack(near)
        points = points[lattice.within_limits(points) & (np.count_nonzero(points, axis=1) <= most_edits)]
        fresh = {key: index for index, point in enumerate(points) if (key := point.tobytes()) not in self._seen}
        # Shuffled, or ties among options that were never tried would all go to the same site.
        points = points[rng.permutation(np.fromiter(fresh.values(), int))]
        points = points[np.argsort(-process.improvement(points, best), kind="stable")]
        for _ in range(_REFUSALS):
            chosen = process.diverse(points[:_SHORTLIST], self._settings.batch)
            if queried := (yield from self._query(list(points[chosen]), thin=False)):
                return queried
            points = np.delete(points, chosen, axis=0)
        return 0

    def _fit(self) -> None:
        """On a subset of a long history: half of it the lowest margins, and the rest the latest points."""
        most, margins = self._settings.max_fitted, np.array(self._margins)
        lowest = np.argsort(margins, kind="stable")[: most // 2].tolist()
        kept = list(dict.fromkeys([0, *lowest, *reversed(range(len(margins)))]))[:most]
        self._process.fit(np.array([self._points[i] for i in kept]), margins[kept], self._settings.fit_steps)

    def _query(self, points: list[Points], *, thin: bool) -> Steps[int]:
        """Score the new points that the threat allows. With `thin`, a refused one tries again with fewer edits."""
        fresh = {self._lattice.change(point): point for point in points if point.tobytes() not in self._seen}
        self._seen.update(point.tobytes() for point in fresh.values())
        changes = yield from self._row.space.admissible(list(fresh))
        for change, reading in zip(changes, (yield from score(changes)).readings, strict=True):
            self._flips += [len(self._points)] if reading.margin < 0 else []
            self._points.append(fresh.pop(change))
            self._margins.append(reading.margin)
        if thin and fresh:
            kept = (self._row.rng.random(len(point)) < 0.6 for point in fresh.values())
            yield from self._query([point * mask for point, mask in zip(fresh.values(), kept, strict=True)], thin=True)
        return len(changes)

    def _settle(self) -> Steps[bool]:
        """If something flipped, shrink it and claim the smallest flips."""
        if not self._flips:
            return False
        yield from self._shrink()
        flips, self._flips = sorted(self._flips, key=self._size_and_margin), []
        for index in flips[:_CLAIMS]:
            if (yield from claim(self._lattice.change(self._points[index]))):
                return True
        return False

    def _shrink(self) -> Steps[None]:
        """Search with the surrogate among points that have fewer edits than the smallest flip."""
        waited, rng = 0, self._row.rng
        smallest = min(self._flips, key=self._size_and_margin)
        while waited < self._settings.patience and (size := self._size_and_margin(smallest)[0]) > 1:
            undone = _each_undone(self._points[smallest])
            twice = undone[rng.integers(size, size=min(size * size, 300))]
            twice[np.arange(len(twice)), rng.choice(np.flatnonzero(self._points[smallest]), len(twice))] = 0
            inside = next(self._points[i] for i in self._best() if np.count_nonzero(self._points[i]) < size)
            centres = np.unique(np.vstack([self._lattice.origin, inside, undone, twice]), axis=0)
            queried = yield from self._step(centres, self._sites, size - 1, 0.0)
            if not queried:
                return
            before, smallest = smallest, min(self._flips, key=self._size_and_margin)
            waited = waited + queried if smallest == before else 0

    def _size_and_margin(self, index: int) -> tuple[int, float]:
        return int(np.count_nonzero(self._points[index])), self._margins[index]


def _each_undone(point: Points) -> Points:
    edited = np.flatnonzero(point)
    undone = np.tile(point, (len(edited), 1))
    undone[np.arange(len(edited)), edited] = 0
    return undone
