"""The player of self-play, and the notes that it takes of its moves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.agents.arena.batch import COUNT, SEAT, Batch, choice_key
from ludogen.agents.arena.player import Player, Turns, ValuingPlayer, best_index
from ludogen.agents.search.leaves import WIN
from ludogen.games import Array, below, kernel, play
from ludogen.games.core.arrays import copy_row

WHOLE = 1 << 16
"""Shares are counted in parts of this."""

# The columns of a move's notes. The state after the move fills the rest.
MOVER, BEST, EXPLORED, AFTER = range(4)
UNVALUED = 1 << 62
"""For `BEST`, if no search was made."""


@dataclass(frozen=True)
class Explorer(Player):
    """Plays a network's best move or, now and then, any."""

    network: ValuingPlayer
    exploration: int

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return self.network.uses_evaluator

    def choose(self, turns: Turns) -> Array:
        return self.choose_and_note(turns)[0]

    def choose_and_note(self, turns: Turns) -> tuple[Array, Array]:
        game, values = turns.game, self._values(turns)
        chosen = np.empty(len(values), np.int64)
        notes = np.empty((len(values), AFTER + game.state_size), np.int64)
        _choose(game.rules, turns.batch, turns.games, values, self.exploration, chosen, notes)
        return chosen, notes

    def _values(self, turns: Turns) -> Array:
        return self.network.values(turns, 0)


@kernel
def _choose(
    rules: Any,
    batch: Batch,
    games: Array,
    values: Array,
    exploration: int,
    chosen: Array,
    notes: Array,
) -> None:
    for own, game in enumerate(games):
        counters, row = batch.counters[game], notes[own]
        key, count = choice_key(counters), counters[COUNT]
        best = best_index(values[own, :count], key)
        index = below(key, 1, count) if below(key, 0, WHOLE) < exploration else best
        row[MOVER], row[EXPLORED] = counters[SEAT], index != best
        row[BEST] = max(-WIN, min(values[own, best], WIN))
        chosen[own] = batch.moves[game, index]
        copy_row(batch.states[game], row[AFTER:])
        play(rules, row[AFTER:], chosen[own])
