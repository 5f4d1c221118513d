"""A run that is kept in memory, behind the same methods as a folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from feint.protocol.results import Result
from feint.runs.record import Record


class Memory:
    def __init__(self) -> None:
        self._results: list[Result] = []

    def save_record(self, record: Record) -> None:
        pass

    @contextmanager
    def appending(self) -> Iterator[Callable[[Result], object]]:
        yield self._results.append

    def results(self, threats: list[str]) -> Iterator[Result]:
        return iter(sorted(self._results, key=lambda result: (result.row, threats.index(result.threat))))

    def rewrite(self, threats: list[str], revise: Callable[[Iterator[Result]], Iterator[Result]]) -> None:
        self._results = list(revise(self.results(threats)))
