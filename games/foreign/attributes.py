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

SIMPLE = frozenset({int, bool, float, str, type(None)})
_are_simple = SIMPLE.issuperset
# Up to this length, a loop over a list is quicker than `_are_simple`.
_SHORT = 4


def copied(position: Any) -> Any:
    """Return a deep copy. `copy.deepcopy` takes several times as long over the usual containers."""
    return _copied(position, {})


def _copied(value: Any, memo: dict[int, Any]) -> Any:
    """`memo` holds the copies by their originals' ids, so a part that is shared stays shared."""
    kind: type = type(value)
    identity = id(value)
    if identity in memo:
        return memo[identity]
    if kind is list:
        twin = memo[identity] = value.copy()
        if len(value) > _SHORT and _are_simple(map(type, value)):
            return twin
        for index, item in enumerate(value):
            if type(item) not in SIMPLE:
                twin[index] = _copied(item, memo)
    elif kind is dict:
        twin = memo[identity] = {}
        for key, item in value.items():
            own_key = key if type(key) in SIMPLE else _copied(key, memo)
            twin[own_key] = item if type(item) in SIMPLE else _copied(item, memo)
    elif ((kind is tuple or kind is frozenset) and _are_constant(value)) or isinstance(value, Enum):
        return value
    elif _is_ordinary(kind):
        twin = memo[identity] = object.__new__(kind)
        attributes: dict[str, Any] = twin.__dict__
        for key, item in value.__dict__.items():
            attributes[key] = item if type(item) in SIMPLE else _copied(item, memo)
    elif kind is set and _are_constant(value):
        twin = memo[identity] = value.copy()
    elif kind is np.ndarray and not value.dtype.hasobject:
        twin = memo[identity] = value.copy("K")
    else:
        twin = copy.deepcopy(value, memo)
    return twin


def holds_set(position: Any) -> bool:
    """Whether a position has a set anywhere. A copy of a set may list it in another order."""
    _copied(position, parts := dict[int, Any]())
    return any(isinstance(part, set) for part in parts.values())


def holds_view(position: Any) -> bool:
    """Whether two arrays in a position's attributes use one buffer, which copies of them do not."""
    values = [value for _, value in attributes_of(position)]
    values += [item for value in values if isinstance(value, list | tuple) for item in value]
    arrays = {id(value): value for value in values if isinstance(value, np.ndarray)}.values()
    return len({id(array if array.base is None else array.base) for array in arrays}) < len(arrays)


@lru_cache(maxsize=256)
def _is_ordinary(kind: Any) -> bool:
    """Whether an instance of the class is all in its `__dict__`, with no own way to be copied."""
    usual = ("__new__", "__reduce__", "__reduce_ex__", "__getstate__")
    is_usual = all(getattr(kind, name) is getattr(object, name) for name in usual)
    is_special = any(hasattr(kind, name) for name in ("__slots__", "__deepcopy__", "__setstate__"))
    return is_usual and not is_special and kind.__dictoffset__ != 0


def is_constant(value: Any) -> bool:
    """Whether a value is simple, or else a tuple or a frozen set of constants."""
    kind = type(value)
    return kind in SIMPLE or ((kind is tuple or kind is frozenset) and _are_constant(value))


def _are_constant(values: Iterable[Any]) -> bool:
    return _are_simple(map(type, values)) or all(map(is_constant, values))


def attributes_of(value: Any) -> list[tuple[str, Any]]:
    """Return the names and values of an object's attributes, be they in slots or not."""
    kind: type = type(value)
    named = [*getattr(value, "__dict__", {}).items()]
    if slots := _slots(kind):
        named += [(name, getattr(value, name)) for name in slots if hasattr(value, name)]
    return named


@lru_cache(maxsize=256)
def _slots(kind: type) -> list[str]:
    members = [vars(base) for base in kind.__mro__ if "__slots__" in vars(base)]
    return [name for own in members for name in own if isinstance(own[name], MemberDescriptorType)]


def frozen(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Return a value as simple ones in nested tuples, which are equal for equal values."""
    if type(value) in SIMPLE:
        return value
    if _is_flat_object(value):
        return type(value).__name__, tuple(sorted(value.__dict__.items()))
    if isinstance(value, list | tuple) and _are_simple(map(type, value)):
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


def _is_flat_object(value: Any) -> bool:
    """Whether a value is an ordinary object that holds only simple values, such as a card."""
    kind: type = type(value)
    if not _is_ordinary(kind) or callable(value):
        return False
    return bool(value.__dict__) and _are_simple(map(type, value.__dict__.values()))


def _is_collection(value: Any) -> bool:
    return hasattr(value, "__len__") and hasattr(value, "__iter__") and not attributes_of(value)


class Reader:
    """Lists all that an object holds, as rows.

    Of the attributes that start with `_`, it reads those in `private`, or all for `None`.
    """

    def __init__(self, private: Container[str] | None = None, with_classes: bool = True) -> None:
        self._private, self._with_classes = private, with_classes

    def rows(self, value: Any, place: str = "", within: Iterable[int] = ()) -> list[Row]:
        """Return the rows of a value, in an order that is the same in every process.

        For a part of a position, give its `place`, and the ids of the values that it is `within`.
        """
        rows: list[Row] = []
        self._read(place, value, rows, set(within))
        return rows

    def reads(self, place: str, attribute: str) -> bool:
        """Return whether this attribute of the object at `place` has rows."""
        private = self._private
        return private is None or attribute[0] != "_" or attribute in private or "._" in place

    def spelled(self, value: Any) -> str:
        """Return a value as text that is the same for equal values, in every process."""
        if type(value) is int or type(value) is str or value is None:
            return repr(value)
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
        if type(value) is float:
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
        elif kind in SIMPLE or (self._with_classes and isinstance(value, type)):
            rows.append((place, value))
        elif kind in (list, tuple) and is_one_row(value):
            rows.append((place, tuple(value)))
        elif id(value) not in within and not callable(value):
            within.add(id(value))
            for step, part in _items(value) if kind is list else self._parts(place, value):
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
            return _items(value)
        kind = [("", type(value))] if place and self._with_classes else []
        return kind + [(f".{key}", item) for key, item in named if self.reads(place, key)]


def _items(value: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(f"[{index}]", item) for index, item in enumerate(value)]


def is_one_row(items: Any) -> bool:
    """Whether the items are simple, unless they are words, each a row with letters for cells."""
    are_words = items and type(items[0]) is str and len(items[0]) > 1
    return not are_words and _are_simple(map(type, items))


def _step(part: tuple[str, Any]) -> str:
    return part[0]


def rows_of(position: Any, with_private: bool) -> list[Row]:
    """Return all that a position holds, with or without attributes that start with `_`."""
    return Reader(None if with_private else ()).rows(position)


spelled = Reader(with_classes=False).spelled
"""`spelled(value)`: text that is the same for equal values in every process, for moves' names."""
