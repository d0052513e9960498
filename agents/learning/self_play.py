"""A batch of games that a network plays against itself, turned into positions and targets.

The targets are TD(lambda) returns. The trace is cut at an exploring move, so a network learns the
value of playing its best.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena import Schedule, play_games
from ludogen.agents.learning.explorer import BEST, EXPLORED, GAME, MOVER, WHOLE, Explorer, Journal
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.players.net import NetworkPlayer
from ludogen.agents.search.leaves import FINE
from ludogen.games.interface import FULL_SCALE
from ludogen.games.jit import Array, kernel
from ludogen.games.rng import draw_many, key_for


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
    game, player = network.encoding.game, Explorer(network, round(style.exploration * WHOLE), games)
    seating = np.zeros((games, game.seats), np.int64)
    luck, choice = (draw_many(key_for(key, use), np.arange(games)) for use in ("luck", "choice"))
    outcomes = play_games(
        game, [player], Schedule(seating, seating, luck, choice, opening), evaluator
    )
    returns = (outcomes.points() - (game.seats - 1)) * (FULL_SCALE * FINE // (game.seats - 1))
    moves, after = player.journal() if outcomes.notes is None else Journal.of(outcomes.notes)
    targets = np.empty(len(moves), np.int64)
    # With hidden cards or more seats, one seat's view says too little about another's chances.
    is_duel = game.seats == 2 and not game.has_secrets
    trace, discount = round(style.trace * WHOLE), round(style.discount * WHOLE)
    _look_back(moves, returns, is_duel, trace, discount, targets)
    return Lessons(network.encoding.features(after, moves[:, MOVER].copy()), targets)


@kernel
def _look_back(
    moves: Array, returns: Array, is_duel: bool, trace: int, discount: int, targets: Array
) -> None:
    """From the last move to the first. `returns` is [game, seat], and starts as the results."""
    for index in range(len(moves) - 1, -1, -1):
        game, seat, best = moves[index, GAME], moves[index, MOVER], moves[index, BEST]
        target = returns[game, seat]
        targets[index] = (target + FINE // 2) // FINE
        blend = best if moves[index, EXPLORED] else best + (target - best) * trace // WHOLE
        returns[game, seat] = blend * discount // WHOLE
        if is_duel:
            returns[game, 1 - seat] = -returns[game, seat]
