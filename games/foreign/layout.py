"""How a foreign game's cells lie on a grid, as random games show: which way up, in what tiles."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from typing import Any

from ludogen.games.foreign.boards import Boards, Place
from ludogen.games.grid import Cell, CellFacts, Grid, Shift
from ludogen.games.symmetry import Step

Board = dict[Cell, str]
"""The content of each cell, by its key."""

_SLANTS: tuple[Shift, ...] = (1, -1)
# What people write on an empty cell.
_BLANKS = ("", ".", " ", "0", "-", "_")
# A content belongs to a seat whose moves put it on the board so often, and in this share of cases.
_FEWEST_PLACINGS, _OWNERS_SHARE = 8, 0.9


@dataclass(frozen=True)
class Layout:
    """Where a foreign game keeps its board, and how that lies on a grid."""

    place: Place
    keys: tuple[Cell, ...]
    """The two indices under which the game keeps each cell of the grid."""
    blank: str
    """The content of an empty cell."""
    grid: Grid
    cell_facts: tuple[CellFacts, ...] = ()

    def contents(self, boards: Boards, position: Any) -> list[str]:
        """Return what is on each cell of the grid."""
        cells, blank = boards.read(self.place, position), self.blank
        return ["" if (content := cells.get(key, "")) == blank else content for key in self.keys]


def laid_out(
    boards: Boards, place: Place, games: list[list[Step]], read: list[list[Board]]
) -> Layout:
    """Return the layout, without its facts, given the board at each step of some games."""
    every = [board for game in read for board in game]
    owners = _owners(games, read)
    seen = sorted(set[Cell]().union(*every))
    varying = [key for key in seen if len({board.get(key) for board in every}) > 1]
    uses = Counter(board.get(key, "") for board in every for key in varying)
    is_growing = any(len(board) < len(seen) for board in every)
    unowned = [content for content, _ in uses.most_common() if content not in owners]
    usual = [content for content in unowned if content in _BLANKS] or unowned
    blank = "" if is_growing or not usual else usual[0]
    rows, columns = (range(min(indices), max(indices) + 1) for indices in zip(*seen, strict=True))
    if boards.shape and is_growing:
        rows, columns = map(range, boards.shape)
    keys = [*product(rows, columns)] if is_growing else seen
    filled = [{key for key in board if board[key] not in ("", blank)} for board in every]
    if boards.shift != 0 and (cells := _centred_rows(keys)):
        return Layout(place, tuple(keys), blank, Grid(_from_corner(cells), -1, owners))
    shift = boards.shift
    for slant in (slant for slant in _SLANTS if shift in (None, slant)):
        if (
            len(varying) > 3
            and "turn 120" in Grid(_from_corner(varying), slant).possible_symmetries
        ):
            keys, shift = varying, slant
            break
    if shift is None:
        shift = _shift_of_connections(keys, games, read, blank)
    cells = keys if shift else _upright(keys, filled)
    return Layout(place, tuple(keys), blank, Grid(_from_corner(cells), shift, owners))


def _owners(games: list[list[Step]], read: list[list[Board]]) -> dict[str, int]:
    """Return the seat whose moves put each content on the board, if nearly all are one seat's."""
    movers = defaultdict[str, Counter[int]](Counter)
    for steps, boards in zip(games, read, strict=True):
        for step, (before, after) in zip(steps, pairwise(boards), strict=False):
            for content in {content for _, content in after.items() - before.items()}:
                movers[content][step.turn] += step.turn >= 0
    return {
        content: seat
        for content, counts in sorted(movers.items())
        for seat, count in counts.items()
        if content and count >= _FEWEST_PLACINGS and count > _OWNERS_SHARE * counts.total()
    }


def _from_corner(cells: Sequence[Cell]) -> tuple[Cell, ...]:
    top, left = map(min, zip(*cells, strict=True))
    return tuple((row - top, column - left) for row, column in cells)


def _centred_rows(keys: Sequence[Cell]) -> list[Cell]:
    """Return the cells as hexagons, if each row is a list one longer or shorter than the last."""
    lengths = Counter(row for row, _ in keys)
    growth = [below - above for above, below in pairwise(lengths.values())]
    if {*map(abs, growth)} != {1} or any(column not in range(lengths[row]) for row, column in keys):
        return []
    indents = dict(zip(lengths, accumulate((step < 0 for step in growth), initial=0), strict=True))
    return [(row, column + indents[row]) for row, column in keys]


def _upright(keys: Sequence[Cell], filled: Sequence[set[Cell]]) -> list[Cell]:
    """Turn the board so that its pieces fall downward, if each always rests on another."""
    everywhere = set(keys)
    for axis, sign in product((0, 1), (1, -1)):
        down = (sign, 0) if axis == 0 else (0, sign)
        below = ({(i + down[0], j + down[1]) for i, j in pieces} & everywhere for pieces in filled)
        if all(map(set.issubset, below, filled)):
            return [(sign * key[axis], key[1 - axis]) for key in keys]
    return [*keys]


def _shift_of_connections(
    keys: Sequence[Cell], games: list[list[Step]], read: list[list[Board]], blank: str
) -> Shift:
    """Return the shift of hexagons if every game ends just as a chain of them joins two sides."""
    for shift in _SLANTS:
        grid = Grid(tuple(keys), shift)
        if all(_ends_with_chain(grid, *game, blank) for game in zip(games, read, strict=True)):
            return shift
    return 0


def _ends_with_chain(grid: Grid, steps: list[Step], boards: list[Board], blank: str) -> bool:
    """Whether the last move links its seat's pieces from one side to the opposite, at last."""
    pieces, last = set[Cell](), set[Cell]()
    for step, (before, after) in zip(steps, pairwise(boards), strict=False):
        last = {key for key, _ in after.items() - before.items() if before.get(key, blank) == blank}
        pieces |= last if step.turn == steps[-2].turn else set()
    return any(
        _spans(grid, pieces, axis) and not _spans(grid, pieces - last, axis) for axis in range(2)
    )


def _spans(grid: Grid, pieces: set[Cell], axis: int) -> bool:
    indices = [cell[axis] for cell in grid.cells]
    first, last = min(indices), max(indices)
    chain = [cell for cell in pieces if cell[axis] == first]
    unreached = pieces.difference(chain)
    for row, column in chain:
        for (down, right), sign in product(grid.directions, (1, -1)):
            if (near := (row + sign * down, column + sign * right)) in unreached:
                unreached.remove(near)
                chain.append(near)
    return any(cell[axis] == last for cell in chain)
