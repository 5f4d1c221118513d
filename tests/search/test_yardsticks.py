"""The steps that are textfooler's, blockwise-bayes's and texthacker's own, worked by hand."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from toys import Keywords, space_of

import feint
from feint.protocol.requests import at_once
from feint.search.learning.categorical_gp import CategoricalProcess
from feint.search.learning.lattice import Lattice
from feint.search.learning.texthacker import WeightTable
from feint.threats.space import Verdict
from feint.threats.table import TableSubstitutes

WORDS = [f"w{i}" for i in range(12)]
TABLE = {word: [word + letter for letter in "abcde"] for word in WORDS}


def points(*rows):
    return np.array(rows, np.int32)


@pytest.mark.parametrize(("flip_term", "first"), [(True, "aa y"), (False, "x bb")])
def test_textfooler_adds_the_new_class_s_gain_when_a_deletion_flips(flip_term, first):
    # Without aa the class loses .40 and holds. Without bb it loses .35, and the class that wins gains .45.
    known, seen = {"bb": [0.4, 0.3, 0.3], "aa": [0.45, 0.55, 0.0]}, []

    def victim(texts):
        seen.extend(texts)
        return [known.get(text, [0.8, 0.1, 0.1]) for text in texts]

    feint.attack(victim, [("aa bb", 0)], "textfooler", {"aa": ["x"], "bb": ["y"]}, set={"flip_term": flip_term})
    assert next(text for text in seen if text in ("aa y", "x bb")) == first


def test_textfooler_takes_the_most_similar_flip_and_not_the_strongest():
    victim, table = Keywords({"film": 3.0, "carburettor": -5.0}), {"film": ["carburettor", "movie"]}
    found = [feint.attack(victim, [("a good film", 1)], m, table).results[0] for m in ("textfooler", "pwws")]
    assert [result.adversarial for result in found] == ["a good movie", "a good carburettor"]


def test_the_surrogate_s_posterior():
    process = CategoricalProcess(2)
    process.fit(points([0, 0], [1, 0]), np.array([3.0, 1.0]), steps=0)
    # Each differing site multiplies the kernel by r. The values stand 1 from their mean, and the noise is .01.
    r = math.exp(-1 / 0.7 / 2)
    mean, deviation = process.predict(points([1, 2], [2, 0]))
    assert mean == pytest.approx([2 - (r - r * r) / (1.01 - r), 2])
    assert deviation[1] == pytest.approx(math.sqrt(1.01 - 2 * r * r / (1.01 + r)))
    assert process.improvement(points([2, 0]), 2.0) == pytest.approx(deviation[1] / math.sqrt(2 * math.pi))


def test_the_surrogate_learns_which_site_matters():
    tried, process = np.random.default_rng(0).integers(3, size=(40, 5), dtype=np.int32), CategoricalProcess(5)
    process.fit(tried, tried[:, 3] * 1.0, steps=30)
    assert process.relevance[3] > 3 * np.delete(process.relevance, 3).max()


def test_a_batch_starts_with_the_best_point_and_goes_on_to_the_least_alike():
    process = CategoricalProcess(3)
    process.fit(points([0, 0, 0]), np.array([1.0]), steps=0)
    assert process.diverse(points([1, 1, 1], [1, 1, 2], [2, 2, 2]), 2) == [0, 2]


def test_texthacker_rewards_what_a_flip_needs():
    lattice = Lattice(space_of(feint.Threat.from_table({"aa": ["x", "y"], "bb": ["z"]}), "aa bb"))
    table = WeightTable(lattice, 0.5, np.random.default_rng(0))
    table.learn(*points([1, 1], [0, 1]), flipped=False)
    table.learn(*points([1, 1], [1, 0]), flipped=True)
    assert table.weights.tolist() == [-0.5, 1, 0, 0.5, -1]
    # The sites' totals are .5 and −.5, so bb is undone more often than aa, as 62 to 38.
    moves = np.array([table.neighbour(np.array([1, 1]), 5) for _ in range(2000)])
    assert (moves == 0).mean(axis=0) == pytest.approx([0.378 * (0.5 + 0.118), 0.622 * (0.5 + 0.347)], abs=0.03)


@pytest.mark.parametrize(
    ("method", "returns", "settings"),
    [("blockwise-bayes", "logits", {}), ("blockwise-bayes", "logits", {"block_size": 5}), ("texthacker", "labels", {})],
)
@pytest.mark.parametrize("max_rate", [0.2, 1.0])
def test_a_flip_that_needs_two_edits_is_found_and_shrunk_to_them(method, returns, settings, max_rate):
    victim = Keywords({"w2c": -2.0, "w9a": -2.0}, bias=3.0, returns=returns)
    threat = feint.Threat.from_table(TABLE, max_rate)
    (result,) = feint.attack(victim, [(" ".join(WORDS), 1)], method, threat, set=settings).results
    assert [edit.replacement for edit in result.edits] == ["w2c", "w9a"]


class Priced(TableSubstitutes):
    """Options a to e cost 1 to 5, of an allowance of 4."""

    def sites(self, scope):
        return [site._replace(costs=[1, 2, 3, 4, 5]) for site in (yield from super().sites(scope))]

    def allowance(self):
        return 4


@dataclass(frozen=True)
class Bans:
    word: str
    early: bool

    def __call__(self, space, changes):
        return at_once([Verdict(all(edit.replacement != self.word for edit in change)) for change in changes])


@pytest.mark.parametrize("method", ["textfooler", "blockwise-bayes", "texthacker"])
@pytest.mark.parametrize("early", [True, False])
def test_the_search_goes_on_past_flips_that_the_threat_turns_down(method, early):
    victim = Keywords({"w0a": -9.0, "w1e": -9.0, "w2b": -2.0, "w3b": -2.0}, bias=3.0)
    threat = feint.Threat("priced", Priced(TABLE), constraints=(Bans("w0a", early),))
    (result,) = feint.attack(victim, [(" ".join(WORDS[:5]), 1)], method, threat).results
    assert [edit.replacement for edit in result.edits] == ["w2b", "w3b"]


def test_blockwise_bayes_copes_with_scores_of_exactly_0_and_1():
    def victim(texts):
        return [[1.0, 0.0] if "w2c" in text else [0.0, 1.0] for text in texts]

    (result,) = feint.attack(victim, [(" ".join(WORDS), 1)], "blockwise-bayes", TABLE).results
    assert "w2c" in result.adversarial
