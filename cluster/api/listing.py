"""The games, players and recipes on offer."""

import inspect
from typing import Any

from ludogen.agents.evolution.registry import LISTED_RECIPES
from ludogen.agents.players.registry import CHAMPION, champion_file_of, player_kinds
from ludogen.cluster.api.objects import Spec
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options, choices_of
from ludogen.games.registry import game_class, game_names, load_game, openspiel_games


def catalogue(game: Spec | None = None) -> dict[str, list[dict[str, Any]]]:
    """The `games`, `players` and `recipes` with their options, and the games of `openspiel`.

    Or those for one game, with its `facts` if it names them.
    """
    if game is None:
        games = [_game_entry(name) for name in game_names()]
    else:
        loaded = load_game(game)
        inputs = {"inputs": dict(loaded.feature_sets), "facts": loaded.fact_names()}
        games = [_entry(loaded.name, type(loaded)) | inputs]
    names = [None, *(entry["name"] for entry in games)]
    players = [
        _entry(kind, spec) | {"game": spec.only_for}
        for kind, spec in player_kinds().items()
        if spec.only_for in names
    ]
    if any(champion_file_of(entry["name"]).is_file() for entry in games):
        about = "The network that comes with Ludogen. It takes net's options, and edition=1 or 2."
        players.append({"name": CHAMPION, "about": about, "options": [], "game": None})
    recipes = [{"name": name, "about": _about(recipe)} for name, recipe in LISTED_RECIPES.items()]
    titles = openspiel_games() if game is None else {}
    openspiel = [{"name": name, "about": title} for name, title in titles.items()]
    return {"games": games, "openspiel": openspiel, "players": players, "recipes": recipes}


def _game_entry(name: str) -> dict[str, Any]:
    try:
        return _entry(name, game_class(name)) | {"inputs": dict(load_game(name).feature_sets)}
    except InputError as error:
        return {"name": name, "about": f"Cannot be used: {error}", "options": [], "inputs": {}}


def _entry(name: str, kind: type[Options]) -> dict[str, Any]:
    options = [
        {
            "name": key,
            "default": None if field.is_required() else field.get_default(),
            "choices": list(choices_of(field.annotation)),
            "about": field.description or "",
        }
        for key, field in kind.fields().items()
    ]
    return {"name": name, "about": _about(kind), "options": options}


def _about(kind: type) -> str:
    return " ".join(inspect.cleandoc(kind.__doc__ or "").split("\n\n")[0].split())
