"""The two logistic regressions that say how likely an edit is to be sound. scripts/fit_synonyms.py writes them."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal

Stage = Literal["candidate", "finding"]
MIN_SOUNDNESS = 0.88


@cache
def weights() -> dict[str, dict[str, float]]:
    stored: dict[str, dict[str, float]] = json.loads((files(__package__) / "weights.json").read_text("utf-8"))
    return stored


def probability(stage: Stage, features: Mapping[str, float]) -> float:
    fitted = weights()[stage]
    total = fitted["intercept"] + sum(fitted.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-total))


def logit(share: float) -> float:
    share = min(max(share, 1e-4), 1 - 1e-4)
    return math.log(share / (1 - share))
