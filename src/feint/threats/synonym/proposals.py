"""What the lexicons offer for a place, before any model has read its sentence."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from feint.lexicon import dictionary, grammar, thesaurus, wordnet
from feint.lexicon.english import STOP_WORDS
from feint.threats.synonym import rules
from feint.threats.synonym.places import Place

_RAREST = 2.3
"""The lowest Zipf frequency of a word that the thesaurus doesn't vouch for."""
_COMMONEST = 4.5
"""A commoner word has so many senses that WordNet alone hardly ever finds it a sound substitute."""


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
        group = tuple(other.text for other in others)
        for other in others:
            if tag != "JJ" or rules.suits_adjective(place, other.text):
                entry = Listed(tag, own, loose, other.loose, group)
                found[other.text] = min(found.get(other.text, entry), entry, key=lambda e: _looseness(e, place))
    return found


def _looseness(entry: Listed, place: Place) -> tuple[bool, int]:
    return entry.tag[:2] != place.tag[:2], entry.loose_original + entry.loose_substitute


def _readings(place: Place) -> Iterator[thesaurus.Reading]:
    """Where the sentence doesn't tell a verb's forms apart, only substitutes that suit them all are left."""
    readings = thesaurus.table().get(place.phrase, [])
    forms = rules.verb_forms(place, {reading.tag for reading in readings if reading.tag.startswith("VB")})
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
    readings = thesaurus.table().get(word, ())
    if any(reading.own for reading in readings) or (not readings and dictionary.zipf(word) > _COMMONEST):
        return {}
    return _related(word, tag)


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
