"""The geometry of a board: its cells, the facts that belong to them, and its flips and turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from ludogen.games.core.errors import unknown
from ludogen.games.core.jit import Array

Cell = tuple[int, int]
"""A row and a column."""

Shift = Literal[-1, 0, 1]
"""The half cells by which each row lies to the right of the one above: 0 for squares."""

SWAP_SEATS = "swap seats"
"""The name of the symmetry that only exchanges two seats. Other names may end in it."""


class Symmetry(NamedTuple):
    """A flip or a turn of a grid, perhaps with the two seats and their colours exchanged."""

    targets: tuple[int, ...]
    """For each cell, the number of the cell that it becomes."""
    swaps_seats: bool

    def then(self, other: "Symmetry") -> "Symmetry":
        """Return the symmetry that applies this one, and then `other`."""
        targets = tuple(other.targets[cell] for cell in self.targets)
        return Symmetry(targets, self.swaps_seats != other.swaps_seats)

    def seat(self, seat: int) -> int:
        """Return the seat that takes the place of `seat`. Chance stays as it is."""
        return 1 - seat if self.swaps_seats and seat >= 0 else seat

    def moved(self, contents: Sequence[str]) -> list[str]:
        """Return the contents of the cells, each on the cell that its own becomes."""
        moved = [""] * len(contents)
        for target, content in zip(self.targets, contents, strict=True):
            moved[target] = content
        return moved


class CellFacts(NamedTuple):
    """The facts that each say the same thing of another cell, such as "my king is here"."""

    facts: Sequence[int]
    """For each cell of the grid, the number of its fact, or -1 if it has none."""
    content: str
    """What is on a cell whose fact is true. Patterns ignore the facts whose content is ""."""
    side: int | None = None
    """Whose it is. Where patterns have no room for every content, they tell only sides apart."""
    view: int = 0
    """The seat that sees these facts, in a set that has a copy of them for each seat."""


@dataclass(frozen=True)
class Grid:
    """A board of squares or of hexagons, which need not fill its rows and columns."""

    cells: tuple[Cell, ...]
    """The row and column of each cell, from 0 at the top left. A cell's number is its index."""
    shift: Shift = 0
    owners: Mapping[str, int] = field(default_factory=dict, compare=False)
    """The seat to which each content of a cell belongs, where that is known."""

    @classmethod
    def rectangle(cls, rows: int, columns: int, owners: Mapping[str, int] | None = None) -> Self:
        """Return a full grid of squares, numbered row by row."""
        cells = tuple((row, column) for row in range(rows) for column in range(columns))
        return cls(cells, 0, owners or {})

    @property
    def rows(self) -> int:
        return 1 + max(row for row, _ in self.cells)

    @property
    def columns(self) -> int:
        return 1 + max(column for _, column in self.cells)

    @property
    def tiles(self) -> Literal["squares", "hexagons"]:
        return "hexagons" if self.shift else "squares"

    @property
    def directions(self) -> list[Cell]:
        """The steps along the lines through a cell, one way for each line."""
        diagonals = [(1, -self.shift)] if self.shift else [(1, 1), (1, -1)]
        return [(0, 1), (1, 0), *diagonals]

    @cached_property
    def numbers(self) -> dict[Cell, int]:
        """The number of each cell."""
        return {cell: number for number, cell in enumerate(self.cells)}

    @property
    def identity(self) -> Symmetry:
        return Symmetry(tuple(range(len(self.cells))), False)

    @cached_property
    def possible_symmetries(self) -> dict[str, Symmetry]:
        """Each flip and turn that fits the grid, by name: first alone, then with seats swapped."""
        cells, alone = np.array(self.cells), {}
        for name, matrix in _matrices(self.shift).items():
            moved = cells @ np.transpose(matrix)
            moved += cells.min(axis=0) - moved.min(axis=0)
            targets = tuple(self.numbers.get((row, column), -1) for row, column in moved.tolist())
            if -1 not in targets:
                alone[name] = Symmetry(targets, False)
        swap = self.identity._replace(swaps_seats=True)
        swapped = {f"{name}, {SWAP_SEATS}": flip.then(swap) for name, flip in alone.items()}
        return alone | {SWAP_SEATS: swap} | swapped

    def symmetry(self, name: str) -> Symmetry:
        """Return the symmetry with this name. Raises `InputError` if none such fits the grid."""
        if name not in self.possible_symmetries:
            raise unknown("symmetry of this grid", name, self.possible_symmetries)
        return self.possible_symmetries[name]


def _matrices(shift: int) -> dict[str, Sequence[Sequence[int]]]:
    """Return the matrix of each flip and clockwise turn, which acts on a row and a column."""
    matrices: dict[str, Sequence[Sequence[int]]] = {
        "flip left-right": [[1, 0], [-shift, -1]],
        "flip top-bottom": [[-1, 0], [shift, 1]],
        "flip diagonal": [[0, 1], [1, 0]],
        "flip antidiagonal": [[0, -1], [-1, 0]],
    }
    if shift:
        matrices["flip each column"] = [[-1, -shift], [0, 1]]
        matrices["flip about a column"] = [[1, shift], [0, -1]]
    degrees, turn = 60 if shift else 90, [[int(shift > 0), 1], [-1, int(shift < 0)]]
    for count in range(1, 360 // degrees):
        matrices[f"turn {count * degrees}"] = np.linalg.matrix_power(turn, count).tolist()
    return matrices


def moved_facts(cell_facts: Sequence[CellFacts], size: int, symmetry: Symmetry) -> Array:
    """Return the image of each of `size` facts, if those of cells move and all others stay."""
    images = np.arange(size)
    for kind in cell_facts:
        facts = np.array(kind.facts)
        images[facts[facts >= 0]] = facts[list(symmetry.targets)][facts >= 0]
    return images
