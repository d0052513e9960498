"""Finding a recipe by its name."""

from typing import Any

from ludogen.agents.evolution.classic import Classic
from ludogen.agents.evolution.recipe import Recipe
from ludogen.games.errors import unknown

RECIPES: dict[str, type[Recipe[Any]]] = {recipe.name: recipe for recipe in (Classic,)}
DEFAULT_RECIPE = "classic"


def recipe_class(name: str) -> type[Recipe[Any]]:
    name = name.strip().lower()
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    return RECIPES[name]
