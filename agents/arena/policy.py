"""Policies: players cheap enough to play whole games, and rollouts, inside one kernel.

A policy is a `NamedTuple` of its options, whose class has registered a version of `pick`.
`PolicyPlayer` makes a player of it.
"""

from typing import Any, NamedTuple

from numba.extending import overload

from ludogen.agents.arena.batch import COUNT, COUNTERS, PLIES, SEAT, Batch, choice_key, step
from ludogen.games.core.arrays import copy_row, head, local_row
from ludogen.games.core.jit import Array, inline, kernel, required
from ludogen.games.foreign.in_memory import enter_memory, leave_memory
from ludogen.games.foreign.rules import PATH, ForeignRules
from ludogen.games.interface import MAX_PLIES, list_moves
from ludogen.games.rng import scale


@required
def pick(policy: Any, rules: Any, state: Array, legal: Array, key: int) -> int:
    """Return one of the `legal` moves of `state`. `key` holds fresh random bits for this move."""
    raise NotImplementedError


class RandomPolicy(NamedTuple):
    """Picks each legal move with the same chance."""


@pick.register(RandomPolicy)
def _pick_random(policy: RandomPolicy, rules: Any, state: Array, legal: Array, key: int) -> int:
    return legal[scale(key, len(legal))]


def _pick_by(policies: Any, index: int, rules: Any, state: Array, legal: Array, key: int) -> int:
    """Stands for `pick(policies[index], ...)`, which numba cannot type if their classes differ."""
    raise NotImplementedError


@overload(_pick_by, jit_options={"forceinline": True}, strict=False)
def _unroll(*types: Any) -> Any:
    def only(policies: Any, index: int, rules: Any, state: Any, legal: Any, key: int) -> int:
        return pick(policies[0], rules, state, legal, key)

    def by_index(policies: Any, index: int, rules: Any, state: Any, legal: Any, key: int) -> int:
        return pick(policies[index], rules, state, legal, key)

    def by_branch(policies: Any, index: int, rules: Any, state: Any, legal: Any, key: int) -> int:
        if index == 0:
            return pick(policies[0], rules, state, legal, key)
        return _pick_by(policies[1:], index - 1, rules, state, legal, key)

    if len(types[0]) == 1:
        return only
    return by_index if len(set(types[0])) == 1 else by_branch


@inline
def play_out(
    rules: Any,
    policies: Any,
    seating: Array,
    state: Array,
    history: Array,
    moves: Array,
    counters: Array,
) -> None:
    """Finish one game, in which `policies[seating[seat]]` plays for each seat."""
    _try_in_memory(rules, policies, seating, state, history, moves, counters)
    _play_on(rules, policies, seating, state, history, moves, counters)


def _try_in_memory(*arguments: Any) -> None:
    """Finish a random game of a compiled class in its own memory, or leave the game as it was."""
    raise NotImplementedError


@overload(_try_in_memory, jit_options={"forceinline": True, "_nrt": False}, strict=False)
def _choose_attempt(*types: Any) -> Any:
    def attempt(
        rules: Any, policies: Any, seating: Any, state: Any, history: Any, moves: Any, counters: Any
    ) -> None:
        in_memory = enter_memory(rules, state)
        if len(in_memory.header):
            path_header, tried = local_row(PATH), local_row(COUNTERS)
            copy_row(head(state, PATH), path_header)
            copy_row(head(counters, COUNTERS), tried)
            _play_on(in_memory, policies, seating, state, history, moves, tried)
            if leave_memory(in_memory, state):
                copy_row(tried, counters)
            else:
                copy_row(path_header, state)
                list_moves(rules, state, history, moves)

    def skip(
        rules: Any, policies: Any, seating: Any, state: Any, history: Any, moves: Any, counters: Any
    ) -> None:
        pass

    is_random = all(policy.instance_class is RandomPolicy for policy in types[1])
    return attempt if is_random and types[0].instance_class is ForeignRules else skip


@inline
def _play_on(
    rules: Any,
    policies: Any,
    seating: Array,
    state: Array,
    history: Array,
    moves: Array,
    counters: Array,
) -> None:
    # A local copy of the counters can stay in registers.
    local = local_row(COUNTERS)
    copy_row(head(counters, COUNTERS), local)
    while local[COUNT] and local[PLIES] < MAX_PLIES:
        legal, key = head(moves, local[COUNT]), choice_key(local)
        move = _pick_by(policies, seating[local[SEAT]], rules, state, legal, key)
        step(rules, state, history, moves, local, move)
    copy_row(local, counters)


@kernel
def play_out_all(rules: Any, policies: Any, seating: Array, batch: Batch) -> None:
    """Finish every game of a batch, in which `policies[seating[game, seat]]` plays each seat."""
    states, histories, moves, counters = batch
    for game in range(len(states)):
        row = counters[game]
        play_out(rules, policies, seating[game], states[game], histories[game], moves[game], row)


@kernel
def pick_all(rules: Any, policy: Any, batch: Batch, games: Array, chosen: Array) -> None:
    """Write to `chosen` the policy's move in each of the rows `games`."""
    for index, game in enumerate(games):
        counters = batch.counters[game]
        legal = head(batch.moves[game], counters[COUNT])
        chosen[index] = pick(policy, rules, batch.states[game], legal, choice_key(counters))
