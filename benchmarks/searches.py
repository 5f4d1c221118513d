"""`auto` beside the published searches, each pair under one threat, with every query counted.

    python benchmarks/searches.py DATA_FOLDER RUNS_FOLDER [--only words labels] [--cases sst2 ag]

Each run has a folder of its own, so the benchmark resumes. Delete those of a method that has changed.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import cases

import feint

SHORT, LONG = ("sst2", "ag", "snli"), ("imdb", "imdb-tfidf")
SMALL_SPACE = {"neighbours": 2, "max_edits": 2}


class Entry(NamedTuple):
    method: str
    variant: str = ""
    options: dict = {}  # noqa: RUF012


class Setting(NamedTuple):
    title: str
    threat: str
    cases: tuple
    entries: tuple
    """The first is the rival whose edits the others' are compared with."""


BY_SCORES = Entry("auto", "scores", {"access": "score"})
WORD_RIVALS = ("pwws", "textfooler", "blockwise-bayes")
SETTINGS = {
    "words": Setting(
        "Word swaps",
        "pwws",
        SHORT,
        (
            *map(Entry, WORD_RIVALS),
            BY_SCORES,
            Entry("auto", "scores, 1,000 queries", {"access": "score", "budget": 1000}),
            Entry("auto"),
        ),
    ),
    "quick": Setting(
        "Word swaps within 25 queries",
        "pwws",
        SHORT,
        tuple(Entry(method, "25 queries", {"budget": 25, "access": "score"}) for method in (*WORD_RIVALS, "auto")),
    ),
    "long": Setting("Word swaps in reviews", "pwws", LONG, (Entry("pwws"), BY_SCORES, Entry("auto"))),
    "characters": Setting("Characters", "charmer", SHORT, (Entry("charmer"), Entry("auto"))),
    "labels": Setting(
        "Labels only",
        "texthacker",
        SHORT,
        (
            *(Entry(m, "labels, 200 queries", {"budget": 200, "access": "decision"}) for m in ("texthacker", "auto")),
            BY_SCORES,
        ),
    ),
    "small": Setting(
        "Small spaces",
        "texthacker",
        SHORT,
        (
            # A beam that is wider than the space scores all of it, and unlike `exhaustive` may use the fast copy.
            Entry("beam", "whole small space", {"set": {**SMALL_SPACE, "width": 10**6}}),
            Entry("auto", "no enumeration", {"set": {**SMALL_SPACE, "enumerate": False}, "access": "score"}),
        ),
    ),
}


def results(arguments, name, threat, entry):
    """The attacked rows of one run, by row. The run is made first unless it is stored."""
    parts = (name, threat, entry.method, *entry.variant.replace(",", "").split())
    folder = arguments.runs / "-".join(parts)
    if not (folder / "summary.json").exists():
        if arguments.stored or (arguments.methods and entry.method not in arguments.methods):
            return None
        case = cases.case(name, arguments.data, arguments.split)
        rows, options = case.rows[: 50 if name in LONG else 200], case.options | entry.options
        feint.attack(case.model, rows, entry.method, threat, out=folder, time_limit=1e6, measure=(), **options)
    stored = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return {result["row"]: result for result in stored if result["status"] != "wrong"}


def line(name, entry, attacked, rival):
    won = {row: result for row, result in attacked.items() if result["status"] == "fooled"}
    shared = [row for row in won if rival[row]["status"] == "fooled"]

    def queries(rows):
        return f"{fmean(result['queries'] + result['gradients'] for result in rows.values()):,.1f}" if rows else "–"

    edits, rivals = (sum(len(run[row]["edits"]) for row in shared) for run in (won, rival))
    cells = [
        name,
        f"`{entry.method}`" + f" ({entry.variant})" * bool(entry.variant),
        f"{len(won)}/{len(attacked)} = {len(won) / len(attacked):.1%}",
        queries(won),
        queries(attacked),
        f"{fmean(len(result['edits']) for result in won.values()):.2f}" if won else "–",
        f"{edits / rivals:.2f}" if shared else "–",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--only", nargs="+", choices=SETTINGS, default=SETTINGS)
    parser.add_argument("--cases", nargs="+", default=SHORT + LONG)
    parser.add_argument("--methods", nargs="+", help="run only these; stored runs of the others are still shown")
    parser.add_argument("--stored", action="store_true", help="run nothing")
    parser.add_argument("--split", choices=("test", "tune"), default="test")
    arguments = parser.parse_args()
    for setting in map(SETTINGS.get, arguments.only):
        print(f"\n{setting.title}, under the threat `{setting.threat}`\n")
        print("| Case | Method | Success | Queries a success | Queries a row | Edits | Edits, relative |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for name in (name for name in setting.cases if name in arguments.cases):
            runs = [(entry, results(arguments, name, setting.threat, entry)) for entry in setting.entries]
            runs = [(entry, attacked) for entry, attacked in runs if attacked]
            for entry, attacked in runs:
                print(line(name, entry, attacked, runs[0][1]), flush=True)


if __name__ == "__main__":
    main()
