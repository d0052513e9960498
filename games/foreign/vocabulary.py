"""Facts by name, such as `.board[2][0] = 'X'`, numbered as random games show them."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from ludogen.games.foreign.attributes import rows_of, spelled
from ludogen.games.foreign.source import MOST_ACTIVE, room_for

_MOST_KNOWN, _SPARE, _CACHED = 8000, 64, 1 << 16
# Nominal microseconds: for any position, and for each of its facts.
_POSITION, _FACT = 15, 0.5


class Vocabulary:
    """Those that no random game showed share a few spare numbers, by a hash of the name."""

    def __init__(self, seats: int, positions: Sequence[Any], has_own_facts: bool) -> None:
        self._keys: Callable[[Any, int], Sequence[Any]] = _own if has_own_facts else _attributes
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
        """In order, since a set's own differs between processes."""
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


def _attributes(position: Any, seat: int) -> list[Any]:
    """Each seat has facts of its own, since attributes are not from its side."""
    return [(seat, row) for row in rows_of(position.own, with_private=False)]


def _row_names(key: Any) -> list[str]:
    seat, (place, held) = key
    if type(held) is not tuple:
        return [f"for seat {seat}: {place} = {spelled(held)}"]
    return [f"for seat {seat}: {place}[{at}] = {spelled(item)}" for at, item in enumerate(held)]
