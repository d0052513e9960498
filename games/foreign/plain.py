"""A plain Python class as a game. A move's number is its index among the sorted moves."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar

from ludogen.games.core.errors import InputError, shown
from ludogen.games.foreign.attributes import Vocabulary, copied, rows_of, spelled
from ludogen.games.foreign.game import ForeignGame, Option
from ludogen.games.foreign.source import MAX_CHANCE_RUN, OVER, Inputs, Source, by_weight
from ludogen.games.interface import CHANCE, FULL_SCALE, MAX_PLIES

_LONGEST, _REPLAYED_GAMES, _MOST_MOVES = 1000, 5, 1 << 16
_METHODS = ("turn", "moves", "play")
_ENDINGS = ("winner", "scores")


class _PlainPosition:
    __slots__ = ("chance_run", "moves", "own", "turn", "weights")

    own: Any
    """The instance of the user's class."""
    turn: int
    moves: list[Any]
    weights: tuple[float, ...] | None
    chance_run: int | None
    """The moves of chance since a seat's; `None` before the first of those."""


class Plain(Source):
    """The `Source` of a plain game, given the instance from which it starts."""

    def __init__(self, start: Any) -> None:
        self._kind = kind = type(start)
        self.seats = self._declared(start, "seats", 2, range(2, 5))
        self.max_length = self._declared(start, "max_length", _LONGEST, range(1, MAX_PLIES + 1))
        self.move_numbers = self._declared(start, "max_moves", 0, range(_MOST_MOVES + 1))
        self.has_chance = bool(getattr(start, "has_chance", False))
        self.has_estimate = _has(kind, "estimate")
        self._copy = kind.copy if _has(kind, "copy") and kind.__new__ is object.__new__ else copied
        self._turns = {turn: turn for turn in range(CHANCE, self.seats)}
        self._start = self._described(start, None)

    def start(self) -> _PlainPosition:
        return self._start

    def after(self, position: _PlainPosition, move: int) -> _PlainPosition:
        own, run = self._copy(position.own), position.chance_run
        own.play(position.moves[move])
        return self._described(
            own, 0 if position.turn != CHANCE else None if run is None else run + 1
        )

    def turn(self, position: _PlainPosition) -> int:
        return position.turn

    def moves(self, position: _PlainPosition, turn: int) -> list[int]:
        numbers = range(len(position.moves))
        return by_weight(numbers, position.weights) if position.weights else [*numbers]

    def scores(self, position: _PlainPosition) -> Sequence[float]:
        if _has(self._kind, "scores"):
            scores = position.own.scores()
            is_list = hasattr(scores, "__len__") and not isinstance(scores, Mapping)
            if not (is_list and len(scores) == self.seats and all(map(_is_number, scores))):
                raise self._fault("scores", f"gives {shown(scores)}. Give a number for each seat")
            return scores
        winner = position.own.winner()
        if winner is not None and winner not in range(self.seats):
            raise self._fault("winner", f"gives {shown(winner)}. Give a seat from 0, or None")
        return [winner == seat for seat in range(self.seats)]

    def label(self, position: _PlainPosition, move: int) -> str:
        return _word(position.moves[move])

    def drawing(self, position: _PlainPosition, seat: int | None) -> str:
        if self._kind.__str__ is not object.__str__:
            return str(position.own)
        rows = rows_of(position.own, with_private=False)
        return "\n".join(f"{place.lstrip('.')} = {spelled(held)}" for place, held in rows)

    def content(self, position: _PlainPosition) -> str:
        return spelled(sorted(rows_of(position.own, with_private=True), key=lambda row: row[0]))

    def inputs(self, sample: Sequence[_PlainPosition]) -> Inputs:
        return Vocabulary(self.seats, sample, _has(self._kind, "facts"))

    def estimate(self, position: _PlainPosition, seat: int) -> int:
        value = position.own.estimate(seat)
        if not _is_number(value):
            raise self._fault("estimate", f"gives {shown(value)}. Give a number from -1 to 1")
        return round(FULL_SCALE * max(-1, min(value, 1)))

    def check(self, games: Sequence[tuple[Sequence[int], _PlainPosition]]) -> None:
        if all(end.turn != OVER for _, end in games):
            raise self._fault(
                "moves",
                f"still lists some after {self.max_length:,}, in every random game. List none once "
                "the game is over, or give the class a larger max_length",
            )
        for path, end in games[:_REPLAYED_GAMES]:
            if not self._leads_to(path, end):
                raise self._fault(
                    "play",
                    "gives another position when the same moves are made again. Leave all that is "
                    "random to CHANCE's turn, and keep the whole position in the instance",
                )

    def _leads_to(self, path: Sequence[int], end: _PlainPosition) -> bool:
        position = self._start
        for move in path:
            if move >= len(position.moves):
                return False
            position = self.after(position, move)
        return self.content(position) == self.content(end)

    def _described(self, own: Any, chance_run: int | None) -> _PlainPosition:
        position, listed = _PlainPosition(), own.moves()
        position.own, position.chance_run, position.weights = own, chance_run, None
        position.moves = self._in_order(listed)
        position.turn = self._turn_of(own) if position.moves else OVER
        if position.turn == CHANCE:
            position.weights = self._weights(listed, position.moves)
            if (chance_run or 0) >= MAX_CHANCE_RUN:
                raise self._fault("turn", f"gives CHANCE over {MAX_CHANCE_RUN} times in a row")
        return position

    def _in_order(self, listed: Any) -> list[Any]:
        """Sort the moves, since the order of a set, or of a list from one, differs by process."""
        if not hasattr(listed, "__iter__"):
            raise self._fault("moves", f"gives {shown(listed)}. Give a list, empty at the end")
        moves = list(listed)
        try:
            if not (moves and isinstance(moves[0], set | frozenset)):
                return sorted(moves)
        except TypeError:
            pass
        return sorted(moves, key=spelled)

    def _turn_of(self, own: Any) -> int:
        turn = own.turn()
        try:
            return self._turns[turn]
        except (KeyError, TypeError):
            problem = f"gives {shown(turn)}. Give a seat from 0 to {self.seats - 1}, or CHANCE"
            raise self._fault("turn", problem) from None

    def _weights(self, listed: Any, moves: list[Any]) -> tuple[float, ...] | None:
        if not isinstance(listed, Mapping):
            return None
        weights = tuple(listed[move] for move in moves)
        if not all(map(_is_number, weights)):
            raise self._fault("moves", f"gives the weights {shown(weights)}. Give numbers")
        return weights

    def _declared(self, start: Any, name: str, default: int, allowed: range) -> int:
        value = getattr(start, name, default)
        if type(value) is not int or value not in allowed:
            limits = f"{allowed.start} to {allowed.stop - 1:,}"
            raise InputError(f"its {name} is {shown(value)}. Give an integer from {limits}.")
        return value

    def _fault(self, method: str, problem: str) -> InputError:
        code = getattr(getattr(self._kind, method), "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""
        return InputError(f"{place}{method} {problem}.")


def _has(kind: type, method: str) -> bool:
    return callable(getattr(kind, method, None))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and value == value


def _word(move: Any) -> str:
    """Return a move's name, such as `3`, `hold` or `2,4`."""
    if isinstance(move, tuple | list) and type(move).__str__ is object.__str__:
        return ",".join(map(_word, move))
    has_own_text = type(move).__str__ is not object.__str__ or isinstance(move, Real)
    return str(move) if has_own_text else re.sub(r"[ ']", "", spelled(move))


class PlainGame(ForeignGame):
    """A plain class as a `Game`. The arguments of its constructor are the options."""

    maker: ClassVar[list[Callable[..., Any]]]
    """What makes the start. It is in a list, or Python would bind it as a method."""

    def make_source(self) -> Source:
        return Plain(self.maker[0](**self.arguments))


def is_plain_game(value: Any) -> bool:
    """Whether a class or an instance is meant as a plain game, even if it lacks a method."""
    return all(callable(getattr(value, method, None)) for method in ("moves", "play"))


def game_class(value: Any) -> type[PlainGame]:
    """Return a `Game` class for a plain class, or for an instance from which games start.

    Raises `InputError` with a clause, which the caller puts after the place of the class.
    """
    kind = value if inspect.isclass(value) else type(value)
    missing = [name for name in _METHODS if not callable(getattr(value, name, None))]
    if not any(callable(getattr(value, name, None)) for name in _ENDINGS):
        missing.append(" or ".join(_ENDINGS))
    if missing:
        raise InputError(f"{kind.__name__} lacks {', '.join(missing)}. Add each as a method.")
    name = getattr(kind, "name", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind.__name__).lower())
    made = PlainGame.subclass(name, kind.__doc__, _options(kind) if kind is value else {})
    made.maker = [kind if kind is value else lambda: copied(value)]
    return made


def _options(kind: type) -> dict[str, Option]:
    options = {}
    for arg in inspect.signature(kind).parameters.values():
        if arg.default is arg.empty and arg.kind not in (arg.VAR_POSITIONAL, arg.VAR_KEYWORD):
            raise InputError(f"{kind.__name__}'s option {arg.name} has no default. Give it one.")
        if type(arg.default) in (bool, int, float, str):
            options[arg.name] = Option(type(arg.default), arg.default)
    return options
