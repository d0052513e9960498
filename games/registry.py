"""Finding a game by its spec."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ludogen.games.errors import InputError, shown, unknown
from ludogen.games.interface import Game
from ludogen.games.spec import parse_spec

_BUILT_IN = {
    "ewn": "Ewn",
    "checkers": "Checkers",
    "crusher": "Crusher",
    "switch": "Switch",
}


def game_names() -> list[str]:
    return list(_BUILT_IN)


def game_class(name: str) -> type[Game]:
    if name not in _BUILT_IN:
        raise unknown("game", name, game_names())
    return getattr(import_module(f"ludogen.games.{name}"), _BUILT_IN[name])


def load_game(spec: str) -> Game:
    """The game for a spec such as `ewn:variant=black-hole`."""
    name, options = parse_spec(spec)
    return game_class(name).checked(options, f"Game {name}")


def identity_of(game: Game) -> dict[str, Any]:
    """What a stored run, champion or record keeps of its game."""
    return {"spec": game.spec, "version": game.version}


def check_identity(identity: Mapping[str, Any], game: Game) -> None:
    """Raise `InputError` unless `identity` is of these rules. The options may differ."""
    name, _ = parse_spec(str(identity["spec"]))
    if name != game.name:
        raise InputError(f"it is for the game {shown(name)}, not {game.name}.")
    if identity["version"] != game.version:
        raise InputError(
            f"it is for version {shown(identity['version'])} of {name}, not {game.version}."
        )
