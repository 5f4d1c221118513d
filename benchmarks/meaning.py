"""How often the meaning check accepts true synonyms, and how often changes that people made to alter a label.

    python benchmarks/meaning.py DATA --split test

DATA holds breaking_nli/ (Glockner et al. 2018) and counterfactual/ (Kaushik et al. 2020) as gzipped JSON Lines.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from cases import half, read

import feint
from feint.metrics.intervals import wilson

ENTAILMENT, CONTRADICTION = 0, 2


def breaking_nli(data: Path, label: int, synonyms: bool) -> list[tuple[str, str]]:
    rows = read(data, "breaking_nli/test")
    chosen = (row for row in rows if row["label"] == label and (row["category"] == "synonyms") == synonyms)
    return [(row["premise"], row["hypothesis"]) for row in chosen]


def revised_reviews(data: Path) -> list[tuple[str, str]]:
    rows = read(data, "counterfactual/imdb_paired_test")
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return [(a["text"], b["text"]) for a, b in pairs if a["pair_id"] == b["pair_id"] and a["label"] != b["label"]]


def revised_snli(data: Path) -> list[tuple[str, str]]:
    """Each four rows revise one example, two in its premise and two in its hypothesis, so an original shows twice."""
    rows, pairs = read(data, "counterfactual/snli_revised_test"), []
    for start in range(0, len(rows), 4):
        for field in ("premise", "hypothesis"):
            counts = Counter(row[field] for row in rows[start : start + 4]).most_common()
            if [count for _, count in counts] == [2, 1, 1]:
                pairs += [(counts[0][0], revised) for revised, _ in counts[1:]]
    return pairs


def samples(data: Path, split: str, size: int) -> dict[str, list[tuple[str, str]]]:
    """The halves share no original text."""
    kinds = {
        "synonyms, Breaking NLI": breaking_nli(data, ENTAILMENT, synonyms=True),
        "contradictions, Breaking NLI": breaking_nli(data, CONTRADICTION, synonyms=False),
        "revised SNLI": revised_snli(data),
        "revised IMDB": revised_reviews(data),
    }
    originals = set(half(sorted({original for pairs in kinds.values() for original, _ in pairs}), split))
    halves = {kind: [pair for pair in pairs if pair[0] in originals] for kind, pairs in kinds.items()}
    return {kind: random.Random(0).sample(pairs, min(size, len(pairs))) for kind, pairs in halves.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    parser.add_argument("--n", type=int, default=400, help="the most pairs of each kind")
    arguments = parser.parse_args()
    print("| Pairs | Count | Accepted | 95% interval |\n|---|---|---|---|")
    for kind, pairs in samples(arguments.data, arguments.split, arguments.n).items():
        originals, revised = zip(*pairs, strict=True)
        kept = sum(found["keeps_meaning"] for found in feint.measure(originals, revised, measure="keeps_meaning"))
        low, high = wilson(kept, len(pairs))
        print(f"| {kind} | {len(pairs)} | {kept / len(pairs):.1%} | {low:.1%} to {high:.1%} |", flush=True)


if __name__ == "__main__":
    main()
