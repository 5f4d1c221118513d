"""WordNet 3.0's single words, from the table that scripts/build_lexicon.py writes."""

import gzip
import json
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

_PARTS_OF_SPEECH = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


class Synset(NamedTuple):
    number: int
    pos: str
    """NOUN, VERB, ADJ or ADV."""
    topic: int
    """The number of its lexicographer file, such as 13 for foods."""
    lemmas: tuple[str, ...]
    similar: tuple[int, ...]
    """Similar-to, also-see and verb-group links."""
    hypernyms: tuple[int, ...]


class Sense(NamedTuple):
    synset: Synset
    tagged: int
    """How often the lemma has this sense in SemCor."""


@cache
def table() -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(gzip.decompress((files(__package__) / "data/wordnet.json.gz").read_bytes()))
    return stored


@cache
def synset(number: int) -> Synset:
    pos, topic, lemmas, *links = table()["synsets"][number].split("|")
    similar, hypernyms = (tuple(map(int, link.split())) for link in links)
    return Synset(number, _PARTS_OF_SPEECH[pos], int(topic), tuple(lemmas.split()), similar, hypernyms)


def senses(lemma: str, pos: str | None = None) -> list[Sense]:
    """The senses of a lower-case lemma, commonest first within each part of speech."""
    entries = (entry.split(":") for entry in table()["senses"].get(lemma, "").split())
    found = (Sense(synset(int(number)), int(tagged)) for number, tagged in entries)
    return [sense for sense in found if pos in (None, sense.synset.pos)]


def synonyms(lemma: str, pos: str | None = None) -> list[str]:
    """The other lemmas of all of its senses."""
    members = (member for sense in senses(lemma, pos) for member in sense.synset.lemmas)
    return [member for member in dict.fromkeys(members) if member.lower() != lemma]


def antonyms(lemma: str) -> list[str]:
    found: list[str] = table()["antonyms"].get(lemma, "").split()
    return found
