"""A player for any game: it mostly makes the first legal move.

ludogen match python:path=starter.py random
ludogen match python:path=starter.py,whim=0.5 random --game checkers
"""

from typing import Any


class Starter:
    def __init__(self, whim: float = 0.1) -> None:
        """The arguments are the options of its spec."""
        self.whim = whim

    def choose(self, view: Any) -> str:
        """Return one of `view.legal`, the moves in the game's notation.

        `view.position` is the position as the mover may know it, and `view.seat` counts from 0.
        One instance plays many games at once, so keep nothing about a game in it, and take random
        numbers only from `view.random`. The same seed then gives the same games.
        """
        if view.random.random() < self.whim:
            return view.random.choice(view.legal)
        return view.legal[0]
