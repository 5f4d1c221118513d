"""Which edits to try together next, according to the surrogate."""

import math
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from feint.protocol.outputs import Floats
from feint.search.auto.options import Members, Options
from feint.search.auto.surrogate import FLIP, Surrogate

_SWAPS = 4
"""How many of a set's weakest edits are each tried for a replacement."""


class Proposal(NamedTuple):
    hope: float
    """Its expected effect less some deviations. Lower is better."""
    prospect: float
    """By how many deviations it is expected to pass the boundary."""
    members: Members


class Proposer:
    def __init__(self, options: Options, surrogate: Surrogate, tried: Container[Members]) -> None:
        self.options, self.surrogate, self.tried = options, surrogate, tried
        self.handicap = np.zeros(len(options))
        """Added to each edit's effect."""

    def fresh(
        self, size: int, boldness: float, enough: float, *, jitter: Floats | float = 0.0, lawful: bool = True
    ) -> list[Proposal]:
        """The most hopeful untried set, if any, grown from nothing until its prospect is enough."""
        draft, best = Draft(self, (), boldness, jitter, lawful), None
        while len(draft.members) < size and draft.grow(untried=len(draft.members) == size - 1):
            proposal = draft.proposal()
            if proposal.members in self.tried:
                continue
            if lawful and best and proposal.hope > best.hope:
                break
            best = proposal
            if best.prospect > enough:
                break
        return [best] if best else []

    def near(self, base: Members, size: int, boldness: float) -> Iterator[Proposal]:
        """Untried sets that differ from one by its weakest edits, or by one edit more."""
        draft = Draft(self, base, boldness)
        while len(draft.members) > size:
            draft.remove(draft.weakest_first()[0])
        if len(draft.members) < size:
            yield from draft.grown()
        elif (proposal := draft.proposal()).members not in self.tried:
            yield proposal
        for weak in draft.weakest_first()[:_SWAPS]:
            draft.remove(weak)
            yield from draft.grown()
            draft.add(weak)

    def subsets(self, flip: Members, confident: float) -> list[Proposal]:
        """The set less each edit, weakest first. Before them, a still smaller one whose prospect is `confident`."""
        draft, subsets, leap = Draft(self, flip, 0.0), [], None
        for weak in draft.weakest_first():
            draft.remove(weak)
            subsets.append(draft.proposal())
            draft.add(weak)
        while len(draft.members) > 1:
            draft.remove(draft.weakest_first()[0])
            if (proposal := draft.proposal()).prospect < confident:
                break
            leap = proposal
        return [leap, *subsets] if leap else subsets


class Draft:
    """A set of edits that grows or shrinks one at a time, with its expected effect and the variance of that."""

    def __init__(
        self, proposer: Proposer, members: Members, boldness: float, jitter: Floats | float = 0.0, lawful: bool = True
    ) -> None:
        self._options, self._surrogate, self._tried = proposer.options, proposer.surrogate, proposer.tried
        self._boldness, self._jitter = boldness * self._surrogate.spread, jitter
        self._allowance = self._options.space.allowance if lawful else math.inf
        self._effects = self._surrogate.mean[:-1] + proposer.handicap
        self._alone = (self._surrogate.variance + self._surrogate.variety)[:-1]
        self._pull = self._surrogate.covariance(self._surrogate.base)[:-1].copy()
        """The covariance of the set's summed effect with each edit's."""
        self._mean, self._variance = float(self._surrogate.mean[-1]), float(self._surrogate.variance[-1])
        self._cost = 0.0
        self._taken = np.zeros(self._options.word.max() + 1, bool)
        self.members: list[int] = []
        for member in members:
            self.add(member)

    def add(self, member: int) -> None:
        self.members.append(member)
        self._move(member, 1)

    def remove(self, member: int) -> None:
        self.members.remove(member)
        self._move(member, -1)

    def proposal(self) -> Proposal:
        deviation = math.sqrt(max(self._variance, 1e-12))
        prospect = (FLIP - self._mean) / (deviation * self._surrogate.spread)
        return Proposal(self._mean - self._boldness * deviation, prospect, tuple(sorted(self.members)))

    def grow(self, *, untried: bool) -> bool:
        """Add the most hopeful edit, if there is one."""
        options = self._options
        deviations = np.sqrt(np.maximum(self._variance + 2 * self._pull + self._alone, 0))
        hopes = self._effects + self._jitter - self._boldness * deviations
        if self._allowance < math.inf:
            # An edit is weighed by its gain for the share of the limits that it takes.
            gains = hopes + self._boldness * math.sqrt(max(self._variance, 0))
            hopes = gains / (1 / options.space.limit + options.cost / (self._allowance + 1e-9))
            hopes[options.cost > self._allowance - self._cost] = np.inf
        hopes[self._taken[options.word]] = np.inf
        while hopes[best := int(hopes.argmin())] < np.inf:
            if not untried or tuple(sorted([*self.members, best])) not in self._tried:
                self.add(best)
                return True
            hopes[best] = np.inf
        return False

    def grown(self) -> Iterator[Proposal]:
        """The untried set that `grow` would make. The draft stays as it is."""
        if self.grow(untried=True):
            yield self.proposal()
            self.remove(self.members[-1])

    def weakest_first(self) -> list[int]:
        """The members, by how hopeful the set stays without each."""
        members = self.members
        rest = self._variance - 2 * self._pull[members] + self._surrogate.variance[members]
        hopes = -self._effects[members] - self._boldness * np.sqrt(np.maximum(rest, 0))
        return [members[index] for index in hopes.argsort()]

    def _move(self, member: int, sign: int) -> None:
        column = self._surrogate.covariance(member)
        self._variance += sign * float(2 * self._pull[member] + self._surrogate.variety[member]) + float(column[member])
        self._pull += sign * column[:-1]
        self._mean += sign * float(self._effects[member])
        self._cost += sign * float(self._options.cost[member])
        self._taken[self._options.word[member]] = sign > 0
