"""The search's walk: deeper each time, until its limit comes."""

from typing import Any

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.batch import Batch, choice_key
from ludogen.agents.arena.player import Thoughts
from ludogen.agents.search.deepening import chance, nodes, ordering, table
from ludogen.agents.search.deepening.nodes import OPENED
from ludogen.agents.search.deepening.workspace import (
    BEST,
    BEST_MOVE,
    BOUND,
    COUNT,
    DEADLINE,
    HURRIED,
    IS_CHANCE,
    IS_PROBE,
    KILLER,
    LENGTH,
    MUST_REPEAT,
    NEXT,
    NODES,
    PLY,
    SALT,
    SEAT,
    SIGN,
    Plan,
    Workspace,
)
from ludogen.agents.search.leaves import WIN
from ludogen.games.core.arrays import copy_row, head, index_of
from ludogen.games.core.interrupts import heed_signals, nanoseconds
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.history import push
from ludogen.games.interface import play
from ludogen.games.rng import below, draw

# The clock and the signals are looked at once in so many nodes, and one.
_GLANCE_MASK = 15


@kernel
def think_all(
    rules: Any,
    leaf: Any,
    plan: Plan,
    work: Workspace,
    batch: Batch,
    games: Array,
    values: Array,
    thoughts: Thoughts,
) -> None:
    for own, game in enumerate(games):
        legal = head(batch.moves[game], batch.counters[game, batches.COUNT])
        _start(plan, work, batch, game, draw(own, 0))
        for depth in range(1, plan.depth + 1):
            is_whole = _iterate(rules, leaf, plan, work, batch.histories[game], legal, depth)
            best = work.frames[0, BEST]
            # The last best move goes first, so what a broken-off iteration prefers is better.
            if is_whole or (plan.margin == 0 and best > -BOUND):
                _write_values(plan, work, legal, values[own])
                copy_row(work.lines[0], thoughts.lines[own])
                thoughts.depths[own] = depth - (not is_whole)
            if not is_whole or work.registers[HURRIED] or (plan.margin == 0 and abs(best) > WIN):
                break
        thoughts.nodes[own] = work.registers[NODES]


@inline
def _start(plan: Plan, work: Workspace, batch: Batch, game: int, salt: int) -> None:
    counters, root, registers = batch.counters[game], work.frames[0], work.registers
    registers[DEADLINE] = nanoseconds() + plan.nanoseconds
    registers[SEAT], registers[SALT] = counters[batches.SEAT], salt
    registers[NODES], registers[HURRIED] = 0, False
    work.history[:] = 0
    work.frames[:, KILLER] = table.NO_MOVE
    copy_row(batch.states[game], work.states[0])
    root[IS_CHANCE], root[IS_PROBE], root[PLY], root[BEST_MOVE] = False, False, 0, table.NO_MOVE
    root[COUNT], root[LENGTH] = counters[batches.COUNT], counters[batches.LENGTH]
    # Shuffled, since the first of equal moves is kept.
    for index in range(root[COUNT]):
        place = below(choice_key(counters), index, index + 1)
        work.moves[0, index] = work.moves[0, place]
        work.moves[0, place] = batch.moves[game, index]


@inline
def _iterate(
    rules: Any, leaf: Any, plan: Plan, work: Workspace, history: Array, legal: Array, depth: int
) -> bool:
    """Search the root to one depth. Returns whether that was done before the limit."""
    nodes.start_frame(work.frames[0], 1, depth, -BOUND, BOUND)
    ordering.score_moves(plan, work, 0, 0)
    work.root_values[:] = -BOUND
    level, value = 0, OPENED
    while level >= 0:
        frame = work.frames[level]
        if value != OPENED:
            _take(plan, work, level, legal, value)
        if frame[NEXT] == frame[COUNT] and not frame[MUST_REPEAT]:
            level, value = level - 1, nodes.close_node(plan, work, level)
        elif _is_spent(plan, work.registers) and depth > 1:
            return False
        else:
            value = _descend(rules, leaf, plan, work, history, level)
            level += value == OPENED
    return True


@inline
def _is_spent(plan: Plan, registers: Array) -> bool:
    """The first iteration goes on regardless, but no further than it must."""
    is_spent = registers[NODES] >= plan.nodes
    if registers[NODES] & _GLANCE_MASK == _GLANCE_MASK:
        heed_signals()
        is_spent |= nanoseconds() >= registers[DEADLINE]
    registers[HURRIED] |= is_spent
    return is_spent


@inline
def _descend(rules: Any, leaf: Any, plan: Plan, work: Workspace, history: Array, level: int) -> int:
    """Make the node's next move, or its last one again, and open the node that follows."""
    frame, child, state = work.frames[level], work.frames[level + 1], work.states[level + 1]
    if frame[IS_CHANCE]:
        frame[NEXT] += 1
    elif not frame[MUST_REPEAT]:
        nodes.next_move(rules, plan, work, level)
    copy_row(work.states[level], state)
    play(rules, state, work.moves[level, frame[NEXT] - 1])
    child[PLY], child[LENGTH] = frame[PLY], frame[LENGTH]
    if not frame[IS_CHANCE]:
        child[PLY], child[LENGTH] = frame[PLY] + 1, push(rules, state, history, frame[LENGTH])
    work.registers[NODES] += 1
    work.lines[level + 1, 0] = 0
    depth, low, high = nodes.child_search(work, level)
    seen = head(history, child[LENGTH])
    return nodes.open_node(rules, leaf, plan, work, seen, level + 1, depth, low, high)


@inline
def _take(plan: Plan, work: Workspace, level: int, legal: Array, value: int) -> None:
    frame = work.frames[level]
    if frame[IS_CHANCE]:
        chance.take_outcome(frame, work.scores[level], frame[SIGN] * value)
        return
    move = work.moves[level, frame[NEXT] - 1]
    nodes.take_move(plan, work, level, value)
    if level == 0 and not frame[MUST_REPEAT]:
        work.root_values[index_of(legal, move)] = value


@inline
def _write_values(plan: Plan, work: Workspace, legal: Array, values: Array) -> None:
    """No move ties with the one whose line is known, unless the caller picks among near ones."""
    root, keeps_ties = work.frames[0], 0 < plan.margin <= WIN
    for index, move in enumerate(legal):
        is_behind = move != root[BEST_MOVE] and not keeps_ties
        values[index] = min(work.root_values[index], root[BEST] - is_behind)
