"""A plain Python class as a `Game`: its name, its options, and the source of its rules."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from ludogen.games.core.errors import InputError
from ludogen.games.foreign.attributes import copied
from ludogen.games.foreign.game import ForeignGame, Option
from ludogen.games.foreign.hidden import Hidden, declares_hidden
from ludogen.games.foreign.literals import is_literal_list, option_like
from ludogen.games.foreign.plain_source import Plain
from ludogen.games.foreign.source import Source

_METHODS = ("turn", "moves", "play")
_ENDINGS = ("winner", "scores", "payoffs")


class PlainGame(ForeignGame):
    """A plain class as a `Game`. The arguments of its constructor are the options."""

    maker: ClassVar[list[Callable[..., Any]]]
    """What makes the start. It is in a list, or Python would bind it as a method."""

    def make_source(self) -> Source:
        start = self.maker[0](**self.arguments)
        return Hidden(Plain(start)) if declares_hidden(start) and start.hidden else Plain(start)


def is_plain_game(value: Any) -> bool:
    """Whether a class or an instance is meant as a plain game, even if it lacks a method."""
    return all(callable(getattr(value, method, None)) for method in ("moves", "play"))


def game_class(value: Any, base: type[PlainGame] = PlainGame) -> type[PlainGame]:
    """Return a `Game` class for a plain class, or for an instance from which games start.

    Raises `InputError` with a clause, which the caller puts after the place of the class.
    """
    kind = value if inspect.isclass(value) else type(value)
    missing = [name for name in _METHODS if not callable(getattr(value, name, None))]
    if not any(callable(getattr(value, name, None)) for name in _ENDINGS):
        missing.append(" or ".join(_ENDINGS))
    if missing:
        raise InputError(f"{kind.__name__} lacks {', '.join(missing)}. Add each as a method.")
    name = getattr(kind, "name", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind.__name__).lower())
    made = base.subclass(name, kind.__doc__, _options(kind) if kind is value else {})
    made.maker = [kind if kind is value else lambda: copied(value)]
    return made


def _options(kind: type) -> dict[str, Option]:
    options = {}
    for arg in inspect.signature(kind).parameters.values():
        if arg.default is arg.empty and arg.kind not in (arg.VAR_POSITIONAL, arg.VAR_KEYWORD):
            raise InputError(f"{kind.__name__}'s option {arg.name} has no default. Give it one.")
        if type(arg.default) in (bool, int, float, str):
            options[arg.name] = Option(type(arg.default), arg.default)
        elif arg.default is None or is_literal_list(arg.default):
            read = BeforeValidator(partial(option_like, arg.default))
            options[arg.name] = Option(Annotated[Any, read], arg.default)
    return options
