"""Small games whose true values are known, for playtests."""

from ludogen.games import CHANCE


class Noughts:
    LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))

    def __init__(self):
        self.cells, self.mover, self.won = [None] * 9, 0, None

    def turn(self):
        return self.mover

    def moves(self):
        return [] if self.won is not None else [at for at in range(9) if self.cells[at] is None]

    def play(self, at):
        cells, me = self.cells, self.mover
        cells[at], self.mover = me, 1 - me
        if any(cells[a] == cells[b] == cells[c] == me for a, b, c in self.LINES):
            self.won = me

    def winner(self):
        return self.won


class Nim:
    def __init__(self, first=3, second=3):
        self.heaps, self.mover = [first, second], 0

    def turn(self):
        return self.mover

    def moves(self):
        return [(heap, take + 1) for heap in (0, 1) for take in range(self.heaps[heap])]

    def play(self, move):
        self.heaps[move[0]] -= move[1]
        self.mover = 1 - self.mover

    def winner(self):
        return 1 - self.mover


class Hex:
    """The first seat joins top and bottom, and the second the sides."""

    def __init__(self, size=3):
        self.size, self.mover, self.won = size, 0, None
        self.cells = [[None] * size for _ in range(size)]

    def turn(self):
        return self.mover

    def moves(self):
        span = range(self.size if self.won is None else 0)
        return [(row, column) for row in span for column in span if self.cells[row][column] is None]

    def play(self, move):
        me, self.mover = self.mover, 1 - self.mover
        self.cells[move[0]][move[1]] = me
        group = [move]
        for row, column in group:
            for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1)):
                near = row + down, column + right
                is_inside = min(near) >= 0 and max(near) < self.size
                if is_inside and near not in group and self.cells[near[0]][near[1]] == me:
                    group.append(near)
        if {0, self.size - 1} <= {cell[me] for cell in group}:
            self.won = me

    def winner(self):
        return self.won


class Rolls:
    """Each seat rolls once, and the first has a head start. So a `bonus` of as much is fair."""

    def __init__(self, head_start=3, bonus=0, faces=6):
        self.totals, self.faces, self.step = [head_start, bonus], faces, 0

    def turn(self):
        return CHANCE if self.step % 2 else self.step // 2 % 2

    def moves(self):
        return [] if self.step == 4 else [*range(self.faces)] if self.step % 2 else ["roll"]

    def play(self, move):
        self.totals[self.step // 2] += 0 if move == "roll" else move
        self.step += 1

    def scores(self):
        return self.totals


class Purses:
    """Each seat in turn takes one of the purses. What it takes is its payoff."""

    def __init__(self, seats=3):
        self.seats, self.purses, self.taken = seats, [1, 2, 4, 8], [0] * seats
        self.mover = 0

    def turn(self):
        return self.mover % self.seats

    def moves(self):
        return self.purses if self.mover < self.seats else []

    def play(self, purse):
        self.purses = [own for own in self.purses if own != purse]
        self.taken[self.mover] = purse
        self.mover += 1

    def payoffs(self):
        return self.taken
