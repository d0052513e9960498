"""What a foreign game provides. Its positions are objects of its own, which never change."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, Protocol

from ludogen.games.core.errors import InputError, shown
from ludogen.games.foreign.stakes import Stakes
from ludogen.games.interface import CHANCE

OVER = -2
"""Whose turn it is in a finished game."""

START = "start"
"""The first word of every position's notation. The moves since then follow it."""

MAX_CHANCE_RUN, MOST_OUTCOMES, MOST_ACTIVE = 32, 10_000, 1024
_WEIGHT_ERROR = 1e-9
_LONGEST_LIST = 2000


class Inputs(Protocol):
    """A foreign game's facts: how many there are, and how many can be true at once."""

    size: int
    most_active: int
    microseconds: float
    """A nominal cost of making one position and listing its facts, alike on every machine."""

    def active(self, position: Any, seat: int) -> list[int]:
        """Return the numbers of the facts that `seat` sees to be true."""

    def names(self) -> list[str]:
        """Return what each fact says, in the order of their numbers."""


class Source(ABC):
    """A game whose rules are in Python. A move is a small integer, whose meaning may vary."""

    seats: int
    max_length: int
    """A game is cut off after so many moves, those of chance included."""

    move_numbers: int = 0
    """Every move is below this, if that is known."""

    has_chance = has_secrets = has_estimate = False
    """As declared. Random games may yet show that there is chance."""

    @abstractmethod
    def start(self) -> Any:
        """Return the position before any move, even chance's."""

    @abstractmethod
    def after(self, position: Any, move: int) -> Any:
        """Return a new position, after a legal move."""

    @abstractmethod
    def turn(self, position: Any) -> int:
        """Return the seat to move, `CHANCE` or `OVER`."""

    @abstractmethod
    def moves(self, position: Any, turn: int) -> list[int]:
        """Return the moves of an unfinished game. Chance's are repeated by their weights."""

    @abstractmethod
    def scores(self, position: Any) -> Sequence[float]:
        """Return each seat's score in a finished game. Only their order counts."""

    @abstractmethod
    def payoffs(self, position: Any) -> Sequence[float]:
        """Return what each seat gains from a game with `stakes`, even one that was cut off."""

    @abstractmethod
    def stakes(self, ends: Sequence[Any]) -> Stakes | None:
        """Return the stakes, given the ends of random games, or `None` if only places count."""

    @abstractmethod
    def label(self, position: Any, move: int) -> str:
        """Return what the game calls a move."""

    @abstractmethod
    def drawing(self, position: Any, seat: int | None) -> str:
        """Return the position as text for a person in `seat`, or for one who sees all."""

    @abstractmethod
    def content(self, position: Any) -> str:
        """Return text that is the same for the same position, however it was reached."""

    @abstractmethod
    def inputs(self, sample: Sequence[Any]) -> Inputs:
        """Return the game's facts, fitted to a sample of positions from random games."""

    def check(self, games: Sequence[tuple[Sequence[int], Any]]) -> None:
        """Raise `InputError` for a fault that random games show, given their moves and ends."""
        return

    def is_cut_off(self, position: Any) -> bool:
        """Return whether a game that has stopped was not yet over by its own rules."""
        return self.turn(position) != OVER

    def estimate(self, position: Any, seat: int) -> float:
        """Return how well `seat` stands, in any unit. With payoffs, it guesses the seat's."""
        return 0

    def redealt(self, position: Any, seat: int, key: int) -> list[int]:
        """Return the moves to a random position that `seat` cannot tell from this one."""
        raise NotImplementedError

    def legal(self, position: Any) -> list[int]:
        """Return the moves of any position: none if the game is over."""
        turn = self.turn(position)
        return [] if turn == OVER else self.moves(position, turn)

    def names(self, position: Any) -> dict[int, str]:
        """Return one word for each legal move, unlike the others even in lower case."""
        moves = dict.fromkeys(self.legal(position))
        words = {move: "_".join(self.label(position, move).split()) for move in moves}
        uses = Counter(["", *(word.lower() for word in words.values())])
        return {
            move: word if uses[word.lower()] == 1 else f"{word}#{move}"
            for move, word in words.items()
        }

    def spelled(self, path: Sequence[int]) -> list[str]:
        """Return a word for each move of a path. The last is not made, since it may fail."""
        position, words = self.start(), []
        for number, move in enumerate(path):
            position = self.after(position, path[number - 1]) if number else position
            words.append(self.names(position)[move])
        return words

    def read(self, words: Sequence[str]) -> tuple[list[int], bool]:
        """Return the path for the words of `spelled`, and whether it goes beyond the deal."""
        position, path = self.start(), []
        is_dealt = self.turn(position) != CHANCE
        for word in words:
            path.append(self._move_in_path(position, word))
            position = self.after(position, path[-1])
            is_dealt = is_dealt or self.turn(position) != CHANCE
        return path, is_dealt

    def text(self, path: Sequence[int]) -> str:
        """Return the notation of the position at the end of `path`."""
        return " ".join([START, *self.spelled(path)])

    def failure(self, error: Exception, path: Sequence[int]) -> Exception:
        """Return what to raise for an error that the game had at the end of `path`."""
        try:
            where = f"The position is {shown(self.text(path), 400)}."
        except Exception:
            where = "It does not always fail there, so it may use something random."
        if self._is_plain_message(error):
            return InputError(f"{str(error).strip().rstrip('.')}. {where}")
        error.add_note(where)
        return error

    def _is_plain_message(self, error: Exception) -> bool:
        """Whether an error's message is enough, without the line of the author's code."""
        return isinstance(error, InputError)

    def _move_in_path(self, position: Any, word: str) -> int:
        return move_named(self.names(position), word)


def move_named(names: Mapping[int, str], word: str) -> int:
    """Return the move that has this name, in any case. Raises `InputError`."""
    for move, name in names.items():
        if name.lower() == word.lower():
            return move
    if not names:
        raise InputError(f"{shown(word)} comes after the end of the game.")
    listed = ", ".join(names.values())
    listed = listed if len(listed) < _LONGEST_LIST else f"{listed[:_LONGEST_LIST]}.."
    raise InputError(f"{shown(word)} is not legal here. The moves are: {listed}.")


def room_for(most_seen: int, possible: int) -> int:
    """Return the room for the true facts. Good play may have more than random games showed."""
    return min(2 * most_seen + 16, possible, MOST_ACTIVE)


def by_weight(outcomes: Sequence[int], weights: tuple[float, ...]) -> list[int]:
    """Repeat the outcomes by their weights, so that all entries are equally likely."""
    if weights.count(weights[0]) == len(weights) and weights[0] > 0:
        return list(outcomes)
    return [outcomes[index] for index in _repeated(weights)]


@lru_cache(maxsize=1024)
def _repeated(weights: tuple[float, ...]) -> list[int]:
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise InputError(f"chance has the weights {shown(weights)}. Give positive numbers.")
    total = math.fsum(weights)
    shares = [Fraction(weight / total).limit_denominator(MOST_OUTCOMES) for weight in weights]
    parts = math.lcm(*(share.denominator for share in shares))
    errors = (abs(share - weight / total) for share, weight in zip(shares, weights, strict=True))
    if parts > MOST_OUTCOMES or max(errors) > _WEIGHT_ERROR:
        raise InputError(
            f"chance has the weights {shown(weights)}, which are no whole parts of "
            f"{MOST_OUTCOMES:,} or fewer. Round them, or let chance move twice."
        )
    return [index for index, share in enumerate(shares) for _ in range(int(share * parts))]
