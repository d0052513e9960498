"""A learner's training: it plays a batch with frozen weights, learns from it, and plays on."""

import math
from dataclasses import dataclass

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.learning.self_play import Style, play_self
from ludogen.agents.learning.sgd import Learner
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games.core.jit import Array
from ludogen.games.rng import key_for


@dataclass(frozen=True)
class Trained:
    genome: Array
    games: int
    moves: int


@dataclass(frozen=True)
class Training:
    architecture: Architecture
    genome: Array
    style: Style
    rate: float
    depth: int
    moves: int
    """It ends with the batch in which it has made so many."""

    batch: int
    opening_plies: int
    key: int

    def run(self, context: Context) -> Trained:
        learner, moves, games = Learner(self.genome), 0, 0
        while moves < self.moves:
            network = NetworkPlayer.of(self.architecture, [learner.genome()], self.depth)
            key = key_for(self.key, games)
            samples = play_self(network, self.style, self.batch, self.opening_plies, key, context)
            learner.train(*samples, _scattered(len(samples.targets)), self.rate)
            moves, games = moves + max(1, len(samples.targets)), games + self.batch
        return Trained(learner.genome(), games, moves)


def _scattered(count: int) -> Array:
    """Every index once, in golden-ratio strides, so that openings and endings are well mixed."""
    stride = count * 618 // 1000 + 1
    while math.gcd(stride, count) > 1:
        stride += 1
    return np.arange(count) * stride % max(1, count)
