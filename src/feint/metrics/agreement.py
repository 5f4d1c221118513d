"""The figures of a human study. `responses` holds, for each text, the answers of those who rated it."""

import statistics
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain

from feint.metrics.intervals import ratio

Responses = Sequence[Sequence[Hashable]]


def match_share(responses: Responses, labels: Sequence[Hashable]) -> float | None:
    """The share of all responses, not of texts, that give the text's label."""
    matches = [answer == label for answers, label in zip(responses, labels, strict=True) for answer in answers]
    return ratio(sum(matches), len(matches))


def fleiss_kappa(responses: Responses) -> float | None:
    """None if all answers are the same, or no text has two."""
    if len({len(answers) for answers in responses}) > 1:
        raise ValueError("Fleiss's kappa needs as many responses to each text; Krippendorff's alpha doesn't")
    return _agreement(responses, with_replacement=True)


def krippendorff_alpha(responses: Responses) -> float | None:
    """For nominal answers. A text with a single one is left out."""
    return _agreement(responses, with_replacement=False)


def _agreement(responses: Responses, with_replacement: bool) -> float | None:
    """One minus the disagreement within texts over that of two answers drawn from all."""
    paired = [answers for answers in responses if len(answers) > 1]
    pooled = list(chain.from_iterable(paired))
    if not (by_chance := _unlike_pairs(pooled)):
        return None
    within = sum(_unlike_pairs(answers) / (len(answers) - 1) for answers in paired)
    return 1 - within * (len(pooled) if with_replacement else len(pooled) - 1) / by_chance


def _unlike_pairs(answers: Sequence[Hashable]) -> int:
    return len(answers) ** 2 - sum(count**2 for count in Counter(answers).values())


def mean_and_deviation(ratings: Sequence[float]) -> tuple[float | None, float | None]:
    """The deviation is that of a sample."""
    return statistics.fmean(ratings) if ratings else None, statistics.stdev(ratings) if len(ratings) > 1 else None
