"""The words and phrases of a row that a synonym may replace."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from feint.lexicon import grammar, thesaurus
from feint.lexicon.english import indefinite_article
from feint.lexicon.language import is_english
from feint.text.edits import Edit
from feint.text.sample import Span
from feint.text.words import Word, match_case, sentences, words
from feint.threats.space import Scope
from feint.threats.synonym.context import Context

_ARTICLE_BEFORE = regex.compile(r"(?ri)(?<![\w'’-])(an?)\s+$")
_QUOTED = regex.compile(r"""(?:``?|(?<!\w)["“‘']) ?(?!(?:s|re|ve|ll|d|m) )\w\S*?(?: \S+?){0,5}? ?(?:''|["”’'])(?!\w)""")
"""A few words in quotation marks are a title, or are mentioned and not used."""
_POSSESSIVE = regex.compile(r"(?i)['’]s$")


class Place(NamedTuple):
    span: Span
    phrase: str
    """In lower case, spelled as the thesaurus has it."""
    tag: str
    context: Context


def places(scope: Scope) -> Iterator[Place]:
    """The longest known phrase wins, so that no word is swapped inside one."""
    for name, seen in scope.window.items():
        text = scope.sample.fields[name]
        # A short sentence, such as "Super!", can pass for English in any language.
        if not is_english([word.text for word in words(text[:seen])]):
            continue
        for _, offset, end in sentences(text, name):
            if offset >= seen:
                break
            for place in _in_sentence(text[offset:end], name):
                span = Span(name, place.span.start + offset, place.span.end + offset)
                if scope.permits(*span):
                    yield place._replace(span=span)


def _in_sentence(sentence: str, field: str) -> Iterator[Place]:
    found = words(sentence, field)
    if not is_english([word.text for word in found]):
        return
    tags, quoted = grammar.penn_tags(sentence, found), [match.span() for match in _QUOTED.finditer(sentence)]
    index = 0
    while index < len(found):
        count, end, phrase = _longest_phrase(sentence, found[index : index + thesaurus.LONGEST_PHRASE])
        start = found[index].start
        in_identifier = "_" in sentence[max(start - 1, 0) : end + 1]
        if not (in_identifier or _is_name(sentence, found, index, count) or any(a <= start < b for a, b in quoted)):
            yield Place(Span(field, start, end), phrase, tags[index], Context.around(sentence, start, end))
        index += count


def _longest_phrase(sentence: str, ahead: Sequence[Word]) -> tuple[int, int, str]:
    """How many words it takes, where it ends, and its spelling."""
    first = ahead[0]
    for count in range(len(ahead), 0, -1):
        end = ahead[count - 1].end
        phrase = " ".join(sentence[first.start : end].lower().replace("’", "'").split()).replace(" '", "'")
        if phrase in thesaurus.table():
            return count, end, phrase
    stem = _POSSESSIVE.sub("", first.text)
    return 1, first.start + len(stem), stem.lower()


def _is_name(sentence: str, found: Sequence[Word], index: int, count: int) -> bool:
    """A capital inside a sentence marks a name, and so does one that the next word shares."""
    if sentence.isupper():
        return False
    first = max(index, 1)
    last = index + count + (index == 0 and found[0].text[0].isupper())
    return any(word.text[0].isupper() and not regex.match(r"I\b", word.text) for word in found[first:last])


def substitution(scope: Scope, span: Span, substitute: str) -> Edit | None:
    """The edit that puts words in a span's place and case, with a or an to suit. None if that is protected."""
    text = scope.sample.fields[span.field]
    cased = match_case(substitute, text[span.start : span.end])
    article = _ARTICLE_BEFORE.search(text, max(span.start - 8, 0), span.start)
    if not article or article[1].lower() == indefinite_article(cased):
        return Edit(*span, cased)
    if not scope.permits(span.field, article.start(), span.end):
        return None
    fitting = match_case(indefinite_article(cased), article[1])
    fitting = fitting.upper() if cased.isupper() else fitting
    return Edit(span.field, article.start(), span.end, fitting + text[article.end(1) : span.start] + cased)
