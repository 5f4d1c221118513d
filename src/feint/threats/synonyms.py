"""Synonyms that a reader would accept in their sentence."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from feint.lexicon import grammar, wordnet
from feint.lexicon.english import STOP_WORDS, indefinite_article
from feint.protocol.requests import Steps, ask
from feint.text.edits import Edit
from feint.text.words import Word, containing, match_case, sentences
from feint.threats.lexical import tagged_words
from feint.threats.space import Scope, Site
from feint.threats.threat import Candidates

_ARTICLE_BEFORE = regex.compile(r"(?ri)(?<![\w'’-])(an?)\s+$")


def substitution(scope: Scope, word: Word, substitute: str) -> Edit | None:
    """The edit that puts a word in another's place and case, with a or an to suit. None if that is protected."""
    text, cased = scope.sample.fields[word.field], match_case(substitute, word.text)
    article = _ARTICLE_BEFORE.search(text, max(word.start - 8, 0), word.start)
    if not article or article[1].lower() == indefinite_article(cased):
        return Edit(*word.span, cased)
    if not scope.permits(word.field, article.start(), word.end):
        return None
    fitting = match_case(indefinite_article(cased), article[1])
    return Edit(word.field, article.start(), word.end, fitting + text[article.end(1) : word.start] + cased)


@dataclass(frozen=True)
class FittingSynonyms(Candidates):
    """WordNet synonyms in the word's own inflection, where a masked language model expects them."""

    masked_lm: str = "FacebookAI/roberta-base"
    max_rank: int = 10

    def load(self) -> None:
        from feint.models.masked_lm import masked_lm

        masked_lm(self.masked_lm)
        wordnet.table()
        grammar.load()

    def sites(self, scope: Scope) -> Steps[list[Site]]:
        from feint.models.masked_lm import Gap, masked_lm

        spans = {name: sentences(scope.sample.fields[name], name) for name in scope.window}
        words, gaps = [], []
        for word, tag in tagged_words(scope):
            if synonyms := tuple(dict.fromkeys(_inflected_synonyms(word.text.lower(), tag))):
                text, (_, start, end) = (
                    scope.sample.fields[word.field],
                    containing(spans[word.field], word.start),
                )
                words.append(word)
                gaps.append(Gap(text[start : word.start], text[word.end : end], text[start:end], synonyms))
        sites = []
        for word, fits in zip(words, (yield from ask(masked_lm(self.masked_lm), gaps)), strict=True):
            edits = (substitution(scope, word, other) for other, fit in fits.items() if fit.rank <= self.max_rank)
            sites.append(Site(word.span, list(filter(None, edits))))
        return sites


def _inflected_synonyms(word: str, tag: str) -> Iterator[str]:
    pos = grammar.open_class(tag)
    if pos is None or word in STOP_WORDS or tag.startswith("NNP"):
        return
    for synonym in wordnet.synonyms(grammar.lemma(word, pos), pos):
        form = grammar.inflect(synonym, tag)
        if form and form.islower() and form != word and form not in STOP_WORDS:
            yield form
