"""Going through a recorded game's moves with few calls of the rules.

A call from Python costs far more than a compiled rule does, and `Position` makes several a move.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from ludogen.games.core.arrays import copy_row, head
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.history import remember
from ludogen.games.interface import CHANCE, list_moves, play, turn
from ludogen.games.position import Position
from ludogen.games.rng import below

_BY_SEAT, _ROLLED, _FORCED = range(3)
_STEPS_A_CALL = 256


class Walk(Position):
    """A position that plays many moves at a call.

    An outcome of chance is *forced* if there is no other. Records do not name those.
    """

    @classmethod
    def of(cls, position: Position) -> Self:
        """Return a walk from `position`, which stays as it is."""
        walk = object.__new__(cls)
        walk.__dict__.update(vars(position.copy()))
        return walk

    def steps(self, moves: Sequence[int]) -> Iterator[tuple[Array, int, bool]]:
        """Play `moves`, and yield those that are not forced as (state before, move, is a roll)."""
        legal = np.empty(self.game.max_moves, np.int64)
        for start in range(0, len(moves), _STEPS_A_CALL):
            part = moves[start : start + _STEPS_A_CALL]
            states = np.empty((len(part), len(self.state)), np.int64)
            kinds = np.empty(len(part), np.int64)
            self._length = _trace(*self._now(), legal, np.array(part, np.int64), states, kinds)
            for state, move, kind in zip(states, part, kinds.tolist(), strict=True):
                if kind != _FORCED:
                    yield state, move, kind == _ROLLED

    def play_named(self, names: Iterable[str]) -> Iterator[int]:
        """Play and yield the moves that have these names, and the forced outcomes between them."""
        game, state, stack = self.game, self.state, self._stack
        rules, parse, moves = game.rules, game.parse_move, np.empty(game.max_moves, np.int64)
        forced = np.empty(game.max_chance_run if game.has_chance else 0, np.int64)
        self._length, count, run = _play_forced(*self._now(), moves, forced)
        yield from forced[:run].tolist()
        for number, name in enumerate(names, 1):
            try:
                # After the game's end, it is `Position` that words the error.
                legal = moves[:count].tolist()
                move = parse(state, legal, name) if legal else self.parse_move(name)
            except ValueError as error:
                raise InputError(f"move {number}, at {self.text()}: {error}") from None
            self._length, count, run = _advance(
                rules, state, stack, self._length, moves, forced, move
            )
            yield move
            if run:
                yield from forced[:run].tolist()

    def _now(self) -> tuple[Any, Array, Array, int]:
        return self.game.rules, self.state, self._stack, self._length


def with_chance(start: Position, chosen: Sequence[int], luck: int) -> list[int]:
    """Return the seats' `chosen` moves, with the outcomes that the key `luck` gave between them."""
    if not start.game.has_chance:
        return list(chosen)
    moves, legal = np.array(chosen, np.int64), np.empty(start.game.max_moves, np.int64)
    count, played = 4 * len(moves), np.empty(0, np.int64)
    # It is played again in the rare case that the room was too small.
    while count >= len(played):
        played = np.empty(count + 1, np.int64)
        count = _roll_between(*Walk.of(start)._now(), legal, moves, luck, played)
    return played[:count].tolist()


@inline
def _play(rules: Any, state: Array, stack: Array, length: int, move: int) -> int:
    """Do as `Position.play`, and return the history's new length."""
    is_by_seat = turn(rules, state) != CHANCE
    play(rules, state, move)
    return remember(rules, state, stack, length) if is_by_seat else length


@inline
def _are_alike(outcomes: Array) -> bool:
    for outcome in outcomes:
        if outcome != outcomes[0]:
            return False
    return len(outcomes) > 0


@kernel
def _trace(
    rules: Any,
    state: Array,
    stack: Array,
    length: int,
    legal: Array,
    moves: Array,
    states: Array,
    kinds: Array,
) -> int:
    for index, move in enumerate(moves):
        copy_row(state, states[index])
        kinds[index] = _BY_SEAT
        if turn(rules, state) == CHANCE:
            count = list_moves(rules, state, head(stack, length), legal)
            kinds[index] = _FORCED if _are_alike(head(legal, count)) else _ROLLED
        length = _play(rules, state, stack, length, move)
    return length


@kernel
def _play_forced(
    rules: Any, state: Array, stack: Array, length: int, legal: Array, forced: Array
) -> tuple[int, int, int]:
    """Return the history's length, and the counts of the `legal` moves and `forced` outcomes."""
    run = 0
    while True:
        count = list_moves(rules, state, head(stack, length), legal)
        if run == len(forced) or turn(rules, state) != CHANCE or not _are_alike(head(legal, count)):
            return length, count, run
        forced[run] = legal[0]
        play(rules, state, legal[0])
        run += 1


@kernel
def _advance(
    rules: Any, state: Array, stack: Array, length: int, legal: Array, forced: Array, move: int
) -> tuple[int, int, int]:
    length = _play(rules, state, stack, length, move)
    return _play_forced(rules, state, stack, length, legal, forced)


@kernel
def _roll_between(
    rules: Any,
    state: Array,
    stack: Array,
    length: int,
    legal: Array,
    chosen: Array,
    luck: int,
    played: Array,
) -> int:
    """Return how many moves and outcomes there are, and write those that fit to `played`."""
    rolls = made = 0
    while True:
        is_chance = turn(rules, state) == CHANCE
        count = list_moves(rules, state, head(stack, length), legal) if is_chance else 0
        if not count and made == len(chosen):
            return rolls + made
        move = legal[below(luck, rolls, count)] if count else chosen[made]
        if rolls + made < len(played):
            played[rolls + made] = move
        rolls, made = rolls + (count > 0), made + (count == 0)
        length = _play(rules, state, stack, length, move)
