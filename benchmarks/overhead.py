"""What feint itself costs: candidates a second on a free victim, start-up time, and memory against rows.

python benchmarks/overhead.py DATA_FOLDER
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import cases

import feint

MODEL = "def predict(texts):\n    return [[0.3, 0.7] if len(text) % 7 else [0.7, 0.3] for text in texts]\n"


def free(texts):
    return [[0.1, 0.9]] * len(texts)


def command(*arguments):
    """Its seconds and its peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "feint", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    texts = [row["text"] for row in cases.case("sst2", parser.parse_args().data, "test").rows]
    print(f"feint --help: {min(command('--help')[0] for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.py").write_text(MODEL)
        for rows in (1_000, 100_000):
            lines = (json.dumps({"text": f"{text} {i}"}) + "\n" for i, text in enumerate(islice(cycle(texts), rows)))
            with (folder / "rows.jsonl").open("w") as file:
                file.writelines(lines)
            options = ("--method", "random", "--threat", "lookalike", "--budget", 10, "--out", folder / str(rows))
            seconds, memory = command("attack", folder / "model.py:predict", folder / "rows.jsonl", *options)
            print(f"{rows:,} rows on the command line: {seconds:.1f} s, {memory:.0f} MB")
    for method, threat, budget in [
        ("pwws", None, None),
        ("deepwordbug", None, None),
        ("pruthi", None, None),
        *((method, "typo", 1000) for method in ("exhaustive", "random", "auto")),
    ]:
        run = feint.attack(free, texts[: 100 if budget else 400], method, threat, budget=budget, measure=())
        print(f"{method}: {sum(result.queries for result in run) / run.summary.seconds:,.0f} candidates a second")


if __name__ == "__main__":
    main()
