"""The default search."""

from dataclasses import dataclass

import numpy as np

from feint.protocol import access
from feint.protocol.access import Capability
from feint.protocol.requests import Steps, claim, score
from feint.search.base import Row, Search
from feint.search.exhaustive import enumerate_space
from feint.search.sampling import RandomSampling
from feint.search.shrink import shrink
from feint.text.edits import Change, combine


@dataclass(frozen=True)
class Auto(Search):
    """A Gaussian process over single edits, in which the edits of one site share part of their effect."""

    @property
    def needs(self) -> Capability:
        return access.DECISION

    @property
    def uses(self) -> Capability:
        return access.SCORE

    def __call__(self, row: Row) -> Steps[None]:
        if row.can_prove and row.space.size(min(row.remaining(), 128)) is not None:
            return (yield from enumerate_space(row, exact=True))
        if Capability.SCORES not in row.access:
            return (yield from RandomSampling()(row))
        edits = [edit for site in row.space.sites for edit in site.options]
        sites = np.array([index for index, site in enumerate(row.space.sites) for _ in site.options])
        mean, variance, factors = np.zeros(len(edits)), np.full(len(edits), 2.0), np.zeros((0, len(edits)))
        current: Change = ()
        margin, free = row.start.margin, np.ones(len(edits), bool)
        for _ in range(row.space.limit):
            best = None
            for _ in range(min(10, int(free.sum()))):
                pick = int(np.where(free, mean - 0.5 * np.sqrt(variance.clip(0)), np.inf).argmin())
                change = combine(*current, edits[pick])
                effect = (yield from score([change]))[0].margin - margin
                if effect + margin < 0:
                    if (yield from claim((yield from shrink(row, change, lambda edit: 0)))):
                        return None
                    effect = 0.0
                covariance = (sites == sites[pick]) + (np.arange(len(edits)) == pick) * 1.0 - factors[:, pick] @ factors
                factor = covariance / np.sqrt(covariance[pick] + 0.1)
                mean += factor * (effect - mean[pick]) / np.sqrt(covariance[pick] + 0.1)
                variance, factors = variance - factor**2, np.vstack([factors, factor])
                best = min(best or (effect, pick), (effect, pick))
            if best is None:
                break
            current, margin = combine(*current, edits[best[1]]), margin + best[0]
            free &= sites != sites[best[1]]
        return None
