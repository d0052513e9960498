"""A player of your own, for EWN: head for the goal, and take what stands in the way.

ludogen match python:path=examples/greedy_player.py,capture=2 random
"""

from typing import Any


class Greedy:
    def __init__(self, capture: float = 0.5) -> None:
        self.capture = capture

    def choose(self, view: Any) -> str:
        """`view.position` is like 'abc../de.../f...A/...BC/..DEF w 1', and a move like 'e3-d4'."""
        rows = view.position.split()[0].split("/")
        values = {move: self.value(rows, move, view.seat) for move in view.legal}
        best = max(values.values())
        return view.random.choice([move for move in view.legal if values[move] == best])

    def value(self, rows: list[str], move: str, seat: int) -> float:
        column, row = "abcde".index(move[3]), 5 - int(move[4])
        # Seat 0 has the capital letters, and runs to the top left corner.
        distance = max(column, row) if seat == 0 else 4 - min(column, row)
        takes_enemy = rows[row][column] in ("abcdef", "ABCDEF")[seat]
        return float("inf") if distance == 0 else self.capture * takes_enemy - distance
