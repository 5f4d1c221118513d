"""Common words in all their forms, and WordNet's synonyms and antonyms among them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations, islice

import numpy as np

from feint.lexicon import dictionary, grammar, wordnet
from feint.lexicon.vectors.counter_fitting import Pairs

COMMON_WORDS = 35_000
SIMILAR, HYPERNYM, ANTONYM = 0.5, 0.2, 1.6
"""The weights of WordNet's links, where sharing a sense has 1."""
_TAGS = {
    "NOUN": ("NN", "NNS"),
    "VERB": ("VB", "VBD", "VBG", "VBN", "VBZ"),
    "ADJ": ("JJ", "JJR", "JJS"),
    "ADV": ("RB",),
}

Link = tuple[str, str, str, float]
"""Two lemmas, their part of speech, and a weight."""


def vocabulary() -> list[str]:
    """The commonest words, rarer ones that WordNet has, and their inflected forms. Commonest first."""
    counted, spellings = dictionary.counts(), dictionary.spellings()
    # The counts leave out most American spellings, such as "humor". SemCor, being American, has them.
    attested = {word for word in spellings if any(sense.tagged for sense in wordnet.senses(word))}
    common = attested.union(islice(counted, COMMON_WORDS))
    rare = {word for word in counted if any(word in sense.synset.lemmas for sense in wordnet.senses(word))}
    chosen = common | rare | (_all_forms(common) & spellings) | (_all_forms(rare) & counted.keys())
    return sorted(chosen, key=lambda word: (-counted.get(word, 0), word))


def synonym_pairs(rows: Mapping[str, int]) -> Pairs:
    """A pair weighs more the likelier each word is to have the sense that links them."""
    return _inflected(_synonym_links(rows), rows)


def antonym_pairs(rows: Mapping[str, int]) -> Pairs:
    links = (
        (word, other, pos, ANTONYM)
        for word in rows
        for other in wordnet.antonyms(word)
        for pos in sorted(_parts_of_speech(word) & _parts_of_speech(other))
    )
    return _inflected(links, rows)


def _synonym_links(rows: Mapping[str, int]) -> Iterator[Link]:
    members: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for word in rows:
        senses = wordnet.senses(word)
        total = sum(sense.tagged + 1 for sense in senses)
        for sense in senses:
            members[sense.synset.number].append((word, ((sense.tagged + 1) / total) ** 0.5))
    for number, words in members.items():
        synset = wordnet.synset(number)
        yield from ((a, b, synset.pos, p * q) for (a, p), (b, q) in combinations(words, 2))
        for linked, weight in ((synset.similar, SIMILAR), (synset.hypernyms, HYPERNYM)):
            others = [member for other in linked for member in members.get(other, ())]
            yield from ((a, b, synset.pos, weight * p * q) for a, p in words for b, q in others)


def _inflected(links: Iterator[Link], rows: Mapping[str, int]) -> Pairs:
    """Each link in each inflection, once, at its highest weight."""
    weights: dict[tuple[int, int], float] = {}
    for first, second, pos, weight in links:
        for a, b in zip(_forms(first, pos), _forms(second, pos), strict=True):
            if a != b and a in rows and b in rows:
                pair = (min(rows[a], rows[b]), max(rows[a], rows[b]))
                weights[pair] = max(weight, weights.get(pair, 0.0))
    return Pairs(np.array(list(weights), np.intp).reshape(-1, 2), np.array(list(weights.values())))


def _all_forms(lemmas: set[str]) -> set[str]:
    return {form for lemma in lemmas for pos in _parts_of_speech(lemma) for form in _forms(lemma, pos)}


def _parts_of_speech(word: str) -> set[str]:
    return {sense.synset.pos for sense in wordnet.senses(word)}


@cache
def _forms(lemma: str, pos: str) -> tuple[str, ...]:
    return tuple(grammar.inflect(lemma, tag) or "" for tag in _TAGS[pos])
