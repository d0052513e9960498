"""Minibatch Adam for a deep network, with weight decay and a running mean of the weights."""

from typing import NamedTuple

import numpy as np

from ludogen.agents.learning.backprop import LARGEST, Scratch, add_gradient
from ludogen.agents.learning.examples import FACTS, SEARCHED, TRACED
from ludogen.agents.networks.lanes import aligned, float_zeros, load, root, store
from ludogen.agents.networks.sparse.genome import ONE
from ludogen.games import FULL_SCALE, Array, inline, kernel

# The planes of a learner's state, each of float32 and laid out as its genome is.
WEIGHTS, SQUARES, MEAN = range(3)

_WIDTH = 32
_MOMENTUM, _SQUARES_STEPS, _EPSILON = 0.9, 1000, 1e-5
# A gradient starts at this. From 0, the moments of a weight that no position touches would decay
# into denormal numbers, which are slow, and which some libraries make a process round to 0.
_TINY = 1e-15


class Regimen(NamedTuple):
    batch: int
    rate: float
    decay: float
    """Of the weights, as a share of the rate."""
    blend: float
    """The share of the traced target. The searched one has the rest."""
    smoothing: int
    """The steps over which the mean is taken."""


def state_of(genome: Array) -> Array:
    weights = genome.astype(np.float32) / ONE
    return np.stack([weights, np.zeros_like(weights), weights])


def genome_of(state: Array) -> Array:
    """The mean plays, since it is free of the noise of the last steps."""
    return np.rint(state[MEAN] * ONE).astype(np.int16)


class Adam:
    def __init__(self, state: Array, steps: int, regimen: Regimen) -> None:
        self.state, self.steps, self._regimen = aligned(state, np.float32), steps, regimen
        self._gradient = aligned(np.full(state.shape[1:], _TINY), np.float32)
        self._momentum = aligned(self._gradient, np.float32)
        room = np.zeros(state.shape[2])
        self._scratch = Scratch(*(aligned(room, kind) for kind in ("f4", "f4", "u2")))

    def train(self, examples: Array) -> float:
        """Take a step for each batch. Returns the sum of the squared errors."""
        arrays = self.state, self._gradient, self._momentum, self._scratch
        loss = _train(self._regimen, self.steps, examples, *arrays)
        self.steps += -(-len(examples) // self._regimen.batch)
        return loss


@kernel
def _train(
    regimen: Regimen,
    steps: int,
    examples: Array,
    state: Array,
    gradient: Array,
    momentum: Array,
    scratch: Scratch,
) -> float:
    loss, weights = 0.0, state[WEIGHTS]
    for start in range(0, len(examples), regimen.batch):
        for index in range(start, min(start + regimen.batch, len(examples))):
            row = examples[index]
            target = (row[SEARCHED] + regimen.blend * (row[TRACED] - row[SEARCHED])) / FULL_SCALE
            error = add_gradient(weights, gradient, scratch, row[FACTS:], target)
            loss += error * error
        steps += 1
        _step(regimen, steps, state, gradient, momentum)
    return loss


@inline
def _step(regimen: Regimen, steps: int, state: Array, gradient: Array, momentum: Array) -> None:
    # Until there is a long past, the running means weigh the present more.
    to_squares = 1 / min(steps, _SQUARES_STEPS)
    to_mean = 1 / min(1 + steps / 20, regimen.smoothing)
    weights, squares, means, like = state[WEIGHTS], state[SQUARES], state[MEAN], float_zeros(_WIDTH)
    for at in range(0, gradient.size, _WIDTH):
        slope, weight = load(gradient, at, like), load(weights, at, like)
        trend = load(momentum, at, like) * _MOMENTUM + slope * (1 - _MOMENTUM)
        square = load(squares, at, like) * (1 - to_squares) + slope * slope * to_squares
        weight = (
            weight - (trend / (root(square) + _EPSILON) + weight * regimen.decay) * regimen.rate
        )
        weight = min(max(weight, -LARGEST), LARGEST)
        store(gradient, at, like + _TINY)
        store(momentum, at, trend)
        store(squares, at, square)
        store(weights, at, weight)
        store(means, at, load(means, at, like) * (1 - to_mean) + weight * to_mean)
