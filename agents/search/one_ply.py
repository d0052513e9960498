"""Depth 1 for a `LeafEvaluator`. Nothing can be cut off, so it gets all the leaves at once."""

from typing import Any

import numpy as np

from ludogen.agents.arena.batch import COUNT, LENGTH, SEAT, Batch
from ludogen.agents.arena.player import Turns
from ludogen.agents.search.leaves import LeafEvaluator, final_value
from ludogen.games import Array, is_over, kernel, play
from ludogen.games.core.arrays import copy_row, head
from ludogen.games.history import push


def evaluate_moves(turns: Turns, evaluate: LeafEvaluator) -> Array:
    """[turn, move]: the value to the mover of the position after each move."""
    game, values = turns.game, turns.empty_values()
    most = _count_moves(turns.batch, turns.games)
    states = np.empty((most, game.state_size), np.int64)
    origins, spare = np.empty((3, most), np.int64), np.empty(game.max_moves, np.int64)
    count = _expand(
        game.rules, game.seats, turns.batch, turns.games, spare, states, origins, values
    )
    if count:
        viewers, owners, cells = origins[:, :count]
        _scatter(evaluate(states[:count], viewers, owners), cells, values.reshape(-1))
    return values


@kernel
def _scatter(evaluated: Array, cells: Array, values: Array) -> None:
    for index, cell in enumerate(cells):
        values[cell] = evaluated[index]


@kernel
def _count_moves(batch: Batch, games: Array) -> int:
    count = 0
    for game in games:
        count += batch.counters[game, COUNT]
    return count


@kernel
def _expand(
    rules: Any,
    seats: int,
    batch: Batch,
    games: Array,
    spare: Array,
    states: Array,
    origins: Array,
    values: Array,
) -> int:
    """Value the moves that end a game, and list the others' states, seats, turns and cells."""
    count = 0
    for own, game in enumerate(games):
        counters, history = batch.counters[game], batch.histories[game]
        for index in range(counters[COUNT]):
            state, seat = states[count], counters[SEAT]
            copy_row(batch.states[game], state)
            play(rules, state, batch.moves[game, index])
            seen = head(history, push(rules, state, history, counters[LENGTH]))
            if is_over(rules, state, seen, spare):
                values[own, index] = final_value(rules, state, seen, seat, seats, 0)
            else:
                origins[0, count], origins[1, count] = seat, own
                origins[2, count] = own * values.shape[1] + index
                count += 1
    return count
