"""The search's walk over the tree. Its stack is explicit, so that it can pause at a leaf."""

from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena.batch import COUNT, LENGTH, SEAT, Batch
from ludogen.agents.arena.player import Turns
from ludogen.agents.search import leaves
from ludogen.agents.search.frames import (
    ALPHA,
    AVERAGE,
    BEST,
    BETA,
    BOUND,
    DEPTH,
    FIELDS,
    HISTORY,
    KILLER,
    KIND,
    MAXIMISE,
    MINIMISE,
    MOVES,
    NEXT,
    absorb,
    child_window,
    open_frame,
)
from ludogen.agents.search.leaves import PENDING, DeferredLeaf, LeafEvaluator
from ludogen.games import CHANCE, Array, Game, inline, kernel
from ludogen.games.core.arrays import copy_row, index_of
from ludogen.games.core.interrupts import heed_signals
from ludogen.games.history import push
from ludogen.games.interface import estimate, is_over, list_moves, play, turn

_FRESH, _DONE = -1, -2
_NO_VALUE, _OPENED = -PENDING, -PENDING - 1
# Covers every level. Masking shows the compiler that an index is not negative.
_LEVEL_MASK = 0xFFF
# Nearer the leaves, sorting the moves costs more than it saves.
_SORTING_DEPTH = 3


class _Goal(NamedTuple):
    depth: int
    margin: int
    seats: int
    floor: int


class _Stacks(NamedTuple):
    states: Array  # [search, level, state_size]
    moves: Array  # [search, level, max_moves]
    frames: Array  # [search, level, FIELDS]


class _Paused(NamedTuple):
    """The searches that wait for the value of a leaf."""

    turns: Array
    levels: Array
    states: Array
    viewers: Array


def search(turns: Turns, depth: int, leaf: Any, margin: int) -> Array:
    """[turn, move]: the values `depth` moves ahead, exact within `margin` of the best."""
    return _search(turns, depth, margin, leaf, None)


def batched_search(turns: Turns, depth: int, evaluate: LeafEvaluator, margin: int) -> Array:
    """As `search`, but every game's search pauses at each leaf until `evaluate` has valued them."""
    return _search(turns, depth, margin, DeferredLeaf(), evaluate)


def _search(
    turns: Turns, depth: int, margin: int, leaf: Any, evaluate: LeafEvaluator | None
) -> Array:
    game, count = turns.game, len(turns.games)
    floor = -BOUND if turns.floor is None else max(-BOUND, turns.floor - 1)
    goal, values = _Goal(depth, margin, game.seats, floor), turns.empty_values()
    # Searches that never pause can take turns on one stack.
    stacks = _empty_stacks(game, count if evaluate else 1, depth)
    states = np.empty((count, game.state_size), np.int64)
    paused = _Paused(np.arange(count), np.full(count, _FRESH), states, np.empty(count, np.int64))
    evaluated = np.zeros(count, np.int64)
    while True:
        count = _resume_all(
            game.rules, leaf, goal, turns.batch, turns.games, stacks, paused, evaluated, values
        )
        if count == 0 or evaluate is None:
            return values
        evaluated = evaluate(paused.states[:count], paused.viewers[:count], paused.turns[:count])


def _empty_stacks(game: Game, count: int, depth: int) -> _Stacks:
    levels = depth * (1 + game.max_chance_run * game.has_chance) + 1
    widths = (game.state_size, game.max_moves, FIELDS)
    return _Stacks(*(np.empty((count, levels, width), np.int64) for width in widths))


@kernel
def _resume_all(
    rules: Any,
    leaf: Any,
    goal: _Goal,
    batch: Batch,
    games: Array,
    stacks: _Stacks,
    paused: _Paused,
    evaluated: Array,
    values: Array,
) -> int:
    """Give each paused search its leaf's value. Returns how many have paused again."""
    waiting = 0
    for index in range(len(evaluated)):
        own, level = paused.turns[index], paused.levels[index]
        game, slot = games[own], min(own, len(stacks.states) - 1)
        stack = _Stacks(stacks.states[slot], stacks.moves[slot], stacks.frames[slot])
        seat, legal = batch.counters[game, SEAT], batch.moves[game, : batch.counters[game, COUNT]]
        if level == _FRESH:
            _open_root(rules, goal, batch, game, stack)
            level, value = 0, _NO_VALUE
        else:
            value = evaluated[index] if paused.viewers[index] == seat else -evaluated[index]
        history = batch.histories[game]
        level = _walk(rules, leaf, goal, seat, stack, history, level, value, legal, values[own])
        if level != _DONE:
            paused.turns[waiting], paused.levels[waiting] = own, level
            paused.viewers[waiting] = leaves.viewer_after(
                rules, stack.states[level], seat, goal.seats
            )
            copy_row(stack.states[level + 1], paused.states[waiting])
            waiting += 1
    return waiting


@inline
def _open_root(rules: Any, goal: _Goal, batch: Batch, game: int, stack: _Stacks) -> None:
    counters, root = batch.counters[game], stack.frames[0]
    copy_row(batch.states[game], stack.states[0])
    copy_row(batch.moves[game, : counters[COUNT]], stack.moves[0])
    for frame in stack.frames:
        frame[KILLER] = -1
    root[ALPHA], root[BETA] = goal.floor, BOUND
    open_frame(root, MAXIMISE, counters[COUNT], goal.depth, counters[LENGTH])
    _order_moves(rules, stack, 0)


@inline
def _walk(
    rules: Any,
    leaf: Any,
    goal: _Goal,
    seat: int,
    stack: _Stacks,
    history: Array,
    level: int,
    value: int,
    legal: Array,
    values: Array,
) -> int:
    """Search on from the node at `level`, whose latest child was worth `value`.

    Returns `_DONE`, or the level of the node whose child waits for its value.
    """
    while True:
        level &= _LEVEL_MASK
        frame = stack.frames[level]
        # A run of leaves stays in this loop, where the addresses of the node's rows hold still.
        while value != PENDING and value != _OPENED:
            if value != _NO_VALUE:
                move = stack.moves[level, frame[NEXT] - 1]
                # One more than the margin, so that a move that ties with the best is exact.
                absorb(frame, value, move, 0 if level else goal.margin + 1)
                if level == 0:
                    values[index_of(legal, move)] = value
            if frame[NEXT] == frame[MOVES]:
                break
            value = _enter_child(rules, leaf, goal, seat, stack, history, level)
        if value == PENDING:
            return level
        if value == _OPENED:
            heed_signals()
            level, value = level + 1, _NO_VALUE
        elif level:
            level, value = level - 1, frame[BEST]
        else:
            return _DONE


@inline
def _enter_child(
    rules: Any, leaf: Any, goal: _Goal, seat: int, stack: _Stacks, history: Array, level: int
) -> int:
    """Make the node's next move. Returns the child's value, or opens a frame for it."""
    frame, state, moves = stack.frames[level], stack.states[level + 1], stack.moves[level + 1]
    copy_row(stack.states[level], state)
    play(rules, state, stack.moves[level, frame[NEXT]])
    frame[NEXT] += 1
    depth, length = frame[DEPTH], frame[HISTORY]
    if frame[KIND] != AVERAGE:
        depth, length = depth - 1, push(rules, state, history, length)
    if depth and level + 2 < len(stack.frames):
        count = list_moves(rules, state, history[:length], moves)
        if count:
            mover, child = turn(rules, state), stack.frames[level + 1]
            kind = AVERAGE if mover == CHANCE else MAXIMISE if mover == seat else MINIMISE
            child[ALPHA], child[BETA] = child_window(frame)
            open_frame(child, kind, count, depth, length)
            _order_moves(rules, stack, level + 1)
            return _OPENED
    elif not is_over(rules, state, history[:length], moves):
        viewer = leaves.viewer_after(rules, stack.states[level], seat, goal.seats)
        value = leaves.leaf_value(leaf, rules, state, viewer)
        return value if viewer == seat or value == PENDING else -value
    return leaves.final_value(rules, state, history[:length], seat, goal.seats, depth)


@inline
def _order_moves(rules: Any, stack: _Stacks, level: int) -> None:
    """Put likely cut-offs first. The order changes the work and never a value."""
    frame = stack.frames[level]
    if frame[KIND] == AVERAGE:
        return
    moves = stack.moves[level, : frame[MOVES]]
    if frame[DEPTH] >= _SORTING_DEPTH:
        _sort(rules, stack.states[level], moves, stack.states[level + 1], stack.moves[level + 1])
    # The latest cut-off at this level goes second: ahead of a capture, it would add work.
    for index in range(index_of(moves, frame[KILLER]), 1, -1):
        moves[index - 1], moves[index] = moves[index], moves[index - 1]


@kernel
def _sort(rules: Any, state: Array, moves: Array, child: Array, scores: Array) -> None:
    """Insertion sort by the game's estimate after each move, best first."""
    mover = turn(rules, state)
    for index in range(len(moves)):
        move = moves[index]
        copy_row(state, child)
        play(rules, child, move)
        score, place = estimate(rules, child, mover), index
        while place and scores[place - 1] < score:
            moves[place], scores[place] = moves[place - 1], scores[place - 1]
            place -= 1
        moves[place], scores[place] = move, score
