"""A batch of games that a network plays against itself, turned into positions and targets.

The targets are TD(lambda) returns. The trace is cut at an exploring move, so a network learns the
value of playing its best.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena import Schedule, play_games
from ludogen.agents.batch import COUNT, SEAT, Batch, choice_key
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.player import Player, Turns, best_index
from ludogen.agents.players.net import NetworkPlayer
from ludogen.agents.search.leaves import FINE, WIN
from ludogen.games.interface import FULL_SCALE, play
from ludogen.games.jit import Array, kernel
from ludogen.games.rng import below, draw_many, key_for
from ludogen.games.views import copy_row

_WHOLE = 1 << 16
# The columns that describe a move.
_GAME, _SEAT, _BEST, _EXPLORED = range(4)


@dataclass(frozen=True)
class Style:
    """How a learner plays and draws lessons. Each is a share, from 0 to 1."""

    exploration: float
    trace: float
    discount: float


class Lessons(NamedTuple):
    features: Array  # [move, 1 + max_active]: the position after it, as its mover sees that
    targets: Array  # [move]


def play_self(
    network: NetworkPlayer, style: Style, games: int, opening: int, key: int, evaluator: Evaluator
) -> Lessons:
    game, player = network.encoding.game, _Explorer(network, round(style.exploration * _WHOLE))
    seating = np.zeros((games, game.seats), np.int64)
    luck, choice = (draw_many(key_for(key, use), np.arange(games)) for use in ("luck", "choice"))
    outcomes = play_games(
        game, [player], Schedule(seating, seating, luck, choice, opening), evaluator
    )
    returns = (outcomes.points() - (game.seats - 1)) * (FULL_SCALE * FINE // (game.seats - 1))
    moves = np.concatenate(player.moves)
    targets = np.empty(len(moves), np.int64)
    # With hidden cards or more seats, one seat's view says too little about another's chances.
    is_duel = game.seats == 2 and not game.has_secrets
    trace, discount = round(style.trace * _WHOLE), round(style.discount * _WHOLE)
    _look_back(moves, returns, is_duel, trace, discount, targets)
    return Lessons(np.concatenate(player.features), targets)


class _Explorer(Player):
    """Plays a network's best move or, now and then, any; and takes notes."""

    def __init__(self, network: NetworkPlayer, exploration: int) -> None:
        self.moves = [np.empty((0, 4), np.int64)]
        nothing = np.empty((0, network.encoding.game.state_size), np.int64)
        self.features = [network.encoding.features(nothing, np.empty(0, np.int64))]
        self._network, self._exploration = network, exploration

    def choose(self, turns: Turns) -> Array:
        count, values = len(turns.games), self._network.values(turns, 0)
        chosen, moves = np.empty(count, np.int64), np.empty((count, 4), np.int64)
        after = np.empty((count, turns.game.state_size), np.int64)
        rules, batch = turns.game.rules, turns.batch
        _choose(rules, batch, turns.games, values, self._exploration, chosen, moves, after)
        self.moves.append(moves)
        self.features.append(self._network.encoding.features(after, moves[:, _SEAT].copy()))
        return chosen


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
        index = below(key, 1, count) if below(key, 0, _WHOLE) < exploration else best
        notes[_GAME], notes[_SEAT], notes[_EXPLORED] = game, counters[SEAT], index != best
        notes[_BEST] = max(-WIN, min(values[own, best], WIN))
        chosen[own] = batch.moves[game, index]
        copy_row(batch.states[game], after[own])
        play(rules, after[own], chosen[own])


@kernel
def _look_back(
    moves: Array, returns: Array, is_duel: bool, trace: int, discount: int, targets: Array
) -> None:
    """From the last move to the first. `returns` is [game, seat], and starts as the results."""
    for index in range(len(moves) - 1, -1, -1):
        game, seat, best = moves[index, _GAME], moves[index, _SEAT], moves[index, _BEST]
        target = returns[game, seat]
        targets[index] = (target + FINE // 2) // FINE
        blend = best if moves[index, _EXPLORED] else best + (target - best) * trace // _WHOLE
        returns[game, seat] = blend * discount // _WHOLE
        if is_duel:
            returns[game, 1 - seat] = -returns[game, seat]
