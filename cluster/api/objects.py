"""Turning the paths and objects that a caller passes into specs, so that all below sees only text.

Each function here stands for one role. It passes text and `None` through as they are.
"""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ludogen.games.authoring.snapshot import hold
from ludogen.games.authoring.user_file import fits
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import ObjectName, format_spec, is_code
from ludogen.games.registry import is_game, spec_for

Spec: TypeAlias = str | Any
"""A spec, or a path or an object in its place."""


def game_spec(game: Spec | None, argument: str = "game") -> Spec:
    """Return the spec of a game. `argument` is the parameter's name, for an error message."""
    if _is_text(game):
        return game and os.fsdecode(game)
    if not is_game(game):
        raise _refusal(argument, "a game or its class", game)
    return spec_for(game)


def recipe_spec(recipe: Spec | None) -> Spec:
    """Return the name of a recipe, or of a strategy's file or class."""
    if _is_text(recipe):
        return recipe and os.fsdecode(recipe)
    if not (inspect.isclass(recipe) and fits("strategy", recipe)):
        raise _refusal("recipe", "a class with ask and tell", recipe)
    return hold("strategy", recipe)


def player_spec(player: Spec | None, argument: str = "player") -> Spec:
    """Return the spec of a player. A path is a champion's, unless it is that of a .py file."""
    if player is None or isinstance(player, str):
        return player
    path = _player_code(player, argument)
    if name := ObjectName.parse(path):
        own_name = getattr(player, "name", None)
        label = own_name if isinstance(own_name, str) else name.label
        return format_spec("python", {"path": path, "name": label})
    return format_spec("python", {"path": path}) if is_code(path) else path


def game_specs(games: Iterable[Spec] | Spec, argument: str) -> list[str]:
    """Return the specs of several games, or of one that was given alone."""
    return [game_spec(game, argument) for game in _listed(games)]


def player_specs(players: Iterable[Spec] | Spec, argument: str = "players") -> list[str]:
    """Return the specs of several players, or of one that was given alone."""
    return [player_spec(player, argument) for player in _listed(players)]


def player_code_names(player_files: Iterable[Spec] | Spec) -> list[str]:
    """Return the paths, or the objects' names, of the players that settings may run."""
    return [_player_code(player, "player_files") for player in _listed(player_files)]


def with_specs(settings: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return settings, or a study's lists of them, with a spec in place of each path or object."""
    return {key: _setting(key, value) for key, value in (settings or {}).items()}


def _setting(key: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return with_specs(value)
    if type(value) in (list, tuple):
        return type(value)(_setting(key, item) for item in value)
    if key == "game" and (is_game(value) or _is_text(value)):
        return game_spec(value)
    if key == "recipe" and (callable(value) or _is_text(value)):
        return recipe_spec(value)
    return player_spec(value, key) if _is_player(value) or _is_text(value) else value


def _player_code(player: Any, argument: str) -> str:
    if isinstance(player, str | os.PathLike):
        return os.fsdecode(player)
    if not _is_player(player):
        objects = "a function of the view, or an object or a class with choose(view)"
        raise _refusal(argument, objects, player)
    return hold("player", player)


def _is_player(value: Any) -> bool:
    return fits("player", value) or (callable(value) and not inspect.isclass(value))


def _is_text(value: Any) -> bool:
    return value is None or isinstance(value, str | os.PathLike)


def _listed(given: Any) -> list[Any]:
    is_one = isinstance(given, str) or _is_player(given) or is_game(given)
    return list(given) if isinstance(given, Iterable) and not is_one else [given]


def _refusal(argument: str, objects: str, value: Any) -> InputError:
    return InputError(f"{argument} takes a spec, a path, or {objects}; not {shown(value)}.")
