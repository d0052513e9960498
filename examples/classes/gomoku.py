"""Five in a row, as a plain class: `ludogen evolve --game examples/classes/gomoku.py`."""

import numpy as np


class Gomoku:
    """Place stones to get five in a row, a column or a diagonal."""

    def __init__(self, size: int = 8, goal: int = 5) -> None:
        self.board = np.zeros((size, size))
        self.goal, self.side, self.has_won = goal, 1, False

    def turn(self) -> int:
        return 0 if self.side == 1 else 1

    def moves(self) -> list[tuple[int, ...]]:
        return [] if self.has_won else [tuple(point) for point in np.argwhere(self.board == 0)]

    def play(self, move: tuple[int, int]) -> None:
        row, column = move
        self.board[move] = self.side
        lines = [
            self.board[row],
            self.board[:, column],
            self.board.diagonal(column - row),
            np.fliplr(self.board).diagonal(len(self.board) - 1 - column - row),
        ]
        self.has_won = any(
            np.all(line[start : start + self.goal] == self.side)
            for line in lines
            for start in range(len(line) - self.goal + 1)
        )
        self.side = -self.side

    def winner(self) -> int | None:
        return 1 - self.turn() if self.has_won else None

    def facts(self, seat: int) -> np.ndarray:
        return self.board * (1 if seat == 0 else -1)

    def __str__(self) -> str:
        return "\n".join(" ".join(".XO"[int(cell)] for cell in row) for row in self.board)
