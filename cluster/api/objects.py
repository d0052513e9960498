"""Turning the objects that a caller passes into specs, so that all below the API sees only text.

`public.py` applies this to every public function. An argument is known by its type; its name only
says whether it has to be a spec.
"""

import inspect
import os
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import format_spec

P = ParamSpec("P")
R = TypeVar("R")

Spec: TypeAlias = str | Any
"""A spec, or a path or an object in its place. Inside a function it is always text."""

_ROLES = {
    **dict.fromkeys(["game", "game_files"], "game"),
    **dict.fromkeys(["recipe", "recipes"], "strategy"),
    **dict.fromkeys(["player", "players", "player_files", "judge", "anchor"], "player"),
    **dict.fromkeys(["opponent", "opponents"], "player"),
}
_OBJECTS = {
    "game": "a game or its class",
    "strategy": "a class with ask and tell",
    "player": "a function of the view, or an object or a class with choose(view)",
}


def taking_objects(function: Callable[P, R]) -> Callable[P, R]:
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> R:
        bound = signature.bind(*arguments, **named)
        for name, value in bound.arguments.items():
            if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                bound.arguments[name] = {key: _as_text(key, value[key]) for key in value}
            else:
                bound.arguments[name] = _as_text(name, value)
        return function(*bound.args, **bound.kwargs)

    return call


def _as_text(name: str, value: Any) -> Any:
    if value is None or isinstance(value, str) or name == "self" or name.startswith("on_"):
        return value
    if type(value) in (list, tuple):
        return type(value)(_as_text(name, item) for item in value)
    if isinstance(value, Mapping) and name not in _ROLES:
        return {key: _as_text(name, item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        path = os.fsdecode(value)
        is_code = path.lower().endswith(".py") and _ROLES.get(name, name) in ("player", "settings")
        return _player_spec(name, path) if is_code else path
    if name not in _ROLES and not (callable(value) or hasattr(value, "choose")):
        return value
    return _spec_of(name, value)


def _spec_of(name: str, value: Any) -> Any:
    # These import numba, which calls with plain arguments may never need.
    from ludogen.games.authoring.snapshot import Snapshot
    from ludogen.games.authoring.user_file import fits
    from ludogen.games.registry import is_game, spec_for

    role = _ROLES.get(name)
    found: str | None
    if is_game(value):
        found = "game"
    elif fits("strategy", value):
        found = "strategy" if inspect.isclass(value) else None
    else:
        is_function = callable(value) and not inspect.isclass(value)
        found = "player" if is_function or fits("player", value) else None
    if found is None and role is None:
        return value
    if found is None and name.endswith("s") and hasattr(value, "__iter__"):
        return _as_text(name, list(value))
    if role and found != role:
        raise InputError(f"{name} takes a spec, a path, or {_OBJECTS[role]}; not {shown(value)}.")
    if found == "game":
        return spec_for(value)
    label = getattr(value, "__name__", type(value).__name__)
    held = Snapshot.of(value, label).hold()
    if found == "strategy":
        return held
    own_name = getattr(value, "name", None)
    return _player_spec(name, held, name=own_name if isinstance(own_name, str) else label)


def _player_spec(argument: str, path: str, **options: str) -> str:
    return path if argument == "player_files" else format_spec("python", {"path": path, **options})
