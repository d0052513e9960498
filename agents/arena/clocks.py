"""Time controls, and the clock that a player has in one game."""

import re
from typing import NamedTuple, Self

from ludogen.games.core.errors import InputError, shown

_NUMBER = r"(?:\d{1,6}(?:\.\d*)?|\.\d+)"
_TIME_CONTROL = re.compile(
    rf"(?:(?P<moves>\d{{1,4}})/)?(?:(?P<minutes>\d{{1,4}}):)?(?P<seconds>{_NUMBER})"
    rf"(?:\+(?P<increment>{_NUMBER}))?",
    re.ASCII,
)
# A player plans for at most this many more moves, and never spends over half of what is left.
_PLANNED_MOVES, _MOST_SHARE = 20, 0.5
# It keeps some time back for its own overhead, but always thinks for a moment.
_RESERVED_SECONDS, _LEAST_SECONDS = 0.02, 0.001


class TimeControl(NamedTuple):
    """So many `seconds` for each period of `moves`, and an `increment` after every move."""

    seconds: float
    increment: float = 0
    moves: int = 0
    """The moves in a period, or 0 if the one period is the whole game."""

    margin: float = 0
    """The seconds by which a move may overstep the clock without losing."""

    @classmethod
    def parse(cls, text: str, margin: float) -> Self:
        """Read `10+0.1`, `40/60` or `40/1:30+2`. Raises `InputError` for anything else."""
        found = _TIME_CONTROL.fullmatch("".join(text.split()))
        seconds = 60 * int(found["minutes"] or 0) + float(found["seconds"]) if found else 0
        if not (found and seconds) or int(found["moves"] or 1) == 0:
            raise InputError(
                f"tc={shown(text)} is no time control. Write tc=10+0.1 for 10 seconds and 0.1 more "
                "after each move, or tc=40/60 for 60 seconds for every 40 moves."
            )
        return cls(seconds, float(found["increment"] or 0), int(found["moves"] or 0), margin)

    def __str__(self) -> str:
        period = f"{self.moves}/" if self.moves else ""
        return f"{period}{self.seconds:g}" + (f"+{self.increment:g}" if self.increment else "")

    def start(self) -> "Clock":
        """Return the clock at the start of a game."""
        return Clock(self, self.seconds, self.moves)


class Clock(NamedTuple):
    """One player's clock before a move."""

    control: TimeControl
    left: float
    moves_to_go: int
    """The moves until the next period, this one included, or 0 if there is no next period."""

    @property
    def deadline(self) -> float:
        """The seconds after which this move loses on time."""
        return self.left + self.control.margin

    @property
    def budget(self) -> float:
        """The seconds to spend on this move, for a player with no plan of its own."""
        usable = self.left - _RESERVED_SECONDS
        moves = min(self.moves_to_go + 1, _PLANNED_MOVES) if self.moves_to_go else _PLANNED_MOVES
        planned = min(usable / moves + self.control.increment, usable * _MOST_SHARE)
        return max(planned, _LEAST_SECONDS)

    def after(self, seconds: float) -> "Clock":
        """Return the clock after a move that took so long, and was in time."""
        control = self.control
        left = max(0.0, self.left - seconds) + control.increment
        if self.moves_to_go == 1:
            return Clock(control, left + control.seconds, control.moves)
        return Clock(control, left, max(0, self.moves_to_go - 1))
