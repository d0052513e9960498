"""Small plain games whose boards the dashboard must work out for itself."""


class March:
    """Step forward, straight or aslant, or wait. Each piece on the far row scores."""

    def __init__(self):
        self.squares = [list("WWWW"), list("...."), list("...."), list("...."), list("BBBB")]
        self.mover, self.plies = 0, 0

    def turn(self):
        return self.mover

    def moves(self):
        forward, own = 1 - 2 * self.mover, "WB"[self.mover]
        steps = [
            f"{'pqrs'[x]}{y + 1}-{'pqrs'[x + side]}{y + forward + 1}"
            for y in range(5)
            for x in range(4)
            for side in (-1, 0, 1)
            if self.squares[y][x] == own and 0 <= y + forward < 5 and 0 <= x + side < 4
            if self.squares[y + forward][x + side] != own
        ]
        return [*steps, "wait a turn"] if self.plies < 24 else []

    def play(self, move):
        if "-" in move:
            (x, y), (to_x, to_y) = (("pqrs".index(a), int(b) - 1) for a, b in move.split("-"))
            self.squares[to_y][to_x], self.squares[y][x] = self.squares[y][x], "."
        self.mover, self.plies = 1 - self.mover, self.plies + 1

    def scores(self):
        return [self.squares[4].count("W"), self.squares[0].count("B")]


class Heaps:
    """Spread one of your heaps over the next ones. The heap opposite a lone pebble is taken."""

    def __init__(self):
        self.board, self.taken = [[3, 1, 4, 2], [3, 1, 4, 2]], [0, 0]
        self.mover, self.plies = 0, 0

    def turn(self):
        return self.mover

    def moves(self):
        return [at + 1 for at in range(4) if self.board[self.mover][at] and self.plies < 16]

    def play(self, move):
        own, other = self.board[self.mover], self.board[1 - self.mover]
        count, own[move - 1] = own[move - 1], 0
        for step in range(count):
            own[(move + step % 3) % 4] += 1
        if count == 1:
            self.taken[self.mover] += other[move - 1]
            other[move - 1] = 0
        self.mover, self.plies = 1 - self.mover, self.plies + 1

    def scores(self):
        return self.taken


class Sticks:
    """Take one stick or two, three times in all. It has no board."""

    def __init__(self):
        self.sticks_left, self.last_word, self.taken = 9, "start", [0, 0]
        self.plies = 0

    def turn(self):
        return self.plies % 2

    def moves(self):
        return ["take one", "take two"] if self.plies < 3 else []

    def play(self, move):
        count = 1 if move == "take one" else 2
        self.taken[self.turn()] += count
        self.sticks_left, self.last_word = self.sticks_left - count, move.split()[1]
        self.plies += 1

    def scores(self):
        return self.taken
