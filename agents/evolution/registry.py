"""The recipes."""

from typing import Any

from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.recipes.ask_tell.own import Own
from ludogen.agents.evolution.recipes.classic.recipe import Classic
from ludogen.agents.evolution.recipes.cma.recipe import Cma
from ludogen.agents.evolution.recipes.es import Es
from ludogen.agents.evolution.recipes.neat.recipe import Neat
from ludogen.agents.evolution.recipes.selfplay.recipe import Learn, SelfPlay
from ludogen.games.core.errors import InputError, unknown

RECIPES: dict[str, type[Recipe[Any]]] = {
    one.name: one for one in (Learn, Classic, SelfPlay, Es, Cma, Neat, Own)
}
LISTED_RECIPES = {name: one for name, one in RECIPES.items() if not one.runs_user_file}
DEFAULT_RECIPE, RECIPE_FOR_FILES = Learn.name, Own.name


def recipe_class(name: str) -> type[Recipe[Any]]:
    name = name.strip().lower()
    if name not in RECIPES:
        error = unknown("recipe", name, LISTED_RECIPES)
        raise InputError(f"{error} Or name a strategy's .py file.")
    return RECIPES[name]


def recipes_building_on(name: str) -> list[str]:
    return [heir for heir, recipe in RECIPES.items() if name in recipe.builds_on]
