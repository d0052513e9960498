"""Sparse networks on the CPU, with the hidden units in SIMD lanes. `reference.py` defines them."""

import numpy as np

from ludogen.agents.networks.lanes import (
    Lanes,
    add_within_range,
    in_16_bits,
    load,
    pair_products,
    positive_bits,
    recast,
    store,
    total,
    zeros,
)
from ludogen.agents.networks.sparse.genome import (
    BIASES,
    BLOCK,
    DIRECT,
    LANES,
    SECOND_UNITS,
    TOP,
    UNIT_WEIGHT,
    Layers,
)
from ludogen.games import FULL_SCALE, Array, inline, kernel
from ludogen.games.core.bits import lowest_bit

PAIRS = BLOCK // 2
"""The second layer reads the first layer's units two at a time, so a block has this many pairs."""
_LINKS_OF_PAIR = 2 * SECOND_UNITS


def pair_links(genome: Array, second: int) -> None:
    """Interleave the links of each two neighbouring units, in place, as the kernels read them."""
    links = Layers.of(genome, second).links
    links[:] = links.reshape(len(links) // 2, 2, second).transpose(0, 2, 1).reshape(links.shape)


@kernel
def evaluate_sparse(
    bank: Array, second: int, networks: Array, features: Array, pairs: Array, outputs: Array
) -> None:
    """Write each position's value to `outputs`, by its network in the bank."""
    for position, network in enumerate(networks):
        outputs[position, 0] = sparse_value(bank[network], second, features[position], pairs)


@inline
def sparse_value(weights: Array, second: int, active: Array, pairs: Array) -> int:
    """Return the value of one position.

    `weights` is a genome with paired links. `active` holds the number of true facts, and then
    their numbers. `pairs` is scratch space, int32[PAIRS].
    """
    if second:
        return squash(_logit_of_two_layers(weights, active, pairs))
    return squash(_logit_of_one_layer(weights, active))


@inline
def squash(logit: int) -> int:
    """Approximate 10,000 tanh(logit / 16384), with tails that go on telling positions apart."""
    z = min(abs(logit), 1 << 20)
    p = z + (z * z >> 14) + (z * z >> 14) * z // 24576
    size = FULL_SCALE * p // (p + 16384)
    return size if logit >= 0 else -size


@inline
def _rectify(sums: Lanes) -> Lanes:
    return min(max(sums, 0), 32767)


@inline
def _logit_of_one_layer(weights: Array, active: Array) -> int:
    hidden, logits = weights.shape[1], zeros(LANES)
    for unit in range(0, hidden, LANES):
        sums = load(weights[BIASES], unit, logits)
        for index in range(1, active[0] + 1):
            sums = sums + load(weights, hidden * active[index] + unit, sums)
        logits = logits + (_rectify(sums) * load(weights[DIRECT], unit, sums) >> 10)
    return total(logits) + 4 * weights[TOP, 0]


@inline
def _logit_of_two_layers(weights: Array, active: Array, pairs: Array) -> int:
    hidden, top = weights.shape[1], weights[TOP]
    second = load(top, 0, zeros(SECOND_UNITS)) * UNIT_WEIGHT
    logit = UNIT_WEIGHT * top[2 * SECOND_UNITS]
    for unit in range(0, hidden, BLOCK):
        sums = load(weights[BIASES - SECOND_UNITS], unit, in_16_bits(zeros(BLOCK)))
        for index in range(1, active[0] + 1):
            sums = add_within_range(sums, load(weights, hidden * active[index] + unit, sums))
        units = max(sums, 0)
        logit += total(pair_products(units, load(weights[DIRECT - SECOND_UNITS], unit, units)))
        second = _add_links(second, weights[TOP - SECOND_UNITS], unit, units, pairs)
    logit += total(_rectify(second >> 12) * load(top, SECOND_UNITS, second))
    return np.int32(logit) >> 10  # type: ignore[return-value]


@inline
def _add_links(sums: Lanes, links: Array, unit: int, units: Lanes, pairs: Array) -> Lanes:
    """Add a block of units into the second layer's `sums`. Most are 0, and those are skipped."""
    in_pairs, like = recast(units, zeros(PAIRS)), in_16_bits(zeros(_LINKS_OF_PAIR))
    store(pairs, 0, in_pairs)
    live = positive_bits(in_pairs)
    while live:
        pair = lowest_bit(live) & (PAIRS - 1)
        values = recast(zeros(SECOND_UNITS) + pairs[pair], like)
        start = SECOND_UNITS * unit + _LINKS_OF_PAIR * pair
        sums = sums + pair_products(values, load(links, start, like))
        live &= live - 1
    return sums
