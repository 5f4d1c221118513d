"""The victims and rows that the benchmarks share.

Rows are shuffled once and cut in two. Designs are tuned on the `tune` half and reported on the `test` half.
"""

import gzip
import json
import random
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


def restaurant_sentences(aspects: list[dict]) -> list[dict]:
    """Each sentence once, if its aspects are all negative (0) or all positive (2)."""
    polarities: dict[str, set] = {}
    for aspect in aspects:
        polarities.setdefault(aspect["text"], set()).add(aspect["label"])
    return [{"text": text, "label": max(found) // 2} for text, found in polarities.items() if found in ({0}, {2})]


@cache
def case(name: str, data: Path, split: str) -> Case:
    if name == "sst2":
        return Case(SENTIMENT_MODEL, half(read(data, "sst2/validation"), split))
    if name == "restaurants":
        return Case(SENTIMENT_MODEL, half(restaurant_sentences(read(data, "semeval14_absa/restaurant_test")), split))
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
