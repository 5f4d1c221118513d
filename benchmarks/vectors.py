"""Spearman's correlation of word vectors' cosines with SimLex-999 (Hill et al. 2015).

    python benchmarks/vectors.py SimLex-999.txt [--vectors FILE]

The default vectors were tuned on the `tune` half of the pairs. A pair with an unknown word gets a cosine of 0.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from cases import half
from scipy.stats import spearmanr
from sklearn.preprocessing import normalize

from feint.data.sources import open_text
from feint.lexicon.vectors import DEFAULT_VECTORS, word_vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simlex", type=Path)
    parser.add_argument("--vectors", default=DEFAULT_VECTORS)
    arguments = parser.parse_args()
    with open_text(arguments.simlex) as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    vectors = word_vectors(arguments.vectors)
    print(f"{len(vectors)} words\n\n| Pairs | Count | With an unknown word | Spearman |\n|---|---|---|---|")
    for name, part in {"tune": half(pairs, "tune"), "test": half(pairs, "test"), "all": pairs}.items():
        first, second = (normalize(vectors.matrix([pair[word] for pair in part])) for word in ("word1", "word2"))
        unknown = np.sum(~first.any(axis=1) | ~second.any(axis=1))
        correlation = spearmanr((first * second).sum(axis=1), [float(pair["SimLex999"]) for pair in part]).statistic
        print(f"| {name} | {len(part)} | {unknown} | {correlation:.3f} |")


if __name__ == "__main__":
    main()
