"""Copying a plain Python position, and reading it as rows of simple values."""

import copy
from collections.abc import Iterable
from enum import Enum
from typing import Any

import numpy as np

Row = tuple[str, Any]
"""A place, such as `.board[2]`, and what is there: a simple value, or a tuple of them."""

_SIMPLE = frozenset({int, bool, float, str, type(None)})


def copied(position: Any) -> Any:
    """As `copy.deepcopy`, which takes several times as long over lists of simple values."""
    if hasattr(position, "__slots__") or hasattr(position, "__deepcopy__"):
        return copy.deepcopy(position)
    if type(position).__new__ is not object.__new__:
        return copy.deepcopy(position)
    twin = object.__new__(type(position))
    memo = {id(position): twin}
    vars(twin).update({key: _copied(value, memo) for key, value in vars(position).items()})
    return twin


def _copied(value: Any, memo: dict[int, Any]) -> Any:
    if type(value) in _SIMPLE:
        return value
    if type(value) is not list or id(value) in memo:
        return copy.deepcopy(value, memo)
    twin = memo[id(value)] = value.copy()
    if not _SIMPLE.issuperset(map(type, value)):
        twin[:] = [_copied(item, memo) for item in value]
    return twin


def rows_of(position: Any, with_private: bool) -> list[Row]:
    reader = _Reader(with_private)
    reader.read("", position)
    return reader.rows


def spelled(value: Any) -> str:
    """The same for equal values, in every process."""
    if isinstance(value, Enum):
        return spelled(value.value)
    if isinstance(value, np.generic):
        return spelled(value.item())
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if isinstance(value, tuple | list):
        return f"({', '.join(map(spelled, value))})"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(spelled, value)))}}}"
    if type(value) in _SIMPLE:
        return repr(value)
    return spelled(sorted(_attributes(value))) if _attributes(value) else type(value).__name__


class _Reader:
    def __init__(self, with_private: bool) -> None:
        self.rows: list[Row] = []
        self._with_private = with_private
        self._within: set[int] = set()

    def read(self, place: str, value: Any) -> None:
        kind = type(value)
        if kind is str and len(value) > 1:
            self.rows.append((place, tuple(value)))
        elif kind in _SIMPLE:
            self.rows.append((place, value))
        elif kind in (list, tuple) and _SIMPLE.issuperset(map(type, value)):
            self._read_flat(place, value)
        elif id(value) not in self._within and not callable(value):
            self._within.add(id(value))
            for step, part in self._parts(value):
                self.read(place + step, part)
            self._within.remove(id(value))

    def _read_flat(self, place: str, items: Any) -> None:
        """A board is often a list of strings, whose letters are its cells."""
        if items and type(items[0]) is str and len(items[0]) > 1:
            for index, item in enumerate(items):
                self.read(f"{place}[{index}]", item)
        else:
            self.rows.append((place, tuple(items)))

    def _parts(self, value: Any) -> Iterable[tuple[str, Any]]:
        if isinstance(value, np.ndarray | np.generic):
            return [("", value.tolist())]
        if isinstance(value, Enum):
            return [("", value.value)]
        if isinstance(value, dict):
            return sorted(((f"[{spelled(key)}]", value[key]) for key in value), key=_step)
        if isinstance(value, set | frozenset):
            return [(f" has {item}", 1) for item in sorted(map(spelled, value))]
        if hasattr(value, "__len__") and hasattr(value, "__iter__") and not _attributes(value):
            return [(f"[{index}]", item) for index, item in enumerate(value)]
        named = _attributes(value)
        return [(f".{key}", item) for key, item in named if self._with_private or key[0] != "_"]


def _step(part: tuple[str, Any]) -> str:
    return part[0]


def _attributes(value: Any) -> list[tuple[str, Any]]:
    slots = [name for name in getattr(value, "__slots__", ()) if hasattr(value, name)]
    return [*getattr(value, "__dict__", {}).items(), *((one, getattr(value, one)) for one in slots)]
