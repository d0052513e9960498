"""Monte Carlo tree search with UCT, for games with any number of seats, dice or hidden cards.

Each simulation selects a path down the tree, adds a node, values the position there, and backs the
rewards up. A node stands for the moves that lead to it, and holds no position. So one tree serves
every deal of the hidden cards, as in information set MCTS. With a `DeferredLeaf`, each game's
search pauses at its leaf, so that a network values the leaves of many games together.
"""

import math
from dataclasses import dataclass, replace
from itertools import product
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
)
from ludogen.agents.arena.player import Player, SamplingPlayer, Thoughts, Turns
from ludogen.agents.arena.policy import play_out
from ludogen.agents.arena.stakes import SAME, TableStakes, stakes_of, worth
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, PENDING, WIN, DeferredLeaf, leaf_value
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.options import NO_LIMIT, Limit
from ludogen.agents.search.rollouts import determinise
from ludogen.games.core.arrays import copy_row, head
from ludogen.games.core.bits import highest_bit
from ludogen.games.core.interrupts import heed_signals, nanoseconds
from ludogen.games.core.jit import Array, inline, kernel, optional
from ludogen.games.history import remember
from ludogen.games.interface import CHANCE, Game, list_moves, play, turn
from ludogen.games.rng import below, draw

_NODES_A_SIMULATION, _MOST_NODES = 12, 1 << 22
_FASTEST_SIMULATIONS_A_SECOND = 1_000_000
_FOREST_BYTES = 256 << 20
# For fewer games, a Python step for each simulation costs more than a batch could save.
_FEWEST_TO_GATHER = 64
_LONGEST_PATH = 256
# A tree that had less time would hardly grow past its root.
_SHORTEST_TREE_NANOSECONDS = 1_000_000

# The fields of a node. Node 0 is the root, and so 0 also stands for no node.
_MOVE, _FIRST_CHILD, _SIBLING, _VISITS = range(4)
_AVAILABILITY = 4  # how often the move was legal when its parent was visited
_TOTAL = 5  # the sum of its mover's rewards, which are values
_PROOF = 6  # 1 or -1 once its mover is known to win or lose by this move
_NODE_FIELDS = 7
_TREE_SIZE = _MOVE  # the root has no move, and counts the tree's nodes in that field
_PROVED_SCORE, _UNTRIED_SCORE = 1e30, 1e9

# The registers of a tree. The last three are about its latest simulation.
_SIMULATIONS, _DEEPEST, _PATH_LENGTH, _LAST_MOVER, _IS_WAITING = range(5)


class _TreePlan(NamedTuple):
    """How the trees of one decision are to be grown."""

    trees: int
    simulations: int
    """For all the trees together, as is the time."""

    nanoseconds: int
    exploration: float
    stakes: TableStakes
    can_prove: bool
    """Whether wins and losses can be proved, which takes two seats, no secrets and no payoffs."""


class _Forest(NamedTuple):
    """The memory of the searches that are under way together, with one tree for each."""

    nodes: Array  # [tree, node, field]
    paths: Array  # [tree, step, 2]: the node, and who moved to it
    registers: Array  # [tree, 5]
    games: Batch  # the determinised game of each tree's latest simulation
    rewards: Array  # [seat]
    seating: Array  # [seat]: zeros, since one policy plays for all

    @classmethod
    def of(cls, game: Game, trees: int, nodes: int) -> Self:
        return cls(
            nodes=np.empty((trees, nodes, _NODE_FIELDS), np.int64),
            paths=np.empty((trees, _LONGEST_PATH, 2), np.int64),
            registers=np.zeros((trees, 5), np.int64),
            games=empty_batch(game, trees),
            rewards=np.zeros(game.seats, np.int64),
            seating=np.zeros(game.seats, np.int64),
        )


class RolloutLeaf(NamedTuple):
    """Values a position by one game played on from it. `policies` is a tuple of one policy."""

    policies: Any


@dataclass(frozen=True)
class RootStatistics:
    """What some trees found out about each move at the root. Those of several trees add up."""

    counts: Array  # [3, turn, move]: the visits, the summed rewards, and the proofs
    thoughts: Thoughts

    def __add__(self, later: "RootStatistics") -> "RootStatistics":
        """The first tree's line of play stands for all."""
        ours, theirs = self.thoughts, later.thoughts
        depths = np.maximum(ours.depths, theirs.depths)
        thoughts = Thoughts(ours.nodes + theirs.nodes, depths, ours.lines)
        return RootStatistics(self.counts + later.counts, thoughts)


@dataclass(frozen=True)
class MctsPlayer(SamplingPlayer):
    """Runs simulations until its limit, and makes the move that they visited most.

    Its samples are separate `trees`, which share the limit and can be grown on different cores.
    `exploration` is the constant of UCT, for rewards from -1 to 1, which payoffs are scaled to.
    """

    leaves: RolloutLeaf | NetworkPlayer
    limit: Limit
    exploration: float
    trees: int = 1

    @property
    def samples(self) -> int:
        """A time limit is shared among no more trees than it has milliseconds."""
        return min(self.trees, max(1, self.limit.nanoseconds // _SHORTEST_TREE_NANOSECONDS))

    @property
    def is_timed(self) -> bool:
        return self.limit.seconds is not None

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return isinstance(self.leaves, NetworkPlayer) and not self.is_timed

    def totals(self, turns: Turns, samples: range) -> RootStatistics:
        game, count, plan = turns.game, len(turns.games), self._plan(turns.game)
        expected = self.limit.most_nodes(_FASTEST_SIMULATIONS_A_SECOND) // plan.trees + 1
        nodes = min(expected * _NODES_A_SIMULATION, _MOST_NODES) + 2 * game.max_moves
        counts = np.zeros((3, count, game.max_moves), np.int64)
        totals = RootStatistics(counts, Thoughts.empty(count))
        if self.uses_evaluator and count >= _FEWEST_TO_GATHER and not plan.stakes.needs_every_view:
            self._grow_together(turns, plan, samples, nodes, totals)
        else:
            leaf = self.leaves.leaf() if isinstance(self.leaves, NetworkPlayer) else self.leaves
            forest, numbers = _Forest.of(game, 1, nodes), (samples.start, samples.stop)
            found = counts, totals.thoughts
            _grow_in_turn(game.rules, leaf, plan, forest, turns.batch, turns.games, numbers, *found)
        return totals

    def values_from(self, turns: Turns, totals: RootStatistics) -> Array:
        """Return each move's mean reward, capped so that the most visited move is highest."""
        visits, rewards, proofs = totals.counts
        lowest = -WIN // stakes_of(turns.game).room
        means = np.where(visits, rewards // np.maximum(visits, 1), lowest)
        means = np.where(proofs, np.sign(proofs) * (WIN + 1), means)
        is_legal = np.arange(means.shape[1]) < turns.batch.counters[turns.games, COUNT][:, None]
        best = np.lexsort((means, visits, np.sign(proofs), is_legal))[:, -1:]
        values = np.minimum(means, np.take_along_axis(means, best, 1) - 1)
        np.put_along_axis(values, best, np.take_along_axis(means, best, 1), 1)
        turns.on_thoughts(turns.games, totals.thoughts)
        return values

    @property
    def usual_seconds(self) -> float:
        return self.limit.usual_seconds

    def timed(self, seconds: float) -> Self:
        return replace(self, limit=replace(self.limit, seconds=seconds))

    def lighter(self) -> Player | None:
        simulations = self.limit.nodes or 1
        if self.is_timed or simulations == 1:
            return None
        return replace(self, limit=Limit(-(-simulations // 4)), trees=-(-self.trees // 4))

    def lightest(self) -> Self:
        return replace(self, limit=Limit(nodes=1), trees=1)

    def _plan(self, game: Game) -> _TreePlan:
        stakes, limit = stakes_of(game), self.limit
        can_prove = game.seats == 2 and not (game.has_secrets or stakes.has_payoffs)
        shares = self.samples, limit.nodes or NO_LIMIT, limit.nanoseconds
        return _TreePlan(*shares, self.exploration / stakes.room, stakes, can_prove)

    def _grow_together(
        self, turns: Turns, plan: _TreePlan, numbers: range, nodes: int, totals: RootStatistics
    ) -> None:
        """Grow a tree for many games at once, so that the network values their leaves together."""
        assert isinstance(self.leaves, NetworkPlayer)
        rules, count, network = turns.game.rules, len(turns.games), self.leaves
        size = max(1, min(count, _FOREST_BYTES // (8 * _NODE_FIELDS * nodes)))
        forest, values = _Forest.of(turns.game, size, nodes), np.zeros(size, np.int64)
        for number, first in product(numbers, range(0, count, size)):
            games = turns.games[first : first + size]
            forest.registers[:] = 0
            while True:
                _resume_all(rules, DeferredLeaf(), plan, forest, turns.batch, games, number, values)
                if not len(waiting := np.flatnonzero(forest.registers[:, _IS_WAITING])):
                    break
                seats = forest.registers[waiting, _LAST_MOVER]
                features = network.architecture.features(forest.games.states[waiting], seats)
                outputs = turns.evaluator.evaluate(network.bank, np.zeros_like(seats), features)
                values[waiting] = outputs[:, 0] * np.int64(PARTS_PER_LEAF_UNIT)
            _add_root_statistics(forest, turns.batch, games, first, totals.counts, totals.thoughts)


# Simulations.


@optional
def _evaluate(leaf: Any, rules: Any, forest: _Forest, tree: int, seat: int) -> int:
    """Return the value of a simulation's position to `seat`, or `PENDING`.

    A rollout ends the game instead, and the rewards then come from the result.
    """
    return leaf_value(leaf, rules, forest.games.states[tree], seat)


@_evaluate.register(RolloutLeaf)
def _roll_out(leaf: RolloutLeaf, rules: Any, forest: _Forest, tree: int, seat: int) -> int:
    states, histories, lists, rows = forest.games
    state, history, moves, counters = states[tree], histories[tree], lists[tree], rows[tree]
    settle(rules, state, history, moves, counters)
    play_out(rules, leaf.policies, forest.seating, state, history, moves, counters)
    return 0


@kernel
def _grow_in_turn(
    rules: Any,
    leaf: Any,
    plan: _TreePlan,
    forest: _Forest,
    batch: Batch,
    games: Array,
    numbers: tuple[int, int],
    counts: Array,
    thoughts: Thoughts,
) -> None:
    """For each game, grow the trees whose numbers are in a range, and add up their statistics."""
    first, stop = numbers
    for index, game in enumerate(games):
        alone = games[index : index + 1]
        started, share = nanoseconds(), plan.nanoseconds // plan.trees
        for number in range(first, stop):
            # A tree runs one simulation however late it is, so the trees after it may get no turn.
            deadline = started + share * (number - first + 1)
            if number == first or nanoseconds() < deadline:
                forest.registers[0, :] = 0
                _simulate(rules, leaf, plan, forest, 0, batch, game, number, deadline, 0)
                _add_root_statistics(forest, batch, alone, index, counts, thoughts)


@kernel
def _resume_all(
    rules: Any,
    leaf: Any,
    plan: _TreePlan,
    forest: _Forest,
    batch: Batch,
    games: Array,
    number: int,
    values: Array,
) -> None:
    """Go on with each game's tree. `values` holds the value that each has waited for."""
    for tree, game in enumerate(games):
        _simulate(rules, leaf, plan, forest, tree, batch, game, number, NO_LIMIT, values[tree])


@inline
def _simulate(
    rules: Any,
    leaf: Any,
    plan: _TreePlan,
    forest: _Forest,
    tree: int,
    batch: Batch,
    game: int,
    number: int,
    deadline: int,
    value: int,
) -> None:
    """Run simulations until the tree is done, or waits for the `value` of a leaf.

    `number` is the tree's among those of its decision, and keys its random choices.
    """
    registers, simulations = forest.registers[tree], (plan.simulations + number) // plan.trees
    if registers[_SIMULATIONS] == 0 and not registers[_IS_WAITING]:
        _clear(forest.nodes[tree])
    while registers[_IS_WAITING] or _may_go_on(plan, forest, tree, simulations, deadline):
        if not registers[_IS_WAITING]:
            _select_and_expand(rules, plan, forest, tree, batch, game, number)
            value = _evaluate_views(leaf, rules, plan.stakes, forest, tree)
        registers[_IS_WAITING] = value == PENDING
        if registers[_IS_WAITING]:
            break
        _set_rewards(rules, plan.stakes, forest, tree, value)
        _back_up(plan, forest, tree)


@inline
def _evaluate_views(leaf: Any, rules: Any, stakes: TableStakes, forest: _Forest, tree: int) -> int:
    """Return the last mover's value. If that says nothing of the others', note each seat's too."""
    value, mover = 0, forest.registers[tree, _LAST_MOVER]
    for step in range(stakes.seats if stakes.needs_every_view else 1, 0, -1):
        if forest.games.counters[tree, COUNT]:
            seat = (mover + step - 1) % stakes.seats
            value = forest.rewards[seat] = _evaluate(leaf, rules, forest, tree, seat)
    return value


@inline
def _may_go_on(plan: _TreePlan, forest: _Forest, tree: int, most: int, deadline: int) -> bool:
    heed_signals()
    done = forest.registers[tree, _SIMULATIONS]
    is_late = plan.nanoseconds < NO_LIMIT and done > 0 and nanoseconds() >= deadline
    return done < most and not is_late and not forest.nodes[tree, 0, _PROOF]


@inline
def _select_and_expand(
    rules: Any, plan: _TreePlan, forest: _Forest, tree: int, batch: Batch, game: int, number: int
) -> None:
    """Follow the tree until a seat makes a move that is new to it, or until the game ends."""
    nodes, path, registers = forest.nodes[tree], forest.paths[tree], forest.registers[tree]
    states, histories, lists, rows = forest.games
    state, history, moves, counters = states[tree], histories[tree], lists[tree], rows[tree]
    key = draw(draw(choice_key(batch.counters[game]), number), registers[_SIMULATIONS])
    determinise(rules, batch, game, key, state, history, counters)
    copy_row(head(batch.moves[game], counters[COUNT]), moves)
    node = length = 0
    while counters[COUNT] and length < _LONGEST_PATH:
        mover, legal = counters[SEAT], head(moves, counters[COUNT])
        if mover == CHANCE:
            node = _child_for(nodes, node, legal[roll(counters, len(legal))], 0)
        else:
            node = _select_child(nodes, node, legal, plan.exploration, draw(key, 3 + length))
        if node == 0:
            break
        if mover != CHANCE:
            registers[_LAST_MOVER] = mover
        path[length, 0], path[length, 1] = node, mover
        length += 1
        _make_move(rules, state, history, moves, counters, nodes[node, _MOVE])
        if mover != CHANCE and nodes[node, _VISITS] == 0:
            break
    registers[_PATH_LENGTH] = length
    if plan.can_prove and counters[COUNT] == 0 and path[length - 1, 1] != CHANCE:
        ended = head(history, counters[LENGTH])
        nodes[node, _PROOF] = worth(rules, plan.stakes, state, ended, path[length - 1, 1])


@inline
def _make_move(
    rules: Any, state: Array, history: Array, moves: Array, counters: Array, move: int
) -> None:
    """Make one move. Unlike the arena's `step`, this stops where chance is to act."""
    play(rules, state, move)
    if counters[SEAT] != CHANCE:
        counters[PLIES] += 1
        counters[LENGTH] = remember(rules, state, history, counters[LENGTH])
    counters[COUNT] = list_moves(rules, state, head(history, counters[LENGTH]), moves)
    counters[SEAT] = turn(rules, state)


@inline
def _set_rewards(rules: Any, stakes: TableStakes, forest: _Forest, tree: int, value: int) -> None:
    """Give each seat its reward.

    A leaf's `value` is its last mover's. Partners get the same, and rivals share the opposite.
    """
    states, histories, _, rows = forest.games
    state, history, counters = states[tree], histories[tree], rows[tree]
    for seat in range(stakes.seats):
        if counters[COUNT] == 0:
            ended = head(history, counters[LENGTH])
            forest.rewards[seat] = WIN * worth(rules, stakes, state, ended, seat) // stakes.top
        elif seat == forest.registers[tree, _LAST_MOVER] or stakes.link == SAME:
            forest.rewards[seat] = value
        elif not stakes.needs_every_view:
            forest.rewards[seat] = -value // (stakes.seats - 1)


@inline
def _back_up(plan: _TreePlan, forest: _Forest, tree: int) -> None:
    nodes, path, registers = forest.nodes[tree], forest.paths[tree], forest.registers[tree]
    plies = 0
    for index in range(registers[_PATH_LENGTH] - 1, -1, -1):
        node, mover = path[index]
        nodes[node, _VISITS] += 1
        if mover != CHANCE:
            nodes[node, _TOTAL] += forest.rewards[mover]
            plies += 1
        if nodes[node, _PROOF]:
            _pass_up_proof(nodes, path, index)
    registers[_SIMULATIONS] += 1
    registers[_DEEPEST] = max(registers[_DEEPEST], plies)


@inline
def _pass_up_proof(nodes: Array, path: Array, index: int) -> None:
    """Prove a node's parent if that follows. Proofs stop at chance, which has other outcomes."""
    mover = path[index, 1]
    parent, earlier = (path[index - 1, 0], path[index - 1, 1]) if index else (0, mover)
    if earlier != CHANCE:
        proof = _proof_among_children(nodes, parent)
        nodes[parent, _PROOF] = proof if earlier == mover else -proof


@kernel
def _add_root_statistics(
    forest: _Forest, batch: Batch, games: Array, first: int, counts: Array, thoughts: Thoughts
) -> None:
    """Add each tree's root statistics to `counts` [3, turn, move], from the turn `first` on."""
    for tree, game in enumerate(games):
        nodes, child = forest.nodes[tree], 0
        for index in range(batch.counters[game, COUNT]):
            child = _child_for(nodes, 0, batch.moves[game, index], child)
            counts[0, first + tree, index] += nodes[child, _VISITS]
            counts[1, first + tree, index] += nodes[child, _TOTAL]
            counts[2, first + tree, index] += nodes[child, _PROOF]
        row = first + tree
        if thoughts.nodes[row] == 0:
            _write_line(nodes, thoughts.lines[row])
        thoughts.nodes[row] += forest.registers[tree, _SIMULATIONS]
        thoughts.depths[row] = max(thoughts.depths[row], forest.registers[tree, _DEEPEST])


@inline
def _write_line(nodes: Array, line: Array) -> None:
    node, line[0] = _best_child(nodes, 0), 0
    while node and line[0] + 1 < len(line):
        line[0] += 1
        line[line[0]], node = nodes[node, _MOVE], _best_child(nodes, node)


# One tree's nodes.


@inline
def _clear(nodes: Array) -> None:
    nodes[0, :] = 0
    nodes[0, _TREE_SIZE] = 1


@inline
def _child_for(nodes: Array, parent: int, move: int, before: int) -> int:
    """Return the child with this move, and add it if need be. Returns 0 if the tree is full.

    Moves mostly come in the same order, so the sibling that follows `before` is tried first.
    """
    child = nodes[before, _SIBLING] if before else nodes[parent, _FIRST_CHILD]
    if child and nodes[child, _MOVE] == move:
        return child
    last, child = 0, nodes[parent, _FIRST_CHILD]
    while child and nodes[child, _MOVE] != move:
        last, child = child, nodes[child, _SIBLING]
    return child or _add_child(nodes, parent, move, last)


@inline
def _add_child(nodes: Array, parent: int, move: int, last: int) -> int:
    child = nodes[0, _TREE_SIZE]
    if child == len(nodes):
        return 0
    nodes[0, _TREE_SIZE] += 1
    nodes[child, :] = 0
    nodes[child, _MOVE] = move
    if last:
        nodes[last, _SIBLING] = child
    else:
        nodes[parent, _FIRST_CHILD] = child
    return child


@inline
def _select_child(nodes: Array, parent: int, legal: Array, exploration: float, key: int) -> int:
    """Return the child with the highest UCB score, or 0 if the tree has no room for them all."""
    best, most, child = 0, -2 * _PROVED_SCORE, 0
    for index, move in enumerate(legal):
        child = _child_for(nodes, parent, move, child)
        if child == 0:
            return 0
        nodes[child, _AVAILABILITY] += 1
        score = _ucb_score(nodes[child], exploration, below(key, index, 1 << 20))
        if score > most:
            best, most = child, score
    return best


@inline
def _ucb_score(node: Array, exploration: float, tie_break: int) -> float:
    """Return the mean reward plus the exploration bonus. Untried moves come first, at random."""
    if node[_PROOF]:
        return _PROVED_SCORE * node[_PROOF]
    if node[_VISITS] == 0:
        return _UNTRIED_SCORE + tie_break
    share = 1 / node[_VISITS]
    return node[_TOTAL] * share * (1 / WIN) + exploration * math.sqrt(
        _log(node[_AVAILABILITY]) * share
    )


@inline
def _log(count: int) -> float:
    """Approximate the natural logarithm, by operations that every processor rounds alike."""
    power = highest_bit(count)
    ratio = (count - (1 << power)) / (count + (1 << power))
    return power * 0.6931471805599453 + ratio * (2 + 0.7 * ratio * ratio)


@inline
def _proof_among_children(nodes: Array, parent: int) -> int:
    """Return 1 if any child wins for its mover, -1 if all of them lose, and otherwise 0."""
    proof, child = -1, nodes[parent, _FIRST_CHILD]
    while child:
        proof, child = max(proof, nodes[child, _PROOF]), nodes[child, _SIBLING]
    return proof


@inline
def _best_child(nodes: Array, parent: int) -> int:
    """Return the child that is proved best or was visited most, or 0 if none was visited."""
    best, child = 0, nodes[parent, _FIRST_CHILD]
    while child:
        rank, to_beat = nodes[child], nodes[best]
        is_better = (rank[_PROOF], rank[_VISITS]) > (to_beat[_PROOF], to_beat[_VISITS])
        if rank[_VISITS] and (best == 0 or is_better):
            best = child
        child = rank[_SIBLING]
    return best
