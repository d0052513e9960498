"""Ending a game as a draw once neither side has led for a long time."""

from typing import Any

import numpy as np

from ludogen.agents.arena.batch import COUNT, Batch
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, kernel
from ludogen.games.interface import Game, estimate


def check_can_adjudicate(game: Game) -> None:
    if not estimate.is_registered(type(game.rules)):
        raise InputError(
            f"--adjudicate needs a game's own estimate of who leads, and {game.name} has none."
        )


class Adjudicator:
    """It goes by the game's `estimate`, and so treats all players alike, outside engines too."""

    def __init__(self, game: Game, batch: Batch, plies: int) -> None:
        self._game, self._batch, self._plies = game, batch, plies
        self._level_for = np.zeros(len(batch.states), np.int64)

    @property
    def drawn(self) -> Array:
        """[game]"""
        return self._level_for >= self._plies

    def after_moves(self, games: Array) -> None:
        game = self._game
        _watch(game.rules, game.seats, self._batch, games, self._plies, self._level_for)


@kernel
def _watch(
    rules: Any, seats: int, batch: Batch, games: Array, plies: int, level_for: Array
) -> None:
    for game in games:
        is_level = batch.counters[game, COUNT] > 0
        for seat in range(1, seats):
            state = batch.states[game]
            is_level &= estimate(rules, state, seat) == estimate(rules, state, 0)
        level_for[game] = (level_for[game] + 1) * is_level
        batch.counters[game, COUNT] *= level_for[game] < plies
