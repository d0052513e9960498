"""The hexagon's geometry, as tables for every size.

Cells are numbered from 0, row by row from the top, so a half turn of the board reverses the
numbers. A set of cells is two words of bits. A table has a row for each size and cell.
"""

import numpy as np

from ludogen.games.core.jit import inline
from ludogen.games.grid import Grid

MIN_SIZE, MAX_SIZE = 2, 7
ROOM = 128
"""The cells that two words can hold."""

# As changes of row and of column, where a column runs down to the left.
_DIRECTIONS = [(-1, -1), (-1, 0), (0, -1), (0, 1), (1, 0), (1, 1)]
WAYS = 2 * len(_DIRECTIONS)
NOWHERE = -1


def row_lengths(size: int) -> list[int]:
    """Return how many cells each row has, from the top."""
    return [2 * size - 1 - abs(row) for row in range(1 - size, size)]


def _coordinates(size: int) -> list[tuple[int, int]]:
    """Each cell's row and column, counted from the centre."""
    span = range(1 - size, size)
    return [(row, column) for row in span for column in span if abs(row - column) < size]


def grid_of(size: int) -> Grid:
    """Return the hexagon of this size."""
    cells = tuple((row + size - 1, column + size - 1) for row, column in _coordinates(size))
    return Grid(cells, shift=-1, owners={"W": 0, "B": 1})


def _images(row: int, column: int) -> list[tuple[int, int]]:
    """A point in each of the hexagon's symmetries: six turns, and their mirror images."""
    images = []
    for _ in _DIRECTIONS:
        images += [(row, column), (column, row)]
        row, column = row - column, row
    return images


SYMMETRIES = 2 * len(_DIRECTIONS)
HALF_TURN = SYMMETRIES // 2
_ROWS = (MAX_SIZE + 1) * ROOM
TARGETS = np.full((_ROWS, WAYS), NOWHERE, np.int8)
"""[row, way]: where the six slides lead, then the six jumps in the same directions."""

RINGS = np.zeros(_ROWS, np.int8)
"""[row]: the cell's distance from the edge."""

POINTS = np.zeros((_ROWS, 2), np.int8)
"""[row]: the cell's two coordinates, counted from the centre."""

IMAGES = np.zeros((_ROWS, SYMMETRIES), np.int8)
"""[row, symmetry]: the cell that it becomes."""

HEIGHTS = (np.array([_images(1, 0), _images(0, 1)]) @ [-4, 1]).T.copy()
"""[symmetry]: how near the top a row, and a column, bring a point. The tilt breaks ties."""

for _size in range(MIN_SIZE, MAX_SIZE + 1):
    _cells = {point: cell for cell, point in enumerate(_coordinates(_size))}
    for (_row, _column), _cell in _cells.items():
        RINGS[_size * ROOM + _cell] = _size - 1 - max(abs(_row), abs(_column), abs(_row - _column))
        POINTS[_size * ROOM + _cell] = _row, _column
        IMAGES[_size * ROOM + _cell] = [_cells[point] for point in _images(_row, _column)]
        TARGETS[_size * ROOM + _cell] = [
            _cells.get((_row + length * down, _column + length * right), NOWHERE)
            for length in (1, 2)
            for down, right in _DIRECTIONS
        ]

# [row, way, word]: the target as a set, which is empty off the board.
TARGET_SETS = np.where(
    TARGETS[..., None] >> 6 == np.arange(2), np.int64(1) << (TARGETS[..., None] & 63), 0
).astype(np.int64)
SLIDES = np.bitwise_or.reduce(TARGET_SETS[:, : WAYS // 2], axis=1)
JUMPS = np.bitwise_or.reduce(TARGET_SETS[:, WAYS // 2 :], axis=1)

# [row, way]: a number for each move that stays on a board of that size.
SLOTS = (TARGETS != NOWHERE).reshape(MAX_SIZE + 1, -1).cumsum(axis=1).reshape(_ROWS, WAYS) - 1
SLOTS = SLOTS.astype(np.int16)


def count_slots(size: int) -> int:
    """Return how many slides and jumps fit on a board of this size."""
    return int(SLOTS[(size + 1) * ROOM - 1, -1]) + 1


@inline
def table_row(size: int, cell: int) -> int:
    """Return the row of the tables above for a cell on a board of this size."""
    # The mask shows the compiler that the index is not negative.
    return (size * ROOM + cell) & (_ROWS - 1)
