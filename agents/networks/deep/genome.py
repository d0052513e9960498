"""Deep networks: a sparse network, and beside its output a second hidden layer.

A genome is int16[inputs + 35, hidden], in which 4096 stands for 1. `Layers` names its parts, and
`reference.py` defines the output exactly.
"""

from typing import NamedTuple, Self

import numpy as np

from ludogen.agents.networks.sparse import genome as sparse
from ludogen.agents.networks.sparse.genome import ONE
from ludogen.games import Array, InputError
from ludogen.games.rng import Stream

BLOCK, MAX_HIDDEN = 128, 1024
"""The first hidden layer has a whole number of blocks of units."""
SECOND = 32
"""The units of the second."""

# The rows after the inputs', from the end.
TOP = -1
LINKS = TOP - SECOND
BIASES, DIRECT = LINKS - 2, LINKS - 1
EXTRA_ROWS = -BIASES
# Where the parts of the top row begin.
SECOND_BIASES, OUTPUTS, OUTPUT_BIAS = 0, SECOND, 2 * SECOND


class Layers(NamedTuple):
    """Views of a genome, or of any array that is laid out like one."""

    first: Array  # [input and then the bias, unit]
    direct: Array  # [unit]: its weight in the output
    links: Array  # [unit, unit of the second layer]
    top: Array

    @classmethod
    def of(cls, genome: Array) -> Self:
        links, top = genome[LINKS:TOP].reshape(-1, SECOND), genome[TOP, : OUTPUT_BIAS + 1]
        return cls(genome[:DIRECT], genome[DIRECT], links, top)


def check_hidden(hidden: int) -> None:
    if hidden % BLOCK or not BLOCK <= hidden <= MAX_HIDDEN:
        raise InputError(
            f"a deep network's hidden units should be a multiple of {BLOCK} up to {MAX_HIDDEN}, "
            f"not {hidden}."
        )


def random_deep_genome(inputs: int, hidden: int, stream: Stream) -> Array:
    """Its output is 0 everywhere, and so any of its units can join another network unnoticed."""
    genome = np.zeros((inputs + EXTRA_ROWS, hidden), np.int16)
    first, _, links, _ = Layers.of(genome)
    for part in (first, links):
        part[:] = stream.bell(ONE // 16, part.size).reshape(part.shape)
    return genome


def with_units(genome: Array, units: Array, hidden: int) -> Array:
    """A copy that has these of its first layer's units, and then zeros up to `hidden`."""
    copy = np.zeros((len(genome), hidden), genome.dtype)
    old, new, count = Layers.of(genome), Layers.of(copy), len(units)
    new.first[:, :count], new.direct[:count] = old.first[:, units], old.direct[units]
    new.links[:count], new.top[:] = old.links[units], old.top
    return copy


def units_by_weight(genome: Array) -> Array:
    """The first layer's units, those that matter most first."""
    first, direct, links, _ = Layers.of(abs(genome.astype(np.int64)))
    return np.argsort(-first.clip(0, ONE).sum(axis=0) * (direct + links.sum(axis=1)), kind="stable")


def deepened(network: Array, stream: Stream) -> Array:
    """A deep network that computes what a sparse one does, but for rounding."""
    count = network.shape[1]
    hidden = -(-count // BLOCK) * BLOCK
    genome = random_deep_genome(len(network) - sparse.EXTRA_ROWS, hidden, stream)
    first, direct, _, top = Layers.of(genome)
    first[:, :count], direct[:count] = network[: sparse.OUTPUTS], network[sparse.OUTPUTS]
    top[OUTPUT_BIAS] = network[sparse.OUTPUT_BIAS, 0]
    return genome
