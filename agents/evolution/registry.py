"""Finding a recipe by its name."""

from typing import Any

from ludogen.agents.evolution.classic import Classic
from ludogen.agents.evolution.learn import Learn
from ludogen.agents.evolution.recipe import Recipe
from ludogen.games.errors import unknown

RECIPES: dict[str, type[Recipe[Any]]] = {recipe.name: recipe for recipe in (Learn, Classic)}
DEFAULT_RECIPE = "learn"


def recipe_class(name: str) -> type[Recipe[Any]]:
    name = name.strip().lower()
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    return RECIPES[name]
