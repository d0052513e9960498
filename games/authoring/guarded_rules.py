"""Calls a game's compiled rules with guards on, for the conformance check.

Here every array lies between two guard zones, and every call is made twice with different filling
in them, so a stray write or read shows even where numba checks no bounds.
"""

import contextlib
import math
import signal
from collections.abc import Iterator
from types import FrameType, FunctionType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from ludogen.games import interface
from ludogen.games.authoring.tracebacks import explain
from ludogen.games.core.jit import Array, Dispatched
from ludogen.games.interface import Game

_GUARD = 1024
# Neither is a likely move or cell, and both are harmless as an index within the guard zones.
_FILLINGS = (-771, 777)
_ENDLESS_SECONDS = 2
_LISTING = (
    interface.list_moves,
    interface.list_captures,
    interface.list_active,
    interface.list_facts,
)


class Violation(Exception):
    """A way in which a game breaks the interface's promises, and how to mend it."""


class _Room:
    """An array between guard zones."""

    def __init__(self, size: int, limit: str) -> None:
        self.limit = limit
        self._whole = np.empty(size + 2 * _GUARD, np.int64)
        self._inside = self._whole[_GUARD:-_GUARD]
        self._guard = b""

    def fill(self, filling: int, content: Array | int | None) -> Array:
        self._whole.fill(filling)
        self._guard = self._whole[:_GUARD].tobytes()
        if content is not None:
            self._inside[:] = content
        return self._inside

    def is_intact(self) -> bool:
        return self._whole[:_GUARD].tobytes() == self._guard == self._whole[-_GUARD:].tobytes()


class GuardedRules:
    """The rules of one game, called with guards on.

    Each method returns what its rule gives, as Python values, or raises `Violation`. None changes
    its arguments.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self._state = _Room(game.state_size, f"state_size is {game.state_size}")
        self._moves = _Room(game.max_moves, f"max_moves is {game.max_moves}")
        self._active = _Room(game.max_active, f"max_active is {game.max_active}")
        self._features = [
            _Room(size, f"feature set {name!r} has {size} inputs")
            for name, size in game.feature_sets.items()
        ]

    def start(self, key: int) -> Array:
        return self.change(interface.setup, np.zeros(self.game.state_size, np.int64), key)

    def change(self, rule: Dispatched, state: Array, *arguments: int) -> Array:
        """Return the state after `setup`, `play` or `redeal`."""
        first, second = (self._call(rule, state, arguments, filling)[1] for filling in _FILLINGS)
        _require_same(rule, first.tolist(), second.tolist())
        return first

    def ask(self, rule: Dispatched, state: Array, *arguments: Any) -> Any:
        """Return the answer of a rule that must leave the state alone."""
        first, second = (self._answer(rule, state, arguments, filling) for filling in _FILLINGS)
        _require_same(rule, first, second)
        return first

    def legal(self, state: Array, history: Array) -> list[int]:
        return self.ask(interface.list_moves, state, history, self._moves)

    def captures(self, state: Array, history: Array) -> list[int]:
        return self.ask(interface.list_captures, state, history, self._moves)

    def is_over(self, state: Array, history: Array) -> bool:
        return bool(self.ask(interface.is_over, state, history, self._moves))

    def places(self, state: Array, history: Array) -> list[int]:
        return [self.ask(interface.place, state, history, seat) for seat in range(self.game.seats)]

    def payoffs(self, state: Array, history: Array) -> list[float]:
        return [self.ask(interface.payoff, state, history, seat) for seat in range(self.game.seats)]

    def features(self, state: Array, seat: int) -> list[list[int]]:
        return [
            self.ask(interface.write_features, state, seat, number, room)
            for number, room in enumerate(self._features)
        ]

    def active(self, state: Array, seat: int) -> list[int]:
        return self.ask(interface.list_active, state, seat, self._active)

    def facts(self, state: Array, seat: int) -> dict[str, list[int]]:
        return {
            name: self.ask(interface.list_facts, state, seat, number, self._active)
            for number, name in enumerate(self.game.fact_sets)
        }

    def _answer(self, rule: Dispatched, state: Array, arguments: Any, filling: int) -> Any:
        result, after, passed = self._call(rule, state, arguments, filling)
        if after.tobytes() != state.tobytes():
            raise Violation(f"{rule.__name__} changes the state. Only setup, play and redeal may.")
        if rule is interface.write_features:
            return passed[-1].tolist()
        if rule is interface.payoff and isinstance(result, float):
            # NaN would differ from itself in the second call.
            return result if result == result else math.inf
        if not isinstance(result, int):
            raise Violation(
                f"{rule.__name__} returns {result!r}. Return an integer on every path, divide "
                "with //, and do not mix signed with unsigned integers."
            )
        if rule not in _LISTING:
            return result
        if not 0 <= result <= len(passed[-1]):
            raise Violation(
                f"{rule.__name__} returns a count of {result}, but {arguments[-1].limit}. "
                "Raise that, or mend the count."
            )
        return passed[-1][:result].tolist()

    def _call(
        self, rule: Dispatched, state: Array, arguments: Any, filling: int
    ) -> tuple[Any, Array, list[Any]]:
        """The result, the state afterwards, and the other arguments as the rule got them."""
        content = 0 if rule is interface.write_features else None
        inside = self._state.fill(filling, state)
        passed = [_guarded(argument, filling, content) for argument in arguments]
        try:
            result = rule(self.game.rules, inside, *passed)
        except Violation as violation:
            raise Violation(f"{rule.__name__} {violation}") from None
        except Exception as error:
            if isinstance(error, IndexError):
                again = self._state.fill(filling, state), *passed
                error = _python_error(rule, self.game.rules, *again) or error
                error.add_note("Mend the index, or raise the size of that array.")
            raise Violation(f"{rule.__name__} fails: {explain(error)}") from None
        for argument, given in zip((self._state, *arguments), (inside, *passed), strict=True):
            if isinstance(argument, _Room) and not argument.is_intact():
                raise Violation(
                    f"{rule.__name__} writes outside its array: {argument.limit}. "
                    "Raise that, or mend the index."
                )
            if isinstance(argument, np.ndarray) and argument.tobytes() != given.tobytes():
                raise Violation(f"{rule.__name__} changes the history. It may only read it.")
        return result, inside.copy(), passed


def _python_error(rule: Dispatched, rules: Any, *arguments: Any) -> IndexError | None:
    """Run a rule as Python, since the error of numba's bounds check tells no line and no index."""
    if not rule.is_registered(type(rules)):
        return None
    function = rule.registered(type(rules))
    names = dict(function.__globals__)

    def in_python(written: Any) -> Any:
        return FunctionType(
            written.__code__, names, None, written.__defaults__, written.__closure__
        )

    for name, value in function.__globals__.items():
        if isinstance(value, Dispatcher) and value.py_func.__globals__ is function.__globals__:
            names[name] = in_python(value.py_func)
    try:
        in_python(function)(rules, *arguments)
    except Exception as error:
        return error if isinstance(error, IndexError) else None
    return None


@contextlib.contextmanager
def ending_endless_rules() -> Iterator[None]:
    """Within the block, a compiled rule that runs for seconds raises `Violation`."""
    latest: list[FrameType | None] = [None]

    def look(number: int, frame: FrameType | None) -> None:
        # While a rule is being compiled, the innermost frame is numba's.
        if frame and frame is latest[0] and frame.f_code is Dispatched.__call__.__code__:
            raise Violation("does not return. Look for a while loop that never ends.")
        latest[0] = frame

    signal.signal(signal.SIGVTALRM, look)
    signal.setitimer(signal.ITIMER_VIRTUAL, _ENDLESS_SECONDS, _ENDLESS_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _guarded(argument: Any, filling: int, content: int | None) -> Any:
    if isinstance(argument, _Room):
        return argument.fill(filling, content)
    if isinstance(argument, np.ndarray):
        return _Room(len(argument), "").fill(filling, argument)
    return argument


def _require_same(rule: Dispatched, first: object, second: object) -> None:
    if first != second:
        raise Violation(
            f"{rule.__name__} gives different results for the same arguments. It reads outside "
            "an array, relies on what its output held before, or draws random numbers without "
            "a key. Check its indices against the sizes, and use only ludogen.games.rng."
        )
