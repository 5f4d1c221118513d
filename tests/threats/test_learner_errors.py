from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import Keywords, offered, space_of

import feint
from feint.text.edits import apply
from feint.threats.learner_errors import LearnerErrors
from feint.threats.named import GRAMMAR


def rewrites(text):
    return {apply(text, [edit]) for site in space_of(GRAMMAR, text).sites for edit in site.options}


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("She makes films.", "She make films."),
        ("She makes films.", "She makes film."),
        ("They were late.", "They was late."),
        ("We bought it.", "We buyed it."),
        ("It can withstand rain.", "It can withstands rain."),
        ("Thanks for the advice.", "Thanks for the advices."),
        ("It was an error.", "It was error."),
        ("It was an error.", "It was a error."),
        ("The ending works.", "An ending works."),
        ("It depends on luck.", "It depends in luck."),
        ("It depends on luck.", "It depends on the luck."),
    ],
)
def test_it_makes_learners_errors(text, error):
    assert error in rewrites(text)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("It has a little charm.", "a"),
        ("It does n't work.", "does"),
        ("We want to leave.", "to"),
        ("It delivers the goods.", "goods"),
        ("We saw The Birds there.", "The"),
        ("Keep {the name} here.", "the"),
        ("Take plan a.", "a"),
    ],
)
def test_it_leaves_what_would_change_the_meaning(text, word):
    assert word not in offered(GRAMMAR, text)


def test_kinds_can_be_chosen():
    threat = replace(GRAMMAR, candidates=LearnerErrors(("preposition",)))
    assert offered(threat, "She sits in a chair") == {"in": ["on", "at"]}


@given(
    st.lists(st.sampled_from(["a", "The", "the", "in", "is", "films", "made", "good", "not", ",", "\n"]), max_size=6)
)
def test_any_two_errors_combine(pieces):
    space = space_of(GRAMMAR, " ".join(pieces))
    assert all(map(space.holds, space.changes()))


def test_a_model_that_rests_on_an_inflection_is_fooled():
    run = feint.attack(Keywords({"succeeds": 3.0}), [("the ending really succeeds", 1)], "exhaustive", "grammar")
    assert run.results[0].adversarial == "the ending really succeed"
    assert run.results[0].measures["entailment"] > 0.5
