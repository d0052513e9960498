"""The genome of a sparse network: its layers, and how to make one or change its width.

A network has a first hidden layer of `hidden` units, and a second of `second` units, which is 0 if
there is none. The output reads both. The genome is int16[facts + 3 + second, hidden], in which
`UNIT_WEIGHT` stands for 1. `Layers` names its parts, and `reference.py` defines the output.
"""

from typing import NamedTuple, Self

import numpy as np

from ludogen.games import Array, InputError
from ludogen.games.rng import Stream

UNIT_WEIGHT = 4096
"""The weight, or the value of a unit, that stands for 1."""

SECOND_UNITS = 32
"""The width of the second layer, in a network that has one."""

LANES, BLOCK = 32, 128
"""The kernels take the first layer `LANES` units at a time, or `BLOCK` if there is a second."""

MAX_FACTS, MAX_ACTIVE, MAX_HIDDEN = 16_000, 1024, 1024

# Kernels find the rows after the facts' by counting from the end. The second layer's links lie
# between the last two, so a network that has them subtracts `second` from BIASES and DIRECT.
BIASES, DIRECT, TOP = -3, -2, -1
EXTRA_ROWS = 3


class Layers(NamedTuple):
    """Views of the parts of a genome, or of any array that is laid out like one."""

    first: Array  # [fact, unit], and then a row of the units' biases
    direct: Array  # [unit]: its weight in the output
    links: Array  # [unit, unit of the second layer]
    second_biases: Array  # [unit of the second layer]
    second_outputs: Array  # [unit of the second layer]: its weight in the output
    output_bias: Array  # [1]

    @classmethod
    def of(cls, genome: Array, second: int) -> Self:
        """Cut up the genome of a network whose second layer has `second` units."""
        links = genome[TOP - second : TOP].reshape(genome.shape[1], second)
        top = np.split(genome[TOP, : 2 * second + 1], [second, 2 * second])
        return cls(genome[: DIRECT - second], genome[DIRECT - second], links, *top)


def hidden_step(second: int) -> int:
    """Return the number of which the first layer's width must be a multiple."""
    return BLOCK if second else LANES


def check_layers(hidden: int, second: int = 0) -> None:
    """Raise `InputError`, with a clause for the caller to complete, if no kernel has these."""
    if second not in (0, SECOND_UNITS):
        raise InputError(f"a second layer should have 0 or {SECOND_UNITS} units, not {second}.")
    if hidden % (step := hidden_step(second)) or not step <= hidden <= MAX_HIDDEN:
        raise InputError(
            f"a sparse network's hidden units should be a multiple of {step} up to {MAX_HIDDEN}"
            f"{' if it has a second layer' if second else ''}, not {hidden}."
        )


def random_sparse_genome(facts: int, hidden: int, stream: Stream, second: int = 0) -> Array:
    """Return a genome of small random weights, for a set of `facts` inputs."""
    rows = facts + EXTRA_ROWS + second
    genome = stream.bell(UNIT_WEIGHT // 16, rows * hidden).reshape(rows, hidden)
    genome[DIRECT - second] *= 2
    genome[TOP] = 0
    return genome.astype(np.int16)


def silent_genome(facts: int, hidden: int, stream: Stream, second: int) -> Array:
    """Return a random genome whose output reads no unit yet, and so is 0 in every position."""
    genome = random_sparse_genome(facts, hidden, stream, second)
    genome[DIRECT - second] = 0
    return genome


def with_units(genome: Array, second: int, units: Array, hidden: int) -> Array:
    """Return a copy whose first layer has the listed `units`, and then zeros up to `hidden`."""
    copy = np.zeros((len(genome), hidden), genome.dtype)
    old, new, count = Layers.of(genome, second), Layers.of(copy, second), len(units)
    new.first[:, :count], new.direct[:count] = old.first[:, units], old.direct[units]
    new.links[:count], copy[TOP, : 2 * second + 1] = old.links[units], genome[TOP, : 2 * second + 1]
    return copy


def units_by_weight(genome: Array, second: int) -> Array:
    """Return the numbers of the first layer's units, those that matter most first."""
    layers = Layers.of(abs(genome.astype(np.int64)), second)
    incoming = layers.first.clip(0, UNIT_WEIGHT).sum(axis=0)
    return np.argsort(-incoming * (layers.direct + layers.links.sum(axis=1)), kind="stable")


def with_second_layer(genome: Array, stream: Stream) -> Array:
    """Return a network of two layers that computes what one of one layer does, but for rounding."""
    count = genome.shape[1]
    hidden = -(-count // BLOCK) * BLOCK
    deeper = silent_genome(len(genome) - EXTRA_ROWS, hidden, stream, SECOND_UNITS)
    old, new = Layers.of(genome, 0), Layers.of(deeper, SECOND_UNITS)
    new.first[:, :count], new.direct[:count] = old.first, old.direct
    new.output_bias[:] = old.output_bias
    return deeper
