"""Reading a plain Python position by its attributes: to copy it, hash it, and number its facts."""

import copy
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any

import numpy as np

from ludogen.games.foreign.source import MOST_ACTIVE, room_for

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


def rows_of(position: Any, with_private: bool) -> list[Row]:
    """Return all that a position holds, with or without attributes that start with `_`."""
    reader = _Reader(with_private)
    reader.read("", position)
    return reader.rows


def spelled(value: Any) -> str:
    """Return a value as text that is the same for equal values, in every process."""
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
    return [*getattr(value, "__dict__", {}).items(), *((key, getattr(value, key)) for key in slots)]


_MOST_KNOWN, _SPARE, _CACHED = 8000, 64, 1 << 16
# Nominal microseconds: for any position, and for each of its facts.
_POSITION, _FACT = 15, 0.5


class Vocabulary:
    """Numbers the facts that random games show, by names such as `.board[2][0] = 'X'`.

    Facts that no random game showed share a few spare numbers, by a hash of their names.
    """

    def __init__(self, seats: int, positions: Sequence[Any], has_own_facts: bool) -> None:
        self._keys: Callable[[Any, int], Sequence[Any]] = _own if has_own_facts else _rows_for_seat
        self._spell: Callable[[Any], list[str]] = _own_name if has_own_facts else _row_names
        spell, uses, most_seen = lru_cache(_CACHED)(self._spell), Counter[str](), 0
        for position in positions:
            for seat in range(seats):
                names = [name for key in self._keys(position, seat) for name in spell(key)]
                uses.update(names)
                most_seen = max(most_seen, len(names))
        commonest = sorted(uses, key=lambda name: (-uses[name], name))[:_MOST_KNOWN]
        self._known = {name: number for number, name in enumerate(sorted(commonest))}
        self._numbers = lru_cache(_CACHED)(self._look_up)
        self.size, self.most_active = len(self._known) + _SPARE, room_for(most_seen, MOST_ACTIVE)
        self.microseconds = _POSITION + _FACT * most_seen

    def active(self, position: Any, seat: int) -> list[int]:
        """Return the true facts sorted, since a set's order differs between processes."""
        facts = []
        for key in self._keys(position, seat):
            facts += self._numbers(key)
        facts.sort()
        return facts

    def names(self) -> list[str]:
        spare = (f"any other whose CRC-32 % {_SPARE} is {rest}" for rest in range(_SPARE))
        return [*self._known, *spare]

    def _look_up(self, key: Any) -> list[int]:
        known = self._known
        return [
            known.get(name, len(known) + zlib.crc32(name.encode()) % _SPARE)
            for name in self._spell(key)
        ]


def _own(position: Any, seat: int) -> list[Any]:
    return [*position.own.facts(seat)]


def _own_name(fact: Any) -> list[str]:
    return [spelled(fact)]


def _rows_for_seat(position: Any, seat: int) -> list[Any]:
    """Each seat has facts of its own, since attributes are not from its side."""
    return [(seat, row) for row in rows_of(position.own, with_private=False)]


def _row_names(key: Any) -> list[str]:
    seat, (place, held) = key
    if type(held) is not tuple:
        return [f"for seat {seat}: {place} = {spelled(held)}"]
    return [f"for seat {seat}: {place}[{at}] = {spelled(item)}" for at, item in enumerate(held)]
