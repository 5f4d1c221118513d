"""What every registered method must do, on every kind of victim."""

from dataclasses import replace

import pytest
from toys import REVIEWS, TABLE, Keywords, finish, space_of, total_queries

import feint
from feint.attacks.registry import RECIPES
from feint.protocol import access
from feint.text.edits import apply
from feint.victims.huggingface import from_model

every_method = pytest.mark.parametrize("method", RECIPES)
LONG = " ".join(["the film and the story"] * 7 + ["were good from the start"])


class Counted:
    """The tiny BERT, counting what reaches the model itself, its fast copy and its gradient."""

    def __init__(self, tiny_bert):
        self.victim = from_model(*tiny_bert)
        self.counts = dict.fromkeys(["predict", "_screen", "gradient"], 0)
        for name in self.counts:
            setattr(self.victim, name, self._counting(name, getattr(self.victim, name)))

    def _counting(self, name, function):
        def counted(batch):
            self.counts[name] += len(batch)
            return function(batch)

        return counted


def own_threat(method):
    """feint's own methods are tried on typos, which need no helper model."""
    return None if RECIPES[method].source else "typo"


def least_victim(method, tiny_bert):
    needs = RECIPES[method].search.needs
    if needs not in access.SCORE:
        return tiny_bert
    return Keywords(returns="labels" if needs in access.DECISION else "probabilities")


@every_method
def test_finds_a_planted_weakness_within_its_threat(method, tiny_bert):
    counted = Counted(tiny_bert)
    run = feint.attack(counted.victim, REVIEWS, method, own_threat(method), budget=3000)
    threat = RECIPES[method].threat if RECIPES[method].source else feint.threats.named.TYPO
    findings = [result for result in run.results if result.status == "fooled"]
    assert len(findings) >= 2
    model, tokenizer = tiny_bert
    for result in findings:
        assert apply(result.original, result.edits) == result.adversarial != result.original
        decision = model(**tokenizer(result.adversarial, truncation=True, return_tensors="pt")).logits.argmax()
        assert model.config.id2label[int(decision)] == result.adversarial_prediction != result.label
        space = space_of(threat, result.original)
        assert len(result.edits) <= space.limit
        assert not space.complete or space.holds(result.edits)
        assert all(finish(constraint(space, [result.edits]))[0].passed for constraint in space.constraints)
    assert total_queries(run) == counted.counts["predict"] + counted.counts["_screen"]
    assert sum(result.gradients for result in run.results) == counted.counts["gradient"]
    assert counted.counts["gradient"] == 0 or access.Capability.GRADIENT in RECIPES[method].search.uses


@every_method
def test_runs_on_a_table_with_the_least_access_that_it_declares(method, tiny_bert):
    run = feint.attack(least_victim(method, tiny_bert), REVIEWS, method, feint.Threat.from_table(TABLE, 0.2))
    assert [result.status for result in run.results[:4]] == ["fooled"] * 4
    assert all(result.status in ("resisted", "proved") for result in run.results[4:])
    for result in run.results[:4]:
        (edit,) = result.edits
        assert edit.replacement in TABLE[result.original[edit.start : edit.end]]


@every_method
@pytest.mark.parametrize("budget", [1, 2, 7, 41])
def test_never_spends_more_than_its_budget(method, budget, tiny_bert):
    victim = least_victim(method, tiny_bert)
    text = LONG if isinstance(victim, Keywords) else REVIEWS[0][0]
    run = feint.attack(victim, [(text, 1)], method, TABLE, budget=budget)
    (result,) = run.results
    assert 1 <= result.queries + result.gradients <= budget
    assert result.status in ("fooled", "resisted")
    assert budget > 2 or (result.reason, run.summary.robust_accuracy) == ("budget", None)
    assert not isinstance(victim, Keywords) or total_queries(run) == len(victim.seen)


@every_method
def test_a_seed_repeats_at_any_batch_size(method, tiny_bert):
    def results(**options):
        victim = least_victim(method, tiny_bert)
        run = feint.attack(victim, REVIEWS, method, own_threat(method), seed=7, budget=200, **options)
        return [replace(result, scores=None, adversarial_scores=None, confidence=None) for result in run.results]

    assert results() == results(batch_size=3)


@every_method
def test_gives_every_odd_text_an_outcome(method, tiny_bert):
    texts = [
        "",
        "   ",
        "?!",
        "Great",
        "👍🏽 🎉",
        "这家店的服务很差",
        "الخدمة سيئة جدا",
        "a\0b <mask> [SEP] good",
        "x" * 300,
    ]
    run = feint.attack(least_victim(method, tiny_bert), texts, method, own_threat(method), budget=60)
    assert [result.original for result in run.results] == texts
    assert all(result.status != "error" for result in run.results)


@every_method
def test_is_refused_up_front_without_the_access_it_needs(method):
    victim = Keywords(returns="labels")
    if RECIPES[method].search.needs in access.DECISION:
        assert feint.attack(victim, REVIEWS, method, TABLE).record.model.access in ("decision", "blind")
    else:
        with pytest.raises(feint.InputError, match=r"needs \w+ access.*these fit: auto"):
            feint.attack(victim, REVIEWS, method, TABLE)
