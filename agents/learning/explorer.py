"""The players of self-play, and the notes that they take of their moves."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludogen.agents.arena.batch import ABANDON, CHOICE, COUNT, PLIES, SEAT, Batch, choice_key
from ludogen.agents.arena.player import Player, Turns, ValuingPlayer, best_index
from ludogen.agents.search.leaves import WIN
from ludogen.games import Array, below, inline, kernel, play
from ludogen.games.core.arrays import copy_row, head
from ludogen.games.interface import is_capture

CERTAINTY = 1 << 16
"""The integer that stands for a probability, or a share, of 1."""

# The columns of a move's notes: who made it, the value of the best move, and whether another move
# was made to explore. The state after the move fills the rest.
MOVER, BEST, EXPLORED, AFTER = range(4)
# A `SelectiveExplorer` adds two columns at the end.
MUST_CAPTURE, IS_ABANDONED = -2, -1
UNVALUED = 1 << 62
"""In the column `BEST`, marks a forced move, which was not searched."""

# A game is settled once one side leads by _DECIDED, or neither by _LEVEL after _LONG_PLIES.
_DECIDED, _LEVEL, _LONG_PLIES = WIN * 85 // 100, WIN * 4 // 100, 60
# One game in _PLAYED_OUT_ODDS is played to its end regardless, so that the network finds out where
# it was wrong. Any other that is settled is abandoned at one move in _ABANDON_ODDS.
_PLAYED_OUT_ODDS, _ABANDON_ODDS = 4, 6
# Past so many plies, a game is half as likely to last twice as long. Otherwise long endings would
# crowd out the openings, where most games are decided.
_SURE_PLIES = 12


@dataclass(frozen=True)
class Explorer(Player):
    """Plays a network's best move or, at odds of `exploration` in `CERTAINTY`, a random one."""

    network: ValuingPlayer
    exploration: int
    judges_rolls: bool = field(default=False, kw_only=True)
    """Whether the luck of its games' rolls is wanted, which a device can judge as it plays."""

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return self.network.uses_evaluator

    def choose(self, turns: Turns) -> Array:
        return self.choose_and_note(turns)[0]

    def choose_and_note(self, turns: Turns) -> tuple[Array, Array]:
        game, values = turns.game, self._values(turns)
        chosen = np.empty(len(values), np.int64)
        notes = np.empty((len(values), self.note_columns(game.state_size)), np.int64)
        _choose(game.rules, turns.batch, turns.games, values, self.exploration, chosen, notes)
        return chosen, notes

    def note_columns(self, state_size: int) -> int:
        """Return the width of a row of its notes."""
        return AFTER + state_size

    def _values(self, turns: Turns) -> Array:
        return self.network.values(turns, 0)


@dataclass(frozen=True)
class SelectiveExplorer(Explorer):
    """An explorer for games without chance, which spends no search where there is little to learn.

    It does not search a forced move, and it notes which positions force a capture.
    """

    may_abandon: bool
    """Whether it may give up a game that seems decided or grows long."""

    def choose_and_note(self, turns: Turns) -> tuple[Array, Array]:
        chosen, notes = super().choose_and_note(turns)
        _amend(turns.game.rules, self.may_abandon, turns.batch, turns.games, chosen, notes)
        return chosen, notes

    def note_columns(self, state_size: int) -> int:
        return super().note_columns(state_size) - MUST_CAPTURE

    def _values(self, turns: Turns) -> Array:
        values = turns.empty_values()
        choices = np.flatnonzero(turns.batch.counters[turns.games, COUNT] > 1)
        if len(choices):
            values[choices] = super()._values(turns.subset(choices))
        return values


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
        index = below(key, 1, count) if below(key, 0, CERTAINTY) < exploration else best
        row[MOVER], row[EXPLORED] = counters[SEAT], index != best
        row[BEST] = max(-WIN, min(values[own, best], WIN))
        chosen[own] = batch.moves[game, index]
        after = head(row[AFTER:], batch.states.shape[1])
        copy_row(batch.states[game], after)
        play(rules, after, chosen[own])


@kernel
def _amend(
    rules: Any, may_abandon: bool, batch: Batch, games: Array, chosen: Array, notes: Array
) -> None:
    for own, game in enumerate(games):
        counters, row = batch.counters[game], notes[own]
        legal = head(batch.moves[game], counters[COUNT])
        row[MUST_CAPTURE] = _are_all_captures(rules, batch.states[game], legal)
        row[IS_ABANDONED] = False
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
