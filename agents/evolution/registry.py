"""Finding a recipe by its name."""

from typing import Any

from ludogen.agents.evolution.classic import Classic
from ludogen.agents.evolution.learn import Learn
from ludogen.agents.evolution.own import Own
from ludogen.agents.evolution.recipe import Recipe
from ludogen.games.errors import InputError, unknown

RECIPES: dict[str, type[Recipe[Any]]] = {recipe.name: recipe for recipe in (Learn, Classic)}
DEFAULT_RECIPE = "learn"


def recipe_class(name: str) -> type[Recipe[Any]]:
    name = name.strip().lower()
    if name == Own.name:
        return Own
    if name not in RECIPES:
        raise InputError(f"{unknown('recipe', name, RECIPES)} Or name a strategy's .py file.")
    return RECIPES[name]


def has_title_test(name: str) -> bool:
    """Whether a new champion has beaten the last. Otherwise it merely has the top score."""
    return name == Learn.name
