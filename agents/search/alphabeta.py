"""Alpha-beta search with chance nodes (expectimax), for every game and every kind of leaf.

The root's mover maximises, all other seats minimise, and chance takes the mean. One walk over the
tree, `_walk`, serves two kinds of limit:

- To a fixed depth, it visits the tree once, and returns the exact values of minimax. A move's
  value then does not depend on the other moves, so a decision can be split among cores.
- Within a limit of nodes or time, it deepens iteratively. It then also has a `Deepening`, which
  adds a transposition table, quiescence search and pruning.

Kernels take `deepening` as an argument that may be `None`. numba compiles the two cases apart and
drops the branches that cannot run, so neither pays for the other's steps.

Where payoffs are not those of two opponents, the search is left to `maxn.py`.
"""

from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.batch import Batch
from ludogen.agents.arena.player import Thoughts, Turns
from ludogen.agents.arena.stakes import OPPOSITE, TableStakes, stakes_of
from ludogen.agents.search import frames, heuristics, maxn
from ludogen.agents.search.frames import (
    ALPHA,
    BEST,
    BEST_MOVE,
    BETA,
    BOUND,
    COUNT,
    DEPTH,
    FIRST_ALPHA,
    HISTORY_LENGTH,
    IS_CHANCE,
    IS_PROBE,
    IS_SCOUTED,
    KEY,
    KILLER,
    MAX_PLY,
    MUST_REPEAT,
    NEXT,
    NO_MOVE,
    PLY,
    REDUCTION,
    SEQUENCES,
    SIGN,
    Stack,
)
from ludogen.agents.search.heuristics import DEADLINE, MISSING, NODES, OUT_OF_TIME, SALT, Deepening
from ludogen.agents.search.leaves import (
    PENDING,
    WIN,
    DeferredLeaf,
    LeafEvaluator,
    final_value,
    leaf_value,
    viewer_after,
)
from ludogen.agents.search.options import Limit, Tuning
from ludogen.games import interface as game_rules
from ludogen.games.core.arrays import copy_row, head, index_of
from ludogen.games.core.interrupts import heed_signals, nanoseconds
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.history import push
from ludogen.games.rng import draw

# In place of a node's value: its moves are still to be searched.
_OPENED = 1 << 62
# In place of the level at which a search has paused.
_UNSTARTED, _FINISHED, _INTERRUPTED = -1, -2, -3
# Covers every level. Masking shows the compiler that an index is not negative.
_LEVEL_MASK = 0xFFF
_NODES_BETWEEN_CLOCK_CHECKS = 16
# Values must stay within `WIN` here, and payoffs need not. So in a game with payoffs, the search
# counts in coarser units, which leaves room for 256 times the game's range.
_PAYOFF_SHIFT = 7
_DEEPEST_FUTILITY, _UNREDUCED_MOVES = 6, 2


class _Goal(NamedTuple):
    """What all the searches of one call are asked for."""

    stakes: TableStakes
    shift: int  # values are divided by 2 to this power
    depth: int  # of the last iteration
    max_ply: int  # no line is longer, even with its captures played out
    slack: int  # the root's alpha stays this far below its best value, to keep near moves exact
    floor: int  # the root's first alpha


class _Decision(NamedTuple):
    """The one turn that is being searched, and what it is searched with."""

    rules: Any
    leaf: Any
    goal: _Goal
    stack: Stack
    seat: int
    history: Array  # the game's stack of hashes, on which the search pushes its line
    legal: Array
    values: Array  # [move]: the result, in the order of `legal`


class _Paused(NamedTuple):
    """The searches that wait for the value of a leaf."""

    turns: Array  # [search]
    levels: Array  # [search]: of the leaf's parent
    states: Array  # [search, state_size]: the leaves
    viewers: Array  # [search]: the seat to value each leaf for


def can_prune(stakes: TableStakes) -> bool:
    """Return whether the other seats can be taken to minimise the mover's value."""
    return not stakes.has_payoffs or stakes.link == OPPOSITE


def search(turns: Turns, depth: int, leaf: Any, margin: int) -> Array:
    """Search to a fixed depth, and return each move's value, as `ValuingPlayer.values` does."""
    if not can_prune(stakes_of(turns.game)):
        return maxn.search(turns, depth, leaf)
    return _search_to_depth(turns, depth, leaf, None, margin)


def batched_search(turns: Turns, depth: int, evaluate: LeafEvaluator, margin: int) -> Array:
    """Like `search`, but all games pause at a leaf, and `evaluate` values those leaves together."""
    return _search_to_depth(turns, depth, DeferredLeaf(), evaluate, margin)


def deepening_search(turns: Turns, limit: Limit, leaf: Any, margin: int, tuning: Tuning) -> Array:
    """Search ever deeper until the limit, return each move's value, and report the `Thoughts`."""
    game, stakes = turns.game, stakes_of(turns.game)
    if not can_prune(stakes):
        return maxn.deepening_search(turns, limit, leaf)
    values, thoughts = turns.empty_values(), Thoughts.empty(len(turns.games))
    # With no margin, only the best move needs an exact value, and a tie with it does not.
    shift, slack = _PAYOFF_SHIFT * stakes.has_payoffs, margin + 1 if margin else 0
    goal = _Goal(stakes, shift, limit.depth or MAX_PLY, MAX_PLY, slack, -BOUND)
    stacks = Stack.for_searches(game, 1, MAX_PLY)
    deepening = Deepening.of(game, limit, tuning, levels=stacks.frames.shape[1])
    deepening = deepening._replace(futility=deepening.futility // stakes.room >> shift)
    scratch, batch, games = np.empty(game.max_moves, np.int64), turns.batch, turns.games
    _deepen_all(game.rules, leaf, goal, stacks, deepening, batch, games, scratch, values, thoughts)
    turns.on_thoughts(games, thoughts)
    return values << shift if shift else values


def _search_to_depth(
    turns: Turns, depth: int, leaf: Any, evaluate: LeafEvaluator | None, margin: int
) -> Array:
    game, count, values = turns.game, len(turns.games), turns.empty_values()
    stakes = stakes_of(game)
    shift = _PAYOFF_SHIFT * stakes.has_payoffs
    floor = -BOUND if turns.floor is None else max(-BOUND, (turns.floor >> shift) - 1)
    goal = _Goal(stakes, shift, depth, depth, margin + 1, floor)
    # Searches that never pause can take turns on one stack.
    stacks = Stack.for_searches(game, count if evaluate else 1, depth)
    states, viewers = np.empty((count, game.state_size), np.int64), np.empty(count, np.int64)
    paused = _Paused(np.arange(count), np.full(count, _UNSTARTED), states, viewers)
    evaluated = np.zeros(count, np.int64)
    while True:
        count = _resume_all(
            game.rules, leaf, goal, stacks, turns.batch, turns.games, paused, evaluated, values
        )
        if count == 0 or evaluate is None:
            return values << shift if shift else values
        evaluated = evaluate(states[:count], viewers[:count], paused.turns[:count])


# The root: one search for each turn.


@kernel
def _resume_all(
    rules: Any,
    leaf: Any,
    goal: _Goal,
    stacks: Stack,
    batch: Batch,
    games: Array,
    paused: _Paused,
    evaluated: Array,
    values: Array,
) -> int:
    """Start each search, or give it its leaf's value. Return how many have paused again."""
    waiting = 0
    for index in range(len(evaluated)):
        turn, level = paused.turns[index], paused.levels[index]
        stack = frames.stack_of(stacks, min(turn, len(stacks.states) - 1))
        seat, history, legal = _turn_in(batch, games[turn])
        decision = _Decision(rules, leaf, goal, stack, seat, history, legal, values[turn])
        if level == _UNSTARTED:
            heed_signals()
            _set_up_root(stack, batch, games[turn])
            _open_frame(stack.frames[0], 1, goal.depth, goal.floor, BOUND)
            heuristics.order_by_estimate(rules, stack, 0)
            level, value = 0, _OPENED
        else:
            value = evaluated[index] >> goal.shift
            value = value if paused.viewers[index] == seat else -value
        level = _walk(decision, None, level, value)
        if level != _FINISHED:
            paused.turns[waiting], paused.levels[waiting] = turn, level
            parent, child = stack.states[level], stack.states[level + 1]
            paused.viewers[waiting] = viewer_after(rules, parent, seat, goal.stakes.seats)
            copy_row(child, paused.states[waiting])
            waiting += 1
    return waiting


@kernel
def _deepen_all(
    rules: Any,
    leaf: Any,
    goal: _Goal,
    stacks: Stack,
    deepening: Deepening,
    batch: Batch,
    games: Array,
    scratch: Array,
    values: Array,
    thoughts: Thoughts,
) -> None:
    """Iterative deepening: search each turn to depth 1, 2, 3 and so on, until the limit."""
    stack, registers = frames.stack_of(stacks, 0), deepening.registers
    frame = stack.frames[0]
    for turn, game in enumerate(games):
        registers[DEADLINE] = nanoseconds() + deepening.nanoseconds
        registers[SALT], registers[NODES], registers[OUT_OF_TIME] = draw(turn, 0), 0, False
        deepening.move_history[:] = 0
        seat, history, legal = _turn_in(batch, game)
        decision = _Decision(rules, leaf, goal, stack, seat, history, legal, scratch)
        _set_up_root(stack, batch, game)
        # Of equal moves the first is kept, so the shuffle breaks ties.
        heuristics.shuffle(
            head(stack.moves[0], frame[COUNT]), batches.choice_key(batch.counters[game])
        )
        for depth in range(1, goal.depth + 1):
            _open_frame(frame, 1, depth, goal.floor, BOUND)
            heuristics.score_moves(deepening, stack, 0, 0)
            decision.values[:] = -BOUND
            is_whole = _walk(decision, deepening, 0, _OPENED) == _FINISHED
            # The last best move goes first, so even half an iteration can only improve on it.
            if is_whole or (goal.slack == 0 and frame[BEST] > -BOUND):
                _write_values(decision, frame, values[turn])
                copy_row(deepening.lines[0], thoughts.lines[turn])
                thoughts.depths[turn] = depth if is_whole else depth - 1
            is_decided = goal.slack == 0 and abs(frame[BEST]) > WIN
            if registers[OUT_OF_TIME] or is_decided:
                break
        thoughts.nodes[turn] = registers[NODES]


@inline
def _turn_in(batch: Batch, game: int) -> tuple[int, Array, Array]:
    """Return a game's mover, its stack of hashes and its legal moves."""
    counters = batch.counters[game]
    legal = head(batch.moves[game], counters[batches.COUNT])
    return counters[batches.SEAT], batch.histories[game], legal


@inline
def _set_up_root(stack: Stack, batch: Batch, game: int) -> None:
    frame, counters = stack.frames[0], batch.counters[game]
    frame[COUNT], frame[HISTORY_LENGTH] = counters[batches.COUNT], counters[batches.LENGTH]
    frame[IS_CHANCE], frame[IS_PROBE], frame[SEQUENCES] = False, False, 1
    frame[PLY], frame[BEST_MOVE] = 0, NO_MOVE
    copy_row(batch.states[game], stack.states[0])
    copy_row(head(batch.moves[game], frame[COUNT]), stack.moves[0])
    for level in range(len(stack.frames)):
        stack.frames[level, KILLER] = NO_MOVE


@inline
def _write_values(decision: _Decision, frame: Array, values: Array) -> None:
    """Copy an iteration's values, so that the move whose line is known comes out ahead of ties.

    Ties are kept for a caller that picks among the moves within some margin, as a brain does.
    """
    keeps_ties = 0 < decision.goal.slack <= WIN + 1
    for index, move in enumerate(decision.legal):
        is_behind = move != frame[BEST_MOVE] and not keeps_ties
        values[index] = min(decision.values[index], frame[BEST] - is_behind)


# The walk over the tree. Values that pass between nodes are as the root's mover sees them.


@inline
def _walk(
    decision: _Decision,
    deepening: Deepening | None,
    level: int,
    value: int,
) -> int:
    """Search on from the node at `level`, which is `_OPENED` or whose latest child had `value`.

    Returns `_FINISHED`, `_INTERRUPTED` by the limit, or the level whose child waits for its value.
    """
    stack = decision.stack
    while level >= 0:
        level &= _LEVEL_MASK
        frame = stack.frames[level]
        # A run of leaves stays in this loop, where the addresses of the node's rows hold still.
        while True:
            if value != _OPENED:
                _take_value(decision, deepening, level, value)
            if frame[NEXT] == frame[COUNT] and (deepening is None or not frame[MUST_REPEAT]):
                level, value = level - 1, _close_node(stack, deepening, level)
                break
            # The first iteration always ends, so that there is a move to make.
            if deepening is not None and _is_out_of_time(deepening) and stack.frames[0, DEPTH] > 1:
                return _INTERRUPTED
            value = _make_move(decision, deepening, level)
            if value == _OPENED:
                level += 1
                break
            if deepening is None and value == PENDING:
                return level
    return _FINISHED


@inline
def _is_out_of_time(deepening: Deepening) -> bool:
    registers = deepening.registers
    is_out = registers[NODES] >= deepening.max_nodes
    if (registers[NODES] + 1) % _NODES_BETWEEN_CLOCK_CHECKS == 0:
        heed_signals()
        is_out |= nanoseconds() >= registers[DEADLINE]
    registers[OUT_OF_TIME] |= is_out
    return is_out


@inline
def _make_move(decision: _Decision, deepening: Deepening | None, level: int) -> int:
    """Make the node's next move, or its last one again. Return the child's value, or `_OPENED`."""
    rules, stack = decision.rules, decision.stack
    frame, state = stack.frames[level], stack.states[level + 1]
    if deepening is None or frame[IS_CHANCE]:
        frame[NEXT] += 1
    elif not frame[MUST_REPEAT]:
        _plan_next_move(decision, deepening, level)
    copy_row(stack.states[level], state)
    game_rules.play(rules, state, stack.moves[level, frame[NEXT] - 1])
    ply, depth, length = frame[PLY], frame[DEPTH], frame[HISTORY_LENGTH]
    if not frame[IS_CHANCE]:
        ply, depth, length = ply + 1, depth - 1, push(rules, state, decision.history, length)
    if deepening is not None:
        depth -= frame[REDUCTION]
        deepening.registers[NODES] += 1
        deepening.lines[level + 1, 0] = 0
    history = head(decision.history, length)
    return _open_node(decision, deepening, history, level + 1, ply, depth)


@inline
def _plan_next_move(decision: _Decision, deepening: Deepening, level: int) -> None:
    """Select a seat's next move, and decide how thoroughly to search it."""
    stack, frame = decision.stack, decision.stack.frames[level]
    heuristics.select_next_move(stack, level)
    tried, move = frame[NEXT], stack.moves[level, frame[NEXT]]
    frame[NEXT], frame[REDUCTION] = tried + 1, 0
    # Principal variation search: a later move is only *scouted*, to test whether it beats alpha.
    frame[IS_SCOUTED] = (
        deepening.uses_scout and tried > 0 and (level > 0 or decision.goal.slack == 0)
    )
    # Late-move reduction: a quiet move that comes late in the order is searched less deeply.
    is_late = frame[IS_SCOUTED] and tried >= _UNREDUCED_MOVES and frame[DEPTH] > 1
    if is_late and not game_rules.is_capture(decision.rules, stack.states[level], move):
        frame[REDUCTION] = heuristics.late_move_reduction(deepening, frame[DEPTH], tried + 1)


@inline
def _open_node(
    decision: _Decision,
    deepening: Deepening | None,
    history: Array,
    level: int,
    ply: int,
    depth: int,
) -> int:
    """Return the node's value if that needs no search of its moves, and otherwise `_OPENED`."""
    rules, goal, stack = decision.rules, decision.goal, decision.stack
    frame, state, moves = stack.frames[level], stack.states[level], stack.moves[level]
    parent = stack.frames[level - 1]
    has_room = (
        ply < goal.max_ply
        and level + 2 < len(stack.frames)
        and parent[SEQUENCES] <= frames.MOST_SEQUENCES
    )

    # Step 1. At a fixed depth, the horizon is a leaf. Elsewhere, list the moves that are needed.
    if deepening is None and not has_room:
        if not game_rules.is_over(rules, state, history, moves):
            return _evaluate(decision, deepening, level)
        count = 0
    elif deepening is None or depth > 0:
        count = game_rules.list_moves(rules, state, history, moves)
    else:
        count = game_rules.list_captures(rules, state, history, moves)

    # Step 2. A finished game has its own value.
    if count == 0:
        value = final_value(rules, goal.stakes, state, history, decision.seat, goal.max_ply - ply)
        return max(-WIN, min(value >> goal.shift, WIN)) if goal.shift else value

    # Step 3. Fill in the frame. A chance node is on the side that is expected to move next.
    mover = game_rules.turn(rules, state)
    is_chance = mover == game_rules.CHANCE
    sign = -parent[SIGN] if is_chance else 1 if mover == decision.seat else -1
    alpha, beta = _child_window(stack, deepening, level - 1)
    if sign != parent[SIGN]:
        alpha, beta = -beta, -alpha
    _open_frame(frame, sign, max(0, depth) if has_room else 0, alpha, beta)
    frame[IS_CHANCE], frame[COUNT] = is_chance, count
    frame[PLY], frame[HISTORY_LENGTH] = ply, len(history)
    frame[SEQUENCES] = parent[SEQUENCES] * count if is_chance else 1

    # Step 4. Star2: a probe bounds the chance node above only if it is a move of that node's side.
    frame[IS_PROBE] = parent[IS_CHANCE] and parent[IS_PROBE]
    if frame[IS_PROBE] and (is_chance or sign != parent[SIGN]):
        return -parent[SIGN] * BOUND

    # Step 5. A deepening search may settle the node without searching its moves.
    captures = 0
    if deepening is not None:
        if not is_chance:
            captures = heuristics.captures_first(rules, state, moves, count)
        value = _prune(decision, deepening, level, captures, has_room)
        if value != _OPENED:
            return sign * value
    elif depth > 1:
        heed_signals()

    # Step 6. Order the moves. A probe searches only the first.
    if is_chance:
        # Without a table a probe's work is done twice, which does not pay next to the horizon.
        may_probe = depth > 1 if deepening is None else deepening.uses_probe
        frames.open_outcomes(frame, stack.scores[level], may_probe)
        return _OPENED
    if deepening is None:
        heuristics.order_by_estimate(rules, stack, level)
    else:
        heuristics.score_moves(deepening, stack, level, captures)
        if frame[IS_PROBE]:
            heuristics.select_next_move(stack, level)
    if frame[IS_PROBE]:
        frame[COUNT] = 1
    return _OPENED


@inline
def _open_frame(frame: Array, sign: int, depth: int, alpha: int, beta: int) -> None:
    frame[SIGN], frame[DEPTH], frame[NEXT], frame[BEST] = sign, depth, 0, -BOUND
    frame[ALPHA], frame[FIRST_ALPHA], frame[BETA] = alpha, alpha, beta
    frame[REDUCTION], frame[MUST_REPEAT] = 0, False


@inline
def _child_window(stack: Stack, deepening: Deepening | None, level: int) -> tuple[int, int]:
    """Return the window for the latest move of the node at `level`, as that node sees it."""
    frame = stack.frames[level]
    if frame[IS_CHANCE]:
        return frames.outcome_window(frame, stack.scores[level])
    if deepening is not None and frame[IS_SCOUTED]:
        return frame[ALPHA], frame[ALPHA] + 1
    return frame[ALPHA], frame[BETA]


@inline
def _prune(
    decision: _Decision,
    deepening: Deepening,
    level: int,
    captures: int,
    has_room: bool,
) -> int:
    """Return a value that settles the node, as its own side sees it, or else `_OPENED`."""
    frame, state = decision.stack.frames[level], decision.stack.states[level]
    has_quiet_move = captures < frame[COUNT]
    frame[KEY], frame[BEST_MOVE] = game_rules.search_key(decision.rules, state), NO_MOVE

    # Quiescence search: beyond the horizon, only captures are searched.
    if frame[DEPTH] == 0:
        goes_on = deepening.uses_captures and has_room and not deepening.registers[OUT_OF_TIME]
        frame[COUNT] = captures if goes_on else 0

    # Transposition table.
    if deepening.uses_table and frame[COUNT]:
        known = heuristics.look_up_node(deepening, frame)
        if known != MISSING:
            return known

    # Stand pat at the horizon, and futility pruning near it. Both trust the position's own value,
    # which a mover that can only capture cannot keep.
    may_stand = has_quiet_move and (frame[DEPTH] == 0 or _may_prune(deepening, frame))
    if may_stand or frame[COUNT] == 0:
        own_value = frame[SIGN] * _evaluate(decision, deepening, level)
        if frame[COUNT] == 0 or own_value - deepening.futility * frame[DEPTH] >= frame[BETA]:
            return own_value
        if frame[DEPTH] == 0:
            frame[BEST], frame[ALPHA] = own_value, max(frame[ALPHA], own_value)
    return _OPENED


@inline
def _may_prune(deepening: Deepening, frame: Array) -> bool:
    """Futility pruning is for a seat's node near the horizon that is only being scouted."""
    is_scouted = frame[BETA] - frame[ALPHA] == 1 and abs(frame[BETA]) < WIN
    is_near = frame[DEPTH] <= _DEEPEST_FUTILITY
    return deepening.futility > 0 and is_scouted and is_near and not frame[IS_CHANCE]


@inline
def _evaluate(decision: _Decision, deepening: Deepening | None, level: int) -> int:
    """Return the leaf's value of the position at `level`, or `PENDING` from a `DeferredLeaf`."""
    rules, leaf, stack = decision.rules, decision.leaf, decision.stack
    viewer = viewer_after(rules, stack.states[level - 1], decision.seat, decision.goal.stakes.seats)
    if deepening is None:
        value = leaf_value(leaf, rules, stack.states[level], viewer)
    else:
        state, key = stack.states[level], stack.frames[level, KEY]
        value = heuristics.cached_leaf_value(leaf, rules, deepening, state, key, viewer)
    if value == PENDING:
        return value
    value >>= decision.goal.shift
    return value if viewer == decision.seat else -value


@inline
def _take_value(decision: _Decision, deepening: Deepening | None, level: int, value: int) -> None:
    """Take in the value of the node's latest move, and cut off its other moves if it can."""
    stack, frame = decision.stack, decision.stack.frames[level]
    value, move = frame[SIGN] * value, stack.moves[level, frame[NEXT] - 1]
    if frame[IS_CHANCE]:
        frames.take_outcome(frame, stack.scores[level], value)
        return
    if deepening is not None:
        if _must_repeat(frame, value):
            return
        if value > max(frame[BEST], frame[ALPHA]):
            frame[BEST_MOVE] = move
            if value < frame[BETA]:
                _extend_line(deepening.lines, level, move)
    frame[BEST] = max(frame[BEST], value)
    if level == 0:
        decision.values[index_of(decision.legal, move)] = value
        value -= decision.goal.slack
    frame[ALPHA] = max(frame[ALPHA], value)
    # Beta cut-off.
    if value >= frame[BETA]:
        frame[COUNT], frame[KILLER] = frame[NEXT], move


@inline
def _must_repeat(frame: Array, value: int) -> bool:
    """A move that beats alpha is searched again: first without reduction, then without scouting."""
    frame[MUST_REPEAT] = False
    if value > frame[ALPHA] and frame[REDUCTION]:
        frame[REDUCTION], frame[MUST_REPEAT] = 0, True
    elif frame[ALPHA] < value < frame[BETA] and frame[IS_SCOUTED]:
        frame[IS_SCOUTED], frame[MUST_REPEAT] = False, True
    return frame[MUST_REPEAT] != 0


@inline
def _extend_line(lines: Array, level: int, move: int) -> None:
    """The node's principal variation becomes `move`, followed by that of its child."""
    line, rest = lines[level], lines[level + 1]
    line[0], line[1] = 1 + rest[0], move
    copy_row(rest[1 : 1 + rest[0]], line[2:])


@inline
def _close_node(stack: Stack, deepening: Deepening | None, level: int) -> int:
    """Keep what the searched node has taught, and return its value."""
    frame = stack.frames[level]
    if deepening is not None and level > 0 and not frame[IS_PROBE]:
        if deepening.uses_history and not frame[IS_CHANCE] and frame[BEST] > frame[FIRST_ALPHA]:
            heuristics.reward_best_move(deepening, stack, level)
        if deepening.uses_table:
            heuristics.store_node(deepening, frame)
    return frame[SIGN] * frame[BEST]
