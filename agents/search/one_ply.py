"""Depth 1 for a judge. Nothing can be cut off, so all the leaves go to it in one batch."""

from typing import Any

import numpy as np

from ludogen.agents.batch import COUNT, LENGTH, SEAT, Batch
from ludogen.agents.player import Turns
from ludogen.agents.search.leaves import Judge, final_value
from ludogen.games.history import push
from ludogen.games.interface import is_over, play
from ludogen.games.jit import Array, kernel
from ludogen.games.views import copy_row, head


def judge_moves(turns: Turns, judge: Judge) -> Array:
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
        _scatter(judge(states[:count], viewers, owners), cells, values.reshape(-1))
    return values


@kernel
def _scatter(judged: Array, cells: Array, values: Array) -> None:
    for index, cell in enumerate(cells):
        values[cell] = judged[index]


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
