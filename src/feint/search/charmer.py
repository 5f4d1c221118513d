"""Charmer: find the sensitive places with one probe each, then try everything there."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from feint.protocol.requests import Steps, score
from feint.search.base import Row, Search, claim_any
from feint.text.edits import Change, Edit, combine


@dataclass(frozen=True)
class ProbeThenTry(Search):
    positions: Annotated[int, Ge(1)] = 20
    """How many of the probed sites get all of their options tried in a round."""

    def __call__(self, row: Row) -> Steps[None]:
        space = row.space
        current: Change = ()
        for _ in range(space.limit):
            # A site that is already edited is open again, and its new edit replaces the old.
            kept = [[edit for edit in current if space.site_of(edit) != index] for index in range(len(space.sites))]
            probes = [Edit(*site.span, "" if space.original(site.span) == " " else " ") for site in space.sites]
            margins = (yield from score([combine(*k, probe) for k, probe in zip(kept, probes, strict=True)])).margin
            chosen = np.argsort(margins, kind="stable")[: self.positions].tolist()
            tried = [combine(*kept[index], edit) for index in chosen for edit in space.sites[index].options]
            changes = yield from space.admissible(tried)
            scores = yield from score(changes)
            if (yield from claim_any(changes, scores)):
                return
            left = [(r.margin, change) for r, change in zip(scores.readings, changes, strict=True) if r.margin > 0]
            if not left or min(left)[1] == current:
                return
            current = min(left)[1]
