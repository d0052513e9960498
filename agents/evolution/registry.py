"""The recipes, by name."""

from typing import Any

from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.strategies.classic import Classic
from ludogen.agents.evolution.strategies.cma import Cma
from ludogen.agents.evolution.strategies.es import Es
from ludogen.agents.evolution.strategies.neat import Neat
from ludogen.agents.evolution.strategies.own import Own
from ludogen.agents.evolution.trainer.recipe import Learn, SelfPlay
from ludogen.games.core.errors import InputError, unknown

RECIPES: dict[str, type[Recipe[Any]]] = {
    recipe.name: recipe for recipe in (Learn, SelfPlay, Classic, Es, Cma, Neat, Own)
}
LISTED_RECIPES = {name: recipe for name, recipe in RECIPES.items() if not recipe.runs_user_file}
DEFAULT_RECIPE, RECIPE_FOR_FILES = Learn.name, Own.name
LONGER_RECIPES = {Learn.name: SelfPlay.name}
"""For a recipe with a short budget, the one that can take its runs further."""


def recipe_class(name: str) -> type[Recipe[Any]]:
    """Return the recipe of this name, or raise `InputError` with the names that there are."""
    name = name.strip().lower()
    if name not in RECIPES:
        error = unknown("recipe", name, LISTED_RECIPES)
        raise InputError(f"{error} Or name a strategy's .py file.")
    return RECIPES[name]
