"""Deep networks on the CPU. Most units of the first layer are 0, and the second skips those.

Here the links are paired: those of each two neighbouring units alternate.
"""

import numpy as np

from ludogen.agents.networks.deep.genome import (
    BIASES,
    BLOCK,
    DIRECT,
    LINKS,
    OUTPUT_BIAS,
    OUTPUTS,
    SECOND,
    SECOND_BIASES,
    TOP,
    Layers,
)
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
from ludogen.agents.networks.sparse.genome import ONE
from ludogen.agents.networks.sparse.simd import rectify, squash
from ludogen.games import Array, inline, kernel
from ludogen.games.core.bits import lowest_bit

PAIRS = BLOCK // 2
_PAIR_LINKS = 2 * SECOND


def pair_links(genome: Array) -> None:
    links = Layers.of(genome).links
    links[:] = links.reshape(-1, 2, SECOND).transpose(0, 2, 1).reshape(links.shape)


@inline
def _first_layer(weights: Array, active: Array, unit: int) -> Lanes:
    sums = load(weights[BIASES], unit, in_16_bits(zeros(BLOCK)))
    for index in range(1, active[0] + 1):
        sums = add_within_range(sums, load(weights, weights.shape[1] * active[index] + unit, sums))
    return max(sums, 0)


@inline
def _add_links(sums: Lanes, links: Array, unit: int, units: Lanes, pairs: Array) -> Lanes:
    in_pairs, like = recast(units, zeros(PAIRS)), in_16_bits(zeros(_PAIR_LINKS))
    store(pairs, 0, in_pairs)
    live = positive_bits(in_pairs)
    while live:
        pair = lowest_bit(live) & (PAIRS - 1)
        values = recast(zeros(SECOND) + pairs[pair], like)
        sums = sums + pair_products(values, load(links, SECOND * unit + _PAIR_LINKS * pair, like))
        live &= live - 1
    return sums


@inline
def deep_value(weights: Array, active: Array, pairs: Array) -> int:
    """`pairs` is room for `PAIRS` of int32."""
    top = weights[TOP]
    sums, logit = load(top, SECOND_BIASES, zeros(SECOND)) * ONE, ONE * top[OUTPUT_BIAS]
    for unit in range(0, weights.shape[1], BLOCK):
        units = _first_layer(weights, active, unit)
        logit += total(pair_products(units, load(weights[DIRECT], unit, units)))
        sums = _add_links(sums, weights[LINKS], unit, units, pairs)
    logit += total(rectify(sums >> 12) * load(top, OUTPUTS, sums))
    return squash(np.int32(logit) >> 10)  # type: ignore[arg-type]


@kernel
def evaluate_deep(
    bank: Array, networks: Array, features: Array, outputs: Array, pairs: Array
) -> None:
    for position, network in enumerate(networks):
        outputs[position, 0] = deep_value(bank[network], features[position], pairs)
