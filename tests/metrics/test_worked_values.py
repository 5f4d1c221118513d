"""Values worked out by hand, for the measures that are functions of their own."""

import numpy as np
import pytest

from feint.metrics import agreement, distances, language
from feint.metrics.classification import binary_scores
from feint.metrics.intervals import wilson
from feint.metrics.parsing import Arc, attachment_scores


def near(value):
    return pytest.approx(value, abs=5e-5)


def test_wilson_intervals():
    assert wilson(6, 8) == near((0.4093, 0.9285))
    assert wilson(100, 100) == near((0.9630, 1))
    assert wilson(0, 0) is None


def test_scores_of_one_class():
    positive, scores = np.array([1, 1, 1, 0, 0, 0, 0], bool), np.array([0.9, 0.6, 0.4, 0.7, 0.55, 0.4, 0.1])
    expected = {"precision": 0.5, "recall": 0.6667, "f1": 0.5714, "fpr": 0.5, "auc": 0.7083}
    assert binary_scores(positive, scores) == near(expected)
    undefined = {"precision": None, "recall": 0, "f1": 0, "fpr": None, "auc": None}
    assert binary_scores(positive[:3], scores[:3], threshold=1) == undefined


def test_corpus_bleu_pools_its_counts():
    reference, outputs = "the cat sat on the mat", ["the cat sat on a mat", "the cat sat on"]
    assert [language.corpus_bleu([output], [reference]).score for output in outputs] == near([53.7285, 60.6531])
    pooled = language.corpus_bleu(outputs, [reference] * 2)
    assert pooled.score == near(100 * np.exp(1 - 12 / 10) * (9 / 10 * 6 / 8 * 4 / 6 * 2 / 4) ** 0.25)
    assert "tok:13a" in pooled.signature
    assert language.corpus_bleu([], []) is None


def test_attachment_scores():
    gold = list(map(Arc, [2, 0, 2, 2, 4], ["nsubj", "root", "iobj", "obj", "punct"]))
    parsed = list(map(Arc, [2, 0, 4, 2, 2], ["nsubj", "root", "iobj", "obl", "punct"]))
    assert attachment_scores(parsed, gold) == (0.6, 0.4)
    assert attachment_scores(parsed, gold, punctuation=False) == (0.75, 0.5)
    assert attachment_scores([], []) == (None, None)


def test_vector_distances():
    assert distances.vector_distances([1, 2, 3], [4, 6, 3]) == near((5, 7, 0.855482))
    assert distances.vector_distances([0, 0], [3, 4]) == (5, 7, None)
    assert distances.angular_similarity(0.8) == near(0.795167)
    assert distances.angular_similarity(0.877583) == near(0.840845)


@pytest.mark.parametrize("seed", range(5))
def test_moving_only_the_surplus_gives_the_whole_word_movers_distance(seed):
    import ot

    rng = np.random.default_rng(seed)
    vectors, first, second = rng.normal(size=(6, 3)), rng.integers(6, size=9), rng.integers(6, size=7)
    weights = (np.bincount(text, minlength=6) / len(text) for text in (first, second))
    expected = ot.emd2(*weights, ot.dist(vectors, metric="euclidean"))
    assert distances.word_movers_distance(list(first), list(second), vectors.__getitem__) == near(expected)


def test_pos_consistency():
    assert language.pos_consistency([("NOUN", "NOUN"), ("ADJ", "ADV")]) == 0.5
    assert language.pos_consistency([]) is None


def test_a_human_study():
    responses = ["111", "110", "000", "000"]
    assert agreement.match_share(responses, "1100") == 11 / 12
    assert agreement.fleiss_kappa(responses) == near(0.657143)
    assert agreement.krippendorff_alpha(responses) == agreement.krippendorff_alpha([*responses, "1"]) == near(0.685714)
    assert agreement.mean_and_deviation([1, 1, 2, 3]) == near((1.75, 0.957427))
    assert agreement.fleiss_kappa(["11", "11"]) is agreement.krippendorff_alpha([]) is None
    assert agreement.mean_and_deviation([2]) == (2, None)
    with pytest.raises(ValueError, match="as many responses"):
        agreement.fleiss_kappa(["111", "10"])
