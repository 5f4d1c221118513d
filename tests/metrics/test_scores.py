import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from feint.metrics.answers import answer_f1, exact_match
from feint.metrics.classification import class_scores
from feint.metrics.intervals import wilson


@pytest.mark.parametrize(("successes", "trials"), [(6, 8), (100, 100), (0, 3)])
def test_wilson_equals_scipy(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson(successes, trials) == pytest.approx(tuple(expected))


def test_answer_scores():
    assert answer_f1("The Denver Broncos team.", ["Denver Broncos"]) == pytest.approx(0.8)
    assert not exact_match("The Denver Broncos team.", ["Denver Broncos"])
    assert exact_match("the Denver Broncos!", ["x", "Denver Broncos"])


@pytest.mark.parametrize("seed", range(3))
def test_class_scores_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    labels, scores = rng.integers(3, size=60), rng.multinomial(5, [1 / 3] * 3, size=60) / 5
    predictions = scores.argmax(1)
    expected = [
        *precision_recall_fscore_support(labels, predictions, average="macro")[:3],
        roc_auc_score(labels, scores, multi_class="ovr"),
    ]
    found = class_scores(labels, predictions, scores).values()
    assert [estimate.value for estimate in found] == pytest.approx(expected)
    assert all(estimate.interval[0] < estimate.value < estimate.interval[1] for estimate in found)
