"""Patterns as inputs of a sparse network: one shape laid on every cell of a game's grid.

Each *placement* of a shape has a fact for each way to fill its cells, like an n-tuple network.
A way that fills fewer than two cells has none, since the facts of single cells say as much.
Patterns are derived from the true facts of a set, and numbered after the set's own facts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ludogen.agents.networks.sparse.genome import MAX_ACTIVE, MAX_FACTS
from ludogen.games import Array, Game, InputError, inline, kernel
from ludogen.games.core.arrays import local_row
from ludogen.games.core.errors import shown
from ludogen.games.core.jit import threaded_kernel
from ludogen.games.grid import Cell, CellFacts, Grid
from ludogen.games.interface import MAX_SEATS

FAMILIES = ("pairs", "triangles", "blocks", "lines3", "lines4", "lines5")
_LINES = {"pairs": 2, "lines3": 3, "lines4": 4, "lines5": 5}

# A fact's *mark* holds its cell, then the digit of its content, then its view.
_DIGIT_SHIFT, _VIEW_SHIFT = 11, 19
_CELL_MASK, _DIGIT_MASK = (1 << _DIGIT_SHIFT) - 1, (1 << _VIEW_SHIFT - _DIGIT_SHIFT) - 1
_BOARD_ROOM, _SPARE_CELLS = _CELL_MASK + 1, 8
_MOST_CELLS = _BOARD_ROOM - _SPARE_CELLS
_HEADER = 8

NO_PATTERNS = np.empty(0, np.uint32)
"""The `Patterns.plan` of a network that has none."""


def _shapes(family: str, grid: Grid) -> list[list[Cell]]:
    """Return the shapes of a family, each as the steps to its cells from some first one."""
    if family in _LINES:
        steps = range(_LINES[family])
        return [[(down * step, right * step) for step in steps] for down, right in grid.directions]
    if family == "blocks":
        return [[(0, 0), (0, 1), (1, 0), (1, 1)]]
    side = grid.shift
    return [[(0, 0), (0, side), (1, 0)], [(0, 0), (1, -side), (1, 0)]] if side else []


def _placements(family: str, grid: Grid) -> Array:
    """Return [placement, place]: the numbers of the cells, wherever a shape fits on the grid."""
    laid = (
        [grid.numbers.get((row + down, column + right), -1) for down, right in shape]
        for shape in _shapes(family, grid)
        for row, column in grid.cells
    )
    return np.array([cells for cells in laid if -1 not in cells], np.int64)


@dataclass(frozen=True, eq=False)
class Family:
    """The facts of one family. A placement's *code* has a digit for each cell, 0 if it is empty."""

    placements: Array
    kinds: Sequence[Sequence[CellFacts]]
    """For each digit from 1, the facts that give a cell that digit."""
    views: int
    """How many copies of the facts there are: one for each seat, or one for all."""

    @classmethod
    def of(cls, name: str, grid: Grid, cell_facts: Sequence[CellFacts], room: int) -> Self | None:
        """Return the most telling form of a family that has `room`, if any has."""
        placements, telling = _placements(name, grid), [kind for kind in cell_facts if kind.content]
        if not (len(placements) and telling and len(grid.cells) <= _MOST_CELLS):
            return None
        by_content, by_side = _grouped(telling, "content"), _grouped(telling, "side")
        views = 1 + max(kind.view for kind in telling)
        forms = (by_content, views), (by_side, views), (by_side, 1)
        families = (cls(placements, *form) for form in forms)
        return next((family for family in families if family.size <= room), None)

    @property
    def base(self) -> int:
        return 1 + len(self.kinds)

    @property
    def ways(self) -> int:
        """The number of facts of one placement."""
        places = self.placements.shape[1]
        return int(self.base**places - 1 - places * len(self.kinds))

    @property
    def size(self) -> int:
        return self.views * len(self.placements) * self.ways

    @property
    def view_stride(self) -> int:
        """How far the facts of one seat lie after those of the seat before."""
        return len(self.placements) * self.ways if self.views > 1 else 0

    @cached_property
    def _digits(self) -> Array:
        """[code, place]. The first place is the most significant."""
        return np.array([*np.ndindex((self.base,) * self.placements.shape[1])])

    @cached_property
    def way_of_code(self) -> Array:
        """[code]: its number among the facts of a placement, or -1 if it has no fact."""
        has_fact = np.count_nonzero(self._digits, axis=1) >= 2
        return np.where(has_fact, has_fact.cumsum() - 1, -1)

    def marks(self, own_inputs: int) -> Array:
        """Return [3, fact]: the cell, digit and view of each of a set's facts, or zeros."""
        marks = np.zeros((3, own_inputs), np.int64)
        for digit, kinds in enumerate(self.kinds, 1):
            for kind in kinds:
                for cell, fact in enumerate(kind.facts):
                    if fact >= 0:
                        marks[:, fact] = cell, digit, kind.view
        return marks

    def names(self, grid: Grid) -> list[str]:
        """Return what each fact says. Rows and columns count from 1."""
        contents = [*map(_name_of, self.kinds)]
        filled = self._digits[self.way_of_code >= 0].tolist()
        ways = [", ".join(["empty", *contents][digit] for digit in way) for way in filled]
        cells = [f"r{row + 1}c{column + 1}" for row, column in grid.cells]
        places = [" ".join(cells[cell] for cell in row) for row in self.placements.tolist()]
        seats = [f"for seat {seat}: " for seat in range(self.views)] if self.views > 1 else [""]
        return [f"{seat}{place} = {way}" for seat in seats for place in places for way in ways]


def _name_of(kinds: Sequence[CellFacts]) -> str:
    """Return the one content that some facts tell of, or else their side."""
    if len({kind.content for kind in kinds}) == 1:
        return kinds[0].content
    return "anything" if kinds[0].side is None else f"side {kinds[0].side}"


def _grouped(cell_facts: Sequence[CellFacts], field: str) -> list[list[CellFacts]]:
    groups: dict[Any, list[CellFacts]] = {}
    for kind in cell_facts:
        groups.setdefault(getattr(kind, field), []).append(kind)
    return [*groups.values()]


@dataclass(frozen=True)
class Patterns:
    """Some families, on the grid of one set of facts. It holds all that is needed without the game.

    Raises `InputError`, with a clause for the caller to complete, if a family does not fit.
    """

    names: tuple[str, ...]
    grid: Grid
    cell_facts: tuple[CellFacts, ...]
    own_inputs: int

    def __post_init__(self) -> None:
        cells, facts = len(self.grid.cells), range(-1, min(self.own_inputs, MAX_FACTS))
        for kind in self.cell_facts:
            is_sound = len(kind.facts) == cells and all(fact in facts for fact in kind.facts)
            if not (is_sound and kind.view in range(MAX_SEATS)):
                raise InputError("its cell_facts do not fit its grid and its facts.")
        self.families  # noqa: B018

    @cached_property
    def families(self) -> dict[int, Family]:
        """Each family, by the number of its first fact."""
        families, first, room = {}, self.own_inputs, MAX_FACTS - self.own_inputs
        for name in self.names:
            family = name in FAMILIES and Family.of(name, self.grid, self.cell_facts, room)
            if not family:
                raise InputError(f"the patterns {shown(name)} do not fit its grid.")
            families[first] = family
            first += family.size
        return families

    @property
    def size(self) -> int:
        """The number of facts of all the families."""
        return sum(family.size for family in self.families.values())

    @property
    def max_active(self) -> int:
        """The most of them that can be true at once."""
        return sum(len(family.placements) for family in self.families.values())

    @cached_property
    def fact_names(self) -> dict[str, dict[int, str]]:
        """For each family, what each fact says, by its number."""
        return {
            name: dict(enumerate(family.names(self.grid), first))
            for name, (first, family) in zip(self.names, self.families.items(), strict=True)
        }

    @cached_property
    def plan(self) -> Array:
        """The tables of each family in turn, for `add_patterns`. One array is cheapest to pass."""
        parts: list[Any] = [NO_PATTERNS]
        for first, family in self.families.items():
            cells, digits, views = family.marks(self.own_inputs)
            # A fact of no cell marks a spare one, so that such facts need not wait for each other.
            cells[digits == 0] = _MOST_CELLS + np.flatnonzero(digits == 0) % _SPARE_CELLS
            parts += [
                [first, len(self.grid.cells), self.own_inputs, family.base, family.ways],
                [family.view_stride, *family.placements.shape],
                cells | digits << _DIGIT_SHIFT | views << _VIEW_SHIFT,
                family.placements.ravel(),
                family.way_of_code + 1,
            ]
        return np.concatenate(parts).astype(np.uint32)

    def describe(self) -> dict[str, Any]:
        """Return what a champion's file holds of the patterns, as JSON."""
        kinds = [kind._asdict() | {"facts": [*map(int, kind.facts)]} for kind in self.cell_facts]
        grid = {"cells": [*map(list, self.grid.cells)], "shift": self.grid.shift}
        facts = {"cell_facts": kinds, "own_inputs": self.own_inputs}
        return {"patterns": [*self.names], "grid": {**grid, **facts}}

    @classmethod
    def described(cls, description: Mapping[str, Any]) -> "Patterns":
        """Undo `describe`."""
        grid = description.get("grid")
        given = {**grid, "grid": grid} if isinstance(grid, Mapping) else {}
        try:
            return TypeAdapter(cls).validate_python(given | {"names": description["patterns"]})
        except ValidationError:
            raise InputError("the grid of its patterns is damaged.") from None


@lru_cache(maxsize=64)
def patterns_of(game: Game, facts: str, names: tuple[str, ...]) -> Patterns:
    """Return these families for one of a game's sets of facts. Raises `InputError`."""
    if not set(names) <= set(offered := pattern_families(game, facts)):
        raise InputError(
            f"{game.spec} has no patterns named {shown(min(set(names) - set(offered)))}. "
            + (f"It has {', '.join(offered)}." if offered else "It has none at all.")
        )
    assert game.grid
    return Patterns(names, game.grid, tuple(game.cell_facts(facts)), game.fact_sets[facts])


@lru_cache(maxsize=16)
def pattern_families(game: Game, facts: str) -> tuple[str, ...]:
    """Return the names of the families that each fit into a network with this set of facts."""
    if not (grid := game.grid):
        return ()
    cell_facts, room = game.cell_facts(facts), MAX_FACTS - game.fact_sets[facts]
    return tuple(
        name
        for name in FAMILIES
        if (family := Family.of(name, grid, cell_facts, room))
        and game.max_active + len(family.placements) <= MAX_ACTIVE
    )


def patterns_fit(game: Game, facts: str, names: Sequence[str]) -> bool:
    """Return whether one network can have all these families, each of which is offered."""
    if not names:
        return True
    patterns = patterns_of(game, facts, in_order(names))
    is_small = patterns.own_inputs + patterns.size <= MAX_FACTS
    return is_small and game.max_active + patterns.max_active <= MAX_ACTIVE


def in_order(names: Sequence[str]) -> tuple[str, ...]:
    """Return each name once, in the order in which a network numbers the families."""
    return tuple(name for name in dict.fromkeys([*FAMILIES, *names]) if name in names)


@inline
def _add_placements(places: int, tables: Any, active: Array, count: int) -> int:
    """Append each placement's fact, if it has one. Unsigned indices spare a test for negatives."""
    board, laid, way_of_code, placements, base, ways, first = tables
    for placement in range(np.int64(placements)):
        code = 0
        for place in range(places):
            code = code * base + board[laid[np.uint64(placement * places + place)]]
        # The table counts the ways from 1, and has 0 for a code without a fact.
        way = way_of_code[np.uint64(code)]
        active[np.uint64(count + 1)] = first + placement * ways + way - 1
        count += way != 0
    return count


@kernel
def add_patterns(plan: Array, active: Array) -> None:
    """Append the true facts of patterns to `active`, which holds a count and then a set's facts."""
    board, own = local_row(_BOARD_ROOM), active[0]
    count = own
    while len(plan):
        first, cells, own_inputs, base, ways = plan[0], plan[1], plan[2], plan[3], plan[4]
        view_stride, placements, places = plan[5], plan[6], plan[7]
        marks, laid = plan[_HEADER:], plan[_HEADER + own_inputs :]
        way_of_code = laid[placements * places :]
        board[:cells] = 0
        view = 0
        for index in range(1, own + 1):
            mark = marks[np.uint16(active[index])]
            cell = mark & _CELL_MASK
            board[cell] = max(board[cell], mark >> _DIGIT_SHIFT & _DIGIT_MASK)
            view = max(view, mark >> _VIEW_SHIFT)
        tables = board, laid, way_of_code, placements, base, ways, first + view * view_stride
        # With a constant number of places, the compiler unrolls the loop over them.
        if places == 2:
            count = _add_placements(2, tables, active, count)
        elif places == 3:
            count = _add_placements(3, tables, active, count)
        elif places == 4:
            count = _add_placements(4, tables, active, count)
        else:
            count = _add_placements(5, tables, active, count)
        plan = way_of_code[ways + 1 + np.int64(places) * (base - 1) :]
    active[0] = count


@threaded_kernel
def add_patterns_to_rows(plan: Array, rows: Array, first_column: int) -> None:
    """Apply `add_patterns` to each row, from the column that holds its count."""
    for row in range(len(rows)):
        add_patterns(plan, rows[row, first_column:])
