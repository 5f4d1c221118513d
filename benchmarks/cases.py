"""The victims and rows that the benchmarks share.

Rows are shuffled once and cut in two. Designs are tuned on the `tune` half and reported on the `test` half.
"""

import gzip
import json
import random
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NLI_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
LONGEST_REVIEW = 200
"""Words. A rival's cost grows with the square of a review's length."""


@dataclass(frozen=True)
class Case:
    model: object
    rows: list
    options: dict = field(default_factory=dict)


def read(data: Path, name: str) -> list[dict]:
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def half(rows: list, split: str) -> list:
    shuffled = random.Random(2027).sample(rows, len(rows))
    return shuffled[::2] if split == "test" else shuffled[1::2]


def tfidf(rows: list[dict]):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10, max_iter=200))
    return model.fit([row["text"] for row in rows], [row["label"] for row in rows])


def one_sided_sentences(aspects: list[dict]) -> list[dict]:
    """Each sentence once, if its aspects are all negative (0) or all positive (2)."""
    polarities: dict[str, set] = {}
    for aspect in aspects:
        polarities.setdefault(aspect["text"], set()).add(aspect["label"])
    return [{"text": text, "label": max(found) // 2} for text, found in polarities.items() if found in ({0}, {2})]


def unseen_sentences(data: Path) -> list[dict]:
    """Sentences of MR, from which SST-2 was cut, that are in neither its training nor its validation split."""

    def letters(row):
        return re.sub("[^a-z]", "", row["text"].lower())

    known = [letters(row) for split in ("train", "validation") for row in read(data, f"sst2/{split}")]
    # The training split holds phrases, so any shared stretch of 24 letters rules a sentence out.
    starts = {text[:24] for text in known if len(text) >= 24}
    rows = [row for split in ("test", "validation", "train") for row in read(data, f"mr/{split}")]
    texts = ((row, letters(row)) for row in rows if row["text"].isascii())
    return [
        row for row, text in texts if len(text) >= 24 and not any(text[i : i + 24] in starts for i in range(len(text)))
    ]


@cache
def case(name: str, data: Path, split: str) -> Case:
    if name == "sst2":
        return Case(SENTIMENT_MODEL, half(read(data, "sst2/validation"), split))
    if name == "mr":  # SST-2's validation split alone yields too few findings to judge 100.
        return Case(SENTIMENT_MODEL, half(unseen_sentences(data), split))
    if name == "restaurants":
        return Case(SENTIMENT_MODEL, half(one_sided_sentences(read(data, "semeval14_absa/restaurant_test")), split))
    if name == "laptops":  # Nothing was tuned on any of this file, so it isn't halved.
        return Case(SENTIMENT_MODEL, one_sided_sentences(read(data, "semeval14_absa/laptop_test")))
    if name == "ag":
        return Case(tfidf(read(data, "ag_news/train_sample")), half(read(data, "ag_news/test"), split))
    if name == "snli":
        options = {"labels": "entailment,neutral,contradiction", "edit": "hypothesis"}
        return Case(NLI_MODEL, half(read(data, "snli/test"), split), options)
    reviews = half(read(data, "imdb/test"), split)
    if name == "imdb":
        return Case(SENTIMENT_MODEL, [row for row in reviews if len(row["text"].split()) <= LONGEST_REVIEW])
    if name == "imdb-tfidf":
        return Case(tfidf(read(data, "imdb/train")), reviews)
    raise SystemExit(f"no case is named {name}")
