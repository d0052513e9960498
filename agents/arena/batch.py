"""Many games in progress, a row each, and the kernels that move them on."""

from typing import Any, NamedTuple

import numpy as np

from ludogen.games.core.arrays import head
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.history import history_size, remember
from ludogen.games.interface import (
    CHANCE,
    Game,
    is_cut_off,
    list_moves,
    payoff,
    place,
    play,
    search_key,
    setup,
    state_hash,
    turn,
)
from ludogen.games.position import Position
from ludogen.games.rng import below, draw

# The columns of `Batch.counters`.
LUCK = 0  # the key of the deal and the dice
CHOICE = 1  # the key of the players' choices, apart from luck so that choosing disturbs no die
ROLLS = 2  # how often chance has acted
PLIES = 3  # how often a seat has moved
LENGTH = 4  # the entries in the game's stack of hashes
COUNT = 5  # the number of legal moves: 0 once the game is over
SEAT = 6  # the seat to move
GAME_HASH = 7  # a hash of the start and of every move since
COUNTERS = 8

ABANDON = -(1 << 62)
"""A player returns this in place of a move to end a game early. Its places then mean nothing."""


# glibc hands a freed array back to the system unless it has seen a larger one freed. Faulting in
# each ply's arrays afresh took a fifth of the time.
np.empty(24 << 20, np.uint8)


class Batch(NamedTuple):
    """Games in progress, one in each row.

    Between plies, every game is over or waits for a seat: chance has already acted.
    """

    states: Array  # [game, state_size]
    histories: Array  # [game, history_size]
    moves: Array  # [game, max_moves]: the legal ones come first
    counters: Array  # [game, COUNTERS]


def empty_batch(game: Game, size: int) -> Batch:
    """Allocate a batch for `size` games, which are still to be dealt."""
    return Batch(
        np.zeros((size, game.state_size), np.int64),
        np.empty((size, history_size(game)), np.int64),
        np.empty((size, game.max_moves), np.int64),
        np.zeros((size, COUNTERS), np.int64),
    )


def batch_of(position: Position, choice_key: int) -> Batch:
    """Return a batch that holds just this position. `choice_key` keys its players' choices."""
    batch = empty_batch(position.game, 1)
    legal, history = position.legal(), position.history
    batch.states[0] = position.state
    batch.histories[0, : len(history)] = history
    batch.moves[0, : len(legal)] = legal
    counters = [choice_key, len(history), len(legal), position.turn]
    batch.counters[0, [CHOICE, LENGTH, COUNT, SEAT]] = counters
    return batch


@inline
def choice_key(counters: Array) -> int:
    """Return the random key for the mover's choices at this ply, given the game's counters."""
    return draw(counters[CHOICE], counters[PLIES])


@inline
def roll(counters: Array, outcomes: int) -> int:
    """Draw the game's next roll from its luck, and return an index below `outcomes`."""
    counters[ROLLS] += 1
    return below(counters[LUCK], counters[ROLLS] - 1, outcomes)


@inline
def settle(rules: Any, state: Array, history: Array, moves: Array, counters: Array) -> None:
    """Let chance act until a seat must choose or the game is over."""
    while True:
        count = list_moves(rules, state, head(history, counters[LENGTH]), moves)
        seat = turn(rules, state)
        if count == 0 or seat != CHANCE:
            break
        play(rules, state, moves[roll(counters, count)])
    counters[COUNT], counters[SEAT] = count, seat


@inline
def step(
    rules: Any, state: Array, history: Array, moves: Array, counters: Array, move: int
) -> None:
    """Make a seat's move in one game, given the game's rows, and then let chance act."""
    play(rules, state, move)
    finish_step(rules, state, history, moves, counters, move)


@inline
def finish_step(
    rules: Any, state: Array, history: Array, moves: Array, counters: Array, move: int
) -> None:
    """Do the rest of `step`, for a move that has been made in the state."""
    counters[PLIES] += 1
    counters[GAME_HASH] = draw(counters[GAME_HASH], move)
    counters[LENGTH] = remember(rules, state, history, counters[LENGTH])
    settle(rules, state, history, moves, counters)


@kernel
def deal(rules: Any, batch: Batch) -> None:
    """Set up every game's first state from its luck."""
    for game in range(len(batch.states)):
        # The draws numbered from 0 up are the dice's, so the deal takes number -1.
        setup(rules, batch.states[game], draw(batch.counters[game, LUCK], -1))


@kernel
def begin(rules: Any, batch: Batch) -> None:
    """Start every game from the state in its row."""
    for game in range(len(batch.states)):
        state, history, counters = batch.states[game], batch.histories[game], batch.counters[game]
        counters[GAME_HASH] = state_hash(rules, state)
        counters[LENGTH] = remember(rules, state, history, 0)
        settle(rules, state, history, batch.moves[game], counters)


@kernel
def advance(rules: Any, batch: Batch, games: Array, chosen: Array) -> None:
    """Make the move `chosen[i]` in the row `games[i]`, for each i."""
    states, histories, moves, counters = batch
    for index, game in enumerate(games):
        if chosen[index] == ABANDON:
            counters[game, COUNT] = 0
        else:
            step(rules, states[game], histories[game], moves[game], counters[game], chosen[index])


@kernel
def write_places(rules: Any, batch: Batch, places: Array) -> None:
    """Fill `places[game, seat]` for a batch whose games have ended."""
    for game in range(len(places)):
        history = batch.histories[game, : batch.counters[game, LENGTH]]
        for seat in range(places.shape[1]):
            places[game, seat] = place(rules, batch.states[game], history, seat)


@kernel
def hash_endings(rules: Any, batch: Batch) -> None:
    """Mix each game's last state into its hash, so that games which differ only in dice differ."""
    for game, counters in enumerate(batch.counters):
        counters[GAME_HASH] = draw(counters[GAME_HASH], search_key(rules, batch.states[game]))


@kernel
def write_payoffs(rules: Any, batch: Batch, games: Array, payoffs: Array) -> None:
    """Fill `payoffs[game, seat]` for those of a batch's `games` that were played to their ends."""
    for game in games:
        history = batch.histories[game, : batch.counters[game, LENGTH]]
        for seat in range(payoffs.shape[1]):
            payoffs[game, seat] = payoff(rules, batch.states[game], history, seat)


@kernel
def mark_cut_off(rules: Any, batch: Batch, games: Array, cut_off: Array) -> None:
    """Mark in `cut_off[game]` those of a batch's finished `games` that a length limit ended."""
    for game in games:
        history = batch.histories[game, : batch.counters[game, LENGTH]]
        cut_off[game] = is_cut_off(rules, batch.states[game], history)
