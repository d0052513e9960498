"""One life: a network plays a batch with frozen weights, learns from it, and plays on."""

import math
from dataclasses import dataclass

import numpy as np

from ludogen.agents.learning.gradient import Learner
from ludogen.agents.learning.self_play import Style, play_self
from ludogen.agents.networks.encoding import SparseEncoding
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.players.net import NetworkPlayer
from ludogen.games.jit import Array
from ludogen.games.rng import key_for


@dataclass(frozen=True)
class Lived:
    genome: Array
    games: int
    moves: int


@dataclass(frozen=True)
class Life:
    encoding: SparseEncoding
    genome: Array
    style: Style
    rate: float
    depth: int
    moves: int
    """It ends with the batch in which it has made so many."""

    batch: int
    opening_plies: int
    key: int

    def live(self, evaluator: Evaluator) -> Lived:
        learner, moves, games = Learner(self.genome), 0, 0
        while moves < self.moves:
            network = NetworkPlayer.of(self.encoding, [learner.genome()], self.depth)
            key = key_for(self.key, games)
            lessons = play_self(network, self.style, self.batch, self.opening_plies, key, evaluator)
            learner.train(*lessons, _scattered(len(lessons.targets)), self.rate)
            moves, games = moves + max(1, len(lessons.targets)), games + self.batch
        return Lived(learner.genome(), games, moves)


def _scattered(count: int) -> Array:
    """Every index once, in golden-ratio strides, so that openings and endings are well mixed."""
    stride = count * 618 // 1000 + 1
    while math.gcd(stride, count) > 1:
        stride += 1
    return np.arange(count) * stride % max(1, count)
