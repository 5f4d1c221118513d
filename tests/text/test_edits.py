from hypothesis import given
from hypothesis import strategies as st

from feint.text.edits import Edit, apply, combine, excerpt, is_disjoint, moved, render
from feint.text.protected import PLACEHOLDER, URL, Protection, matches
from feint.text.sample import Span
from feint.text.words import LONGEST_SENTENCE, changed_sentences, match_case, sentences, words


@st.composite
def edited(draw):
    text = draw(st.text(max_size=40))
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=8)))
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    return text, tuple(Edit("text", start, end, draw(st.text(max_size=5))) for start, end in spans)


@given(edited())
def test_edits_equal_slicing_from_the_right(case):
    text, change = case
    expected = text
    for _, start, end, replacement in reversed(change):
        expected = expected[:start] + replacement + expected[end:]
    assert is_disjoint(change)
    assert apply(text, change) == expected


@given(edited())
def test_moved_spans_find_replacements_and_untouched_characters(case):
    text, change = case
    new = apply(text, change)
    for edit in change:
        _, start, end = moved(Span(*edit[:3]), change)
        assert new[start:end] == edit.replacement
    for i in range(len(text)):
        if not any(edit.start <= i < edit.end for edit in change):
            _, start, end = moved(Span("text", i, i + 1), change)
            assert new[start:end] == text[i]


@given(st.text(alphabet='ab .!?\n"', max_size=60) | st.just("word " * 300) | st.just("x" * 900))
def test_sentences_cover_the_text(text):
    pieces = [text[start:end] for _, start, end in sentences(text)]
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= LONGEST_SENTENCE


@given(edited())
def test_changed_sentences_hold_every_edit(case):
    text, change = case
    spans = changed_sentences({"text": text}, change)
    rewritten = [Edit(*span, excerpt({"text": text}, span, change)) for span in spans]
    assert apply(text, rewritten) == apply(text, change)


def test_a_word_is_not_found_inside_its_neighbour():
    text = "The cathedral cat sat at a gate"
    change = combine(*(Edit(*word.span, "X") for word in words(text) if word.text in ("cat", "at")))
    assert apply(text, change) == "The cathedral X sat X a gate"


def test_fields_stay_separate():
    fields = {"a": "a >>>> b <SPLIT> [SEP]", "b": "I left IT"}
    assert render(fields, (Edit("b", 2, 6, "quit"),)) == (fields["a"], "I quit IT")


def test_overlapping_edits_are_not_disjoint():
    assert not is_disjoint((Edit("text", 0, 3, ""), Edit("text", 2, 4, "")))


def test_protection_covers_insertions_at_its_edge():
    fields = {"text": "Dear {name}, see www.example.org/a now"}
    protection = Protection(fields, matches(fields, [PLACEHOLDER, URL]))
    assert [w.text for w in words(fields["text"]) if not protection.covers(*w.span)] == ["Dear", "see", "now"]
    assert protection.covers("text", 5, 5)


def test_case_follows_the_replaced_word():
    assert [match_case("fine", like) for like in ("good", "Good", "GOOD", "A")] == [
        "fine",
        "Fine",
        "FINE",
        "Fine",
    ]
