"""How many findings of the `synonym` threat are sound, judged blind among those of TextAttack.

    python benchmarks/soundness.py sheet DATA FOLDER --case sst2 --peer pwws.jsonl --peer bae.jsonl
    python benchmarks/soundness.py score FOLDER LABELS

`sheet` attacks a case and writes FOLDER/sheet.jsonl for the judge, and FOLDER/key.json, which the judge must not
see. `rows` prints the case's rows, for the peer to attack. A peer's file has JSON lines with original, perturbed,
label and status. LABELS has a line {"id": 7, "sound": true} for each line of the sheet. A finding is sound if its
label still holds and the changed words read as natural English.
"""

import argparse
import json
import random
from difflib import SequenceMatcher
from pathlib import Path

from cases import case

import feint
from feint.metrics.intervals import wilson

LABEL_NAMES = ("negative", "positive")


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def differences(original: str, changed: str) -> list[str]:
    """Found alike for every source, so that they don't give it away."""
    old, new = original.split(), changed.split()
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [f"{' '.join(old[a:b])} → {' '.join(new[c:d])}" for kind, a, b, c, d in blocks if kind != "equal"]


def own_attempts(options: argparse.Namespace) -> list[dict]:
    chosen = case(options.case, options.data, options.split)
    rows, settings = chosen.rows[options.skip :][: options.rows], dict(setting.split("=", 1) for setting in options.set)
    run = feint.attack(chosen.model, rows, options.method, "synonym", budget=options.budget, set=settings)
    return [
        {
            "original": result.original,
            "perturbed": result.adversarial,
            "label": rows[result.row]["label"],
            "status": "success" if result.status == "fooled" else "failed",
        }
        for result in run.results
    ]


def write_sheet(options: argparse.Namespace) -> None:
    attempts = {str(path): read_lines(path) for path in options.peer} | {"feint": own_attempts(options)}
    rng, drawn, key = random.Random(0), [], {}
    for source, rows in attempts.items():
        findings = [row for row in rows if row["status"] == "success"]
        key[source] = {"rows": len(rows), "findings": len(findings), "ids": []}
        drawn += [(source, finding) for finding in rng.sample(findings, min(options.most, len(findings)))]
    rng.shuffle(drawn)
    options.folder.mkdir(parents=True, exist_ok=True)
    with (options.folder / "sheet.jsonl").open("w", encoding="utf-8") as sheet:
        for number, (source, finding) in enumerate(drawn):
            key[source]["ids"].append(number)
            texts = {"original": finding["original"], "changed": finding["perturbed"]}
            line = {"id": number, "label": LABEL_NAMES[int(finding["label"])], **texts, "edits": differences(**texts)}
            print(json.dumps(line, ensure_ascii=False), file=sheet)
    (options.folder / "key.json").write_text(json.dumps(key), "utf-8")


def print_scores(options: argparse.Namespace) -> None:
    key = json.loads((options.folder / "key.json").read_text("utf-8"))
    labels = {line["id"]: line["sound"] for line in read_lines(options.labels)}
    if missing := [n for source in key.values() for n in source["ids"] if not isinstance(labels.get(n), bool)]:
        raise SystemExit(f"{options.labels} has no true or false for the ids {sorted(missing)}")
    print("| source | rows | findings | judged | sound (95% interval) | sound findings in 100 rows |")
    print("|---|---|---|---|---|---|")
    for name, source in key.items():
        judged, sound = len(source["ids"]), sum(labels[number] for number in source["ids"])
        interval = wilson(sound, judged)
        share = f"{sound / judged:.0%} ({interval[0]:.0%}–{interval[1]:.0%})" if interval else ""
        rate = 100 * sound / max(judged, 1) * source["findings"] / source["rows"]
        print(f"| {name} | {source['rows']} | {source['findings']} | {judged} | {share} | {rate:.1f} |")


def print_rows(options: argparse.Namespace) -> None:
    for row in case(options.case, options.data, options.split).rows[options.skip :][: options.rows]:
        print(json.dumps({"text": row["text"], "label": row["label"]}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    steps = parser.add_subparsers(required=True)
    rows, sheet, score = map(steps.add_parser, ("rows", "sheet", "score"))
    for step in (rows, sheet):
        step.add_argument("data", type=Path)
        step.add_argument("--case", choices=("sst2", "mr", "restaurants", "laptops", "imdb"), default="sst2")
        step.add_argument("--split", choices=("tune", "test"), default="test")
        step.add_argument("--skip", type=int, default=0, help="leave out the first rows")
        step.add_argument("--rows", type=int, help="the first rows only")
    sheet.add_argument("folder", type=Path)
    sheet.add_argument("--peer", type=Path, action="append", default=[], help="one of TextAttack's output files")
    sheet.add_argument("--most", type=int, default=100, help="findings of one source, drawn at random")
    sheet.add_argument("--method", default="auto")
    sheet.add_argument("--budget", type=int)
    sheet.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    score.add_argument("folder", type=Path)
    score.add_argument("labels", type=Path)
    for step, action in ((rows, print_rows), (sheet, write_sheet), (score, print_scores)):
        step.set_defaults(action=action)
    options = parser.parse_args()
    options.action(options)


if __name__ == "__main__":
    main()
