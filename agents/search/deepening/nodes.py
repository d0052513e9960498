"""One node of the search: opening it, choosing how to search each move, and taking in values.

Windows and values that pass between nodes are the root mover's. Every other seat is against it.
"""

from typing import Any

from ludogen.agents.search.deepening import chance, ordering, table
from ludogen.agents.search.deepening.table import MISSING, NO_MOVE
from ludogen.agents.search.deepening.workspace import (
    ALPHA,
    BEST,
    BEST_MOVE,
    BETA,
    BOUND,
    COUNT,
    DEPTH,
    FIRST_ALPHA,
    HURRIED,
    IS_CHANCE,
    IS_PROBE,
    IS_SCOUTED,
    KEY,
    MAX_PLY,
    MUST_REPEAT,
    NEXT,
    PLY,
    REDUCTION,
    SEAT,
    SIGN,
    Plan,
    Workspace,
)
from ludogen.agents.search.leaves import WIN, final_value, viewer_after
from ludogen.games.core.arrays import copy_row
from ludogen.games.core.bits import highest_bit
from ludogen.games.core.jit import Array, inline
from ludogen.games.interface import CHANCE, is_capture, list_captures, list_moves, search_key, turn

OPENED = 1 << 62
_FUTILE_DEPTH, _FIRST_REDUCED = 6, 2


@inline
def start_frame(frame: Array, sign: int, depth: int, low: int, high: int) -> None:
    frame[ALPHA], frame[BETA] = (low, high) if sign > 0 else (-high, -low)
    frame[SIGN], frame[DEPTH], frame[FIRST_ALPHA] = sign, depth, frame[ALPHA]
    frame[NEXT], frame[MUST_REPEAT] = 0, False
    frame[BEST] = -BOUND


@inline
def open_node(
    rules: Any,
    leaf: Any,
    plan: Plan,
    work: Workspace,
    history: Array,
    level: int,
    depth: int,
    low: int,
    high: int,
) -> int:
    """The node's value, if that needs no search of its moves; otherwise `OPENED`."""
    frame, state, moves = work.frames[level], work.states[level], work.moves[level]
    seat, count = work.registers[SEAT], _list_needed(rules, state, history, moves, depth)
    if count == 0:
        return final_value(rules, state, history, seat, plan.seats, MAX_PLY - frame[PLY])
    mover, has_room = turn(rules, state), frame[PLY] < MAX_PLY and level + 2 < len(work.frames)
    frame[IS_CHANCE], frame[KEY] = mover == CHANCE, search_key(rules, state)
    parent, frame[BEST_MOVE] = work.frames[level - 1], NO_MOVE
    sign = -parent[SIGN] if mover == CHANCE else 1 if mover == seat else -1
    frame[IS_PROBE] = parent[IS_CHANCE] and parent[IS_PROBE]
    if frame[IS_PROBE] and (mover == CHANCE or sign != parent[SIGN]):
        return -parent[SIGN] * BOUND  # one move here would bound nothing
    start_frame(frame, sign, max(0, depth) * has_room, low, high)
    captures = 0 if mover == CHANCE else ordering.captures_first(rules, state, moves, count)
    goes_on = plan.captures and has_room and not work.registers[HURRIED]
    frame[COUNT] = count if frame[DEPTH] else captures * goes_on
    known = table.look_up(work, frame) if plan.table and frame[COUNT] else MISSING
    if known != MISSING:
        return sign * known
    if _may_stand(plan, frame, count, captures):
        standing = sign * _static_value(rules, leaf, plan, work, level)
        if frame[COUNT] == 0 or standing - plan.futility * frame[DEPTH] >= frame[BETA]:
            return sign * standing
        if frame[DEPTH] == 0:
            frame[BEST], frame[ALPHA] = standing, max(frame[ALPHA], standing)
    if mover == CHANCE:
        chance.open_outcomes(plan, frame, work.scores[level])
    else:
        ordering.score_moves(plan, work, level, captures)
    return OPENED


@inline
def _list_needed(rules: Any, state: Array, history: Array, moves: Array, depth: int) -> int:
    if depth > 0:
        return list_moves(rules, state, history, moves)
    return list_captures(rules, state, history, moves)


@inline
def _may_stand(plan: Plan, frame: Array, count: int, captures: int) -> bool:
    """Whether the position's own value may do: at the horizon, or if it is far above the window.

    A mover that can only capture cannot keep the position as it is.
    """
    if frame[DEPTH] == 0:
        return frame[COUNT] < count
    is_scouted = frame[BETA] - frame[ALPHA] == 1 and abs(frame[BETA]) < WIN
    is_near = frame[DEPTH] <= _FUTILE_DEPTH and not frame[IS_CHANCE]
    return plan.futility > 0 and is_scouted and is_near and captures < count


@inline
def _static_value(rules: Any, leaf: Any, plan: Plan, work: Workspace, level: int) -> int:
    seat, key = work.registers[SEAT], work.frames[level, KEY]
    viewer = viewer_after(rules, work.states[level - 1], seat, plan.seats)
    value = table.cached_leaf_value(leaf, rules, work, work.states[level], key, viewer)
    return value if viewer == seat else -value


@inline
def next_move(rules: Any, plan: Plan, work: Workspace, level: int) -> None:
    """Step to a seat's next move. All but the first are expected to fail, and are only scouted."""
    frame = work.frames[level]
    ordering.take_next(work, level)
    tried, move = frame[NEXT], work.moves[level, frame[NEXT]]
    frame[IS_SCOUTED] = plan.scout and tried > 0 and (level > 0 or plan.margin == 0)
    frame[NEXT], frame[REDUCTION] = tried + 1, 0
    is_late = frame[IS_SCOUTED] and tried >= _FIRST_REDUCED and frame[DEPTH] > 1
    if is_late and not is_capture(rules, work.states[level], move):
        plies = plan.reduction * _log(frame[DEPTH]) * _log(tried + 1) // (100 * 16 * 16)
        frame[REDUCTION] = min(plies, frame[DEPTH] - 1)


@inline
def _log(number: int) -> int:
    """In sixteenths, to the base 2, along chords."""
    power = highest_bit(number)
    return 16 * power + (16 * number >> power) - 16


@inline
def child_search(work: Workspace, level: int) -> tuple[int, int, int]:
    """The depth and window for the move just taken."""
    frame = work.frames[level]
    if frame[IS_CHANCE]:
        depth, (alpha, beta) = frame[DEPTH], chance.outcome_window(frame, work.scores[level])
    else:
        depth = frame[DEPTH] - 1 - frame[REDUCTION]
        alpha, beta = frame[ALPHA], frame[ALPHA] + 1 if frame[IS_SCOUTED] else frame[BETA]
    return (depth, alpha, beta) if frame[SIGN] > 0 else (depth, -beta, -alpha)


@inline
def close_node(plan: Plan, work: Workspace, level: int) -> int:
    """Keep what the node has taught, and return its value."""
    frame = work.frames[level]
    if level and not frame[IS_PROBE]:
        if plan.history and not frame[IS_CHANCE] and frame[BEST] > frame[FIRST_ALPHA]:
            ordering.note_best(work, level)
        if plan.table:
            table.store(work, frame)
    return frame[SIGN] * frame[BEST]


@inline
def take_move(plan: Plan, work: Workspace, level: int, value: int) -> None:
    """A move that did better than expected is searched again: in full depth, then exactly."""
    frame = work.frames[level]
    value, frame[MUST_REPEAT] = frame[SIGN] * value, False
    if value > frame[ALPHA] and frame[REDUCTION]:
        frame[REDUCTION], frame[MUST_REPEAT] = 0, True
    elif frame[ALPHA] < value < frame[BETA] and frame[IS_SCOUTED]:
        frame[IS_SCOUTED], frame[MUST_REPEAT] = False, True
    elif value > frame[BEST]:
        _improve(plan, work, level, value)
    if frame[IS_PROBE] or frame[BEST] >= frame[BETA]:
        frame[COUNT] = frame[NEXT]


@inline
def _improve(plan: Plan, work: Workspace, level: int, value: int) -> None:
    frame = work.frames[level]
    frame[BEST] = value
    if value <= frame[ALPHA]:
        return
    frame[BEST_MOVE] = work.moves[level, frame[NEXT] - 1]
    if value >= frame[BETA]:
        return
    # One more than the margin, so that a move which just reaches it is exact.
    slack = plan.margin + 1 if level == 0 and plan.margin else 0
    frame[ALPHA] = max(frame[ALPHA], value - slack)
    line, rest = work.lines[level], work.lines[level + 1]
    line[0], line[1] = 1 + rest[0], frame[BEST_MOVE]
    copy_row(rest[1 : 1 + rest[0]], line[2:])
