"""Finding the facts in a position's attributes quickly, without spelling out their names.

A `Reader` defines which rows a value has. Here each place in a position, such as `.board[2]`,
remembers the numbers of the facts that each value has given there. A value of a rare kind goes to
the reader every time.
"""

from collections.abc import Callable, Iterable
from enum import Enum
from functools import lru_cache
from operator import getitem
from typing import Any

import numpy as np

from ludogen.games.foreign.attributes import (
    SIMPLE,
    Reader,
    Row,
    attributes_of,
    is_constant,
    is_one_row,
)

# A place may hold ever new values, such as a hash or a sum of floats.
_MOST_REMEMBERED = 1024


class _Memo(dict[Any, Any]):
    """Remembers what `find` gives for constants. It is quicker to ask than a cached function."""

    def __init__(self, find: Callable[[Any], Any]) -> None:
        self._find = find

    def __missing__(self, key: Any) -> Any:
        found = self._find(key)
        if len(self) < _MOST_REMEMBERED and is_constant(key):
            self[key] = found
        return found


class Place:
    """A place in a position. `numbers` returns the numbers of the facts in one of its rows."""

    def __init__(self, reader: Reader, numbers: Callable[[Row], list[int]], name: str = "") -> None:
        self._reader, self._numbers, self._name = reader, numbers, name
        self._of_values = _Memo(self._read)
        self._of_members = _Memo(lambda member: self._read({member}))
        self._of_cells: list[_Memo] = []
        self._entries = _Memo(lambda key: self._inner(f"[{reader.spelled(key)}]"))
        self._attributes = _Memo(
            lambda key: self._inner(f".{key}") if reader.reads(name, key) else None
        )

    def add_facts(self, value: Any, facts: list[int], within: tuple[int, ...] = ()) -> None:
        """Add the facts of a value, in any order. `within` has the ids of the values around it."""
        kind = type(value)
        parts: Iterable[tuple[Any, Any]] = ()
        if kind is list or kind is tuple:
            if not value:
                return
            if type(value[0]) in SIMPLE and is_one_row(value):
                if len(value) > len(self._of_cells):
                    self._of_cells = [*map(self._cell, range(2 * len(value)))]
                for numbers in map(getitem, self._of_cells, value):
                    facts += numbers
            else:
                places, parts = self._entries, enumerate(value)
        elif kind is dict:
            places, parts = self._entries, value.items()
        elif _is_record(kind):
            if self._name and id(value) not in within:
                facts += self._numbers((self._name, kind))
            places, parts = self._attributes, attributes_of(value)
        elif kind is set or kind is frozenset:
            for member in value:
                facts += self._of_members[member]
        elif kind is np.ndarray and not value.dtype.hasobject:
            self.add_facts(value.tolist(), facts)
        else:
            facts += self._read(value, within)
        if parts and (identity := id(value)) not in within:
            within += (identity,)
            for key, part in parts:
                if (place := places[key]) is None:
                    continue
                if type(part) in SIMPLE:
                    facts += place._of_values[part]
                else:
                    place.add_facts(part, facts, within)

    def _inner(self, step: str) -> "Place":
        return Place(self._reader, self._numbers, self._name + step)

    def _cell(self, index: int) -> _Memo:
        return _Memo(lambda value: self._numbers((f"{self._name}[{index}]", value)))

    def _read(self, value: Any, within: tuple[int, ...] = ()) -> list[int]:
        rows = self._reader.rows(value, self._name, within)
        return [number for row in rows for number in self._numbers(row)]


@lru_cache(maxsize=256)
def _is_record(kind: type) -> bool:
    """Whether the instances of a class are no more than their attributes."""
    if kind in SIMPLE or issubclass(kind, Enum | np.generic):
        return False
    return {"__len__", "__call__"}.isdisjoint(dir(kind))
