"""What the rest of feint needs to know of a task. Nothing else assumes that a label is a class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from feint.metrics.classification import Estimate
from feint.protocol.outputs import Output, Reading
from feint.text.sample import Sample, Span

_TIE = 1e-9


class Goal:
    """Reached when the victim decides for a wanted outcome."""

    def __init__(self, wanted: Callable[[Any], bool], *, has_classes: bool) -> None:
        self.wanted, self._has_classes = wanted, has_classes
        self._outcomes: Sequence[Any] = ()
        self._toward: list[int] = []
        self._away: list[int] = []

    def read(self, output: Output) -> Reading:
        outcomes, scores = output
        if outcomes is not self._outcomes:  # A classifier's are the same every time.
            self._outcomes, self._toward, self._away = outcomes, [], []
            for index, outcome in enumerate(outcomes):
                (self._toward if self.wanted(outcome) else self._away).append(index)
        if len(outcomes) == 1:
            return self.read_decision(output)
        away, toward = [scores[i] for i in self._away], [scores[i] for i in self._toward]
        # A side that is missing from a list of the best scores no more than the last in it.
        margin = max(away or [min(scores)]) - max(toward or [min(scores)])
        if not margin:
            margin = -_TIE if self.wanted(output.decision) else _TIE
        return Reading(margin, sum(map(math.exp, away)), scores if self._has_classes else ())

    def read_decision(self, output: Output) -> Reading:
        """The reading that gives away no more than the label does."""
        return Reading(-1.0, 0.0) if self.wanted(output.decision) else Reading(1.0, 1.0)


class Scorecard(ABC):
    """A task's own scores, gathered a row at a time."""

    @abstractmethod
    def add(self, label: Any, prediction: Any, scores: Sequence[float] | None) -> None: ...

    @abstractmethod
    def estimates(self) -> dict[str, Estimate]: ...


class Task(ABC):
    name: ClassVar[str]
    has_classes: ClassVar[bool]
    layouts: ClassVar[tuple[tuple[str, ...], ...]]
    """The usual names of its text columns, in the order in which a model takes them. Earlier ones win."""
    label_columns: ClassVar[tuple[str, ...]]

    @abstractmethod
    def read_label(self, cell: Any, fields: Mapping[str, str]) -> Any:
        """A label from a user's data. Raises ValueError, with the remedy, if its shape is wrong."""

    @abstractmethod
    def as_label(self, outcome: Any) -> Any:
        """The victim's own decision as a label, for data that has none."""

    @abstractmethod
    def is_right(self, label: Any, outcome: Any) -> bool: ...

    @abstractmethod
    def goal(self, label: Any, target: Any = None) -> Goal: ...

    @abstractmethod
    def scorecard(self, classes: Sequence[Any]) -> Scorecard: ...

    def protected(self, sample: Sample) -> Iterable[Span]:
        """Spans that the label rests on. No threat may edit them."""
        return ()
