from hypothesis import given
from hypothesis import strategies as st

from feint.text.diffs import diff
from feint.text.edits import apply, is_disjoint

TEXTS = st.text("ab .\n'é\N{ZERO WIDTH SPACE}", max_size=20)


@given(TEXTS, TEXTS)
def test_the_edits_rebuild_the_changed_text(original, changed):
    change = diff(original, changed)
    assert apply(original, change) == changed
    assert is_disjoint(change)
    assert bool(change) == (original != changed)


def test_edits_are_whole_words_and_leave_the_rest():
    original = "The cathedral cat sat.  It was good."
    change = diff(original, "The cathedral cap sat.  It was not good.")
    assert [(original[edit.start : edit.end], edit.replacement) for edit in change] == [("cat", "cap"), ("", "not ")]
