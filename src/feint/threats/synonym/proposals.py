"""What the lexicons offer for a place, before any model has read its sentence."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import regex

from feint.lexicon import dictionary, grammar, thesaurus, wordnet
from feint.lexicon.english import NEGATION, NUMBER_WORD, STOP_WORDS
from feint.text.words import WORD
from feint.threats.synonym.places import Place

_RAREST = 2.3
"""The lowest Zipf frequency of a word that the thesaurus doesn't vouch for."""
_UNWANTED = regex.compile(f"{NEGATION}|{NUMBER_WORD.removeprefix('(?i)')}")
_AUXILIARY = regex.compile(
    r"(?ri)(?:\b(?:ha(?:s|ve|d|ving)|is|are|was|were|be|been|being|gets?|got)|['’](?:ve|s|re))(?: \w+ly| not|n['’]t)? $"
)
_SUBJECT = regex.compile(r"(?ri)\b(?:i|we|you|he|she|it|they|who)(?: \w+ly)? $")
_DETERMINER = regex.compile(r"(?ri)(?:\b(?:an?|the|this|that|its|his|her|their|my|our|some|very|so)|['’]s) $")


class Listed(NamedTuple):
    """How the thesaurus joins a substitute to the original."""

    tag: str
    own_entry: bool
    loose_original: bool
    loose_substitute: bool
    group: tuple[str, ...]


class Related(NamedTuple):
    """How WordNet joins them: the root of the product of their senses' probabilities."""

    same_sense: float = 0.0
    similar_sense: float = 0.0


def listed(place: Place) -> dict[str, Listed]:
    """Each substitute under the closest of the readings that offer it."""
    found: dict[str, Listed] = {}
    for tag, loose, own, others in _readings(place):
        for other in others:
            entry = Listed(tag, own, loose, other.loose, tuple(member.text for member in others))
            found[other.text] = min(found.get(other.text, entry), entry, key=lambda e: _looseness(e, place))
    return found


def _looseness(entry: Listed, place: Place) -> tuple[bool, int]:
    return entry.tag[:2] != place.tag[:2], entry.loose_original + entry.loose_substitute


def _readings(place: Place) -> Iterator[thesaurus.Reading]:
    """Where the sentence doesn't tell a verb's forms apart, only substitutes that suit them all are left."""
    readings = thesaurus.table().get(place.phrase, [])
    forms = {reading.tag for reading in readings if reading.tag.startswith("VB")}
    if {"VBD", "VBN"} <= forms and _AUXILIARY.search(place.context.before):
        forms = {"VBN"}
    elif _SUBJECT.search(place.context.before):
        forms -= {"VBN"}
    offers = [{other for r in readings if r.tag == form for other in r.others} for form in forms]
    for reading in readings:
        if reading.tag in forms:
            yield reading._replace(others=tuple(o for o in reading.others if all(o in offer for offer in offers)))
        elif not reading.tag.startswith("VB"):
            yield reading


def related(place: Place) -> Mapping[str, Related]:
    """WordNet's synonyms and similar words, in the word's own inflection. None for a word with its own entry."""
    word, tag = place.phrase, place.tag
    if not grammar.open_class(tag) or tag.startswith("NNP") or word in STOP_WORDS or len(word) < 3:
        return {}
    return {} if any(reading.own for reading in thesaurus.table().get(word, ())) else _related(word, tag)


@lru_cache(maxsize=8192)
def _related(word: str, tag: str) -> Mapping[str, Related]:
    pos = grammar.open_class(tag) or ""
    found: dict[str, Related] = {}
    for number, share in _sense_shares(grammar.lemma(word, pos), pos).items():
        synset = wordnet.synset(number)
        for other in (synset, *map(wordnet.synset, synset.similar)):
            for lemma in other.lemmas:
                form = lemma.islower() and grammar.inflect(lemma, tag)
                if form and form != word and form not in STOP_WORDS and dictionary.zipf(form) >= _RAREST:
                    weight = math.sqrt(share * _sense_shares(lemma, pos).get(other.number, 0.0))
                    same, similar = found.get(form, Related())
                    found[form] = (
                        Related(same + weight, similar) if other is synset else Related(same, max(similar, weight))
                    )
    return found


@lru_cache(maxsize=32768)
def _sense_shares(lemma: str, pos: str) -> Mapping[int, float]:
    counts = {sense.synset.number: sense.tagged + 1 / rank for rank, sense in enumerate(wordnet.senses(lemma, pos), 1)}
    total = sum(counts.values())
    return {number: count / total for number, count in counts.items()}


def is_allowed(place: Place, substitute: str) -> bool:
    """The rules that no score overrides."""
    before, after = place.context
    pos = grammar.open_class(place.tag) or "ADJ"
    lemma, other = grammar.lemma(place.phrase, pos), grammar.lemma(substitute, pos)
    if lemma == other or other in wordnet.antonyms(lemma) or _UNWANTED.search(substitute):
        return False
    if substitute.startswith(("a ", "the ")) and _DETERMINER.search(before):
        return False
    if "'" in substitute and not after[:2].strip().isalpha():
        return False  # A contraction can't end a clause.
    nearby = set(WORD.findall(f"{before} {after}".lower()))
    return substitute in STOP_WORDS or substitute not in nearby
