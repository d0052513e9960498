"""Going through a batch's games again from their log, stopping at each roll."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena.batch import (
    CHOICE,
    COUNT,
    LENGTH,
    LUCK,
    PLIES,
    SEAT,
    Batch,
    empty_batch,
    roll,
)
from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.schedule import Schedule
from ludogen.games.core.arrays import head
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.history import remember
from ludogen.games.interface import CHANCE, Game, list_moves, play, turn
from ludogen.games.rng import draw

_NO_MORE_ROLLS = -1


class Rolls(NamedTuple):
    """Games in which chance is about to pick one of the outcomes in `batch.moves`."""

    batch: Batch
    games: Array  # [roll]: rows of the batch
    fallen: Array  # [roll]: the index of the outcome that it picks


class _LoggedMoves(NamedTuple):
    moves: Array  # the seats' moves, game after game
    starts: Array  # [game + 1]: where each game's moves begin


def rolls_of(game: Game, schedule: Schedule, log: Log) -> Iterator[Rolls]:
    """Replay a batch from its log, and yield every game's first roll, then the second, and so on.

    Each `Rolls` is overwritten by the next.
    """
    size, (games, moves, _) = len(log.starts), log.moves()
    starts = np.concatenate([[0], np.bincount(games, minlength=size).cumsum()])
    logged = _LoggedMoves(moves[np.argsort(games, kind="stable")], starts)
    batch, live, fallen = empty_batch(game, size), np.arange(size), np.empty(size, np.int64)
    batch.states[:], batch.counters[:, LUCK] = log.starts, schedule.luck
    _begin(game.rules, batch)
    while count := _reach_rolls(game.rules, batch, logged, live, fallen):
        live = live[:count]
        yield Rolls(batch, live, fallen[:count])
        _play_rolls(game.rules, batch, live, fallen)


@kernel
def _begin(rules: Any, batch: Batch) -> None:
    for game, counters in enumerate(batch.counters):
        counters[LENGTH] = remember(rules, batch.states[game], batch.histories[game], 0)
        # One key for a whole deal, so that games which go the same way are judged the same way.
        counters[CHOICE] = draw(counters[LUCK], -3)


@kernel
def _reach_rolls(rules: Any, batch: Batch, logged: _LoggedMoves, live: Array, fallen: Array) -> int:
    """Play each game on to its next roll. Drop from `live` those with none, and count the rest."""
    count = 0
    for index in range(len(live)):
        game = live[index]
        moves = logged.moves[logged.starts[game] : logged.starts[game + 1]]
        live[count], fallen[count] = game, _reach_roll(rules, batch, game, moves)
        count += fallen[count] != _NO_MORE_ROLLS
    return count


@inline
def _reach_roll(rules: Any, batch: Batch, game: int, moves: Array) -> int:
    state, history, counters = batch.states[game], batch.histories[game], batch.counters[game]
    while True:
        count = list_moves(rules, state, head(history, counters[LENGTH]), batch.moves[game])
        counters[COUNT], counters[SEAT] = count, turn(rules, state)
        if count and counters[SEAT] == CHANCE:
            return roll(counters, count)
        # A forfeit or an adjudication ends a game that the rules would go on with.
        if counters[PLIES] == len(moves):
            return _NO_MORE_ROLLS
        play(rules, state, moves[counters[PLIES]])
        counters[PLIES] += 1
        counters[LENGTH] = remember(rules, state, history, counters[LENGTH])


@kernel
def _play_rolls(rules: Any, batch: Batch, games: Array, fallen: Array) -> None:
    for index, game in enumerate(games):
        play(rules, batch.states[game], batch.moves[game, fallen[index]])
