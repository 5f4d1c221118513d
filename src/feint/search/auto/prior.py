"""What is expected of each edit before any query. scripts/fit_search_prior.py fits the weights.

An effect is measured as a share of the way from the original to the victim's boundary: -1 just reaches it.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from feint.protocol.outputs import Floats
from feint.search.auto.options import Numbers, Options

CEILINGS = np.array([1.04, 1.25, 3.0])
"""Guesses at where the victim's margin levels off, as multiples of the original's."""
NOISE = 0.01
"""Of a single edit's effect, as a share of its variance."""
SHORTLIST = 3000


@cache
def weights() -> dict[str, Any]:
    stored: dict[str, Any] = json.loads((files(__package__) / "prior.json").read_bytes())
    return stored


def effects(ratio: float) -> tuple[Floats, Floats]:
    """A margin, as a multiple of the original's, turned into an effect under each ceiling; and that map's slope.

    A fine-tuned network's margin levels off, so that near the ceiling a small drop is a long step.
    """
    inside, whole = min(max(ratio, 0.0), 1.0), np.arctanh(1 / CEILINGS)
    slope = CEILINGS / (CEILINGS**2 - inside**2) / whole
    return np.arctanh(inside / CEILINGS) / whole + slope * (min(max(ratio, -3), 3) - inside) - 1, slope


def kinships(options: Options) -> dict[str, Numbers]:
    """Ways in which edits are akin. Those with the same number share a part of their effect."""
    return {
        "word": options.word,
        "site": options.site,
        "old": options.old,
        "new": options.read_as,
        "own": np.arange(len(options)),
    }


def trait_table(traits: Mapping[str, Floats | float], size: int) -> Floats:
    return np.column_stack([np.broadcast_to(value, size) for value in traits.values()])


class Prior:
    """A Gaussian over the effects of all edits, whose covariance is formed a column at a time."""

    def __init__(self, options: Options, traits: Mapping[str, Floats | float]) -> None:
        fitted, table = weights(), trait_table(traits, len(options))
        terms = {name: table @ [by_trait[trait] for trait in traits] for name, by_trait in fitted["terms"].items()}
        size = np.exp(terms["size"])
        self.mean: Floats = size * terms["mean"]
        kin = kinships(options)
        self._kin = np.array(list(kin.values()), np.int32)
        self._shares = np.array([size * np.exp(terms[name]) for name in kin], np.float32)
        # The victim's own leanings: toward a tone, toward each topic, and how far these guesses hold at all.
        leanings = [
            options.shift[:, 0] * np.exp(terms["tone"]),
            options.shift[:, 1:] * np.exp(terms["topic"])[:, None],
            terms["doubt"],
            terms["second doubt"],
        ]
        self._leanings = (size[:, None] * np.column_stack(leanings)).astype(np.float32)
        self.variance: Floats = (self._shares**2).sum(0) + (self._leanings**2).sum(1)

    def covariance(self, member: int) -> Floats:
        akin = self._shares * (self._kin == self._kin[:, member, None])
        column: Floats = self._shares[:, member] @ akin + self._leanings @ self._leanings[member]
        return column


def shortlist(options: Options, traits: Mapping[str, Floats | float]) -> tuple[Options, Prior]:
    """The options and their prior, cut down to the most promising if there are too many to weigh at each step."""
    prior = Prior(options, traits)
    if len(options) <= SHORTLIST:
        return options, prior
    hope = prior.mean - 2 * np.sqrt(prior.variance)
    # An option counts for less after its like, so that every word keeps some and they differ.
    alike = options.word * (options.read_as.max() + 1) + options.read_as
    hope = hope / (1 + _rank_within(alike, hope)) ** 0.7
    kept = np.sort(np.argsort(hope / np.sqrt(1 + _rank_within(options.word, hope)))[:SHORTLIST])
    fewer = options.only(kept)
    return fewer, Prior(fewer, {name: np.broadcast_to(value, len(options))[kept] for name, value in traits.items()})


def _rank_within(groups: Numbers, values: Floats) -> Numbers:
    order, ranks = np.lexsort((values, groups)), np.empty_like(groups)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
