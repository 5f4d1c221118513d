"""What a victim can tell, and so what a search may ask."""

from enum import Flag, auto


class Capability(Flag):
    LABELS = auto()
    SCORES = auto()
    GRADIENT = auto()


BLIND = Capability(0)
DECISION = Capability.LABELS
SCORE = DECISION | Capability.SCORES
GRADIENT = SCORE | Capability.GRADIENT

LEVELS = {"blind": BLIND, "decision": DECISION, "score": SCORE, "gradient": GRADIENT}
"""The papers' names for nested sets of capabilities, narrowest first."""


def level(capabilities: Capability) -> str:
    """The narrowest level that holds all of the capabilities."""
    return next(name for name, held in LEVELS.items() if capabilities in held)
