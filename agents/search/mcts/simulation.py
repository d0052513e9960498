"""Simulations: down the tree, a value for the position there, and back up.

With a `DeferredLeaf` each game's search pauses at that value, so that many are evaluated together.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.agents.arena.batch import (
    COUNT,
    LENGTH,
    PLIES,
    SEAT,
    Batch,
    choice_key,
    empty_batch,
    roll,
    settle,
    standing,
)
from ludogen.agents.arena.player import Thoughts
from ludogen.agents.arena.policy import play_out
from ludogen.agents.search.leaves import PENDING, WIN, leaf_value
from ludogen.agents.search.limit import NEVER
from ludogen.agents.search.mcts import tree
from ludogen.agents.search.mcts.tree import MOVE, PROOF, TOTAL, VISITS
from ludogen.agents.search.rollouts import imagine
from ludogen.games.core.arrays import copy_row, head
from ludogen.games.core.interrupts import heed_signals, nanoseconds
from ludogen.games.core.jit import Array, inline, kernel, optional
from ludogen.games.history import remember
from ludogen.games.interface import CHANCE, Game, list_moves, play, turn
from ludogen.games.rng import draw

MAX_PATH = 256
# The registers of a search: simulations so far, and of the latest its path's length and last mover.
DONE, DEEPEST, PATH_LENGTH, LAST_MOVER, IS_WAITING = range(5)


class Plan(NamedTuple):
    simulations: int
    nanoseconds: int
    exploration: float
    seats: int
    can_prove: bool
    """Whether one seat's win is the other's loss, and nothing is hidden."""
    number: int
    """Of the tree, among those that a decision adds up."""


class Forest(NamedTuple):
    """A tree for each search under way."""

    nodes: Array  # [tree, node, field]
    paths: Array  # [tree, step, 2]: the node, and who moved to it
    registers: Array  # [tree, 5]
    games: Batch  # the game that each is imagining
    rewards: Array  # [seat]
    seating: Array  # [seat]: zeros, since one policy plays for all

    @classmethod
    def of(cls, game: Game, trees: int, nodes: int) -> Self:
        room = (
            np.empty((trees, *shape), np.int64)
            for shape in [(nodes, tree.NODE_FIELDS), (MAX_PATH, 2)]
        )
        by_seat = np.zeros((2, game.seats), np.int64)
        return cls(
            next(room),
            next(room),
            np.zeros((trees, 5), np.int64),
            empty_batch(game, trees),
            *by_seat,
        )


class Rollout(NamedTuple):
    """A leaf that is worth the result of one game played on from it."""

    policies: Any


@optional
def _score(leaf: Any, rules: Any, forest: Forest, own: int) -> int:
    """The value of an imagined game to its last mover, `PENDING`, or any if it is played out."""
    return leaf_value(leaf, rules, forest.games.states[own], forest.registers[own, LAST_MOVER])


@_score.register(Rollout)
def _roll_out(leaf: Rollout, rules: Any, forest: Forest, own: int) -> int:
    states, histories, lists, rows = forest.games
    state, history, moves, counters = states[own], histories[own], lists[own], rows[own]
    settle(rules, state, history, moves, counters)
    play_out(rules, leaf.policies, forest.seating, state, history, moves, counters)
    return 0


@kernel
def grow(
    rules: Any, leaf: Any, plan: Plan, forest: Forest, batch: Batch, games: Array, evaluated: Array
) -> None:
    """Go on with every tree, given the value that it waits for, until it is done or waits again."""
    for own, game in enumerate(games):
        registers, deadline = forest.registers[own], nanoseconds() + plan.nanoseconds
        if registers[DONE] == 0 and not registers[IS_WAITING]:
            tree.clear(forest.nodes[own])
        value = evaluated[own]
        while registers[IS_WAITING] or _may_go_on(plan, forest, own, deadline):
            if not registers[IS_WAITING]:
                _descend(rules, plan, forest, own, batch, game)
                is_over = forest.games.counters[own, COUNT] == 0
                value = 0 if is_over else _score(leaf, rules, forest, own)
            registers[IS_WAITING] = value == PENDING
            if registers[IS_WAITING]:
                break
            _set_rewards(rules, plan, forest, own, value)
            _back_up(plan, forest, own)


@inline
def _may_go_on(plan: Plan, forest: Forest, own: int, deadline: int) -> bool:
    heed_signals()
    done = forest.registers[own, DONE]
    is_late = plan.nanoseconds < NEVER and done > 0 and nanoseconds() >= deadline
    return done < plan.simulations and not is_late and not forest.nodes[own, 0, PROOF]


@inline
def _descend(rules: Any, plan: Plan, forest: Forest, own: int, batch: Batch, game: int) -> None:
    """Follow the tree to a seat's move that is new to it, or to the end of the game."""
    nodes, path, registers = forest.nodes[own], forest.paths[own], forest.registers[own]
    states, histories, lists, rows = forest.games
    state, history, moves, counters = states[own], histories[own], lists[own], rows[own]
    key = draw(draw(choice_key(batch.counters[game]), plan.number), registers[DONE])
    imagine(rules, batch, game, key, state, history, counters)
    copy_row(head(batch.moves[game], counters[COUNT]), moves)
    node = length = 0
    while counters[COUNT] and length < MAX_PATH:
        mover, legal = counters[SEAT], head(moves, counters[COUNT])
        if mover == CHANCE:
            node = tree.child_for(nodes, node, legal[roll(counters, len(legal))], 0)
        else:
            node = tree.select(nodes, node, legal, plan.exploration, draw(key, 3 + length))
        if node == 0:
            break
        registers[LAST_MOVER] = registers[LAST_MOVER] if mover == CHANCE else mover
        path[length, 0], path[length, 1] = node, mover
        length += 1
        _make_move(rules, state, history, moves, counters, nodes[node, MOVE])
        if mover != CHANCE and nodes[node, VISITS] == 0:
            break
    registers[PATH_LENGTH] = length
    if plan.can_prove and counters[COUNT] == 0 and path[length - 1, 1] != CHANCE:
        ended = head(history, counters[LENGTH])
        nodes[node, PROOF] = standing(rules, state, ended, path[length - 1, 1], plan.seats)


@inline
def _make_move(
    rules: Any, state: Array, history: Array, moves: Array, counters: Array, move: int
) -> None:
    """Unlike the arena's `step`, this stops where chance is to act."""
    play(rules, state, move)
    if counters[SEAT] != CHANCE:
        counters[PLIES] += 1
        counters[LENGTH] = remember(rules, state, history, counters[LENGTH])
    counters[COUNT] = list_moves(rules, state, head(history, counters[LENGTH]), moves)
    counters[SEAT] = turn(rules, state)


@inline
def _set_rewards(rules: Any, plan: Plan, forest: Forest, own: int, value: int) -> None:
    """A value is only its last mover's, so the other seats share the opposite."""
    states, histories, _, rows = forest.games
    state, history, counters = states[own], histories[own], rows[own]
    for seat in range(plan.seats):
        if counters[COUNT] == 0:
            ended = head(history, counters[LENGTH])
            reward = WIN * standing(rules, state, ended, seat, plan.seats)
        else:
            reward = value * (plan.seats - 1 if seat == forest.registers[own, LAST_MOVER] else -1)
        forest.rewards[seat] = reward // (plan.seats - 1)


@inline
def _back_up(plan: Plan, forest: Forest, own: int) -> None:
    nodes, path, registers = forest.nodes[own], forest.paths[own], forest.registers[own]
    plies = 0
    for index in range(registers[PATH_LENGTH] - 1, -1, -1):
        node, mover = path[index]
        nodes[node, VISITS] += 1
        if mover != CHANCE:
            nodes[node, TOTAL] += forest.rewards[mover]
            plies += 1
        if nodes[node, PROOF]:
            _pass_up_proof(nodes, path, index)
    registers[DONE] += 1
    registers[DEEPEST] = max(registers[DEEPEST], plies)


@inline
def _pass_up_proof(nodes: Array, path: Array, index: int) -> None:
    """Never through chance, whose other outcomes may go otherwise."""
    mover = path[index, 1]
    parent, earlier = (path[index - 1, 0], path[index - 1, 1]) if index else (0, mover)
    if earlier != CHANCE:
        nodes[parent, PROOF] = tree.proof_among_children(nodes, parent) * (
            1 if earlier == mover else -1
        )


@kernel
def harvest(
    forest: Forest, batch: Batch, games: Array, counts: Array, first: int, thoughts: Thoughts
) -> None:
    """Add each tree's statistics to `counts` [3, turn, move], from the turn `first` on."""
    for own, game in enumerate(games):
        nodes, child = forest.nodes[own], 0
        for index in range(batch.counters[game, COUNT]):
            child = tree.child_for(nodes, 0, batch.moves[game, index], child)
            counts[0, first + own, index] += nodes[child, VISITS]
            counts[1, first + own, index] += nodes[child, TOTAL]
            counts[2, first + own, index] += nodes[child, PROOF]
        thoughts.nodes[own] = forest.registers[own, DONE]
        thoughts.depths[own] = forest.registers[own, DEEPEST]
        _write_line(nodes, thoughts.lines[own])


@inline
def _write_line(nodes: Array, line: Array) -> None:
    node, line[0] = tree.favourite(nodes, 0), 0
    while node and line[0] + 1 < len(line):
        line[0] += 1
        line[line[0]], node = nodes[node, MOVE], tree.favourite(nodes, node)
