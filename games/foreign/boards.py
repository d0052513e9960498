"""Reading the board of a foreign game: from a plain class's attribute, or from a tensor."""

import copy
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.jit import Array
from ludogen.games.foreign.attributes import Reader, attributes_of
from ludogen.games.grid import Cell, Shift
from ludogen.games.symmetry import Step

Place = tuple[str, tuple[int, ...]]
"""Where a board is kept: a name and some numbers, whose meaning is up to the `Boards`."""

SHIFTS: dict[str, Shift] = {"squares": 0, "hexagons": 1, "hexagons-left": -1}
MOST_CELLS = 4096
_USUAL_NAMES = ("board", "cells", "grid", "squares")
_MOST_CONTENTS_OF_FLAT_BOARD = 4
_SIMPLE = (int, bool, float, str, type(None))
_spelled = Reader().spelled


class Boards(ABC):
    """Finds the board in a game's positions, and reads it. A cell's *key* is its two indices."""

    shift: Shift | None = None
    """The `Grid.shift` that the game declares, if it does."""
    shape: tuple[int, int] | None = None
    """The numbers of rows and columns that the game declares, if it does."""
    symmetries: Sequence[str] | None = None
    """The symmetries that the game lists, if it does."""
    is_declared = False
    """Whether the game declares anything about its board."""
    names_pieces = True
    """Whether a content names a piece alone, and so stays the same when the board is turned."""

    @abstractmethod
    def find(self, sample: Sequence[Any]) -> Place | None:
        """Return the place of the board in some positions from random games, if they have one."""

    @abstractmethod
    def read(self, place: Place, position: Any) -> dict[Cell, str]:
        """Return the content of each cell, by its key."""

    def moved(self, place: Place, start: Any, keys: Mapping[Cell, Cell]) -> Any:
        """Return the start with each cell moved to the key that `keys` gives, if that can be done.

        Otherwise it is returned as it is, which is right only for a symmetric start.
        """
        return start

    def swapped(
        self, place: Place, start: Any, contents: Mapping[str, str], steps: Sequence[Step]
    ) -> Any:
        """Return the start with the other seat to move and `contents` replaced, as `moved` does."""
        return start


class TensorBoards(Boards):
    """A tensor of planes, rows and columns. A cell's content is the last plane that marks it."""

    names_pieces = False

    def __init__(self, tensor: Callable[[Any], Array], shape: Sequence[int]) -> None:
        self._tensor, self._shape = tensor, [1, *shape] if len(shape) == 2 else [*shape]
        self._keys: list[Any] = [*np.ndindex(*self._shape[1:])]

    def find(self, sample: Sequence[Any]) -> Place | None:
        """The numbers are the planes that differ from cell to cell, and from time to time."""
        planes = np.array([self._planes(position).copy() for position in sample])
        is_uneven = (planes != planes[:, :, :1]).any(axis=(0, 2))
        # A piece that is too rare for the sample must still be drawn.
        is_kept = is_uneven & (planes != planes[:1]).any(axis=(0, 2)) | ~planes.any(axis=(0, 2))
        return ("tensor", tuple(np.flatnonzero(is_kept).tolist())) if is_uneven.any() else None

    def read(self, place: Place, position: Any) -> dict[Cell, str]:
        planes, contents = self._planes(position), [""] * len(self._keys)
        for plane in place[1]:
            cells = planes[plane].nonzero()[0]
            # A plane that covers the board tells of the whole position, such as a repetition.
            if len(cells) == len(contents) and any(contents):
                continue
            for cell, value in zip(cells.tolist(), planes[plane, cells].tolist(), strict=True):
                contents[cell] = _mark(plane if len(planes) > 1 else None, value)
        return dict(zip(self._keys, contents, strict=True))

    def _planes(self, position: Any) -> Array:
        return self._tensor(position).reshape(self._shape[0], -1)


@lru_cache(maxsize=4096)
def _mark(plane: int | None, value: float) -> str:
    if plane is None:
        return f"{value:g}"
    return f"plane {plane}" if value == 1 else f"plane {plane}: {value:g}"


class AttributeBoards(Boards):
    """An attribute of a plain class. The place's one number, if any, is the width of a flat list.

    `own` takes a position and returns the user's instance. `changed` takes a position and a
    function that alters a copy of that instance, and returns the new position.
    """

    def __init__(
        self,
        start: Any,
        seats: int,
        own: Callable[[Any], Any],
        changed: Callable[[Any, Callable[[Any], None]], Any],
        hidden: Container[str] = (),
    ) -> None:
        self._seats, self._own, self._changed = seats, own, changed
        self._names = [name for name in _attribute_names(start) if name.split(".")[0] not in hidden]
        listed = getattr(start, "symmetries", None)
        # A class may have a member of this name for a purpose of its own.
        if isinstance(listed, list | tuple) and all(isinstance(name, str) for name in listed):
            self.symmetries = listed
        self._is_named = hasattr(start, "grid_attribute")
        self.is_declared = self._is_named or self.symmetries is not None
        if self._is_named:
            self._read_declaration(start)

    def _read_declaration(self, start: Any) -> None:
        name, shape = start.grid_attribute, getattr(start, "grid_shape", None)
        if name is not None and name not in self._names:
            raise InputError(
                f"its grid_attribute is {shown(name)}. Give the name of an attribute that every "
                "seat sees, or None."
            )
        self._names = [] if name is None else [name]
        is_pair = isinstance(shape, tuple | list) and [*map(type, shape)] == [int, int]
        if shape is not None:
            if not (is_pair and min(shape) > 0 and math.prod(shape) <= MOST_CELLS):
                advice = f"Give its rows and columns, like (6, 7), for up to {MOST_CELLS:,} cells."
                raise InputError(f"its grid_shape is {shown(shape)}. {advice}")
            self.shape = shape[0], shape[1]
        if (tiles := getattr(start, "grid_tiles", None)) is not None:
            if tiles not in [*SHIFTS]:
                advice = 'Give "squares", "hexagons" or "hexagons-left".'
                raise InputError(f"its grid_tiles are {shown(tiles)}. {advice}")
            self.shift = SHIFTS[tiles]

    def find(self, sample: Sequence[Any]) -> Place | None:
        """Of several attributes that could be the board, take one with a usual name, or a large."""
        found = {}
        for name in self._names:
            values = [_attribute(self._own(position), name) for position in sample]
            for place in self._places(name, values[0]):
                cells = [_cells_in(value, *place[1]) for value in values]
                if keys := self._keys_if_board(place, cells):
                    found[place] = _is_usual(name), name[0] != "_", len(keys)
                    break
        if self._is_named and self._names and not found:
            raise InputError(
                f"its grid_attribute {self._names[0]} holds no grid. Keep rows of cells in it, or "
                "a dictionary by row and column; or give a grid_shape that fits its flat list."
            )
        return max(found, key=found.__getitem__, default=None)

    def _places(self, name: str, value: Any) -> Iterator[Place]:
        """Yield the ways to read an attribute: as it is, and as a flat list."""
        length = len(value) if _is_row(value) else 0
        if self.shape and length == math.prod(self.shape):
            yield name, (self.shape[1],)
        yield name, ()
        if not self.shape and _is_usual(name) and 4 < length == math.isqrt(length) ** 2:
            yield name, (math.isqrt(length),)

    def _keys_if_board(self, place: Place, sample: list[dict[Cell, Any]]) -> set[Cell]:
        """Return the keys, unless they are more likely those of hands, cards or a score sheet."""
        keys, (name, width) = set[Cell]().union(*sample), place
        if not keys:
            return keys
        rows, columns = (max(indices) - min(indices) + 1 for indices in zip(*keys, strict=True))
        if self._is_named:
            return keys if rows * columns <= MOST_CELLS else set()
        boards = [_named(cells) for cells in sample]
        contents = {content for board in boards for content in board.values()}
        is_unlikely = min(rows, columns) < 3 or rows == self._seats != columns
        is_refused = (
            rows * columns > MOST_CELLS
            or min(rows, columns) < 2
            or boards.count(boards[0]) == len(boards)
            or (is_unlikely and not _is_usual(name))
            or (width and len(contents) > _MOST_CONTENTS_OF_FLAT_BOARD)
        )
        return set() if is_refused else keys

    def read(self, place: Place, position: Any) -> dict[Cell, str]:
        return _named(self._cells(place, position))

    def moved(self, place: Place, start: Any, keys: Mapping[Cell, Cell]) -> Any:
        cells = self._cells(place, start)
        return self._with_board(place, start, {keys.get(key, key): cells[key] for key in cells}, {})

    def swapped(
        self, place: Place, start: Any, contents: Mapping[str, str], steps: Sequence[Step]
    ) -> Any:
        """An attribute that has one value on each seat's turns gets the other seat's."""
        pieces = dict[str, Any]()
        by_turn = defaultdict[str, tuple[set[Any], set[Any]]](lambda: (set(), set()))
        for step in steps:
            pieces |= {_name(cell): cell for cell in self._cells(place, step.position).values()}
            for name, value in attributes_of(self._own(step.position)) if step.turn >= 0 else ():
                if not _is_row(value) or isinstance(value, str):
                    by_turn[name][step.turn].add(_spelled(value))
        others = {}
        for name, (first, second) in by_turn.items():
            if len(first) == len(second) == 1 and first != second:
                now = _spelled(_attribute(self._own(start), name))
                values = (_attribute(self._own(step.position), name) for step in steps)
                others[name] = next(
                    value for value in values if _spelled(value) in (first | second) - {now}
                )
        cells = {
            key: pieces[contents[_name(cell)]] if _name(cell) in contents else cell
            for key, cell in self._cells(place, start).items()
        }
        return self._with_board(place, start, cells, others)

    def _cells(self, place: Place, position: Any) -> dict[Cell, Any]:
        return _cells_in(_attribute(self._own(position), place[0]), *place[1])

    def _with_board(
        self, place: Place, start: Any, cells: dict[Cell, Any], others: Mapping[str, Any]
    ) -> Any:
        holder, _, name = place[0].rpartition(".")

        def change(own: Any) -> None:
            for other, value in others.items():
                setattr(own, other, value)
            if _named(cells) != self.read(place, start):
                owner = getattr(own, holder) if holder else own
                board = _with_cells(getattr(owner, name), copy.deepcopy(cells), *place[1])
                setattr(owner, name, board)

        return self._changed(start, change)


def _attribute_names(own: Any) -> Iterator[str]:
    """Yield the names of the attributes, and of those one object down, such as `board.cells`."""
    for name, value in attributes_of(own):
        yield name
        if not callable(value):
            yield from (f"{name}.{inner}" for inner, _ in attributes_of(value))


def _attribute(own: Any, name: str) -> Any:
    try:
        return attrgetter(name)(own)
    except AttributeError:
        return None


def _is_usual(name: str) -> bool:
    return any(part.lstrip("_").lower() in _USUAL_NAMES for part in name.split("."))


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple | str | bytearray) or getattr(value, "ndim", 0) > 0


def _is_layered(value: Any) -> bool:
    """Whether an array has planes first, and then rows and columns."""
    return isinstance(value, np.ndarray) and value.ndim == 3 and len(value) <= value.shape[2]


def _cells_in(value: Any, width: int = 0) -> dict[Cell, Any]:
    """Return what an attribute holds by key: nothing, if it is not laid out like a board."""
    if isinstance(value, np.ndarray):
        value = (np.moveaxis(value, 0, 2) if _is_layered(value) else value).tolist()
    if isinstance(value, Mapping):
        are_keys = all(isinstance(key, tuple) and [*map(type, key)] == [int, int] for key in value)
        return dict(value) if are_keys else {}
    if not _is_row(value):
        return {}
    if width:
        return {divmod(index, width): cell for index, cell in enumerate(value)}
    if not all(map(_is_row, value)):
        return {}
    return {(i, j): cell for i, row in enumerate(value) for j, cell in enumerate(row)}


def _with_cells(value: Any, cells: Mapping[Cell, Any], width: int = 0) -> Any:
    """Return a value of the same types that holds other `cells`. This undoes `_cells_in`."""
    if _is_layered(value):
        rows = _with_cells(np.moveaxis(value, 0, 2).tolist(), cells)
        return np.moveaxis(_like(value, rows), 2, 0).copy()
    if isinstance(value, dict):
        twin = copy.copy(value)
        twin.clear()
        twin.update(cells)
        return twin
    if width:
        return _like(value, [cells[divmod(index, width)] for index in range(len(value))])
    return _like(
        value, [_like(row, [cells[i, j] for j in range(len(row))]) for i, row in enumerate(value)]
    )


def _like(row: Any, items: list[Any]) -> Any:
    if isinstance(row, np.ndarray):
        return np.array(items, row.dtype)
    return "".join(items) if isinstance(row, str) else type(row)(items)


def _named(cells: Mapping[Cell, Any]) -> dict[Cell, str]:
    return {
        key: _simple_name(cell) if type(cell) in _SIMPLE else _name(cell)
        for key, cell in cells.items()
    }


def _name(cell: Any) -> str:
    """Return what a person would call the content of a cell."""
    if cell is None or (isinstance(cell, list | tuple) and not cell):
        return ""
    is_number = isinstance(cell, int | float | np.number | np.bool_)
    has_own_text = type(cell).__str__ is not object.__str__
    return str(cell) if has_own_text and not is_number else _spelled(cell)


_simple_name = lru_cache(maxsize=4096)(_name)
