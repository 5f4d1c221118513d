"""The step that is each method's own, worked by hand."""

import pytest
from toys import Keywords

import feint

WORDS = ["aa", "bb", "cc", "dd"]
TABLE = {word: [word.upper() + "x"] for word in WORDS}


def edit_order(victim, method, **settings):
    """The words in the order in which they are added to the change."""
    seen = []

    def recording(texts):
        seen.extend(texts)
        return victim(texts)

    feint.attack(recording, [" ".join(WORDS)], method, TABLE, set=settings)
    edited = [[word for word in WORDS if TABLE[word][0] in text] for text in seen]
    longest = [next(e for e in reversed(edited) if len(e) == size) for size in (2, 3, 4)]
    first_two = longest[0]
    return [set(first_two), *(set(b) - set(a) for a, b in zip(longest, longest[1:], strict=False))]  # noqa: RUF007


def confidence_by_text(table):
    def victim(texts):
        return [[1 - (p := table.get(text.strip(), 0.9)), p] for text in texts]

    return victim


@pytest.mark.parametrize(
    ("scorer", "order"),
    [
        ("replace-1", [{"dd", "cc"}, {"bb"}, {"aa"}]),
        ("head", [{"aa", "cc"}, {"bb"}, {"dd"}]),
        ("tail", [{"bb", "dd"}, {"cc"}, {"aa"}]),
        ("combined", [{"bb", "aa"}, {"cc"}, {"dd"}]),
    ],
)
def test_deepwordbug_scorers(scorer, order):
    heads = {"": 0.52, "aa": 0.72, "aa bb": 0.78, "aa bb cc": 0.89}  # gains .20 .06 .11 .01
    tails = {"dd": 0.62, "cc dd": 0.70, "bb cc dd": 0.90}  # gains .00 .20 .08 .10
    blanks = {"aa bb cc [UNK]": 0.6, "aa bb [UNK] dd": 0.7, "aa [UNK] cc dd": 0.8}
    assert edit_order(confidence_by_text(heads | tails | blanks), "deepwordbug", scorer=scorer) == order


def test_pwws_weighs_the_gain_by_the_softmax_of_saliency():
    # dd's gain of .10 × e^.39 = .148 passes cc's .14 × e^0, but not aa's .2 or bb's .15.
    gains = {"AAx bb cc dd": 0.7, "aa BBx cc dd": 0.75, "aa bb CCx dd": 0.76, "aa bb cc DDx": 0.8}
    victim = confidence_by_text(gains | {"aa bb cc [UNK]": 0.51})
    assert edit_order(victim, "pwws") == [{"aa", "bb"}, {"dd"}, {"cc"}]


def test_pruthi_keeps_the_worst_edit_and_adds_a_second():
    victim = Keywords({"lovely": 1.0, "warm": 1.0, "lvoely": -0.4}, bias=0.2)
    data = [("a warm and lovely film", 1)]
    assert feint.attack(victim, data, "pruthi").results[0].status == "resisted"
    (result,) = feint.attack(victim, data, "pruthi", set={"max_edits": 2}).results
    assert "lvoely" in result.adversarial
    assert "warm" not in result.adversarial.split()
