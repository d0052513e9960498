"""A batch of games that a network plays against itself, turned into positions and targets."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.learning.explorer import AFTER, WHOLE, Explorer
from ludogen.agents.learning.targets import NotedMoves
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games import Array, Game


@dataclass(frozen=True)
class Style:
    """How a learner plays and sets its targets. Each is a share, from 0 to 1."""

    exploration: float
    trace: float
    discount: float


class Samples(NamedTuple):
    features: Array  # [move, 1 + max_active]: the position after it, as its mover sees that
    targets: Array  # [move]


def lone_schedule(game: Game, games: int, opening: int, key: int) -> Schedule:
    """One player takes every seat."""
    numbers, seating = np.arange(games), np.zeros((games, game.seats), np.int64)
    return Schedule.of(Keys.of(key), numbers, numbers, seating, opening_plies=opening)


def play_self(
    network: NetworkPlayer, style: Style, games: int, opening: int, key: int, context: Context
) -> Samples:
    game, player = network.architecture.game, Explorer(network, round(style.exploration * WHOLE))
    schedule, log = lone_schedule(game, games, opening, key), Log()
    outcomes = play_games(game, [player], schedule, context, log)
    moves = NotedMoves.of(log, outcomes, AFTER + game.state_size)
    features = moves.features(network.architecture, slice(None))
    return Samples(features, moves.targets(game, style.trace, style.discount))
