"""From a user's model, data and options to the plans of a run. Every refusal happens here, before any row."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from feint.api.columns import Columns, column_names
from feint.api.options import Options
from feint.assembly.methods import configure, require_access, with_another_judge, with_requirements
from feint.assembly.parameters import describe, load_resources
from feint.assembly.victims import open_victim
from feint.attacks.recipe import Recipe
from feint.data.columns import holds_single_texts, known_names
from feint.data.dataset import Dataset
from feint.data.labels import Classes, LabelMatch
from feint.data.sources import open_table
from feint.data.table import column_key
from feint.engine.attempt import Plan
from feint.engine.probes import Prober
from feint.engine.scheduler import Scheduler
from feint.engine.votes import DECIDING_VOTES, VOTING_BUDGET
from feint.metrics.measures import Instruments, load_instruments
from feint.protocol.access import GRADIENT, LEVELS, level
from feint.protocol.errors import InputError, listing
from feint.protocol.victim import Victim
from feint.runs.record import DataRecord, ModelRecord, Record
from feint.tasks.base import Task
from feint.tasks.classification import class_key
from feint.tasks.known import find_task
from feint.text.sample import Sample
from feint.threats.requirements import Condition
from feint.threats.threat import Threat

_LIBRARIES = ("feint", "torch", "transformers", "scikit-learn", "numpy", "textblob", "lemminflect")
_EVIDENCE = (0, 4, 32)
"""Rows of each class on which a match of labels is tried, until it is settled."""


def _open(model: Any, data: Any, options: Options) -> tuple[Victim, Dataset]:
    """The data is read first where its task is plain, so that a fault in it is named before a model loads."""
    table = open_table(data, known_names(options.text, options.label), options.encoding)
    task = find_task(options.task) if options.task else None

    def read(task: Task | None) -> Dataset:
        return Dataset(table, task, text=options.text, label=options.label)

    dataset = read(task) if task or holds_single_texts(table, options.text) else None
    victim = open_victim(model, options.device)
    if dataset and victim.task not in (None, dataset.task.name):
        raise InputError(f"the model is for {victim.task}, not {dataset.task.name}; check --task and --text")
    return victim, dataset or read(find_task(victim.task) if victim.task else None)


class Preparation:
    def __init__(self, model: Any, data: Any, recipe: Recipe, threats: Sequence[Threat], options: Options) -> None:
        self.options, self._recipe, self._notes = options, recipe, list[str]()
        asked, columns = column_names(options.measure, recipe, threats)
        conditions = [Condition.read(written) for written in options.require]
        given = Instruments(languagetool=options.languagetool)
        counts_errors = "grammar_errors" in (*asked, *(condition.measure for condition in conditions))
        if options.languagetool and not counts_errors:
            raise InputError("--languagetool has nothing to do here; add --measure grammar_errors, or leave it out")
        threats = [with_requirements(threat, conditions, given) for threat in threats]
        search, threats, instruments = configure(
            recipe.search, threats, given if columns else None, options.set, options.protect
        )
        self._servers = {"languagetool": given.grammar_checker().version()} if counts_errors else {}
        self.victim, self.dataset = victim, dataset = _open(model, data, options)
        started, self.scheduler = time.perf_counter(), Scheduler(options.batch_size)
        self.prober = Prober(victim, dataset.task, dataset.examples, self.scheduler)
        access = require_access(recipe.name, search, victim.capabilities, LEVELS.get(options.access or "", GRADIENT))
        self._labels = self._match_labels()
        self.probe_seconds = time.perf_counter() - started
        threats = tuple(with_another_judge(threat, victim.name) for threat in threats)
        shared = {"budget": options.budget or recipe.budget, "target": self._target(), "editable": self._editable()}
        self.plans = [
            Plan(
                victim,
                self.prober.profile,
                dataset.task,
                threat,
                search,
                access,
                time_limit=options.time_limit,
                seed=options.seed,
                **shared,
            )
            for threat in threats
        ]
        self.columns = Columns(columns, with_another_judge(instruments or given, victim.name))
        self.check_budget()
        load_resources((search, *threats))
        load_instruments(asked, self.columns.instruments)

    def samples(self) -> Iterator[Sample]:
        """The rows to attack, labelled with the model's own classes."""
        samples, match = self.dataset.samples(self.options.n, self.options.seed), self._labels
        if match is None or not self.dataset.labels:
            return samples
        return (replace(sample, label=match(sample.label)) for sample in samples)

    def record(self) -> Record:
        plan, dataset, profile = self.plans[0], self.dataset, self.prober.profile
        rows = min(self.options.n or dataset.size, dataset.size)
        mapping = self._labels.mapping if self._labels else {}
        return Record(
            settings={
                "method": self._recipe.name,
                "search": describe(plan.search),
                "threats": [describe(plan.threat) for plan in self.plans],
                "measures": self.columns.names,
                "instruments": describe(self.columns.instruments) if self.columns.names else None,
                "task": plan.task.name,
                "n": rows,
                "access": level(plan.access),
                "edit": plan.editable and list(plan.editable),
                "labels": dict(sorted(mapping.items())),
                **{name: getattr(plan, name) for name in ("seed", "budget", "time_limit", "target")},
            },
            model=ModelRecord(
                name=self.victim.name,
                fingerprint=self.victim.fingerprint(),
                classes=list(self.victim.classes or ()),
                access=level(plan.access),
                random=profile.random,
                saturated=profile.saturated,
                copy_error=profile.error if profile.screen else None,
            ),
            data=DataRecord(
                name=dataset.table.name,
                fingerprint=dataset.fingerprint,
                rows=dataset.size,
                fields=list(dataset.columns.fields),
                label_column=dataset.columns.label,
            ),
            rows=rows,
            libraries={name: version(name) for name in _LIBRARIES} | self._servers,
            notes=self.notes(),
        )

    def _match_labels(self) -> LabelMatch | None:
        dataset, stated = self.dataset, self.options.labels
        if dataset.columns.label is None:
            unused = [name for key, name in dataset.table.columns.items() if key not in dataset.columns.fields.values()]
            self._notes.append(
                "No label column was used, so the model's own predictions were attacked: accuracy here means "
                "agreement with them." + f" --label can name one of {listing(unused, 8)}." * bool(unused)
            )
        if not dataset.task.has_classes:
            if stated is not None or self.options.target is not None:
                raise InputError(f"--labels and --target apply to classes, which {dataset.task.name} has none of")
            return None

        for size in _EVIDENCE:
            rows = [row for examples in dataset.examples_by_class.values() for row in examples[:size]]
            unlisted = dataset.examples if self.victim.classes is None else []
            said = self.prober.decisions([row.texts for row in (*rows, *unlisted)])
            evidence = [(class_key(row.label), class_key(said[row.texts])) for row in rows if row.texts in said]
            classes = Classes(self.victim.classes or list(dict.fromkeys(said.values())), closed=not unlisted)
            match = LabelMatch(dataset, classes, stated)
            if not dataset.labels or match.is_settled(evidence):
                break
        if dataset.labels:
            match.verify(evidence)
        if match.is_assumed and (renamed := match.renamed()):
            self._notes.append(f"Labels were matched to the model's classes by their order: {listing(renamed, 12)}.")
        return match

    def check_budget(self) -> None:
        budget = self.plans[0].budget
        if self.prober.profile.random and budget is not None and budget < VOTING_BUDGET:
            raise InputError(
                f"the model answers at random, so its answers are taken by vote; give a --budget of {VOTING_BUDGET} "
                "or more, or turn its dropout or sampling off"
            )

    def _target(self) -> Any:
        return None if self.options.target is None or not self._labels else self._labels.target(self.options.target)

    def _editable(self) -> tuple[str, ...] | None:
        names = {key: name for name, key in self.dataset.columns.fields.items()}
        for column in self.options.edit:
            if column_key(column) not in names:
                raise InputError(f"--edit {column!r} is not a text column; choose from {listing(names)}")
        return tuple(name for key, name in names.items() if key in map(column_key, self.options.edit)) or None

    def notes(self) -> list[str]:
        return [*self._notes, *self._notes_on_victim()]

    def _notes_on_victim(self) -> Iterator[str]:
        profile = self.prober.profile
        if profile.random:
            yield f"The model answers at random. Each finding took {DECIDING_VOTES} votes, and nothing can be proved."
        elif not profile.steady:
            yield "The model's scores vary slightly from call to call, so nothing about it can be proved."
        if profile.saturated:
            yield "The model's scores are mostly exactly 0 and 1, which tells a search little. Logits would tell more."
