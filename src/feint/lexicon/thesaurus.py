"""Words and phrases that can take each other's place, from the model-written groups in data/thesaurus.txt."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from feint.lexicon import dictionary, grammar

LONGEST_PHRASE = 6
"""Words."""

_SECTIONS = {
    "adjective": ("JJ",),
    "adverb": ("RB",),
    "connective": ("IN",),
    "noun": ("NN", "NNS"),
    "uncountable": ("NN",),
    "verb": ("VB", "VBZ", "VBG", "VBD", "VBN"),
}
_MARKS = {"~": (True, True), "<": (False, False), "^": (True, False)}


class Member(NamedTuple):
    text: str
    loose: bool
    """Whether it has other senses, or suits only some sentences."""
    offered: bool


class Reading(NamedTuple):
    """One way to take a word or phrase, with its substitutes in the same inflection."""

    tag: str
    loose: bool
    own: bool
    """Whether the substitutes were written for this word, and not for a group that it is in."""
    others: tuple[Member, ...]


@cache
def table() -> dict[str, list[Reading]]:
    """The readings of every lower-case form. A fixed phrase is listed with none."""
    readings: dict[str, list[Reading]] = {}
    section = ""
    for line in (files(__package__) / "data/thesaurus.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif section == "fixed":
            readings |= {member.text: [] for member in _members(line) if member.text not in readings}
        elif line and not line.startswith("#"):
            for tag in _SECTIONS[section]:
                for form, reading in _readings(line, tag):
                    readings.setdefault(form, []).append(reading)
    for adverb, reading in list(_adverbs(readings)):
        readings.setdefault(adverb, []).append(reading)
    return {form: _prevailing(found) for form, found in readings.items()}


def _readings(line: str, tag: str) -> Iterator[tuple[str, Reading]]:
    heads, one_way, substitutes = line.replace(":", ">").partition(">")
    replaced = _inflected_members(heads, tag)
    offered = [member for member in (_inflected_members(substitutes, tag) if one_way else replaced) if member.offered]
    for text, loose, _ in replaced:
        yield text, Reading(tag, loose, ":" in line, tuple(other for other in offered if other.text != text))


def _adverbs(readings: Mapping[str, list[Reading]]) -> Iterator[tuple[str, Reading]]:
    """Adjectives that match closely mostly have adverbs that do, as in "unforgivably" and "inexcusably"."""
    for form, found in readings.items():
        if (adverb := _adverb(form)) and adverb not in readings:
            for tag, loose, _, others in _prevailing(found):
                close = (Member(text, True, True) for o in others if not o.loose and (text := _adverb(o.text)))
                if tag == "JJ":
                    yield adverb, Reading("RB", loose, False, tuple(close))


def _adverb(adjective: str) -> str | None:
    forms = (adjective + "ly", adjective + "ally", adjective[:-1] + "ily", adjective.removesuffix("le") + "ly")
    return next((form for form in forms if form in dictionary.spellings()), None)


def _prevailing(readings: list[Reading]) -> list[Reading]:
    """A form's own entries, if it has any, take the place of all its groups."""
    return [reading for reading in readings if reading.own] or readings


def _inflected_members(line: str, tag: str) -> list[Member]:
    return [member._replace(text=form) for member in _members(line) if (form := _inflected(member.text, tag))]


def _members(line: str) -> Iterator[Member]:
    standing = (False, True)
    for item in line.split():
        if item in _MARKS:
            standing = _MARKS[item]
        else:
            yield Member(item.replace("_", " "), *standing)


def _inflected(phrase: str, tag: str) -> str | None:
    """A verb phrase inflects its first word, and a noun phrase its last."""
    if tag == "NNS":
        *rest, head = phrase.split()
        form = grammar.inflect(head, tag)
        return " ".join([*rest, form]) if form and form != head and "of" not in rest else None
    if tag.startswith("VB"):
        head, *rest = phrase.split()
        form = grammar.inflect(head, tag)
        return form and " ".join([form, *rest])
    return phrase
