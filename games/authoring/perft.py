"""Counting move sequences, the standard check of a move generator."""

from typing import Any

import numpy as np

from ludogen.games.core.arrays import copy_row
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.history import push
from ludogen.games.interface import CHANCE, list_moves, play, turn
from ludogen.games.position import Position

MAX_DEPTH = 32
_COUNT, _NEXT, _PLY, _LENGTH = range(4)
# Python handles Ctrl-C only between calls to a kernel.
_STEPS_PER_CALL = 2_000_000


def perft(position: Position, depth: int) -> list[int]:
    """Return how many sequences of 1, 2, ... `depth` moves there are from a position.

    The outcomes of chance multiply the sequences, but do not count as moves.
    """
    if not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"The depth should be from 1 to {MAX_DEPTH}, not {depth}.")
    game = position.game
    levels = (depth + 1) * (game.max_chance_run + 1)
    states = np.tile(position.state, (levels, 1))
    moves = np.zeros((levels, game.max_moves), np.int64)
    frames = np.zeros((levels, 4), np.int64)
    length = len(position.history)
    history = np.resize(position.history, length + depth if length else 0)
    nodes = np.zeros(depth, np.int64)
    frames[0, _LENGTH] = length
    _enter(game.rules, states[0], history, moves[0], frames[0], nodes)
    level = 0
    while level >= 0:
        level = _walk(game.rules, states, history, moves, frames, nodes, level)
    return nodes.tolist()


@kernel
def _walk(
    rules: Any, states: Array, history: Array, moves: Array, frames: Array, nodes: Array, level: int
) -> int:
    """Go on depth first for a while. Returns the level reached, or -1 at the end."""
    for _ in range(_STEPS_PER_CALL):
        frame = frames[level]
        if frame[_NEXT] == frame[_COUNT] or level + 1 == len(frames):
            level -= 1
            if level < 0:
                break
            continue
        state, child = states[level + 1], frames[level + 1]
        copy_row(states[level], state)
        by_seat = turn(rules, state) != CHANCE
        play(rules, state, moves[level, frame[_NEXT]])
        frame[_NEXT] += 1
        child[_PLY] = frame[_PLY] + by_seat
        child[_LENGTH] = push(rules, state, history, frame[_LENGTH]) if by_seat else frame[_LENGTH]
        level += 1
        _enter(rules, state, history, moves[level], child, nodes)
    return level


@inline
def _enter(
    rules: Any, state: Array, history: Array, moves: Array, frame: Array, nodes: Array
) -> None:
    frame[_COUNT] = list_moves(rules, state, history[: frame[_LENGTH]], moves)
    frame[_NEXT] = 0
    if turn(rules, state) != CHANCE:
        nodes[frame[_PLY]] += frame[_COUNT]
        if frame[_PLY] == len(nodes) - 1:
            frame[_COUNT] = 0
