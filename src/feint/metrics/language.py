"""The quality of a text's language: perplexity, kept parts of speech, and BLEU."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from feint.lexicon.grammar import open_class, penn_tags
from feint.metrics.intervals import ratio
from feint.text.words import words

_OTHER_UNIVERSAL_TAGS = {
    **dict.fromkeys(("DT", "PDT", "WDT", "EX"), "DET"),
    **dict.fromkeys(("PRP", "PRP$", "WP", "WP$"), "PRON"),
    **dict.fromkeys(("RP", "TO", "POS"), "PRT"),
    **{"IN": "ADP", "CC": "CONJ", "CD": "NUM", "MD": "VERB", "WRB": "ADV"},  # noqa: PIE800
}


class Bleu(NamedTuple):
    score: float
    """From 0 to 100."""
    signature: str
    """sacrebleu's settings and version. Scores compare only under the same."""


def perplexity(log_probability: float, tokens: int) -> float | None:
    return math.exp(-log_probability / tokens) if tokens else None


def substituted_tags(original: str, perturbed: str) -> Iterator[tuple[str, str]]:
    """For each word that took another's place, the universal tags of the two, each within its own text."""
    before, after = words(original), words(perturbed)
    steps = Levenshtein.editops([word.text for word in before], [word.text for word in after])
    swaps = [step for step in steps if step.tag == "replace"]
    old = penn_tags(original, [before[swap.src_pos] for swap in swaps])
    new = penn_tags(perturbed, [after[swap.dest_pos] for swap in swaps])
    return zip(map(_universal, old), map(_universal, new), strict=True)


def _universal(tag: str) -> str:
    return open_class(tag) or _OTHER_UNIVERSAL_TAGS.get(tag, "X")


def pos_consistency(tags: Iterable[tuple[str, str]]) -> float | None:
    same = [before == after for before, after in tags]
    return ratio(sum(same), len(same))


def sentence_bleu(output: str, reference: str) -> float | None:
    """Smoothed, and over as many orders of n-gram as a short output has."""
    import sacrebleu

    return float(sacrebleu.sentence_bleu(output, [reference]).score) if output.strip() and reference.strip() else None


def corpus_bleu(outputs: Sequence[str], references: Sequence[str]) -> Bleu | None:
    """With the n-gram counts pooled over all outputs, each against one reference."""
    from sacrebleu.metrics.bleu import BLEU

    if not any(output.strip() for output, _ in zip(outputs, references, strict=True)):
        return None
    metric = BLEU()
    return Bleu(metric.corpus_score(list(outputs), [list(references)]).score, str(metric.get_signature()))
