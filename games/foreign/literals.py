"""Python values that a user types: a set-up position's, and options such as tuples. None is run."""

import ast
import contextlib
import zlib
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.foreign.attributes import attributes_of

START = "start"
"""The first word of every position's notation. The moves since then follow it."""

_CONTAINERS = (list, tuple, set, frozenset)
_NO_LITERAL = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
_LONGEST_SET_UP = 20_000


class SetUp(NamedTuple):
    """What stands in place of `start` in a position that a user has set up: `start(heap=5)`."""

    text: str
    values: list[Any]
    named: dict[str, Any]

    @classmethod
    def read(cls, text: str) -> tuple[Self, str]:
        """Return the set-up with which a position's text begins, and the rest of the text."""
        for end in (at + 1 for at, mark in enumerate(text[:_LONGEST_SET_UP]) if mark == ")"):
            with contextlib.suppress(*_NO_LITERAL):
                call: Any = ast.parse(START + text[len(START) : end], mode="eval").body
                values = [*map(ast.literal_eval, call.args)]
                named = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
                if isinstance(call.func, ast.Name) and None not in named:
                    return cls(ast.unparse(call), values, named), text[end:]
        raise InputError(
            f"write a set-up as in {START}(heaps=[1, 2], side='X'), with numbers, quoted words, "
            "True, False, None, and lists, tuples, sets or dictionaries of those."
        )

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        """Read the result of `packed`, which may have been padded."""
        return cls.read(zlib.decompressobj().decompress(packed).decode())[0]

    def packed(self) -> bytes:
        """Return the few bytes that a state keeps of this set-up."""
        return zlib.compress(self.text.encode(), 9)

    def apply_to(self, own: Any) -> None:
        """Set up an instance of a plain class: by its method `set_up`, or else by attributes."""
        if callable(getattr(own, "set_up", None)):
            own.set_up(*self.values, **self.named)
            return
        attributes = dict(attributes_of(own))
        if self.values:
            raise InputError(
                f"name each attribute ({', '.join(attributes)}), as in {START}(name=value). Or "
                "give the class a method set_up that takes these arguments."
            )
        for name, value in self.named.items():
            if name not in attributes:
                raise unknown("attribute", name, attributes)
            setattr(own, name, _like(attributes[name], value, name))


def is_literal_list(value: Any) -> bool:
    """Whether a value is a tuple or a list of numbers, words, or further such lists."""
    return type(value) in (tuple, list) and all(
        type(item) in (bool, int, float, str) or is_literal_list(item) for item in value
    )


def option_like(default: Any, given: Any) -> Any:
    """Return an option's value in the form of its default, which is a tuple, a list or `None`."""
    if isinstance(given, str):
        try:
            given = None if given.lower() == "none" else ast.literal_eval(given)
        except _NO_LITERAL:
            words = [word.strip() for word in given.split(",")]
            given = given if default is None else words
    if default is None:
        return given
    is_nested = bool(default) and isinstance(default[0], _CONTAINERS)
    if not isinstance(given, _CONTAINERS) or (is_nested and not _is_nested(given)):
        given = [] if given is None else [given]
    if default and all(type(item) in (int, float) for item in default):
        for item in given:
            if type(item) not in (int, type(sum(default))):
                raise InputError(f"{shown(item)} is not like the numbers of {shown(default)}.")
    return _like(default, given, "it")


def _is_nested(items: Any) -> bool:
    return all(isinstance(item, _CONTAINERS) for item in items)


def _like(usual: Any, value: Any, name: str) -> Any:
    """Return a value in the containers of the `usual` one. Raises `InputError` if it cannot be."""
    misfit = InputError(f"{name} should be like {shown(usual)}, not {shown(value)}.")
    if isinstance(usual, np.ndarray):
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            array = np.array(value, usual.dtype)
            if array.shape == usual.shape and np.array_equal(array, value):
                return array
        raise InputError(f"{name} should be lists of {usual.dtype} with the shape {usual.shape}.")
    if usual is None or value is None:
        return value
    if type(usual) in _CONTAINERS and isinstance(value, _CONTAINERS):
        inner = next(iter(usual), None)
        is_even = isinstance(inner, _CONTAINERS) and _is_nested(usual)
        return type(usual)(_like(inner, item, name) if is_even else item for item in value)
    if isinstance(usual, dict) and isinstance(value, dict):
        # A Counter or a defaultdict stays one.
        entries = usual.copy()
        entries.clear()
        entries.update(value)
        return entries
    simple = (int, float, np.number, np.bool_) if isinstance(value, int | float) else str
    if not (isinstance(usual, simple) and isinstance(value, int | float | str)):
        raise misfit
    return value
