"""Where games start. Without chance, two fixed players would otherwise repeat one game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.agents.arena.batch import COUNT, LENGTH, LUCK, PLIES, Batch
from ludogen.games import Array, Game, below, draw, is_over, kernel, play
from ludogen.games.core.arrays import copy_row
from ludogen.games.history import push


@dataclass(frozen=True)
class Opening:
    """A state, and legal moves to be made from it before the players take over."""

    state: tuple[int, ...]
    moves: tuple[int, ...] = ()


def book_moves(openings: Sequence[Opening]) -> Iterator[tuple[Array, Array]]:
    """For each ply, the games whose opening lasts that long, and their moves."""
    games = list(range(len(openings)))
    ply = 0
    while games := [game for game in games if ply < len(openings[game].moves)]:
        yield np.array(games), np.array([openings[game].moves[ply] for game in games], np.int64)
        ply += 1


def random_moves(game: Game, batch: Batch, plies: int) -> Iterator[tuple[Array, Array]]:
    """For each ply, games and moves drawn from their luck. The caller makes them as it goes."""
    state, spare = np.empty(game.state_size, np.int64), np.empty(game.max_moves, np.int64)
    games = np.arange(len(batch.states))
    for _ in range(plies):
        chosen, found = np.empty(len(games), np.int64), np.zeros(len(games), np.bool_)
        _draw_moves(game.rules, batch, games, state, spare, chosen, found)
        games = games[found]
        yield games, chosen[found]


@kernel
def _draw_moves(
    rules: Any, batch: Batch, games: Array, state: Array, spare: Array, chosen: Array, found: Array
) -> None:
    """A random move for each game, passing over any that would end it."""
    for index, game in enumerate(games):
        counters, history = batch.counters[game], batch.histories[game]
        first = below(draw(counters[LUCK], -2), counters[PLIES], counters[COUNT])
        for offset in range(counters[COUNT]):
            chosen[index] = batch.moves[game, (first + offset) % counters[COUNT]]
            copy_row(batch.states[game], state)
            play(rules, state, chosen[index])
            length = push(rules, state, history, counters[LENGTH])
            if not is_over(rules, state, history[:length], spare):
                found[index] = True
                break


def default_opening_plies(game: Game) -> int:
    return 0 if game.has_chance else game.opening_plies
