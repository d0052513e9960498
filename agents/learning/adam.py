"""Minibatch Adam for a sparse network, with weight decay and a running mean of the weights.

The optimiser's state is float32[3, rows, hidden]: the weights, the second moments of their
gradients, and the averaged weights, each laid out as the genome is.
"""

from typing import NamedTuple

import numpy as np

from ludogen.agents.learning.backprop import LARGEST, WIDTH, Scratch, add_gradient
from ludogen.agents.learning.replay_buffer import FACTS, SEARCHED, TRACED
from ludogen.agents.networks.lanes import aligned, float_zeros, load, root, store
from ludogen.agents.networks.sparse.genome import UNIT_WEIGHT
from ludogen.games import FULL_SCALE, Array, inline, kernel

WEIGHTS, SQUARES, MEAN = range(3)

_STEP_LANES = 32
_MOMENTUM, _SQUARES_STEPS, _EPSILON = 0.9, 1000, 1e-5
# A gradient starts at this. From 0, the moments of a weight that no position touches would decay
# into denormal numbers, which are slow, and which some libraries make a process round to 0.
_TINY = 1e-15


class OptimiserSettings(NamedTuple):
    """What a learner's steps depend on, besides its examples."""

    batch: int
    """The examples in one step."""
    rate: float
    decay: float
    """The weight decay, as a share of the rate."""
    blend: float
    """The share of the TD(lambda) return in a target. The next search's value has the rest."""
    smoothing: int
    """The most steps over which the weights are averaged."""


def state_of(genome: Array) -> Array:
    """Return the state of an optimiser that starts from a genome."""
    weights = genome.astype(np.float32) / UNIT_WEIGHT
    return np.stack([weights, np.zeros_like(weights), weights])


def genome_of(state: Array) -> Array:
    """Return the averaged weights as a genome. They are free of the noise of the last steps."""
    return np.rint(state[MEAN] * UNIT_WEIGHT).astype(np.int16)


class Adam:
    """Trains a copy of `state` after `steps` steps. `second` is the width of its second layer."""

    def __init__(self, state: Array, second: int, steps: int, settings: OptimiserSettings) -> None:
        self.steps, self._second, self._settings = steps, second, settings
        # Units whose weights are all 0 fill up the lanes. They never become live.
        self._hidden = state.shape[2]
        padded = np.pad(state, [(0, 0), (0, 0), (0, -self._hidden % WIDTH)])
        self._state = aligned(padded, np.float32)
        self._gradient = aligned(np.full(padded.shape[1:], _TINY), np.float32)
        self._momentum = aligned(self._gradient, np.float32)
        row = np.zeros(padded.shape[2])
        self._scratch = Scratch(*(aligned(row, kind) for kind in ("f4", "f4", "u2")))

    @property
    def state(self) -> Array:
        """The state after the steps so far."""
        return np.ascontiguousarray(self._state[:, :, : self._hidden])

    def train(self, examples: Array) -> float:
        """Take a step for each batch of the examples, and return the sum of the squared errors."""
        arrays = self._state, self._gradient, self._momentum, self._scratch
        loss = _train(self._settings, self._second, self.steps, examples, *arrays)
        self.steps += -(-len(examples) // self._settings.batch)
        return loss


@kernel
def _train(
    settings: OptimiserSettings,
    second: int,
    steps: int,
    examples: Array,
    state: Array,
    gradient: Array,
    momentum: Array,
    scratch: Scratch,
) -> float:
    loss, weights = 0.0, state[WEIGHTS]
    for start in range(0, len(examples), settings.batch):
        for index in range(start, min(start + settings.batch, len(examples))):
            row = examples[index]
            target = (row[SEARCHED] + settings.blend * (row[TRACED] - row[SEARCHED])) / FULL_SCALE
            error = add_gradient(weights, second, gradient, scratch, row[FACTS:], target)
            loss += error * error
        steps += 1
        _step(settings, steps, state, gradient, momentum)
    return loss


@inline
def _step(
    settings: OptimiserSettings, steps: int, state: Array, gradient: Array, momentum: Array
) -> None:
    # Until there is a long past, the running means weigh the present more.
    to_squares = 1 / min(steps, _SQUARES_STEPS)
    to_mean = 1 / min(1 + steps / 20, settings.smoothing)
    weights, squares, means = state[WEIGHTS], state[SQUARES], state[MEAN]
    like = float_zeros(_STEP_LANES)
    for at in range(0, gradient.size, _STEP_LANES):
        slope, weight = load(gradient, at, like), load(weights, at, like)
        trend = load(momentum, at, like) * _MOMENTUM + slope * (1 - _MOMENTUM)
        square = load(squares, at, like) * (1 - to_squares) + slope * slope * to_squares
        change = trend / (root(square) + _EPSILON) + weight * settings.decay
        weight = min(max(weight - change * settings.rate, -LARGEST), LARGEST)
        store(gradient, at, like + _TINY)
        store(momentum, at, trend)
        store(squares, at, square)
        store(weights, at, weight)
        store(means, at, load(means, at, like) * (1 - to_mean) + weight * to_mean)
