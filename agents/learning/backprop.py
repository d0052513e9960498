"""Backpropagation: the gradient of a sparse network's loss for one position.

Weights and gradients are floats, laid out as the genome is. The loss is like cross-entropy: its
slope is the error in the output itself, so learning does not stall where the network is sure and
wrong. All arithmetic is in 32 bits, and `agents/gpu/training.cl` repeats it in the same order.
"""

from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.networks.lanes import (
    Lanes,
    float_zeros,
    load,
    positive_bits,
    store,
    total,
    where_positive,
)
from ludogen.agents.networks.sparse.genome import BIASES, DIRECT, SECOND_UNITS, TOP, UNIT_WEIGHT
from ludogen.games import Array, inline
from ludogen.games.core.arrays import head
from ludogen.games.core.bits import lowest_bit

LARGEST = 32767 / UNIT_WEIGHT
"""The largest weight that a genome can hold, and the largest value of a unit."""
WIDTH = 64
"""The first layer's units are taken this many at a time, so it must have a multiple of this."""

# With a plain number beside it, numba would widen a float to 64 bits.
_ZERO, _ONE, _TWO_THIRDS = np.float32(0), np.float32(1), np.float32(2 / 3)


class Scratch(NamedTuple):
    """Working space, in which each array has an entry for each unit of the first layer."""

    units: Array  # the unit's value
    errors: Array  # the error that the second layer passes back to the unit
    live: Array  # the numbers of the units that are above 0


@inline
def add_gradient(
    weights: Array,
    second: int,
    active: Array,
    target: float,
    scratch: Scratch,
    gradient: Array,
    for_facts: Array,
) -> float:
    """Find one position's gradient, and return the error of the output.

    The rows of all its true facts have the same gradient, which is written to `for_facts`. That of
    the rows after the facts' is added to `gradient`, which has only those rows.
    `active` holds the number of true facts and then their numbers. `target` is from -1 to 1.
    """
    logit, count = _first_layer(weights, second, scratch, active)
    top = weights[TOP]
    if second:
        live, links = head(scratch.live, count), TOP - SECOND_UNITS
        units = _second_layer(top, weights[links], scratch.units, live)
        outputs = load(top, SECOND_UNITS, units)
        error = _squash(logit + total(units * outputs) + top[2 * second]) - target
        errors = where_positive(units, outputs * error)
        _add(gradient[TOP], SECOND_UNITS, units * error)
        _add(gradient[TOP], 0, errors)
        _back_through_links(weights[links], gradient[links], scratch, live, errors)
    else:
        error = _squash(logit + top[0]) - target
    gradient[TOP, 2 * second] += error
    _back_to_facts(weights[DIRECT - second], second, gradient, scratch, for_facts, error)
    return error


@inline
def _add(row: Array, start: int, change: Lanes) -> None:
    store(row, start, load(row, start, change) + change)


@inline
def _rectify(sums: Lanes) -> Lanes:
    return min(max(sums, 0), LARGEST)


@inline
def _squash(logit: Any) -> Any:
    z = abs(logit)
    p = z + z * z * (_ONE + z * _TWO_THIRDS)
    return (p if logit > 0 else -p) / (_ONE + p)


@inline
def _first_layer(weights: Array, second: int, scratch: Scratch, active: Array) -> tuple[Any, int]:
    """Fill in the units and list the live ones. Return their part of the logit, and their count."""
    hidden, logit, count = weights.shape[1], _ZERO, 0
    for unit in range(0, hidden, WIDTH):
        sums = load(weights[BIASES - second], unit, float_zeros(WIDTH))
        for index in range(1, active[0] + 1):
            sums = sums + load(weights, hidden * active[index] + unit, sums)
        units = _rectify(sums)
        store(scratch.units, unit, units)
        logit += total(units * load(weights[DIRECT - second], unit, units))
        bits = positive_bits(units) if second else 0
        while bits:
            scratch.live[count] = unit + lowest_bit(bits)
            bits &= bits - 1
            count += 1
    return logit, count


@inline
def _second_layer(biases: Array, links: Array, units: Array, live: Array) -> Lanes:
    sums = load(biases, 0, float_zeros(SECOND_UNITS))
    for unit in live:
        sums = sums + load(links, SECOND_UNITS * unit, sums) * units[unit]
    return _rectify(sums)


@inline
def _back_through_links(
    links: Array, gradient: Array, scratch: Scratch, live: Array, errors: Lanes
) -> None:
    for unit in live:
        scratch.errors[unit] = total(load(links, SECOND_UNITS * unit, errors) * errors)
        _add(gradient, SECOND_UNITS * unit, errors * scratch.units[unit])


@inline
def _back_to_facts(
    direct: Array, second: int, gradient: Array, scratch: Scratch, for_facts: Array, error: float
) -> None:
    for unit in range(0, len(direct), WIDTH):
        units = load(scratch.units, unit, float_zeros(WIDTH))
        errors = load(scratch.errors, unit, units) + load(direct, unit, units) * error
        change = where_positive(units, errors)
        _add(gradient[DIRECT - second], unit, units * error)
        _add(gradient[BIASES - second], unit, change)
        store(for_facts, unit, change)
