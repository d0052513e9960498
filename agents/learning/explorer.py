"""The player of self-play, and the notes that it takes of its moves."""

from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.batch import COUNT, SEAT, Batch, choice_key
from ludogen.agents.player import Player, Turns, best_index
from ludogen.agents.players.net import NetworkPlayer
from ludogen.agents.search.leaves import FINE, WIN
from ludogen.agents.whole_games.order import Notes
from ludogen.games.interface import play
from ludogen.games.jit import Array, kernel
from ludogen.games.rng import below
from ludogen.games.views import copy_row

WHOLE = 1 << 16
"""Shares are counted in parts of this."""

# The columns that describe a move.
GAME, MOVER, BEST, EXPLORED = range(4)


class Journal(NamedTuple):
    """Every game's first move, then every game's second, and so on."""

    moves: Array  # [move, 4]
    after: Array  # [move, state_size]

    @classmethod
    def of(cls, notes: Notes) -> "Journal":
        best = notes.best * np.int64(FINE)
        return cls(np.column_stack([notes.games, notes.seats, best, notes.explored]), notes.after)


class Explorer(Player):
    """Plays a network's best move or, now and then, any; and takes notes of one batch of games."""

    def __init__(self, network: NetworkPlayer, exploration: int, games: int) -> None:
        self.network, self.exploration = network, exploration
        self.uses_evaluator = network.uses_evaluator
        self._made = np.zeros(games, np.int64)
        nothing = np.empty((0, network.encoding.game.state_size), np.int64)
        self._pages = {(0, 0): Journal(np.empty((0, 4), np.int64), nothing)}

    def choose(self, turns: Turns) -> Array:
        count, values = len(turns.games), self.network.values(turns, 0)
        chosen, moves = np.empty(count, np.int64), np.empty((count, 4), np.int64)
        after = np.empty((count, turns.game.state_size), np.int64)
        rules, batch = turns.game.rules, turns.batch
        _choose(rules, batch, turns.games, values, self.exploration, chosen, moves, after)
        # The parts of a batch may run ahead of each other, which must not change the lessons.
        self._made[turns.games] += 1
        self._pages[self._made[turns.games[0]], turns.games[0]] = Journal(moves, after)
        return chosen

    def journal(self) -> Journal:
        pages = (self._pages[place] for place in sorted(self._pages))
        return Journal(*map(np.concatenate, zip(*pages, strict=True)))


@kernel
def _choose(
    rules: Any,
    batch: Batch,
    games: Array,
    values: Array,
    exploration: int,
    chosen: Array,
    moves: Array,
    after: Array,
) -> None:
    for own, game in enumerate(games):
        counters, notes = batch.counters[game], moves[own]
        key, count = choice_key(counters), counters[COUNT]
        best = best_index(values[own, :count], key)
        index = below(key, 1, count) if below(key, 0, WHOLE) < exploration else best
        notes[GAME], notes[MOVER], notes[EXPLORED] = game, counters[SEAT], index != best
        notes[BEST] = max(-WIN, min(values[own, best], WIN))
        chosen[own] = batch.moves[game, index]
        copy_row(batch.states[game], after[own])
        play(rules, after[own], chosen[own])
