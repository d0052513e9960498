"""A foreign game with hidden information, in which a seat first announces each of its moves.

A network values the position after each of its moves, which in poker would show it the showdown.
So a seat only announces its move, and a forced move of chance then makes it.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from ludogen.games.foreign.source import OVER, Inputs, Source
from ludogen.games.foreign.stakes import Stakes
from ludogen.games.interface import CHANCE

MAKE, MAKE_WORD = 0, "."
"""The forced move of chance, and its name."""


class SecretPosition:
    """A position of the open game, and perhaps the move that has been announced in it."""

    __slots__ = ("announced", "before", "last", "length", "notes", "state")

    def __init__(self, state: Any, before: "SecretPosition | None" = None, last: int = 0) -> None:
        self.state, self.before, self.last = state, before, last
        self.length: int = before.length + 1 if before else 0
        self.announced: int | None = None
        self.notes: dict[Any, Any] = {}
        """What has been worked out about it, so that this is done only once."""

    def twin(self, state: Any, announced: int | None = None) -> "SecretPosition":
        """Return a position with the same past and notes."""
        twin = SecretPosition(state, self.before, self.last)
        twin.announced, twin.notes = announced, self.notes
        return twin


class Secret(Source):
    """Wraps `open`, the `Source` of the same game with everything in view."""

    has_chance = has_secrets = True

    def __init__(self, open: Source) -> None:
        self.open, self._start = open, SecretPosition(open.start())
        self.seats, self.move_numbers = open.seats, open.move_numbers
        self.max_length = 2 * open.max_length + 1

    @abstractmethod
    def resampled(self, position: SecretPosition, seat: int, key: int) -> Iterable[tuple[int, int]]:
        """Return the movers and moves of a random game that `seat` cannot tell from this one."""

    def made(self, position: SecretPosition, move: int) -> SecretPosition:
        """Return the position after a move has been both announced and made."""
        return SecretPosition(self.open.after(position.state, move), position, move)

    def start(self) -> SecretPosition:
        return self._start

    def after(self, position: SecretPosition, move: int) -> SecretPosition:
        if position.announced is not None:
            return self.made(position, position.announced)
        if self.open.turn(position.state) == CHANCE:
            return self.made(position, move)
        return position.twin(position.state, announced=move)

    def turn(self, position: SecretPosition) -> int:
        if position.length >= self.open.max_length:
            return OVER
        return self.open.turn(position.state) if position.announced is None else CHANCE

    def moves(self, position: SecretPosition, turn: int) -> list[int]:
        return self.open.moves(position.state, turn) if position.announced is None else [MAKE]

    def is_cut_off(self, position: SecretPosition) -> bool:
        return self.open.is_cut_off(position.state)

    def scores(self, position: SecretPosition) -> Sequence[float]:
        return self.open.scores(position.state)

    def payoffs(self, position: SecretPosition) -> Sequence[float]:
        return self.open.payoffs(position.state)

    def stakes(self, ends: Sequence[SecretPosition]) -> Stakes | None:
        return self.open.stakes([end.state for end in ends])

    def label(self, position: SecretPosition, move: int) -> str:
        return self.open.label(position.state, move) if position.announced is None else MAKE_WORD

    def content(self, position: SecretPosition) -> str:
        return f"{self.open.content(position.state)} {position.announced}"

    def redealt(self, position: SecretPosition, seat: int, key: int) -> list[int]:
        path = []
        for mover, move in self.resampled(position, seat, key):
            path += [move] if mover == CHANCE else [move, MAKE]
        announced = self.announced_by(position, seat)
        return path if announced is None else [*path, announced]

    def announced_by(self, position: SecretPosition, seat: int) -> int | None:
        """Return the move that `seat` has announced here, if it has."""
        return position.announced if self.open.turn(position.state) == seat else None

    def _is_plain_message(self, error: Exception) -> bool:
        return self.open._is_plain_message(error)


class BeforeMove:
    """What a seat saw before its move, as `Inputs`. `seen` takes positions of the open game."""

    def __init__(self, seen: Inputs) -> None:
        self._seen, self.names = seen, seen.names
        self.size, self.most_active = seen.size, seen.most_active
        self.microseconds = seen.microseconds

    def active(self, position: SecretPosition, seat: int) -> list[int]:
        """All the moves that may be announced in a position share the answer."""
        if (self, seat) not in position.notes:
            position.notes[self, seat] = self._seen.active(position.state, seat)
        return position.notes[self, seat]
