"""Pig with two dice, in plain Python: `ludogen evolve --game examples/pig.py`.

Roll as often as you dare, and hold to bank the sum. A 7 loses what you have not banked.
"""

from ludogen.games import CHANCE

WAYS = {total: 6 - abs(total - 7) for total in range(2, 13)}


class Pig:
    """Be the first to reach the goal."""

    def __init__(self, goal: int = 100) -> None:
        self.banked, self.at_stake, self.mover = [0, 0], 0, 0
        self.is_rolling = True
        self._goal = goal

    def turn(self) -> int:
        return CHANCE if self.is_rolling else self.mover

    def moves(self) -> list[str] | dict[int, int]:
        """Chance's are a dictionary, with the weight of each."""
        if self.banked[self.mover] + self.at_stake >= self._goal:
            return []
        return WAYS if self.is_rolling else ["roll", "hold"]

    def play(self, move: int | str) -> None:
        if move == "hold":
            self.banked[self.mover] += self.at_stake
        if move in ("hold", 7):
            self.at_stake, self.mover = 0, 1 - self.mover
        elif isinstance(move, int):
            self.at_stake += move
        self.is_rolling = move in ("roll", "hold", 7)

    def winner(self) -> int:
        return self.mover
