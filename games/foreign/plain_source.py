"""A plain class's rules as a `Source`. A move is its index among the sorted moves."""

import math
import operator
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, get_args

from ludogen.games.core.errors import InputError, shown
from ludogen.games.foreign.attributes import (
    copied,
    holds_set,
    holds_view,
    is_constant,
    rows_of,
    spelled,
)
from ludogen.games.foreign.boards import AttributeBoards
from ludogen.games.foreign.facts import AttributeFacts, OwnFacts, Seen
from ludogen.games.foreign.literals import SetUp
from ludogen.games.foreign.old_facts import OldFacts
from ludogen.games.foreign.source import (
    MAX_CHANCE_RUN,
    MOST_ACTIVE,
    OVER,
    Inputs,
    Source,
    by_weight,
)
from ludogen.games.foreign.stakes import Stakes
from ludogen.games.interface import CHANCE, MAX_PLIES, MAX_SEATS, Interests

_LONGEST, _REPLAYED_GAMES, _MOST_MOVES = 1000, 5, 1 << 16
# Of the positions with over _WIDE moves, only _MOST_WIDE keep their lists of moves.
_WIDE, _MOST_WIDE = 500, 64


class _PlainPosition:
    __slots__ = ("chance_run", "listed", "ordered", "own", "turn", "weights")

    own: Any
    """The instance of the user's class."""
    turn: int
    listed: list[Any] | None
    """The moves as the class lists them. A wide position may have had to give them up."""
    ordered: list[Any] | None
    """The sorted moves, once they are needed. Most positions of a search are only valued."""
    weights: tuple[float, ...] | None
    chance_run: int | None
    """The moves of chance since a seat's; `None` before the first of those."""

    @property
    def moves(self) -> list[Any]:
        if (ordered := self.ordered) is None:
            listed = self.listed
            ordered = self.ordered = _in_order([*self.own.moves()] if listed is None else listed)
        return ordered


class Plain(Source):
    """The `Source` of a plain game, given the instance from which it starts."""

    def __init__(self, start: Any) -> None:
        self._kind = kind = type(start)
        self._wide = deque[_PlainPosition]()
        self.seats = self._declared(start, "seats", 2, range(1, MAX_SEATS + 1))
        self.max_length = self._declared(start, "max_length", _LONGEST, range(1, MAX_PLIES + 1))
        self.move_numbers = self._declared(start, "max_moves", 0, range(_MOST_MOVES + 1))
        self._max_facts = self._declared(start, "max_facts", 0, range(MOST_ACTIVE + 1))
        self.has_chance = bool(getattr(start, "has_chance", False))
        self.has_estimate = self.has("estimate")
        self._copy = kind.copy if self.has("copy") and kind.__new__ is object.__new__ else copied
        self._turns = {turn: turn for turn in range(CHANCE, self.seats)}
        self._start = self._described(start, None)

    def start(self) -> _PlainPosition:
        return self._start

    def after(
        self, position: _PlainPosition, move: int, is_used_up: bool = False
    ) -> _PlainPosition:
        moves, run = position.ordered or position.moves, position.chance_run
        own = position.own if is_used_up else self._copy(position.own)
        own.play(moves[move])
        if len(moves) > _WIDE:
            self._keep_moves(position)
        return self._described(
            own, 0 if position.turn != CHANCE else None if run is None else run + 1
        )

    def after_in_place(self, sample: Sequence[_PlainPosition]) -> Callable[[Any, int], Any]:
        """A copy may reorder a set or part two arrays, so all workers must then copy alike."""
        if any(holds_set(position.own) or holds_view(position.own) for position in sample):
            return self.after
        return lambda position, move: self.after(position, move, True)

    def changed(self, position: _PlainPosition, change: Callable[[Any], None]) -> _PlainPosition:
        """Return a new position, after `change` has altered a copy of the user's instance."""
        change(own := self._copy(position.own))
        return self._described(own, position.chance_run)

    def set_up(self, set_up: SetUp) -> _PlainPosition:
        try:
            return self.changed(self._start, set_up.apply_to)
        except Exception as error:
            if isinstance(error, ValueError):
                raise
            raise InputError(f"the game fails there: {type(error).__name__}: {error}.") from None

    def has(self, method: str) -> bool:
        """Return whether the user's class has this method."""
        return callable(getattr(self._kind, method, None))

    def turn(self, position: _PlainPosition) -> int:
        return position.turn

    def moves(self, position: _PlainPosition, turn: int) -> list[int]:
        numbers = range(len(position.listed or position.moves))
        return by_weight(numbers, position.weights) if position.weights else [*numbers]

    def scores(self, position: _PlainPosition) -> Sequence[float]:
        if self.has("scores"):
            return self._for_each_seat("scores", position, _is_number)
        if not self.has("winner"):
            return self.payoffs(position)
        winner = position.own.winner()
        if winner is not None and winner not in range(self.seats):
            raise self.fault("winner", f"gives {shown(winner)}. Give a seat from 0, or None")
        return [winner == seat for seat in range(self.seats)]

    def payoffs(self, position: _PlainPosition) -> Sequence[float]:
        """A lone seat with only a `winner` gains 1 for winning."""
        if self.has("payoffs"):
            return [*map(float, self._for_each_seat("payoffs", position, _is_finite))]
        return [float(position.turn == OVER and self.scores(position)[0])]

    def stakes(self, ends: Sequence[_PlainPosition]) -> Stakes | None:
        if not self.has("payoffs"):
            if self.seats == 1 and self.has("scores"):
                raise self.fault("scores", "only ranks seats, and there is one. Name it payoffs")
            return Stakes((0, 1), "shared", 0) if self.seats == 1 else None
        interests = getattr(self._start.own, "interests", None)
        if interests not in (None, *get_args(Interests)):
            advice = 'Give "opposed", "shared" or "mixed".'
            raise InputError(f"its interests are {shown(interests)}. {advice}")
        span = getattr(self._start.own, "payoff_range", None)
        is_pair = isinstance(span, tuple | list) and len(span) == 2 and all(map(_is_finite, span))
        if span is not None and not (is_pair and span[0] < span[1]):
            advice = "Give a low payoff and a higher one, like (0, 100)."
            raise InputError(f"its payoff_range is {shown(span)}. {advice}")
        results = [self.payoffs(end) for end in ends if end.turn == OVER]
        return Stakes.of(results, interests, span and (float(span[0]), float(span[1])))

    def label(self, position: _PlainPosition, move: int) -> str:
        return _word(position.moves[move])

    def drawing(self, position: _PlainPosition, seat: int | None) -> str:
        return self.picture(position.own)

    def picture(self, own: Any) -> str:
        """Return an instance of the user's class as text for a person."""
        return self.listing(own) if self._kind.__str__ is object.__str__ else str(own)

    def listing(self, own: Any) -> str:
        """Return a line for each of the public values in an instance of the user's class."""
        rows = rows_of(own, with_private=False)
        return "\n".join(f"{place.lstrip('.')} = {spelled(held)}" for place, held in rows)

    def content(self, position: _PlainPosition) -> str:
        return spelled(sorted(rows_of(position.own, with_private=True), key=lambda row: row[0]))

    def inputs(self, sample: Sequence[_PlainPosition]) -> Inputs:
        return self.facts(_all_of, sample)

    def facts(self, seen: Seen, sample: Sequence[_PlainPosition]) -> Inputs:
        """Return the facts of what each seat has `seen`, as `inputs` does."""
        facts = (OwnFacts if self.has("facts") else AttributeFacts)(seen, self.seats, sample)
        facts.most_active = max(facts.most_active, self._max_facts)
        return facts

    def boards(self) -> AttributeBoards:
        return AttributeBoards(self._start.own, self.seats, lambda at: at.own, self.changed)

    def old_inputs(self, sample: Sequence[_PlainPosition]) -> Inputs:
        return OldFacts(_all_of, self.seats, sample, self.has("facts"))

    def estimate(self, position: _PlainPosition, seat: int) -> float:
        value = position.own.estimate(seat) if self.has_estimate else 0
        if not _is_number(value):
            raise self.fault("estimate", f"gives {shown(value)}. Give a number")
        return float(value)

    def check(self, games: Sequence[tuple[Sequence[int], _PlainPosition]]) -> None:
        if all(end.turn != OVER for _, end in games):
            raise self.fault(
                "moves",
                f"still lists some after {self.max_length:,}, in every random game. List none once "
                "the game is over, or give the class a larger max_length",
            )
        for path, end in games[:_REPLAYED_GAMES]:
            if not self._leads_to(path, end):
                raise self.fault(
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
        position, given = _PlainPosition(), own.moves()
        is_list = type(given) is list
        if not (is_list or hasattr(given, "__iter__")):
            raise self.fault("moves", f"gives {shown(given)}. Give a list, empty at the end")
        position.own, position.chance_run = own, chance_run
        position.listed = listed = [*given]
        position.ordered = position.weights = None
        position.turn = turn = self._turn_of(own) if listed else OVER
        if turn == CHANCE:
            if not is_list and isinstance(given, Mapping):
                position.weights = self._weights(given, position.moves)
            if (chance_run or 0) >= MAX_CHANCE_RUN:
                raise self.fault("turn", f"gives CHANCE over {MAX_CHANCE_RUN} times in a row")
        if len(listed) > _WIDE:
            self._keep_moves(position)
        return position

    def _keep_moves(self, position: _PlainPosition) -> None:
        """Only the latest wide positions keep their lists, which together could take gigabytes."""
        if position in self._wide:
            self._wide.remove(position)
        self._wide.append(position)
        if len(self._wide) > _MOST_WIDE:
            oldest = self._wide.popleft()
            oldest.listed = oldest.ordered = None

    def _for_each_seat(
        self, method: str, position: _PlainPosition, is_sound: Callable[[Any], bool]
    ) -> Sequence[float]:
        numbers = getattr(position.own, method)()
        is_list = type(numbers) is list or (
            hasattr(numbers, "__len__") and not isinstance(numbers, Mapping)
        )
        if not (is_list and len(numbers) == self.seats and all(map(is_sound, numbers))):
            raise self.fault(method, f"gives {shown(numbers)}. Give a number for each seat")
        return numbers

    def _turn_of(self, own: Any) -> int:
        turn = own.turn()
        try:
            return self._turns[turn]
        except (KeyError, TypeError):
            problem = f"gives {shown(turn)}. Give a seat from 0 to {self.seats - 1}, or CHANCE"
            raise self.fault("turn", problem) from None

    def _weights(self, listed: Mapping[Any, Any], moves: list[Any]) -> tuple[float, ...]:
        weights = tuple(listed[move] for move in moves)
        if not all(map(_is_number, weights)):
            raise self.fault("moves", f"gives the weights {shown(weights)}. Give numbers")
        return weights

    def _declared(self, start: Any, name: str, default: int, allowed: range) -> int:
        value = getattr(start, name, default)
        if type(value) is not int or value not in allowed:
            limits = f"{allowed.start} to {allowed.stop - 1:,}"
            raise InputError(f"its {name} is {shown(value)}. Give an integer from {limits}.")
        return value

    def fault(self, method: str, problem: str) -> InputError:
        """Return the error for a `problem` with a method of the user's class, naming its line."""
        code = getattr(getattr(self._kind, method), "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""
        return InputError(f"{place}{method} {problem}.")


def _all_of(position: _PlainPosition, seat: int) -> Any:
    return position.own


def _is_number(value: Any) -> bool:
    return (type(value) in (int, float) or isinstance(value, Real)) and value == value


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _in_order(moves: list[Any]) -> list[Any]:
    """Sort the moves, since the order of a set, or of a list from one, differs by process."""
    try:
        ordered = sorted(moves)
        if not moves or type(moves[0]) in (int, str):
            return ordered
        if not isinstance(moves[0], set | frozenset) and _is_ascending(ordered):
            return ordered
    except TypeError:
        pass
    try:
        order = _order_of_spellings(tuple(moves)) if len(moves) <= _WIDE else None
    except TypeError:
        order = None
    return [*map(moves.__getitem__, order)] if order else sorted(moves, key=spelled)


@lru_cache(maxsize=1024)
def _order_of_spellings(moves: tuple[Any, ...]) -> list[int] | None:
    """Moves that may change, such as objects, have no order that could be remembered."""
    if not is_constant(moves):
        return None
    return sorted(range(len(moves)), key=lambda index: spelled(moves[index]))


def _is_ascending(moves: list[Any]) -> bool:
    """Whether sorting has settled the order. It has not if the moves hold sets, say."""
    later = moves[1:]
    return all(map(operator.lt, moves, later)) or all(
        first < second or first == second for first, second in zip(moves, later, strict=False)
    )


def _word(move: Any) -> str:
    """Return a move's name, such as `3`, `hold` or `2,4`."""
    if isinstance(move, tuple | list) and type(move).__str__ is object.__str__:
        return ",".join(map(_word, move))
    has_own_text = type(move).__str__ is not object.__str__ or isinstance(move, Real)
    return str(move) if has_own_text else re.sub(r"[ ']", "", spelled(move))
