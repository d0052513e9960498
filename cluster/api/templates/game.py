"""A game in plain Python: Connect Four, for you to change into your own.

Ludogen compiles the class. `check` tells you if a change of yours keeps it in Python.

ludogen check --game starter.py
ludogen match --game starter.py:columns=8 mcts:simulations=100 random --games 20
ludogen evolve --game starter.py
"""

ROWS = 6


class Starter:
    """Drop discs to get four in a line."""

    name = "starter"

    def __init__(self, columns: int = 7) -> None:
        """The start of a game. The arguments are the options of its spec.

        The attributes are a network's inputs, but those that start with _ only if needed.
        """
        self.columns: list[list[str]] = [[] for _ in range(columns)]
        self._mover = 0
        self._winner: int | None = None

    def turn(self) -> int:
        """The seat to move, from 0; or `ludogen.games.CHANCE`, for a die."""
        return self._mover

    def moves(self) -> list[int]:
        """The legal moves, as numbers, words or tuples. There are none once the game is over."""
        if self._winner is not None:
            return []
        return [number for number, column in enumerate(self.columns, 1) if len(column) < ROWS]

    def play(self, move: int) -> None:
        """Make one of the legal moves."""
        column = self.columns[move - 1]
        column.append("XO"[self._mover])
        x, y = move - 1, len(column) - 1
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
            if self._run(x, y, dx, dy) + self._run(x, y, -dx, -dy) >= 3:
                self._winner = self._mover
        self._mover = 1 - self._mover

    def winner(self) -> int | None:
        """The seat that won, once the game is over, or `None` for a draw."""
        return self._winner

    def __str__(self) -> str:
        columns = range(len(self.columns))
        rows = [" ".join(self._disc(x, y) for x in columns) for y in reversed(range(ROWS))]
        return "\n".join([*rows, " ".join(str(x + 1) for x in columns)])

    def _disc(self, x: int, y: int) -> str:
        is_there = 0 <= x < len(self.columns) and 0 <= y < len(self.columns[x])
        return self.columns[x][y] if is_there else "."

    def _run(self, x: int, y: int, dx: int, dy: int) -> int:
        """How many discs like this one follow it in a direction."""
        is_alike = self._disc(x + dx, y + dy) == self.columns[x][y]
        return 1 + self._run(x + dx, y + dy, dx, dy) if is_alike else 0
