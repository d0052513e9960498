"""Max-n search with chance nodes, for games whose payoffs are not those of two opponents.

A node has a value for every seat. Its mover takes the move that is best for itself, and chance
takes the mean. That is right for solitaire, for partners, and for seats with interests of their
own. Nothing can be cut off, so every line is searched to the same depth.
"""

from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.batch import Batch
from ludogen.agents.arena.player import Thoughts, Turns
from ludogen.agents.arena.stakes import SAME, TableStakes, stakes_of, worth
from ludogen.agents.search.frames import (
    COUNT,
    HISTORY_LENGTH,
    MAX_PLY,
    MOST_SEQUENCES,
    NEXT,
    PLY,
    SEQUENCES,
    Stack,
    stack_of,
)
from ludogen.agents.search.heuristics import shuffle
from ludogen.agents.search.leaves import leaf_value
from ludogen.agents.search.options import NO_LIMIT, Limit
from ludogen.games.core.arrays import copy_row, head, index_of
from ludogen.games.core.interrupts import heed_signals, nanoseconds
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.history import push
from ludogen.games.interface import CHANCE, is_over, list_moves, play, turn

_NODES_BETWEEN_CLOCK_CHECKS = 16
# The fields of `_Search.registers`. The last is whether any line stopped short of the game's end.
_NODES, _DEADLINE, _HAS_GUESSED = range(3)


class _Search(NamedTuple):
    """What is asked of the searches of one call, and their working memory."""

    stakes: TableStakes
    first_depth: int
    last_depth: int
    max_nodes: int
    nanoseconds: int
    movers: Array  # [level]
    worths: Array  # [level, seat]: those of the best move so far, or the sums over the outcomes
    lines: Array  # [level, 1 + MAX_PLY]: a length, then the expected moves from that level
    found: Array  # [move]: the root's values in the iteration that is under way
    registers: Array


def search(turns: Turns, depth: int, leaf: Any) -> Array:
    """Search to a fixed depth, and return the exact value of each move to its mover."""
    return _search(turns, leaf, depth, Limit(depth=depth))[0]


def deepening_search(turns: Turns, limit: Limit, leaf: Any) -> Array:
    """Search ever deeper until the limit, or until the game is solved, and report the thoughts."""
    values, thoughts = _search(turns, leaf, 1, limit)
    turns.on_thoughts(turns.games, thoughts)
    return values


def _search(turns: Turns, leaf: Any, first_depth: int, limit: Limit) -> tuple[Array, Thoughts]:
    game, last_depth = turns.game, limit.depth or MAX_PLY
    stacks = Stack.for_searches(game, 1, last_depth)
    levels = stacks.frames.shape[1]
    shapes = (levels, (levels, game.seats), (levels, 1 + MAX_PLY), game.max_moves, 3)
    limits = first_depth, last_depth, limit.nodes or NO_LIMIT, limit.nanoseconds
    plan = _Search(stakes_of(game), *limits, *(np.zeros(shape, np.int64) for shape in shapes))
    values, thoughts = turns.empty_values(), Thoughts.empty(len(turns.games))
    _search_all(game.rules, leaf, plan, stacks, turns.batch, turns.games, values, thoughts)
    return values, thoughts


@kernel
def _search_all(
    rules: Any,
    leaf: Any,
    plan: _Search,
    stacks: Stack,
    batch: Batch,
    games: Array,
    values: Array,
    thoughts: Thoughts,
) -> None:
    stack, registers = stack_of(stacks, 0), plan.registers
    for index, game in enumerate(games):
        counters, root = batch.counters[game], stack.frames[0]
        root[COUNT], root[HISTORY_LENGTH] = counters[batches.COUNT], counters[batches.LENGTH]
        root[PLY], root[SEQUENCES], plan.movers[0] = 0, 1, counters[batches.SEAT]
        copy_row(batch.states[game], stack.states[0])
        legal = head(batch.moves[game], root[COUNT])
        copy_row(legal, stack.moves[0])
        shuffle(head(stack.moves[0], root[COUNT]), batches.choice_key(counters))
        registers[_NODES], registers[_DEADLINE] = 0, nanoseconds() + plan.nanoseconds
        for depth in range(plan.first_depth, plan.last_depth + 1):
            if not _walk(rules, leaf, plan, stack, batch.histories[game], depth):
                break
            # The move whose line is known comes out ahead of ties, which the shuffle has broken.
            for place in range(root[COUNT]):
                move = stack.moves[0, place]
                is_behind = plan.first_depth < plan.last_depth and move != plan.lines[0, 1]
                best = plan.worths[0, plan.movers[0]] - is_behind
                values[index, index_of(legal, move)] = min(plan.found[place], best)
            copy_row(plan.lines[0], thoughts.lines[index])
            thoughts.depths[index] = depth
            if not registers[_HAS_GUESSED]:
                break
        thoughts.nodes[index] = registers[_NODES]


@inline
def _walk(rules: Any, leaf: Any, plan: _Search, stack: Stack, history: Array, depth: int) -> bool:
    """Search the root's moves to `depth`, and return whether that ended within the limit."""
    level = stack.frames[0, NEXT] = plan.registers[_HAS_GUESSED] = 0
    while True:
        frame = stack.frames[level]
        if frame[NEXT] < frame[COUNT]:
            # The first iteration always ends, so that there is a move to make.
            if _is_out_of_time(plan) and depth > plan.first_depth:
                return False
            level += 1
            _open_child(rules, leaf, plan, stack, history, level, depth)
        elif level == 0:
            return True
        else:
            if frame[COUNT] and plan.movers[level] == CHANCE:
                for seat in range(plan.stakes.seats):
                    plan.worths[level, seat] //= frame[COUNT]
            level -= 1
            _take_child(plan, stack, level)


@inline
def _is_out_of_time(plan: _Search) -> bool:
    nodes = plan.registers[_NODES]
    if nodes % _NODES_BETWEEN_CLOCK_CHECKS == 0:
        heed_signals()
        if nanoseconds() >= plan.registers[_DEADLINE]:
            return True
    return nodes >= plan.max_nodes


@inline
def _open_child(
    rules: Any, leaf: Any, plan: _Search, stack: Stack, history: Array, level: int, depth: int
) -> None:
    """Make the next move of the node above `level`. A leaf gets its worths, and no moves."""
    parent, frame, state = stack.frames[level - 1], stack.frames[level], stack.states[level]
    copy_row(stack.states[level - 1], state)
    play(rules, state, stack.moves[level - 1, parent[NEXT]])
    plan.registers[_NODES] += 1
    last_mover, ply, length = plan.movers[level - 1], parent[PLY], parent[HISTORY_LENGTH]
    if last_mover != CHANCE:
        ply, length = ply + 1, push(rules, state, history, length)
    seen, moves, worths = head(history, length), stack.moves[level], plan.worths[level]
    has_room = ply < depth and level + 1 < len(stack.frames) and parent[SEQUENCES] <= MOST_SEQUENCES
    count = list_moves(rules, state, seen, moves) if has_room else 0
    frame[COUNT], frame[NEXT], frame[PLY], frame[HISTORY_LENGTH] = count, 0, ply, length
    plan.lines[level, 0] = 0
    if count:
        plan.movers[level] = turn(rules, state)
        frame[SEQUENCES] = parent[SEQUENCES] * count if plan.movers[level] == CHANCE else 1
        worths[:] = 0
        return
    is_finished = has_room or is_over(rules, state, seen, moves)
    plan.registers[_HAS_GUESSED] |= not is_finished
    is_shared = plan.stakes.link == SAME
    for seat in range(len(worths)):
        if is_shared and seat:
            worths[seat] = worths[0]
        elif is_finished:
            worths[seat] = worth(rules, plan.stakes, state, seen, seat)
        else:
            # Of partners, a network has learned only the view of the one that has just moved.
            worths[seat] = leaf_value(leaf, rules, state, max(0, last_mover) if is_shared else seat)


@inline
def _take_child(plan: _Search, stack: Stack, level: int) -> None:
    """Take in the worths of the node's latest move. Of equal moves, a seat makes the first."""
    frame, mover = stack.frames[level], plan.movers[level]
    worths, child, index = plan.worths[level], plan.worths[level + 1], frame[NEXT]
    frame[NEXT] += 1
    if level == 0:
        plan.found[index] = child[mover]
    if mover == CHANCE:
        for seat in range(len(worths)):
            worths[seat] += child[seat]
    elif index == 0 or child[mover] > worths[mover]:
        copy_row(child, worths)
        line, rest = plan.lines[level], plan.lines[level + 1]
        line[0], line[1] = 1 + rest[0], stack.moves[level, index]
        copy_row(rest[1 : 1 + rest[0]], line[2:])
