"""Finding the facts in a position's attributes quickly, without spelling out their names.

A `Reader` defines which rows a value has. Here each place in a position, such as `.board[2]`,
remembers the numbers of the facts that each value has given there, be it a number or a whole list.
A value of a rare kind goes to the reader every time.
"""

import marshal
from collections.abc import Callable, Iterable
from enum import Enum
from functools import lru_cache
from itertools import chain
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
_MOST_REMEMBERED, _MOST_CONTENTS = 1024, 512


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
        self._of_contents: dict[bytes, list[int]] = {}
        self._is_plain = True
        """Whether it has only held lists, tuples and dictionaries, with simple values in them."""
        self._of_members = _Memo(lambda member: self._read({member}))
        self._of_cells: list[_Memo] = []
        self._entries = _Memo(lambda key: self._inner(f"[{reader.spelled(key)}]"))
        self._attributes = _Memo(
            lambda key: self._inner(f".{key}") if reader.reads(name, key) else None
        )

    def facts(self, value: Any, within: tuple[int, ...] = ()) -> list[int]:
        """Return the facts of a value, in any order, as a list that must not be changed.

        `within` has the ids of the values around it.
        """
        if not self._is_plain:
            return self._gathered(value, within)
        try:
            # This is far quicker than any walk, and tells all of a value made of built-in types.
            key = marshal.dumps(value)
        except ValueError:
            self._is_plain = False
            return self._gathered(value, within)
        if (facts := self._of_contents.get(key)) is None:
            facts = self._gathered(value, within)
            if len(self._of_contents) >= _MOST_CONTENTS:
                self._of_contents.clear()
            if self._is_plain:
                self._of_contents[key] = facts
        return facts

    def _gathered(self, value: Any, within: tuple[int, ...]) -> list[int]:
        kind: type = type(value)
        parts: Iterable[tuple[Any, Any]]
        facts: list[int]
        if kind is list or kind is tuple:
            if is_one_row(value):
                if len(value) > len(self._of_cells):
                    self._of_cells = [*map(self._cell, range(2 * len(value)))]
                return [*chain.from_iterable(map(getitem, self._of_cells, value))]
            places, parts, facts = self._entries, enumerate(value), []
        elif kind is dict:
            self._is_plain = self._is_plain and is_constant(tuple(value))
            places, parts, facts = self._entries, value.items(), []
        elif _is_record(kind):
            self._is_plain = False
            places, parts = self._attributes, attributes_of(value)
            facts = [*self._numbers((self._name, kind))] if self._name else []
        else:
            self._is_plain = False
            if kind is set or kind is frozenset:
                return [*chain.from_iterable(map(self._of_members.__getitem__, value))]
            if kind is np.ndarray and not value.dtype.hasobject:
                return self._gathered(value.tolist(), ())
            return self._read(value, within)
        if id(value) in within:
            self._is_plain = False
            return []
        within += (id(value),)
        for key, part in parts:
            if (place := places[key]) is None:
                continue
            if type(part) in SIMPLE:
                facts += place._of_values[part]
            else:
                facts += place.facts(part, within)
                if not place._is_plain:
                    self._is_plain = False
        return facts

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
