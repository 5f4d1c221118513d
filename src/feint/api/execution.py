"""Carrying out a prepared run, into a folder or into memory."""

import math
import time
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from feint.api.preparation import Preparation
from feint.protocol.errors import InputError
from feint.protocol.results import Result, Status
from feint.reports.html import write_html
from feint.reports.terminal import progress_bar
from feint.runs.folder import RunFolder, json_bytes, replacing
from feint.runs.record import Record, Spent
from feint.runs.run import Run

REPLAYED = 64
"""Stored results that are put to the model again before a run resumes."""
_SAVE_EVERY = 5.0


def execute(prepared: Preparation) -> Run:
    record = prepared.record()
    if prepared.options.out is None:
        results: list[Result] = []
        _attack_rows(prepared, record, (), results.append, lambda: None)
        order = record.threats
        results.sort(key=lambda result: (result.row, order.index(result.threat)))
        _fill_columns(prepared, record, lambda: list(prepared.columns.fill(iter(results))))
        record.finished = True
        return Run(record, results)
    folder = RunFolder(prepared.options.out)
    with folder.locked():
        record = folder.begin(record)
        _replay(prepared, folder, record)
        record.finished, done = False, folder.reopen(record.threats)
        with folder.appending() as append:
            _attack_rows(prepared, record, done, append, lambda: folder.save_record(record))
        _fill_columns(prepared, record, lambda: folder.rewrite(record.threats, prepared.columns.fill))
        record.finished = True
        folder.save_record(record)
        return write_reports(folder)


def write_reports(folder: RunFolder) -> Run:
    run = Run(folder.record(), folder)
    with replacing(folder.summary_file) as file:
        file.write(json_bytes(run.summary.to_dict(), indent=1))
    write_html(run, folder.report_file)
    return run


def _attack_rows(
    prepared: Preparation,
    record: Record,
    done: Collection[tuple[int, str]],
    store: Callable[[Result], object],
    save: Callable[[], None],
) -> None:
    scheduler, victim, earlier = prepared.scheduler, prepared.victim, record.spent
    started = saved = time.perf_counter()

    def note_spending() -> None:
        own = (victim.predict, victim.gradient, prepared.prober.profile.screen)
        record.spent = Spent(
            seconds=earlier.seconds + prepared.probe_seconds + time.perf_counter() - started,
            victim_seconds=earlier.victim_seconds + sum(scheduler.seconds[function] for function in own if function),
            probe_queries=earlier.probe_queries + prepared.prober.queries + scheduler.repeated[victim.predict],
            measure_seconds=earlier.measure_seconds,
        )
        save()

    todo = ((plan, sample) for sample in prepared.samples() for plan in prepared.plans)
    jobs = (plan.job(sample) for plan, sample in todo if (sample.row, plan.threat.name) not in done)
    total = record.rows * len(prepared.plans)
    try:
        with progress_bar(total, len(done), prepared.options.progress) as advance:
            for result in scheduler.run(jobs):
                store(prepared.columns.make_room(result))
                advance(result)
                if time.perf_counter() - saved > _SAVE_EVERY:
                    note_spending()
                    saved = time.perf_counter()
    finally:
        note_spending()


def _fill_columns(prepared: Preparation, record: Record, one_pass: Callable[[], object]) -> None:
    columns = prepared.columns
    one_pass()
    while columns.pending:
        one_pass()
    record.spent.measure_seconds += columns.seconds
    record.unmeasured = columns.failures


def _replay(prepared: Preparation, folder: RunFolder, record: Record) -> None:
    """A function can change behind an unchanged name. Its stored answers show whether it has."""
    if prepared.victim.deterministic or record.model.random or not prepared.prober.profile.steady:
        return
    stored = list(islice(_stored_answers(folder, record), 2 * REPLAYED))
    now = prepared.prober.ask([texts for texts, _, _ in stored])
    for texts, decision, scores in stored:
        if texts not in now:
            continue
        drift = max((abs(math.exp(a) - b) for a, b in zip(now[texts].scores, scores or (), strict=False)), default=0)
        if str(now[texts].decision) != str(decision) or drift > 2e-3:
            raise InputError(f"{folder.path} holds a run of a model that answered differently; choose another --out")


def _stored_answers(folder: RunFolder, record: Record) -> Iterator[tuple[tuple[str, ...], object, list[float] | None]]:
    for result in folder.results(record.threats):
        if result.status is not Status.ERROR:
            yield tuple(result.fields.values()), result.prediction, result.scores
        if (changed := result.adversarial) is not None:
            texts = (changed,) if isinstance(changed, str) else tuple(changed.values())
            yield texts, result.adversarial_prediction, result.adversarial_scores
