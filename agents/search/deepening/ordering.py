"""The order of a node's moves: the table's, captures, the killer, then by their history."""

from typing import Any

from ludogen.agents.search.deepening.workspace import (
    BEST_MOVE,
    COUNT,
    DEPTH,
    HISTORY_SLOTS,
    KILLER,
    NEXT,
    SIGN,
    Plan,
    Workspace,
)
from ludogen.games.core.arrays import head
from ludogen.games.core.bits import shift_right
from ludogen.games.core.jit import Array, inline
from ludogen.games.interface import is_capture

_MOST_HISTORY = 1 << 14
_KILLER, _CAPTURE, _TABLE = 1 << 15, 1 << 16, 1 << 17
_SPREADER = 0x2545F4914F6CDD1D


@inline
def captures_first(rules: Any, state: Array, moves: Array, count: int) -> int:
    """Returns how many there are."""
    found = 0
    for index in range(count):
        if is_capture(rules, state, moves[index]):
            moves[found], moves[index] = moves[index], moves[found]
            found += 1
    return found


@inline
def _slot(frame: Array, move: int) -> int:
    return shift_right((2 * move + (frame[SIGN] > 0)) * _SPREADER, 32) & (HISTORY_SLOTS - 1)


@inline
def score_moves(plan: Plan, work: Workspace, level: int, captures: int) -> None:
    frame, moves, scores = work.frames[level], work.moves[level], work.scores[level]
    for index in range(frame[COUNT]):
        move = moves[index]
        learned = work.history[_slot(frame, move)] + _KILLER * (move == frame[KILLER])
        first = _TABLE * (move == frame[BEST_MOVE]) + _CAPTURE * (index < captures)
        scores[index] = first + learned * plan.history


@inline
def take_next(work: Workspace, level: int) -> None:
    """Bring the likeliest of the untried moves forward. Most nodes end before a sort would pay."""
    frame, moves, scores = work.frames[level], work.moves[level], work.scores[level]
    first = best = frame[NEXT]
    for index in range(first + 1, frame[COUNT]):
        best = index if scores[index] > scores[best] else best
    moves[first], moves[best], scores[best] = moves[best], moves[first], scores[first]


@inline
def note_best(work: Workspace, level: int) -> None:
    """The best move rises in the history, and the others that were tried fall."""
    frame, history = work.frames[level], work.history
    frame[KILLER], step = frame[BEST_MOVE], min(64 * frame[DEPTH] * frame[DEPTH], 2048)
    for move in head(work.moves[level], frame[NEXT]):
        slot, change = _slot(frame, move), step if move == frame[BEST_MOVE] else -step
        history[slot] += change - history[slot] * step // _MOST_HISTORY
