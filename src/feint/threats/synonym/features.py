"""Every substitute of a row, with what is known of it before the victim is asked."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from feint.lexicon import dictionary, grammar, wordnet
from feint.protocol.requests import Steps, ask
from feint.text.edits import Edit
from feint.threats.space import Scope
from feint.threats.synonym import proposals, rules
from feint.threats.synonym.places import Place, places, substitution
from feint.threats.synonym.proposals import Listed, Related

if TYPE_CHECKING:
    from feint.models.masked_lm import Fit

MASKED_LM = "FacebookAI/roberta-base"
_FILLS = 12
"""How many of the masked LM's own choices are read."""

Features = dict[str, float]


class Option(NamedTuple):
    edit: Edit
    features: Features


class _Evidence(NamedTuple):
    place: Place
    listed: Mapping[str, Listed]
    related: Mapping[str, Related]
    hinted: Mapping[str, "Fit"]
    """The fills of the gap after the model has read the original. They follow its meaning."""
    plain: Mapping[str, "Fit"]
    """The fills of the gap alone. They follow grammar and habit."""


def options(scope: Scope, model: str) -> Steps[list[tuple[Place, list[Option]]]]:
    from feint.models.masked_lm import Gap, masked_lm

    offers, gaps = [], []
    for place in places(scope):
        listed, related = proposals.listed(place), proposals.related(place)
        if listed or related:
            rated = tuple(dict.fromkeys(word for text in (place.phrase, *listed, *related) for word in text.split()))
            hint = place.context.filled(scope.sample.fields[place.span.field][place.span.start : place.span.end])
            offers.append((place, listed, related))
            gaps += [Gap(*place.context, hint, rated, _FILLS), Gap(*place.context, "", rated, _FILLS)]
    fits = yield from ask(masked_lm(model), gaps)
    evidence = (_Evidence(*offer, *fit) for offer, *fit in zip(offers, fits[::2], fits[1::2], strict=True))
    return [(known.place, list(_options(scope, known))) for known in evidence]


def _options(scope: Scope, known: _Evidence) -> Iterator[Option]:
    place, kinds = known.place, _expected_kinds(known)
    # WordNet's words are too often of another sense, unless the masked LM thinks of them too.
    expected = (word for word in known.related if word in known.hinted and known.hinted[word].rank < _FILLS)
    for substitute in dict.fromkeys([*known.listed, *expected]):
        if rules.is_allowed(place, substitute) and (edit := substitution(scope, place.span, substitute)):
            entry = known.listed.get(substitute)
            features = _of_words(known, substitute, kinds) | _of_fit(known, substitute)
            if entry:
                yield Option(edit, features | _of_entry(known, substitute, entry))
            else:
                yield Option(edit, {f"unlisted {name}": value for name, value in {"bias": 1, **features}.items()})


def _expected_kinds(known: _Evidence) -> dict[str | None, float]:
    """How the best fills divide among the parts of speech. It makes up for a tagger that ignores context."""
    votes: dict[str | None, float] = {}
    for word, fit in (*known.hinted.items(), *known.plain.items()):
        if fit.rank < _FILLS:
            kind = grammar.open_class(grammar.usual_tag(word.lower()))
            votes[kind] = votes.get(kind, 0.0) + 1 / (fit.rank + 3)
    return {kind: vote / sum(votes.values()) for kind, vote in votes.items()}


def _of_words(known: _Evidence, substitute: str, kinds: Mapping[str | None, float]) -> Features:
    place, entry = known.place, known.listed.get(substitute)
    kind = grammar.open_class(entry.tag if entry else place.tag)
    return {
        "original_zipf": zipf(place.phrase),
        "original_senses": math.log1p(len(wordnet.senses(grammar.lemma(place.phrase, kind or "ADV")))),
        "zipf": zipf(substitute),
        **known.related.get(substitute, Related())._asdict(),
        f"kind_{kind or 'other'}".lower(): 1,
        "kind_expected": 1 if " " in place.phrase else math.sqrt(kinds.get(kind, 0)),
    }


def _of_fit(known: _Evidence, substitute: str) -> Features:
    """The masked LM rates only words of one token. Of a phrase it rates the first word."""
    original = known.plain.get(known.place.phrase)
    features = {"original_expected": math.exp(original.log_probability / 2) if original else 0}
    if substitute in known.plain:
        plain = known.plain[substitute]
        loss = original.log_probability - plain.log_probability if original else 0
        return features | {
            "hinted_rank": math.log1p(known.hinted[substitute].rank),
            "plain_rank": math.log1p(plain.rank),
            "plain_loss": min(max(loss, 0), 12),
        }
    first = known.plain.get(substitute.split()[0])
    return features | {"unrated": 1, "first_word_rank": math.log1p(first.rank) if first else 0}


def _of_entry(known: _Evidence, substitute: str, entry: Listed) -> Features:
    """The best rank in a group tells whether the word has the group's sense here."""
    phrase, after = known.place.phrase, known.place.context.after
    ranks = [known.hinted[word].rank for word in entry.group if word in known.hinted]
    return {
        "own_entry": entry.own_entry,
        "loose_original": entry.loose_original,
        "loose_substitute": entry.loose_substitute,
        "both_loose": entry.loose_original and entry.loose_substitute,
        "other_tag": entry.tag[:2] not in ("IN", known.place.tag[:2]) and " " not in phrase,
        "original_is_phrase": " " in phrase,
        "is_phrase": " " in substitute,
        # "Too" can end a clause, where "overly" can't.
        "adverb_closes": entry.tag == "RB" and not after.lstrip()[:1].isalpha(),
        "adjective_phrase": entry.tag == "JJ" and " " in substitute,
        "group_rank": math.log1p(min(ranks, default=0)),
        "group_unrated": not ranks,
        f"from: {phrase}": 1,
        f"to: {substitute}": 1,
        f"pair: {phrase}, {substitute}": 1,
    }


def zipf(phrase: str) -> float:
    """That of its rarest word."""
    return min(map(dictionary.zipf, phrase.replace("-", " ").partition("'")[0].split()))
