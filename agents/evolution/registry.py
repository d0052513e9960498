"""The recipes."""

from typing import Any

from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.recipes.ask_tell.recipe import AskTell
from ludogen.agents.evolution.recipes.classic.recipe import Classic
from ludogen.agents.evolution.recipes.learn.recipe import Learn
from ludogen.agents.evolution.recipes.selfplay.recipe import SelfPlay
from ludogen.games.core.errors import InputError, unknown

RECIPES: dict[str, type[Recipe[Any]]] = {
    one.name: one for one in (Learn, Classic, SelfPlay, AskTell)
}
LISTED_RECIPES = {name: one for name, one in RECIPES.items() if not one.runs_user_file}
DEFAULT_RECIPE, RECIPE_FOR_FILES = Learn.name, AskTell.name
SCALING_RECIPE = SelfPlay.name


def recipe_class(name: str) -> type[Recipe[Any]]:
    name = name.strip().lower()
    if name not in RECIPES:
        error = unknown("recipe", name, LISTED_RECIPES)
        raise InputError(f"{error} Or name a strategy's .py file.")
    return RECIPES[name]


def recipes_building_on(name: str) -> list[str]:
    return [heir for heir, recipe in RECIPES.items() if name in recipe.builds_on]
