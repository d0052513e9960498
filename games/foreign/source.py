"""What a foreign game provides. Its positions are objects of its own, which never change."""

import copy
import math
import threading
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, Protocol, Self

from ludogen.games.core.errors import InputError, shown
from ludogen.games.foreign.boards import Boards
from ludogen.games.foreign.literals import START as START, SetUp
from ludogen.games.foreign.stakes import Stakes
from ludogen.games.interface import CHANCE

OVER = -2
"""Whose turn it is in a finished game."""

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

    path_numbers: int = 0
    """A path may hold numbers up to this which are no moves, but which `after` takes."""

    first_word = START
    """What stands for `start()` in the notation."""

    moves_a_redeal: float = 0
    """About how many moves are replayed in order to find another deal."""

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

    def old_inputs(self, sample: Sequence[Any]) -> Inputs:
        """Return the facts that release 0.2.0 gave the game, for the networks that it stored."""
        return self.inputs(sample)

    def boards(self) -> Boards | None:
        """Return what finds and reads the game's board, if it could have one."""
        return None

    def check(self, games: Sequence[tuple[Sequence[int], Any]]) -> None:
        """Raise `InputError` for a fault that random games show, given their moves and ends."""
        return

    def after_in_place(self, sample: Sequence[Any]) -> Callable[[Any, int], Any]:
        """Return a function like `after` that may use up its position, given a sample of those."""
        return self.after

    def is_cut_off(self, position: Any) -> bool:
        """Return whether a game that has stopped was not yet over by its own rules."""
        return self.turn(position) != OVER

    def estimate(self, position: Any, seat: int) -> float:
        """Return how well `seat` stands, in any unit. With payoffs, it guesses the seat's."""
        return 0

    def redealt(self, position: Any, seat: int, key: int) -> list[int]:
        """Return the moves to a random position that `seat` cannot tell from this one."""
        raise NotImplementedError

    def stand_in(self, position: Any, seat: int) -> list[int]:
        """Return the moves to the position that stands for all that `seat` cannot tell apart."""
        return self.redealt(position, seat, 0)

    def is_told(self, position: Any, move: int, seat: int) -> bool:
        """Return whether `seat` learns which move a seat makes here."""
        return True

    def set_up(self, set_up: SetUp) -> Any:
        """Return the position that a user has described. Raises `InputError`."""
        raise InputError(
            f"this game cannot be set up. Write {START}, and then the moves so far, those of "
            "chance included."
        )

    def set_up_of(self, position: Any) -> SetUp | None:
        """Return the set-up from which the paths of `redealt` and `stand_in` start, if any."""
        return None

    def starting_at(self, set_up: SetUp) -> Self:
        """Return a source whose paths, and their notation, go on from a position that is set up."""
        twin, position = copy.copy(self), self.set_up(set_up)
        vars(twin).update(start=lambda: position, first_word=set_up.text, _thread=threading.local())
        return twin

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

    def word(self, position: Any, move: int) -> str:
        """Return what stands for a move in the notation of a position."""
        return self.names(position)[move]

    def steps_for(self, position: Any, word: str) -> list[int]:
        """Return the moves, usually one, for a word of that notation. Raises `InputError`."""
        return [move_named(self.names(position), word)]

    def text(self, path: Sequence[int]) -> str:
        """Return the notation of the position after `path`. Its last move is named but not made."""
        return " ".join([self.first_word, *self._trail.words_for(path)])

    def read(self, words: Sequence[str]) -> tuple[list[int], bool]:
        """Return the path for the words of `text`, and whether it goes beyond the deal."""
        return self._trail.path_for(words)

    @property
    def _trail(self) -> "_Trail":
        if not hasattr(self._thread, "trail"):
            self._thread.trail = _Trail(self)
        return self._thread.trail

    @cached_property
    def _thread(self) -> threading.local:
        """What each thread keeps for itself."""
        return threading.local()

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


class _Trail:
    """The game that was last written or read.

    The positions of one game are usually wanted one after another, and then each move is made once.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._path: list[int] = []
        self._positions = [source.start()]
        self._words: list[str] = []
        """What `Source.word` gives for the first moves of the path."""
        self._typed: list[str] = []
        self._ends = [0]
        """The length of the path at the start, and after each typed word."""

    def words_for(self, path: Sequence[int]) -> list[str]:
        if (shared := _shared(self._path, path)) < len(path):
            self._cut(shared)
            self._path += path[shared:]
        for at in range(len(self._words), len(path)):
            self._words.append(self._source.word(self._position(at), path[at]))
        return self._words[: len(path)]

    def path_for(self, words: Sequence[str]) -> tuple[list[int], bool]:
        if (shared := _shared(self._typed, words)) < len(words):
            self._cut(self._ends[shared])
        for word in words[shared:]:
            self._path += self._source.steps_for(self._position(len(self._path)), word)
            self._typed.append(word)
            self._ends.append(len(self._path))
        length, turn = self._ends[len(words)], self._source.turn
        self._position(length)
        is_dealt = any(turn(self._positions[at]) != CHANCE for at in range(length + 1))
        return self._path[:length], is_dealt

    def _position(self, length: int) -> Any:
        for at in range(len(self._positions) - 1, length):
            self._positions.append(self._source.after(self._positions[at], self._path[at]))
        return self._positions[length]

    def _cut(self, length: int) -> None:
        typed = bisect_right(self._ends, length) - 1
        del self._path[length:], self._words[length:], self._positions[length + 1 :]
        del self._typed[typed:], self._ends[typed + 1 :]


def _shared(kept: list[Any], wanted: Sequence[Any]) -> int:
    """Return how many items at the start of two lists are equal."""
    most = min(len(kept), len(wanted))
    if kept[:most] == wanted[:most]:
        return most
    return next((at for at in range(most) if kept[at] != wanted[at]), most)


class ExtraFacts:
    """Some `Inputs`, and more facts after them, of which `listing` gives at most `most_active`."""

    def __init__(
        self,
        first: Inputs,
        names: Sequence[str],
        listing: Callable[[Any, int], Sequence[int]],
        most_active: int,
    ) -> None:
        self._first, self._names, self._listing = first, names, listing
        self.size, self.microseconds = first.size + len(names), first.microseconds
        self.most_active = min(first.most_active + min(most_active, len(names)), MOST_ACTIVE)

    def active(self, position: Any, seat: int) -> list[int]:
        extra = [self._first.size + fact for fact in self._listing(position, seat)]
        return extra + self._first.active(position, seat)

    def names(self) -> list[str]:
        return [*self._first.names(), *self._names]


def move_named(names: Mapping[int, str], word: str) -> int:
    """Return the move that has this name, in any case. Raises `InputError`."""
    for move, name in names.items():
        if name.lower() == word.lower():
            return move
    if not names:
        raise InputError(f"{shown(word)} comes after the end of the game.")
    listed = (" " if any("," in name for name in names.values()) else ", ").join(names.values())
    listed = listed if len(listed) < _LONGEST_LIST else f"{listed[:_LONGEST_LIST]}.."
    raise InputError(f"{shown(word)} is not legal here. The moves are: {listed}.")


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
