import pytest
from toys import TABLE, Keywords

import feint


def test_the_figures_follow_their_definitions():
    data = [("good", 1)] * 6 + [("bad film", 0), ("bad", 0)] + [("bad", 1)] * 2
    summary = feint.attack(Keywords(), data, threat=TABLE).summary
    assert (summary.clean_accuracy, summary.success_rate) == (0.8, 0.75)
    assert (summary.proved_accuracy, summary.robust_accuracy) == (0.1, 0.2)
    assert summary.success_interval == pytest.approx((0.4093, 0.9285), abs=1e-4)
    assert summary.before_attack["recall"].value == pytest.approx((1 + 6 / 8) / 2)
    assert summary.under_attack["recall"].value == pytest.approx(1 / 2)


def test_the_headline_of_an_audit_is_each_rows_worst_case():
    first = feint.Threat.from_table({"good": ["fine"], "film": ["movie"]}, name="first")
    second = feint.Threat.from_table({"bad": ["good"], "film": ["show"]}, name="second")
    run = feint.audit(Keywords(), [("good film", 1), ("bad film", 0), ("film", 0), ("bad", 1)], [first, second])
    assert [(result.row, result.threat) for result in run.results[:3]] == [
        (0, "first"),
        (0, "second"),
        (1, "first"),
    ]
    assert [figures.robust_accuracy for figures in run.summary.threats.values()] == [0.5, 0.5]
    assert (run.summary.robust_accuracy, run.summary.proved_accuracy, run.summary.rows) == (0.25, 0.25, 4)


@pytest.mark.parametrize("data", [[("bad", 0)] * 2 + [("good", 1)], [("bad", 0)] + [("bad", 1)] * 3])
def test_nothing_tried_is_not_robust(data):
    summary = feint.attack(Keywords(), data, threat=TABLE).summary
    assert summary.tested_too_little
    assert summary.robust_accuracy is None


def test_queries_are_averaged_over_successes_and_over_all_attempts():
    run = feint.attack(Keywords(), [("good", 1)] * 3 + [("bad film", 0)], "exhaustive", TABLE)
    for result, queries in zip(run.results, (10, 20, 60, 100), strict=True):
        result.queries = queries
    assert (run.summary.mean_queries_fooled, run.summary.mean_queries) == (30, 47.5)
