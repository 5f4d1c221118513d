"""A threat says what may change: its candidates, its limit and its constraints."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Le

from feint.protocol.requests import Steps
from feint.threats.space import Constraint, Scope, Site, Space


class Candidates(ABC):
    """A generator of edits. Subclasses are frozen dataclasses, whose fields are the parameters."""

    @abstractmethod
    def sites(self, scope: Scope) -> Steps[Iterable[Site]]:
        """Places that don't overlap, with their options, all fixed on the original."""

    def is_complete(self, sites: Sequence[Site]) -> bool:
        """False where the options are a draw from those that the threat allows."""
        return True

    def allowance(self) -> float:
        """The most that the costs of a change's options may add up to."""
        return math.inf


@dataclass(frozen=True)
class Limit:
    """A change has at most max(min_edits, floor(max_rate × words)) edits, and never over max_edits."""

    max_rate: Annotated[float, Gt(0), Le(1)] | None = None
    min_edits: Annotated[int, Ge(1)] = 1
    max_edits: Annotated[int, Ge(1)] | None = None

    def count(self, words: int, sites: int) -> int:
        by_rate = sites if self.max_rate is None else max(self.min_edits, math.floor(self.max_rate * words + 1e-9))
        return min(by_rate, sites, self.max_edits or sites)


@dataclass(frozen=True)
class Threat:
    name: str
    candidates: Candidates
    limit: Limit = Limit()
    constraints: tuple[Constraint, ...] = ()
    protect: tuple[str, ...] = ()
    """Regular expressions whose matches stay as they are."""
    version: int = 1
    summary: str = ""

    @staticmethod
    def from_table(table: Mapping[str, Sequence[str]], max_rate: float = 1.0, *, name: str = "table") -> "Threat":
        """Exactly the listed substitutes, in at most max(1, floor(max_rate × words)) places."""
        from feint.threats.table import table_threat

        return table_threat(table, max_rate, name)

    def space(self, scope: Scope) -> Steps[Space]:
        offered = yield from self.candidates.sites(scope)
        sites = sorted((site for site in offered if site.options and scope.permits(*site.span)), key=lambda s: s.span)
        limit = self.limit.count(len(scope.words), len(sites))
        complete = self.candidates.is_complete(sites)
        return Space(scope, sites, limit, self.constraints, self.candidates.allowance(), complete)
