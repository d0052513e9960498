"""A `Game` class for a plain Python one. The arguments of its constructor are the options."""

import inspect
import re
from collections.abc import Callable
from typing import Any, ClassVar

from ludogen.games.core.errors import InputError
from ludogen.games.foreign.attributes import copied
from ludogen.games.foreign.game import ForeignGame, Option
from ludogen.games.foreign.plain import Plain
from ludogen.games.foreign.source import Source

_METHODS = ("turn", "moves", "play")
_ENDINGS = ("winner", "scores")


class PlainGame(ForeignGame):
    maker: ClassVar[list[Callable[..., Any]]]
    """In a list, or it would become a method."""

    def make_source(self) -> Source:
        return Plain(self.maker[0](**self.arguments))


def is_plain_game(value: Any) -> bool:
    """Whether a class or its instance is meant to be one, even if it lacks a method."""
    return all(callable(getattr(value, method, None)) for method in ("moves", "play"))


def game_class(value: Any) -> type[PlainGame]:
    """For a class, or for an instance from which every game starts. Errors are clauses."""
    kind = value if inspect.isclass(value) else type(value)
    missing = [name for name in _METHODS if not callable(getattr(value, name, None))]
    if not any(callable(getattr(value, name, None)) for name in _ENDINGS):
        missing.append(" or ".join(_ENDINGS))
    if missing:
        raise InputError(f"{kind.__name__} lacks {', '.join(missing)}. Add each as a method.")
    name = getattr(kind, "name", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind.__name__).lower())
    made = PlainGame.subclass(name, kind.__doc__, _options(kind) if kind is value else {})
    made.maker = [kind if kind is value else lambda: copied(value)]
    return made


def _options(kind: type) -> dict[str, Option]:
    options = {}
    for one in inspect.signature(kind).parameters.values():
        if one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            raise InputError(f"{kind.__name__}'s option {one.name} has no default. Give it one.")
        if type(one.default) in (bool, int, float, str):
            options[one.name] = Option(type(one.default), one.default)
    return options
