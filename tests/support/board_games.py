"""Small plain games with boards, kept in the ways that people keep them."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np

LINES = [(0, 1), (1, 0), (1, 1), (1, -1)]
CELLS = [*np.ndindex(4, 4)]
RAYS = {
    (y, x): [
        [cell for step in steps if (cell := (y + step * dy, x + step * dx)) in CELLS]
        for dy, dx in LINES
        for steps in ((1, 2, 3), (-1, -2, -3))
        if (y + steps[1] * dy, x + steps[1] * dx) in CELLS
    ]
    for y, x in CELLS
}


class Drop:
    """Three in a line of falling discs. The board is [column, height], with heights beside it."""

    def __init__(self, flaw=""):
        self.flaw, self.board, self.heights = flaw, np.zeros((4, 3), int), [0] * 4
        self.mover, self.won, self.last = 0, None, None

    def turn(self):
        return self.mover

    def moves(self):
        return [x + 1 for x in range(4) if self.heights[x] < 3 and self.won is None]

    def play(self, move):
        x, y = move - 1, self.heights[move - 1]
        self.board[x, y], self.heights[x], self.last = self.mover + 1, y + 1, move
        own = {*zip(*np.nonzero(self.board == self.mover + 1), strict=True)}
        for dx, dy in LINES[: 3 if self.flaw == "diagonal" else 4]:
            if any({(i + dx, j + dy), (i - dx, j - dy)} <= own for i, j in own):
                self.won = self.mover
        self.mover = 1 - self.mover

    def winner(self):
        return 1 if self.won is None and self.flaw == "draws" else self.won


class PaidDrop(Drop):
    """The winner is paid more for a last disc that lies further right."""

    def payoffs(self):
        prize = 0 if self.won is None else self.last * (1 - 2 * self.won)
        return [prize, -prize]


class Turnover:
    """Enclose discs to turn them over. A quarter turn of the start exchanges its colours."""

    def __init__(self):
        self.rows, self._player = ["....", ".OX.", ".XO.", "...."], "X"

    def turn(self):
        return "XO".index(self._player)

    def _taken(self, y, x):
        for ray in RAYS[y, x]:
            for count, (i, j) in enumerate(ray):
                if self.rows[i][j] in (".", self._player):
                    yield from ray[: count * (self.rows[i][j] != ".")]
                    break

    def moves(self):
        return [(y, x) for y, x in CELLS if self.rows[y][x] == "." and any(self._taken(y, x))]

    def play(self, move):
        for y, x in [move, *self._taken(*move)]:
            self.rows[y] = self.rows[y][:x] + self._player + self.rows[y][x + 1 :]
        self._player = "OX"[self.turn()]

    def scores(self):
        return ["".join(self.rows).count(disc) for disc in "XO"]


class Bridges:
    """Hex, on a dictionary that holds only the stones. It lists facts from each seat's side."""

    def __init__(self, slant=1):
        self.slant, self.stones, self.mover, self.is_over = slant, {}, 0, False

    def turn(self):
        return self.mover

    def moves(self):
        return [cell for cell in CELLS if cell not in self.stones and not self.is_over]

    def play(self, move):
        self.stones[move], chain = "RB"[self.mover], [move]
        for y, x in chain:
            for dy, dx in [(0, 1), (1, 0), (1, -self.slant)]:
                for near in {(y + dy, x + dx), (y - dy, x - dx)}.difference(chain):
                    chain += [near] * (self.stones.get(near) == self.stones[move])
        self.is_over = {0, 3} <= {cell[self.mover] for cell in chain}
        self.mover = 1 - self.mover

    def winner(self):
        return 1 - self.mover


class Noughts:
    """Three in a line on a flat list of twelve, with facts of its own from each seat's side."""

    grid_attribute, grid_shape = "marks", (3, 4)

    def __init__(self, wall=-1):
        self.marks, self.mover = ["#" if at == wall else " " for at in range(12)], 0

    def turn(self):
        return self.mover

    def moves(self):
        return [at for at in range(12) if self.marks[at] == " " and self.winner() is None]

    def play(self, move):
        self.marks[move], self.mover = "XO"[self.mover], 1 - self.mover

    def winner(self):
        own = {divmod(at, 4) for at in range(12) if self.marks[at] == "OX"[self.mover]}
        ends = ({(y + dy, x + dx), (y - dy, x - dx)} for y, x in own for dy, dx in LINES)
        return 1 - self.mover if any(pair <= own for pair in ends) else None

    def facts(self, seat):
        marks = [(at, mark) for at, mark in enumerate(self.marks) if mark in "XO"]
        return [("mine" if mark == "XO"[seat] else "theirs", at) for at, mark in marks]


class Slides:
    """Roll a die, pick up a piece, and move it up to so far along its row. Reach a wall to win."""

    def __init__(self):
        self.board = [[None, None, piece, None, None] for piece in "abAB"]
        self.mover, self.die, self.held, self.won = 0, 0, None, None

    def turn(self):
        return self.mover if self.die else -1

    def moves(self):
        if self.won is not None:
            return []
        if not self.die:
            return {1: 3, 2: 1}
        if self.held is None:
            return [f"pick {2 * self.mover + row}" for row in range(2)]
        (at,) = (x for x, piece in enumerate(self.board[self.held]) if piece)
        return [x for x in range(5) if 0 < abs(x - at) <= self.die]

    def play(self, move):
        if not self.die:
            self.die = move
        elif self.held is None:
            self.held = int(move[-1])
        else:
            self.board[self.held] = ["abAB"[self.held] if x == move else None for x in range(5)]
            self.won = self.mover if move in (0, 4) else None
            self.mover, self.die, self.held = 1 - self.mover, 0, None

    def winner(self):
        return self.won


class Ring:
    """Three seats fill a hexagon, kept in a board object. Neighbours in a row score."""

    seats = 3

    def __init__(self):
        self.board, self.ply = SimpleNamespace(rows=[[0] * size for size in (2, 3, 2)]), 0

    def turn(self):
        return self.ply % 3

    def moves(self):
        rows = enumerate(self.board.rows if self.ply < 5 else [])
        return [(y, x) for y, row in rows for x, cell in enumerate(row) if not cell]

    def play(self, move):
        self.board.rows[move[0]][move[1]] = self.turn() + 1
        self.ply += 1

    def scores(self):
        pairs = [pair for row in self.board.rows for pair in pairwise(row)]
        return [pairs.count((stone, stone)) for stone in (1, 2, 3)]
