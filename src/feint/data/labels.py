"""Matching the data's labels to the model's classes. A wrong match would make every figure wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from feint.data.dataset import Dataset
from feint.metrics.intervals import sign_test
from feint.protocol.errors import InputError, listing
from feint.tasks.classification import class_key

Stated = str | Sequence[Any] | Mapping[Any, Any]
"""`--labels`: pairs `data=model`, or the names of the numbered side in order."""

Evidence = Sequence[tuple[Any, Any]]
"""The label and the model's decision, on some rows."""


def _is_number(key: str) -> bool:
    return key.removeprefix("-").isdecimal()


class LabelMatch:
    """`classes` is None for a model that returns labels alone; then only those that it has `said` are known."""

    def __init__(
        self, dataset: Dataset, classes: Sequence[Any] | None, said: Sequence[Any], stated: Stated | None
    ) -> None:
        self._dataset, self._closed = dataset, classes is not None
        self._classes = {
            class_key(name): name for name in (sorted(said, key=class_key) if classes is None else classes)
        }
        self._stated = {} if stated is None else self._parse(stated)
        self._guessed = False
        self.by_position = False
        """True where the order of the classes is assumed, and so needs evidence."""
        self.mapping: dict[str, Any] = self._match()

    def __call__(self, label: Any) -> Any:
        return self.mapping[class_key(label)]

    def target(self, name: Any) -> Any:
        """A class given by the data's name for it, or by the model's."""
        key = class_key(name)
        found = self.mapping.get(key, self._stated.get(key, self._named(key)))
        if found is None and self._closed and key.isdecimal() and int(key) < len(self._classes):
            return list(self._classes.values())[int(key)]
        if found is None and self._closed:
            raise InputError(f"--target {name!r} is not a class of the model; choose from {self._listed}")
        return name if found is None else found

    def verify(self, evidence: Evidence) -> None:
        """Refuse a label with no class, and an assumed order where another fits far better."""
        best = self._best_fit(evidence)
        option = "--labels " + ",".join(f"{key}={name}" for key, name in sorted(best.items())[:12])
        for key, seen in self._dataset.labels.items():
            if key not in self.mapping:
                example = f"its answers suggest {option}" if key in best else f"such as --labels '{key}=CLASS'"
                raise InputError(
                    f"{seen.place}: the label {seen.spelling!r} is not a class of the model ({self._listed}); "
                    f"correct or remove the row, or state the mapping, {example}"
                )
        if not self.by_position:
            return
        now = [self.agrees(label, said) for label, said in evidence]
        then = [class_key(best.get(class_key(label))) == class_key(said) for label, said in evidence]
        wins, losses = sum(map(bool.__gt__, then, now)), sum(map(bool.__lt__, then, now))
        far_better = wins - losses >= 0.3 * len(evidence) and sign_test(wins, losses) < 0.05
        if far_better or (self._guessed and wins > losses):
            raise InputError(
                f"{self._dataset.table.name}: its labels fit the model on {sum(now)} of {len(now)} rows in the "
                f"order given, but on {sum(then)} in another order; state the mapping, probably {option}"
            )

    def renamed(self) -> list[str]:
        """The pairs whose two sides are not the same name."""
        return [f"{key}={name}" for key, name in sorted(self.mapping.items()) if class_key(name) != key]

    def agrees(self, label: Any, said: Any) -> bool:
        key = class_key(label)
        return key in self.mapping and class_key(self.mapping[key]) == class_key(said)

    @property
    def _listed(self) -> str:
        return listing(self._classes.values(), 12)

    def _named(self, key: str) -> Any:
        """The class with this name, or the only one that it shortens or spells out, as with pos and positive."""
        if key in self._classes:
            return self._classes[key]
        alike = [
            name
            for other, name in self._classes.items()
            if (key + other).isalpha() and min(len(key), len(other)) >= 3
            if other not in self._dataset.labels and (other.startswith(key) or key.startswith(other))
        ]
        return alike[0] if len(alike) == 1 else None

    def _match(self) -> dict[str, Any]:
        labels, names = self._dataset.labels, self._dataset.class_names
        spelled = {key: class_key(names[int(key)]) for key in labels if key.isdecimal() and int(key) < len(names)}
        if None in map(self._named, spelled.values()):
            spelled = {}
        named = {key: self._stated.get(key, self._named(spelled.get(key, key))) for key in labels}
        found = {key: name for key, name in named.items() if name is not None}
        classes = list(self._classes.values())
        numbered_data, numbered_model = (all(map(_is_number, keys)) for keys in (labels, self._classes))
        if found or self._stated or (numbered_data and numbered_model and not self._closed):
            self.by_position = numbered_data and not self._stated and not spelled
            if self._closed:
                return found
            # The model may have labels that it hasn't said yet, but not ones of another kind.
            unsaid = [key for key in labels if _is_number(key) == numbered_model and key != "-1"]
            return {key: labels[key].spelling for key in unsaid} | found
        self.by_position = True
        if numbered_data and self._closed:
            return {key: classes[int(key)] for key in labels if 0 <= int(key) < len(classes)}
        if numbered_data != numbered_model and len(labels) == len(classes):
            # scikit-learn and most other libraries number names in sorted order.
            self._guessed = True
            return dict(zip(sorted(labels, key=int if numbered_data else str), classes, strict=True))
        return {}

    def _parse(self, stated: Stated) -> dict[str, Any]:
        items = stated.split(",") if isinstance(stated, str) else stated
        pairs: list[tuple[Any, Any]]
        if isinstance(items, Mapping):
            pairs = list(items.items())
        elif all("=" in str(item) for item in items):
            pairs = [(str(item).partition("=")[0], str(item).partition("=")[2]) for item in items]
        elif all(map(_is_number, self._dataset.labels)) and all(self._named(class_key(i)) is not None for i in items):
            pairs = list(enumerate(items))
        elif self._closed or all(map(_is_number, self._classes)):
            numbers = list(self._classes.values()) if self._closed else range(len(items))
            if len(items) != len(numbers):
                raise InputError(f"--labels lists {len(items)} names, but the model's classes are {self._listed}")
            numbered_data = all(map(_is_number, self._dataset.labels))
            if numbered_data and not all(map(_is_number, self._classes)):
                raise InputError(f"--labels {listing(items)} are not the model's classes; use {self._listed}")
            pairs = [*zip(items, numbers, strict=True), *(enumerate(numbers) if numbered_data else ())]
        else:
            pairs = list(enumerate(items))
        return {class_key(label): self._stated_class(name) for label, name in pairs}

    def _stated_class(self, name: Any) -> Any:
        key = class_key(name)
        if (found := self._named(key)) is not None:
            return found
        if not self._closed:
            return name.strip() if isinstance(name, str) else name
        if key.isdecimal() and int(key) < len(self._classes):
            return list(self._classes.values())[int(key)]
        raise InputError(f"--labels names {name!r}, which is not a class of the model; use {self._listed}")

    def _best_fit(self, evidence: Evidence) -> dict[str, Any]:
        """The one-to-one mapping that agrees with the model most often."""
        if all(self.agrees(*row) for row in evidence):
            return self.mapping
        from scipy.optimize import linear_sum_assignment

        counts = Counter((class_key(label), class_key(said)) for label, said in evidence)
        labels = sorted({label for label, _ in counts})
        said = sorted({name for _, name in counts} | set(list(self._classes)[:100]))
        rows, columns = linear_sum_assignment([[counts[a, b] for b in said] for a in labels], maximize=True)
        return {labels[r]: self._classes.get(said[c], said[c]) for r, c in zip(rows, columns, strict=True)}
