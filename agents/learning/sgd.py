"""Stochastic gradient descent for a sparse network, in integers.

A learner's weights have 12 more bits than its genome, since most steps are smaller than a
genome's last bit. The step follows the error in the result itself, as with cross-entropy, so
learning does not stall where the network is sure and wrong.
"""

import numpy as np

from ludogen.agents.networks.lanes import aligned, load, store, total, where_positive, zeros
from ludogen.agents.networks.sparse.genome import BIASES, LANES, OUTPUT_BIAS, OUTPUTS
from ludogen.agents.networks.sparse.simd import rectify, squash, sum_rows
from ludogen.games import FULL_SCALE, Array, inline, kernel

_EXTRA_BITS = 12
_STEP_BITS = 19
_LARGEST_STEP = 65535  # so that a step times a weight fits in 32 bits
_RATE_BITS = 16


class Learner:
    def __init__(self, genome: Array) -> None:
        self._weights = aligned(genome.astype(np.int32) << _EXTRA_BITS, np.int32)

    def genome(self) -> Array:
        rounded = (self._weights + (1 << _EXTRA_BITS - 1)) >> _EXTRA_BITS
        return rounded.clip(-32767, 32767).astype(np.int16)

    def train(self, features: Array, targets: Array, order: Array, rate: float) -> None:
        """Take a step toward the target of each position in `order`."""
        scaled = round(rate * (1 << _STEP_BITS + _RATE_BITS) / FULL_SCALE)
        hidden = aligned(np.zeros(self._weights.shape[1], np.int32), np.int32)
        _train(self._weights, features, targets, order, scaled, hidden)


@kernel
def _train(
    weights: Array, features: Array, targets: Array, order: Array, rate: int, hidden: Array
) -> None:
    for position in order:
        error = targets[position] - _forward(weights, features[position], hidden)
        step = (error * rate + (1 << _RATE_BITS - 1)) >> _RATE_BITS
        step = max(-_LARGEST_STEP, min(step, _LARGEST_STEP))
        _backward(weights, features[position], hidden, step)


@inline
def _forward(weights: Array, active: Array, hidden: Array) -> int:
    logits = zeros(LANES)
    for unit in range(0, len(hidden), LANES):
        units = rectify(sum_rows(weights, active, unit) >> _EXTRA_BITS)
        store(hidden, unit, units)
        logits = logits + (units * (load(weights[OUTPUTS], unit, units) >> _EXTRA_BITS) >> 10)
    return squash(total(logits) + (weights[OUTPUT_BIAS, 0] >> _EXTRA_BITS - 2))


@inline
def _backward(weights: Array, active: Array, hidden: Array, step: int) -> None:
    # A step has 19 bits after the point and a unit or a weight 12, which is 7 more than wanted.
    for unit in range(0, len(hidden), LANES):
        units = load(hidden, unit, zeros(LANES))
        outputs = load(weights[OUTPUTS], unit, units)
        change = where_positive(units, ((outputs >> _EXTRA_BITS) * step + 64) >> 7)
        store(weights[OUTPUTS], unit, outputs + ((units * step + 64) >> 7))
        store(weights[BIASES], unit, load(weights[BIASES], unit, units) + change)
        for index in range(1, active[0] + 1):
            start = len(hidden) * active[index] + unit
            store(weights, start, load(weights, start, units) + change)
    weights[OUTPUT_BIAS, 0] += step << 5
