"""Go on a small board, as a plain class: `ludogen evolve --game examples/classes/small_go.py`."""

from collections.abc import Iterator
from enum import Enum

Point = tuple[int, int]


class Stone(Enum):
    EMPTY = "."
    BLACK = "X"
    WHITE = "O"

    @property
    def opponent(self) -> "Stone":
        return Stone.WHITE if self is Stone.BLACK else Stone.BLACK


class SmallGo:
    """Surround more of the board. Two passes end the game, and nobody may fill an own eye."""

    def __init__(self, size: int = 5, komi: float = 4.5) -> None:
        self.size, self.komi = size, komi
        self.board = [[Stone.EMPTY] * size for _ in range(size)]
        self.to_play, self.passes = Stone.BLACK, 0
        self.ko: Point | None = None

    def turn(self) -> int:
        return 0 if self.to_play is Stone.BLACK else 1

    def at(self, row: int, column: int) -> Stone:
        return self.board[row][column]

    def neighbours(self, row: int, column: int) -> Iterator[Point]:
        for r, c in [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]:
            if 0 <= r < self.size and 0 <= c < self.size:
                yield r, c

    def region(self, start: Point) -> tuple[set[Point], set[Point]]:
        """The points that are joined to `start` and like it, and those around them."""
        inside, border = set(), set()

        def visit(point: Point) -> None:
            if self.at(*point) != self.at(*start):
                border.add(point)
            elif point not in inside:
                inside.add(point)
                for near in self.neighbours(*point):
                    visit(near)

        visit(start)
        return inside, border

    def liberties(self, point: Point) -> int:
        return sum(self.at(*near) is Stone.EMPTY for near in self.region(point)[1])

    def is_legal(self, point: Point) -> bool:
        around = list(self.neighbours(*point))
        if self.at(*point) is not Stone.EMPTY or point == self.ko:
            return False
        if all(self.at(*near) is self.to_play for near in around):
            return False
        return any(
            self.at(*near) is Stone.EMPTY
            or (self.liberties(near) > 1) == (self.at(*near) is self.to_play)
            for near in around
        )

    def moves(self) -> list[Point | str]:
        if self.passes == 2:
            return []
        points = [(r, c) for r in range(self.size) for c in range(self.size)]
        return [*filter(self.is_legal, points), "pass"]

    def play(self, move: Point | str) -> None:
        self.passes, self.ko = self.passes + 1 if move == "pass" else 0, None
        if isinstance(move, tuple):
            self.board[move[0]][move[1]] = self.to_play
            captured: set[Point] = set()
            for near in self.neighbours(*move):
                if self.at(*near) is self.to_play.opponent and not self.liberties(near):
                    captured |= self.region(near)[0]
            for row, column in captured:
                self.board[row][column] = Stone.EMPTY
            if len(captured) == len(self.region(move)[0]) == self.liberties(move) == 1:
                self.ko = captured.pop()
        self.to_play = self.to_play.opponent

    def scores(self) -> list[float]:
        totals = {Stone.BLACK: 0.0, Stone.WHITE: self.komi}
        for row, stones in enumerate(self.board):
            for column, stone in enumerate(stones):
                owners = {stone}
                if stone is Stone.EMPTY:
                    owners = {self.at(*near) for near in self.region((row, column))[1]}
                if len(owners) == 1:
                    totals[owners.pop()] += 1
        return list(totals.values())

    def __str__(self) -> str:
        return "\n".join(" ".join(stone.value for stone in row) for row in self.board)
