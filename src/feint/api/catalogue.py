"""`list`: what feint has."""

from typing import Any

from feint.assembly.parameters import describe, parameters
from feint.attacks.recipe import Recipe
from feint.attacks.registry import RECIPES
from feint.protocol.access import level
from feint.protocol.errors import InputError, listing
from feint.threats.named import THREATS
from feint.threats.threat import Threat


def _attack(recipe: Recipe) -> dict[str, Any]:
    return {
        "name": recipe.name,
        "access": level(recipe.search.needs),
        **{
            key: getattr(recipe, key) for key in ("granularity", "selection", "strategy", "summary", "source", "budget")
        },
        "threat": recipe.threat.name,
        "departures": list(recipe.departures),
        "parameters": _parameters((recipe.search, recipe.threat)),
    }


def _threat(threat: Threat) -> dict[str, Any]:
    return {
        "name": threat.name,
        "version": threat.version,
        "summary": threat.summary,
        "parameters": _parameters(threat),
    }


def _parameters(parts: Any) -> dict[str, Any]:
    return {name: describe(value) for name, value in parameters(parts).items()}


def catalogue(kind: str = "attacks") -> list[dict[str, Any]]:
    """The attacks, threats, defenses or architectures, each as a dict with its `name`."""
    kinds: dict[str, list[dict[str, Any]]] = {
        "attacks": [_attack(recipe) for recipe in RECIPES.values()],
        "threats": [_threat(threat) for threat in THREATS.values()],
        "defenses": [],
        "architectures": [],
    }
    if kind not in kinds:
        raise InputError(f"there is no list of {kind!r}; choose from {listing(kinds)}")
    return kinds[kind]
