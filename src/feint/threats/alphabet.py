"""Any character of an alphabet, at any place in the text."""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from feint.protocol.requests import Steps, at_once
from feint.text.sample import Span
from feint.threats.space import Replacements, Scope, Site
from feint.threats.threat import Candidates


@dataclass(frozen=True)
class AnyCharacter(Candidates):
    """A text of n characters has 2n + 1 sites. Each character may be replaced or deleted, and each gap filled."""

    alphabet: str = string.ascii_lowercase + string.digits + " .,;:!?'\"-()/&$"

    def is_complete(self, sites: Sequence[Site]) -> bool:
        # An edit distance also allows two insertions in one gap.
        return False

    def sites(self, scope: Scope) -> Steps[Iterator[Site]]:
        spans = (
            Span(name, start, end)
            for name, seen in scope.window.items()
            for start in range(seen + 1)
            for end in range(start, min(start + 1, seen) + 1)
        )
        fields = scope.sample.fields
        return at_once(
            Site(s, Replacements(s, _others(self.alphabet, fields[s.field][s.start : s.end]))) for s in spans
        )


@lru_cache(maxsize=1024)
def _others(alphabet: str, present: str) -> tuple[str, ...]:
    return tuple(other for other in dict.fromkeys([*alphabet, ""]) if other != present)
