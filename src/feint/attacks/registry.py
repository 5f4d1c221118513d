"""Every method by name."""

from feint.attacks import general, greedy, learning, ranked
from feint.attacks.recipe import Recipe

RECIPES: dict[str, Recipe] = {
    recipe.name: recipe for family in (general, ranked, greedy, learning) for recipe in family.RECIPES
}
