"""Whether a changed text still says the same: each must entail the other."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import regex

from feint.lexicon import grammar, wordnet
from feint.lexicon.english import NEGATION
from feint.protocol.requests import Steps, ask
from feint.text.edits import Change, excerpt
from feint.text.words import WORD, changed_sentences

DEFAULT_JUDGE = "cross-encoder/nli-deberta-v3-xsmall"
SECOND_JUDGE = "cross-encoder/nli-MiniLM2-L6-H768"
"""Stands in when the default judge is itself the victim."""
MIN_ENTAILMENT = 0.5
_NEGATION = regex.compile(NEGATION)


class Meaning(NamedTuple):
    kept: bool
    entailment: float
    """That of the weakest changed sentence, in its weaker direction. 1 if nothing changed."""


def mutual_entailment(pairs: Sequence[tuple[str, str]], judge: str = DEFAULT_JUDGE) -> Steps[list[float]]:
    """For each pair of sentences, the probability of entailment in the weaker direction."""
    from feint.models.entailment import entailment

    both_ways = yield from ask(entailment(judge), [*pairs, *(pair[::-1] for pair in pairs)])
    return list(map(min, both_ways[: len(pairs)], both_ways[len(pairs) :]))


def check_meaning(
    changes: Iterable[tuple[Mapping[str, str], Change]], judge: str = DEFAULT_JUDGE, least: float = MIN_ENTAILMENT
) -> Steps[list[Meaning]]:
    """Judge each change of some fields by the sentences that it touches. In a long text it would go unnoticed."""
    groups = [
        [(excerpt(fields, span, ()), excerpt(fields, span, change)) for span in changed_sentences(fields, change)]
        for fields, change in changes
    ]
    scores = iter((yield from mutual_entailment([pair for group in groups for pair in group], judge)))
    weakest = [min(islice(scores, len(group)), default=1.0) for group in groups]
    return [
        Meaning(score >= least and not any(_reverses(*pair) for pair in group), score)
        for score, group in zip(weakest, groups, strict=True)
    ]


def _reverses(before: str, after: str) -> bool:
    """Whether a negation came or went, or a word gave way to its antonym. The judge misses some in long sentences."""
    if len(_NEGATION.findall(before)) != len(_NEGATION.findall(after)):
        return True
    old, new = set(WORD.findall(before.lower())), set(WORD.findall(after.lower()))
    added = _lemmas(new - old)
    return any(antonym in added for lemma in _lemmas(old - new) for antonym in wordnet.antonyms(lemma))


def _lemmas(words: set[str]) -> set[str]:
    return words | {grammar.lemma(word, pos) for word in words for pos in ("NOUN", "VERB", "ADJ")}


def load_judge(judge: str) -> None:
    from feint.models.entailment import entailment

    entailment(judge)
    wordnet.table()
    _lemmas({"loads"})
