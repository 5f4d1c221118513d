"""Fit the soundness score of the `synonym` threat on model-labelled edits, and write its weights.

    python scripts/fit_synonyms.py DATA

DATA holds the data sets that scripts/synonym_labels.tsv refers to, each as NAME.jsonl.gz. That file has no text of
theirs: a line gives a data set, a row from 0, a field, offsets, a replacement, and 1 if the edit is sound.
Edits that the threat no longer offers are left out.
"""

import argparse
import csv
import gzip
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from feint.engine.scheduler import Scheduler
from feint.text.edits import Edit
from feint.text.protected import Protection
from feint.text.sample import Sample
from feint.text.words import containing, sentences
from feint.threats.space import Scope
from feint.threats.synonym.features import MASKED_LM, options
from feint.threats.synonym.soundness import LANGUAGE_MODEL, finding_features

LABELS = Path(__file__).parent / "synonym_labels.tsv"
WEIGHTS = Path(__file__).parent.parent / "src/feint/threats/synonym/weights.json"
WORD_SCALE = 0.6
"""Shrinks the weights of single words and pairs, most of which rest on a few labels."""
PLAUSIBLE = 0.5
"""The second stage sees only edits that passed the first, so it is fitted on those."""


@cache
def read_rows(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_labels(data: Path) -> dict[str, dict[Edit, bool]]:
    """The labelled edits of each sentence, with offsets counted in it."""
    labelled = defaultdict(dict)
    with LABELS.open(encoding="utf-8", newline="") as file:
        for line in csv.DictReader(file, delimiter="\t"):
            text = read_rows(data / f"{line['data']}.jsonl.gz")[int(line["row"])][line["field"]]
            start, end = int(line["start"]), int(line["end"])
            _, first, last = containing(sentences(text), start)
            edit = Edit("text", start - first, end - first, line["replacement"])
            labelled[text[first:last]][edit] = line["sound"] == "1"
    return labelled


def candidate_features(sentence: str) -> dict[Edit, dict]:
    fields = {"text": sentence}
    scope = Scope(Sample(0, fields), {"text": len(sentence)}, Protection(fields, []), np.random.default_rng(0))
    return dict(option for _, offered in Scheduler().complete(options(scope, MASKED_LM)) for option in offered)


def fit(stage: str, features: list[dict], sound: np.ndarray, groups: list[str]) -> tuple[dict[str, float], np.ndarray]:
    """The weights, and each edit's probability from a fit that left its sentence out."""
    vectoriser = DictVectorizer()
    table = vectoriser.fit_transform(features)
    scales = np.array([WORD_SCALE if ": " in name else 1.0 for name in vectoriser.feature_names_])
    table, model = table.multiply(scales).tocsr(), LogisticRegression(solver="newton-cg", max_iter=500)
    held_out = expit(
        cross_val_predict(model, table, sound, groups=groups, cv=GroupKFold(10), method="decision_function")
    )
    print(f"{stage}: {len(sound)} edits, {sound.mean():.0%} sound, held-out AUC {roc_auc_score(sound, held_out):.3f}")
    for low, high in ((0.5, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 0.95), (0.95, 1)):
        if (chosen := (low < held_out) & (held_out <= high)).any():
            print(f"  scored {low}–{high}: {chosen.sum()} edits, {sound[chosen].mean():.0%} sound")
    model.fit(table, sound)
    weights = {
        "intercept": model.intercept_[0],
        **dict(zip(vectoriser.feature_names_, model.coef_[0] * scales, strict=True)),
    }
    kept = {name: round(float(w), 3) for name, w in weights.items() if ": " not in name or abs(w) >= 0.05}
    return kept, held_out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    examples = []
    for sentence, labels in read_labels(parser.parse_args().data).items():
        offered = candidate_features(sentence)
        examples += [(sentence, edit, offered[edit], sound) for edit, sound in labels.items() if edit in offered]
    texts, edits, features, labels = zip(*examples, strict=True)
    sound = np.array(labels)
    first, priors = fit("candidate", list(features), sound, list(texts))

    plausible, by_sentence = np.flatnonzero(priors >= PLAUSIBLE), defaultdict(dict)
    for index in plausible:
        by_sentence[texts[index]][edits[index]] = priors[index]
    later = {
        text: Scheduler().complete(finding_features({"text": text}, known, LANGUAGE_MODEL))
        for text, known in by_sentence.items()
    }
    features = [later[texts[index]][edits[index]] for index in plausible]
    second, _ = fit("finding", features, sound[plausible], [texts[index] for index in plausible])
    WEIGHTS.write_text(json.dumps({"candidate": first, "finding": second}, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    main()
