"""The player of searched self-play. It spends no nodes where there is little to learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.agents.arena.batch import ABANDON, CHOICE, COUNT, PLIES, Batch, choice_key
from ludogen.agents.arena.player import Turns
from ludogen.agents.learning.explorer import BEST, EXPLORED, UNVALUED, Explorer
from ludogen.agents.search.leaves import WIN
from ludogen.games import Array, below, inline, kernel
from ludogen.games.core.arrays import head
from ludogen.games.interface import is_capture

# Two more columns of a move's notes, after all the others.
WAS_TENSE, IS_ABANDONED = -2, -1
EXTRA_COLUMNS = 2

_DECIDED, _LEVEL, _LONG_PLIES = WIN * 85 // 100, WIN * 4 // 100, 60
# One game in so many is played out regardless, so that the network finds out where it was wrong.
_PLAYED_OUT_ODDS, _ABANDON_ODDS = 4, 6
# Past so many plies, any other is half as likely to last twice as long. Otherwise long endings
# would crowd out the openings, where most games are decided.
_SURE_PLIES = 12


@dataclass(frozen=True)
class Labeller(Explorer):
    may_abandon: bool
    """Whether it may give up a game that seems decided or grows long."""

    def choose_and_note(self, turns: Turns) -> tuple[Array, Array]:
        chosen, plain = super().choose_and_note(turns)
        notes = np.hstack([plain, np.zeros((len(plain), EXTRA_COLUMNS), np.int64)])
        _amend(turns.game.rules, self.may_abandon, turns.batch, turns.games, chosen, notes)
        return chosen, notes

    def _values(self, turns: Turns) -> Array:
        values = turns.empty_values()
        choices = np.flatnonzero(turns.batch.counters[turns.games, COUNT] > 1)
        if len(choices):
            values[choices] = super()._values(turns.subset(choices))
        return values


@kernel
def _amend(
    rules: Any, may_abandon: bool, batch: Batch, games: Array, chosen: Array, notes: Array
) -> None:
    for own, game in enumerate(games):
        counters, row = batch.counters[game], notes[own]
        legal = head(batch.moves[game], counters[COUNT])
        row[WAS_TENSE] = _are_all_captures(rules, batch.states[game], legal)
        if len(legal) == 1:
            row[BEST] = UNVALUED
        elif may_abandon and _gives_up(counters, abs(row[BEST])):
            # As at an exploring move, the search's value stands for all that would follow.
            chosen[own], row[EXPLORED], row[IS_ABANDONED] = ABANDON, True, True


@inline
def _are_all_captures(rules: Any, state: Array, legal: Array) -> bool:
    for move in legal:
        if not is_capture(rules, state, move):
            return False
    return True


@inline
def _gives_up(counters: Array, lead: int) -> bool:
    if below(counters[CHOICE], -1, _PLAYED_OUT_ODDS) == 0:
        return False
    plies, key = counters[PLIES], choice_key(counters)
    is_settled = lead > _DECIDED or (lead < _LEVEL and plies > _LONG_PLIES)
    is_overlong = plies > _SURE_PLIES and below(key, -2, plies) == 0
    return is_overlong or (is_settled and below(key, -1, _ABANDON_ODDS) == 0)
