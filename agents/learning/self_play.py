"""A batch of games that a network plays against itself, turned into positions and targets.

The targets are TD(lambda) returns. The trace is cut at an exploring move, so a network learns the
value of playing its best.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.learning.explorer import AFTER, BEST, EXPLORED, MOVER, WHOLE, Explorer
from ludogen.agents.search.leaves import FINE
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games import FULL_SCALE, Array, kernel


@dataclass(frozen=True)
class Style:
    """How a learner plays and sets its targets. Each is a share, from 0 to 1."""

    exploration: float
    trace: float
    discount: float


class Samples(NamedTuple):
    features: Array  # [move, 1 + max_active]: the position after it, as its mover sees that
    targets: Array  # [move]


def play_self(
    network: NetworkPlayer, style: Style, games: int, opening: int, key: int, context: Context
) -> Samples:
    game, player = network.architecture.game, Explorer(network, round(style.exploration * WHOLE))
    numbers, seating, log = np.arange(games), np.zeros((games, game.seats), np.int64), Log()
    schedule = Schedule.of(Keys.of(key), numbers, numbers, seating, opening_plies=opening)
    outcomes = play_games(game, [player], schedule, context, log)
    returns = (outcomes.points() - (game.seats - 1)) * (FULL_SCALE * FINE // (game.seats - 1))
    rows, _, notes = log.noted(AFTER + game.state_size)
    assert notes is not None
    targets = np.empty(len(rows), np.int64)
    # With hidden cards or more seats, one seat's view says too little about another's chances.
    is_duel = game.seats == 2 and not game.has_secrets
    trace, discount = round(style.trace * WHOLE), round(style.discount * WHOLE)
    _look_back(rows, notes, returns, is_duel, trace, discount, targets)
    features = network.architecture.features(notes[:, AFTER:].copy(), notes[:, MOVER].copy())
    return Samples(features, targets)


@kernel
def _look_back(
    games: Array,
    notes: Array,
    returns: Array,
    is_duel: bool,
    trace: int,
    discount: int,
    targets: Array,
) -> None:
    """From the last move to the first. `returns` is [game, seat], and starts as the results."""
    for index in range(len(games) - 1, -1, -1):
        game, seat, best = games[index], notes[index, MOVER], notes[index, BEST]
        target = returns[game, seat]
        targets[index] = (target + FINE // 2) // FINE
        blend = best if notes[index, EXPLORED] else best + (target - best) * trace // WHOLE
        returns[game, seat] = blend * discount // WHOLE
        if is_duel:
            returns[game, 1 - seat] = -returns[game, seat]
