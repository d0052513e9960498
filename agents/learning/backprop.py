"""The gradient of a deep network's error, in floats that are laid out as its genome is.

It follows the error in the result itself, as with cross-entropy, so learning does not stall where
the network is sure and wrong.
"""

from typing import NamedTuple

from ludogen.agents.networks.deep.genome import (
    BIASES,
    DIRECT,
    LINKS,
    OUTPUT_BIAS,
    OUTPUTS,
    SECOND,
    SECOND_BIASES,
    TOP,
)
from ludogen.agents.networks.lanes import (
    Lanes,
    float_zeros,
    load,
    positive_bits,
    store,
    total,
    where_positive,
)
from ludogen.games import Array, inline
from ludogen.games.core.arrays import head
from ludogen.games.core.bits import lowest_bit

LARGEST = 32767 / 4096
"""Of a weight or a unit, in a genome."""
_WIDTH = 64


class Scratch(NamedTuple):
    """Each has an entry for each unit of the first layer."""

    units: Array
    errors: Array  # what the second layer passes back to a unit, if it is above 0
    live: Array  # a list of those that are


@inline
def add_gradient(
    weights: Array, gradient: Array, scratch: Scratch, active: Array, target: float
) -> float:
    """For one position, whose `active` facts follow their count. Returns the output's error."""
    logit, count = _first_layer(weights, scratch, active)
    live, top = head(scratch.live, count), weights[TOP]
    second = _second_layer(weights, scratch.units, live)
    outputs = load(top, OUTPUTS, second)
    error = _squash(logit + total(second * outputs) + top[OUTPUT_BIAS]) - target
    errors = where_positive(second, outputs * error)
    gradient[TOP, OUTPUT_BIAS] += error
    _add(gradient[TOP], OUTPUTS, second * error)
    _add(gradient[TOP], SECOND_BIASES, errors)
    _back_through_links(weights[LINKS], gradient[LINKS], scratch, live, errors)
    _back_to_facts(weights[DIRECT], gradient, scratch, active, error)
    return error


@inline
def _add(row: Array, start: int, change: Lanes) -> None:
    store(row, start, load(row, start, change) + change)


@inline
def _rectify(sums: Lanes) -> Lanes:
    return min(max(sums, 0), LARGEST)


@inline
def _squash(logit: float) -> float:
    z = abs(logit)
    p = z + z * z * (1 + z * (2 / 3))
    return (p if logit > 0 else -p) / (1 + p)


@inline
def _first_layer(weights: Array, scratch: Scratch, active: Array) -> tuple[float, int]:
    """Fills in the units and lists the live ones. Returns their part of the logit, and how many."""
    hidden, logit, count = weights.shape[1], 0.0, 0
    for unit in range(0, hidden, _WIDTH):
        sums = load(weights[BIASES], unit, float_zeros(_WIDTH))
        for index in range(1, active[0] + 1):
            sums = sums + load(weights, hidden * active[index] + unit, sums)
        units = _rectify(sums)
        store(scratch.units, unit, units)
        logit += total(units * load(weights[DIRECT], unit, units))
        bits = positive_bits(units)
        while bits:
            scratch.live[count] = unit + lowest_bit(bits)
            bits &= bits - 1
            count += 1
    return logit, count


@inline
def _second_layer(weights: Array, units: Array, live: Array) -> Lanes:
    sums, links = load(weights[TOP], SECOND_BIASES, float_zeros(SECOND)), weights[LINKS]
    for unit in live:
        sums = sums + load(links, SECOND * unit, sums) * units[unit]
    return _rectify(sums)


@inline
def _back_through_links(
    links: Array, gradient: Array, scratch: Scratch, live: Array, errors: Lanes
) -> None:
    for unit in live:
        scratch.errors[unit] = total(load(links, SECOND * unit, errors) * errors)
        _add(gradient, SECOND * unit, errors * scratch.units[unit])


@inline
def _back_to_facts(
    direct: Array, gradient: Array, scratch: Scratch, active: Array, error: float
) -> None:
    hidden = len(direct)
    for unit in range(0, hidden, _WIDTH):
        units = load(scratch.units, unit, float_zeros(_WIDTH))
        errors = load(scratch.errors, unit, units) + load(direct, unit, units) * error
        change = where_positive(units, errors)
        _add(gradient[DIRECT], unit, units * error)
        _add(gradient[BIASES], unit, change)
        for index in range(1, active[0] + 1):
            _add(gradient, hidden * active[index] + unit, change)
