"""Reading a plain Python position by its attributes: to copy it, compare it and list its values."""

import copy
from collections.abc import Container, Iterable
from enum import Enum
from functools import lru_cache
from types import MemberDescriptorType
from typing import Any

import numpy as np

Row = tuple[str, Any]
"""A place, such as `.board[2]`, and what is there: a simple value, or a tuple of them."""

_SIMPLE = frozenset({int, bool, float, str, type(None)})


def copied(position: Any) -> Any:
    """Return a deep copy. `copy.deepcopy` takes several times as long over lists of numbers."""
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


def attributes_of(value: Any) -> list[tuple[str, Any]]:
    """Return the names and values of an object's attributes, be they in slots or not."""
    kind: type = type(value)
    slots = [(name, getattr(value, name)) for name in _slots(kind) if hasattr(value, name)]
    return [*getattr(value, "__dict__", {}).items(), *slots]


@lru_cache(maxsize=256)
def _slots(kind: type) -> list[str]:
    members = [vars(base) for base in kind.__mro__ if "__slots__" in vars(base)]
    return [name for own in members for name in own if isinstance(own[name], MemberDescriptorType)]


def frozen(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Return a value as simple ones in nested tuples, which are equal for equal values."""
    if type(value) in _SIMPLE:
        return value
    if isinstance(value, list | tuple) and _SIMPLE.issuperset(map(type, value)):
        return tuple(value)
    if isinstance(value, np.ndarray | np.generic | Enum):
        return frozen(value.value if isinstance(value, Enum) else value.tolist(), within)
    if id(value) in within or callable(value):
        return getattr(value, "__name__", None)
    within = (*within, id(value))
    if isinstance(value, dict | set | frozenset):
        items = value.items() if isinstance(value, dict) else value
        return tuple(sorted((frozen(item, within) for item in items), key=repr))
    if isinstance(value, list | tuple) or _is_collection(value):
        return tuple([frozen(item, within) for item in value])
    return type(value).__name__, frozen(dict(attributes_of(value)), within)


def _is_collection(value: Any) -> bool:
    return hasattr(value, "__len__") and hasattr(value, "__iter__") and not attributes_of(value)


class Reader:
    """Lists all that an object holds, as rows.

    Of the attributes that start with `_`, it reads those in `private`, or all for `None`.
    """

    def __init__(self, private: Container[str] | None = None, with_classes: bool = True) -> None:
        self._private, self._with_classes = private, with_classes

    def rows(self, value: Any) -> list[Row]:
        """Return the rows of a value, in an order that is the same in every process."""
        rows: list[Row] = []
        self._read("", value, rows, set())
        return rows

    def spelled(self, value: Any) -> str:
        """Return a value as text that is the same for equal values, in every process."""
        if isinstance(value, Enum):
            return self.spelled(value.value)
        if isinstance(value, np.generic):
            return self.spelled(value.item())
        if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
            return str(int(value))
        if isinstance(value, tuple | list):
            return f"({', '.join(map(self.spelled, value))})"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(sorted(map(self.spelled, value)))}}}"
        if type(value) in _SIMPLE:
            return repr(value)
        if self._with_classes and isinstance(value, type):
            return value.__name__
        if not (named := self._attributes(value)):
            return type(value).__name__
        return type(value).__name__ * self._with_classes + self.spelled(sorted(named))

    def _attributes(self, value: Any) -> list[tuple[str, Any]]:
        return attributes_of(value)

    def _read(self, place: str, value: Any, rows: list[Row], within: set[int]) -> None:
        kind = type(value)
        if kind is str and len(value) > 1:
            rows.append((place, tuple(value)))
        elif kind in _SIMPLE or (self._with_classes and isinstance(value, type)):
            rows.append((place, value))
        elif kind in (list, tuple) and _is_one_row(value):
            rows.append((place, tuple(value)))
        elif id(value) not in within and not callable(value):
            within.add(id(value))
            for step, part in self._parts(place, value):
                self._read(place + step, part, rows, within)
            within.remove(id(value))

    def _parts(self, place: str, value: Any) -> Iterable[tuple[str, Any]]:
        if isinstance(value, np.ndarray | np.generic):
            return [("", value.tolist())]
        if isinstance(value, Enum):
            return [("", value.value)]
        if isinstance(value, dict):
            return sorted(((f"[{self.spelled(key)}]", value[key]) for key in value), key=_step)
        if isinstance(value, set | frozenset):
            return [(f" has {item}", 1) for item in sorted(map(self.spelled, value))]
        named = self._attributes(value)
        if hasattr(value, "__len__") and hasattr(value, "__iter__") and not named:
            return [(f"[{index}]", item) for index, item in enumerate(value)]
        if self._private is not None and "._" not in place:
            named = [(key, item) for key, item in named if key[0] != "_" or key in self._private]
        kind = [("", type(value))] if place and self._with_classes else []
        return kind + [(f".{key}", item) for key, item in named]


def _is_one_row(items: Any) -> bool:
    """A board is often a list of strings, each of which is a row with letters for cells."""
    are_words = items and type(items[0]) is str and len(items[0]) > 1
    return not are_words and _SIMPLE.issuperset(map(type, items))


def _step(part: tuple[str, Any]) -> str:
    return part[0]


def rows_of(position: Any, with_private: bool) -> list[Row]:
    """Return all that a position holds, with or without attributes that start with `_`."""
    return Reader(None if with_private else ()).rows(position)


spelled = Reader(with_classes=False).spelled
"""`spelled(value)`: text that is the same for equal values in every process, for moves' names."""
