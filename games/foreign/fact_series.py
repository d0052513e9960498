"""Learning from play which of a foreign game's facts belong to cells, and what their images are.

A *series* is the facts whose names differ only in one or two numbers, if these are read as a
*location*: a cell, a row, a column, or just a value. So `.board[i][j] = 'X'` is a series of cells,
and `.heights[i] = 3` one of columns. Every way to read the numbers is tried, and play decides.

A series gets a *signature*: a hash of all the positions and locations at which its facts are true.
Two series with equal signatures say the same thing. That also settles the rare facts of a series,
which the games never showed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ludogen.games.core.jit import Array
from ludogen.games.grid import Cell, CellFacts, Symmetry
from ludogen.games.rng import draw_many, key_for

_VIEW = re.compile(r"for seat \d+: ")
_NUMBER = re.compile(r"(?<![\w.-])(-?\d{1,9})(?![\w.])")
# The names of the spare facts, which stand for many others and so have no image, begin so.
_SPARE = "any other whose"
# Several series may have one signature by chance, unless their facts were true this often.
_ENOUGH_SIGHTINGS = 100
_FEWEST_CELLS_SEEN = 3


class FactSeries:
    """All the series among some named facts, for a board whose cells have these keys."""

    def __init__(self, names: Sequence[str], keys: Sequence[Cell]) -> None:
        self._names, self._cells = names, {key: cell for cell, key in enumerate(keys)}
        self._shape = [1 + max(key[axis] for key in keys) for axis in range(2)]
        self._lines = [
            {
                index: frozenset(cell for cell, key in enumerate(keys) if key[axis] == index)
                for index in sorted({key[axis] for key in keys})
            }
            for axis in range(2)
        ]
        # Cells are the first locations. A line is a set of cells, and a value is its own text.
        self._locations: dict[Any, int] = {cell: cell for cell in range(len(keys))}
        self._is_spare = np.array([name.startswith(_SPARE) for name in names])
        members = defaultdict[Any, dict[int, int]](dict)
        for fact in np.flatnonzero(~self._is_spare).tolist():
            for series, location in self._readings(names[fact]):
                members[series][self._locations.setdefault(location, len(self._locations))] = fact
        self._members = [*members.values()]
        """For each series, the fact at each of its locations."""
        sizes = [*map(len, self._members)]
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._member_locations = np.fromiter(chain.from_iterable(self._members), np.int64)
        self._member_facts = np.array([fact for row in self._members for fact in row.values()])
        self._location_hashes = _hashes("locations", len(self._locations) + 1)

    def _readings(self, name: str) -> Iterator[tuple[Any, Any]]:
        """Yield each series that a fact could belong to, with its location there."""
        yield name, ""
        view = _VIEW.match(name)
        parts = _NUMBER.split(name[view.end() :] if view else name)
        parts[0] = (view[0] if view else "") + parts[0]
        rows, columns = self._shape
        for at in range(1, len(parts), 2):
            rest = "#".join(["".join(parts[:at]), "".join(parts[at + 1 :])])
            yield (rest, "value"), parts[at]
            for first in (0, 1):
                number = int(parts[at]) - first
                for axis, lines in enumerate(self._lines):
                    if number in lines:
                        yield (rest, "line", axis, first), lines[number]
                plane, index = divmod(number, max(1, rows * columns))
                by_rows, by_columns = divmod(index, max(1, columns)), divmod(index, max(1, rows))
                for order, key in enumerate([by_rows, by_columns[::-1]]):
                    if key in self._cells:
                        yield (rest, "flat", order, first, plane), self._cells[key]
                if at + 2 < len(parts):
                    pair = number, int(parts[at + 2]) - first
                    around = "".join(parts[:at]), parts[at + 1], "".join(parts[at + 3 :])
                    for order, key in enumerate([pair, pair[::-1]]):
                        if key in self._cells:
                            yield (around, "pair", order, first), self._cells[key]

    def cell_facts(
        self,
        views: Sequence[Sequence[int]],
        boards: Sequence[Sequence[str]],
        owners: Mapping[str, int],
        seats: int,
    ) -> list[CellFacts]:
        """Return the series that say what is on a cell, given seat 0's facts on some boards."""
        kept = [at for at, facts in enumerate(views) if not self._is_spare[list(facts)].any()]
        if not (kept and self._members):
            return []
        seen = _Sightings([views[at] for at in kept], len(self._names))
        by_signature = self._by_signature(seen, np.arange(len(self._locations)))
        contents, found = np.array([boards[at] for at in kept]), []
        numbers = {name: fact for fact, name in enumerate(self._names)}
        for content in sorted(set(np.unique(contents).tolist()) - {""}):
            # A piece that never moves may have no fact.
            is_there = (contents == content) & (contents != content).any(axis=0)
            signatures = (
                int(seen.view_hashes @ cells @ self._location_hashes[: len(self._cells)])
                for cells in (contents == content, is_there)
            )
            matches = next(filter(None, map(by_signature.get, signatures)), None)
            if not matches or is_there.any(axis=0).sum() < _FEWEST_CELLS_SEEN:
                continue
            members = max((self._members[series] for series in matches), key=len)
            names = [
                self._names[members[at]] if at in members else "" for at in self._cells.values()
            ]
            for view in range(seats if any(map(_VIEW.match, names)) else 1):
                facts = [numbers.get(_VIEW.sub(f"for seat {view}: ", name), -1) for name in names]
                found.append(CellFacts(facts, content, owners.get(content), view))
        return found

    def images(
        self,
        views: Sequence[Sequence[int]],
        image_views: Sequence[Sequence[int]],
        symmetry: Symmetry,
    ) -> Array | None:
        """Return each fact's image, or -1, such that the facts of each view become its image's.

        Returns `None` if no such table serves at least half of the views.
        """
        pairs = [
            pair
            for pair in zip(views, image_views, strict=True)
            if not self._is_spare[[*pair[0], *pair[1]]].any()
        ]
        if not pairs:
            return None
        seen, mirrored = (_Sightings(side, len(self._names)) for side in zip(*pairs, strict=True))
        images = self._matched(seen, mirrored, self._moved_locations(symmetry))
        fact_hashes = _hashes("facts", len(images))
        is_served = seen.sums(images < 0) == 0
        is_right = seen.sums(fact_hashes[images]) == mirrored.sums(fact_hashes)
        return images if is_right[is_served].all() and 2 * is_served.sum() >= len(views) else None

    def _moved_locations(self, symmetry: Symmetry) -> Array:
        """Return each location's image, or -1 for a line whose image no index names."""

        def moved(location: Any) -> Any:
            if isinstance(location, frozenset):
                return frozenset(map(moved, location))
            return location if isinstance(location, str) else symmetry.targets[location]

        return np.array([self._locations.get(moved(location), -1) for location in self._locations])

    def _matched(self, seen: "_Sightings", mirrored: "_Sightings", moved: Array) -> Array:
        """Give each fact its image by the series that was seen most, of those that have one."""
        targets = self._by_signature(mirrored, np.arange(len(moved)))
        counts = seen.counts[self._member_facts]
        sightings = np.add.reduceat(counts, self._starts).tolist()
        members_seen = np.add.reduceat(np.minimum(counts, 1), self._starts).tolist()
        matches = []
        for signature, group in self._by_signature(seen, moved).items():
            others = targets.get(signature, [])
            for series, other in zip(group, others, strict=False):
                members, their = self._members[series], self._members[other]
                is_sure = len(others) == 1 or sightings[series] >= _ENOUGH_SIGHTINGS
                if is_sure and members_seen[series] >= min(2, len(members)):
                    matches.append((-sightings[series], series, members, their))
        images: dict[int, int] = {}
        for *_, members, their in sorted(matches, key=lambda match: match[:2]):
            for location, fact in members.items():
                images.setdefault(fact, their.get(int(moved[location]), -1))
        return np.array([images.get(fact, -1) for fact in range(len(self._names))])

    def _by_signature(self, seen: "_Sightings", moved: Array) -> dict[int, list[int]]:
        """Group the series that were seen, by their signatures once their locations have moved."""
        terms = (
            seen.hashes[self._member_facts] * self._location_hashes[moved[self._member_locations]]
        )
        groups = defaultdict[int, list[int]](list)
        for series, signature in enumerate(np.add.reduceat(terms, self._starts).tolist()):
            if signature:
                groups[signature].append(series)
        return groups


class _Sightings:
    """In which of some views each fact is true. All sums wrap around at 64 bits."""

    def __init__(self, views: Sequence[Sequence[int]], size: int) -> None:
        self._facts = np.fromiter(chain.from_iterable(views), np.int64)
        self._views = np.repeat(np.arange(len(views)), [*map(len, views)])
        self.view_hashes = _hashes("views", len(views))
        self.counts = np.bincount(self._facts, minlength=size)
        self.hashes = np.zeros(size, np.int64)
        """For each fact, the sum of the hashes of the views in which it is true."""
        np.add.at(self.hashes, self._facts, self.view_hashes[self._views])

    def sums(self, values: Array) -> Array:
        """Return, for each view, the sum of the `values` of its facts."""
        sums = np.zeros(len(self.view_hashes), np.int64)
        np.add.at(sums, self._views, values.astype(np.int64)[self._facts])
        return sums


def _hashes(purpose: str, count: int) -> Array:
    return draw_many(key_for(purpose), np.arange(count))
