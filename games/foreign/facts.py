"""The facts of a plain class, which are a network's inputs: their names and their numbers."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np

from ludogen.games.foreign.attributes import Reader, Row
from ludogen.games.foreign.fact_cache import Place
from ludogen.games.foreign.source import MOST_ACTIVE

Seen = Callable[[Any, int], Any]
"""Takes a position and a seat, and returns the user's instance as that seat sees it."""

_MOST_KNOWN, _SPARE, _CACHED = 8000, 64, 1 << 16
# Nominal microseconds: for any position, and for each of its facts.
_POSITION, _FACT = 15, 0.5
_LEAST_BITBOARD, _WORD = 256, 64
_PRIVATE = re.compile(r"\.(_\w*)")
_spelled = Reader().spelled


class Vocabulary:
    """Numbers the facts that random games show. All others share a few spare numbers, by a hash.

    A subclass lists the facts of a position in groups, each under a key that can be cached.
    """

    def __init__(self, seen: Seen, seats: int, positions: Sequence[Any]) -> None:
        self._seen = seen
        names_of = lru_cache(None)(self._names_of)
        views = [[*self._keys(seen(at, seat), seat)] for at in positions for seat in range(seats)]
        # Most keys recur, so each is spelled out and counted once.
        keys, uses = Counter(chain.from_iterable(views)), Counter[str]()
        for key, count in keys.items():
            for name in names_of(key):
                uses[name] += count
        longest = _most(views, {key: len(names_of(key)) for key in keys})
        self._implied = self._needless(uses, len(positions), longest)
        needed = sorted(uses.keys() - self._implied, key=lambda name: (-uses[name], name))
        self._known = {name: number for number, name in enumerate(sorted(needed[:_MOST_KNOWN]))}
        self._numbers = lru_cache(_CACHED)(self._look_up)
        self.size = len(self._known) + _SPARE
        is_implied = self._implied.__contains__
        kept = {key: sum(not is_implied(name) for name in names_of(key)) for key in keys}
        self.most_seen = _most(views, kept)
        # Good play may have more facts than random games showed.
        self.most_active = min(2 * self.most_seen + 16 + _SPARE, MOST_ACTIVE)
        self.microseconds = _POSITION + _FACT * longest

    def active(self, position: Any, seat: int) -> list[int]:
        """Return the true facts sorted, since a set's order differs between processes."""
        facts = self._listed(position, seat)
        # Many unknown facts would otherwise fill the room with the same few spare numbers.
        return sorted(set(facts) if len(facts) > self.most_active else facts)

    def names(self) -> list[str]:
        spare = (f"any other whose CRC-32 % {_SPARE} is {rest}" for rest in range(_SPARE))
        return [*self._known, *spare]

    def _keys(self, own: Any, seat: int) -> Iterable[Any]:
        raise NotImplementedError

    def _names_of(self, key: Any) -> list[str]:
        raise NotImplementedError

    def _needless(self, uses: Counter[str], positions: int, most_seen: int) -> set[str]:
        """Return the names of the facts that are to be no inputs."""
        return set()

    def _listed(self, position: Any, seat: int) -> list[int]:
        facts = []
        for numbers in map(self._numbers, self._keys(self._seen(position, seat), seat)):
            facts += numbers
        return facts

    def _look_up(self, key: Any) -> list[int]:
        known = self._known
        return [
            known.get(name, len(known) + zlib.crc32(name.encode()) % _SPARE)
            for name in self._names_of(key)
            if name not in self._implied
        ]


class OwnFacts(Vocabulary):
    """The facts that the class's own `facts` lists, or the values in its dictionary or array."""

    def _keys(self, own: Any, seat: int) -> Iterable[Any]:
        facts = own.facts(seat)
        if type(facts) is not list and isinstance(facts, Mapping | np.ndarray):
            rows = Reader().rows(dict(facts) if isinstance(facts, Mapping) else facts)
            return [(Row, row) for row in rows]
        return facts

    def _names_of(self, key: Any) -> list[str]:
        if type(key) is tuple and key and key[0] is Row:
            return [f"{place} = {_spelled(value)}" for place, value in cells_of(key[1])]
        return [_spelled(key)]


class AttributeFacts(Vocabulary):
    """A fact for each value in the attributes, with a name such as `.board[2][0] = 'X'`.

    Each seat has facts of its own, since attributes are not from its side.
    """

    def __init__(self, seen: Seen, seats: int, positions: Sequence[Any]) -> None:
        everything = Reader()
        sample = [everything.rows(seen(at, 0)) for at in positions]
        self._reader = Reader(_telling_private(sample))
        self._bitboards = _bitboards(sample)
        self._latest: tuple[Any, list[Row]] = None, []
        super().__init__(seen, seats, positions)
        self._roots = [Place(self._reader, partial(self._of_row, seat)) for seat in range(seats)]

    def _listed(self, position: Any, seat: int) -> list[int]:
        return self._roots[seat].facts(self._seen(position, seat))

    def _of_row(self, seat: int, row: Row) -> list[int]:
        return self._numbers((seat, row))

    def _keys(self, own: Any, seat: int) -> Iterable[Any]:
        """Where nothing is hidden, the seats see one instance, which is read only once."""
        if own is not self._latest[0]:
            self._latest = own, self._reader.rows(own)
        return [(seat, row) for row in self._latest[1]]

    def _names_of(self, key: Any) -> list[str]:
        seat, row = key
        names = []
        for place, value in cells_of(row):
            if type(value) is int and _attribute_at(place) in self._bitboards:
                names += [f"for seat {seat}: {place} bit {bit} = 1" for bit in _bits(value)]
            else:
                names.append(f"for seat {seat}: {place} = {_spelled(value)}")
        return names

    def _needless(self, uses: Counter[str], positions: int, most_seen: int) -> set[str]:
        """Values that never change are left out, and on a huge board so is each cell's usual one.

        That loses nothing, since a cell has its usual value if it has no other.
        """
        filled = Counter[str]()
        for name, count in uses.items():
            filled[name.partition(" = ")[0]] += count
        least = positions if 2 * most_seen < MOST_ACTIVE else positions // 2 + 1
        usual = [name for name, count in uses.items() if count >= least]
        return {name for name in usual if filled[name.partition(" = ")[0]] == positions}


def _most(views: Iterable[list[Any]], sizes: Mapping[Any, int]) -> int:
    """Return the largest sum of the sizes of one view's keys."""
    return max(sum(map(sizes.__getitem__, view)) for view in views)


def cells_of(row: Row) -> Iterator[Row]:
    """Yield the place and the value of each cell of a row."""
    place, held = row
    if type(held) is tuple:
        yield from ((f"{place}[{at}]", item) for at, item in enumerate(held))
    else:
        yield row


def _telling_private(sample: Sequence[list[Row]]) -> set[str]:
    """Return the private attributes that differ between positions whose public ones are alike."""
    first_seen: dict[tuple[Row, ...], list[Row]] = {}
    telling = set()
    for rows in sample:
        public = tuple(row for row in rows if "._" not in row[0])
        for place, _ in set(first_seen.setdefault(public, rows)).symmetric_difference(rows):
            telling.update(_PRIVATE.findall(place)[:1])
    return telling


def _bitboards(sample: Sequence[list[Row]]) -> set[str]:
    """Return the attributes whose integers are too large and varied for a fact for each value."""
    values = defaultdict[str, set[int]](set)
    for place, held in {row for rows in sample for row in rows}:
        cells = held if type(held) is tuple else [held]
        values[_attribute_at(place)].update(cell for cell in cells if type(cell) is int)
    largest = {name: max(map(abs, seen), default=0) for name, seen in values.items()}
    return {
        name
        for name, top in largest.items()
        if top >= _LEAST_BITBOARD and len(values[name]) > min(top.bit_length(), _WORD)
    }


@lru_cache(_CACHED)
def _attribute_at(place: str) -> str:
    return re.sub(r"\[\d+]", "", place)


def _bits(value: int) -> list[int]:
    """A negative number has the bits of a signed word."""
    value = value % (1 << _WORD) if value < 0 else value
    return [bit for bit in range(value.bit_length()) if value >> bit & 1]
