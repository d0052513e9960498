"""Genomes compiled to straight-line programs, which the CPU and OpenCL kernels both run.

The machine has one accumulator and numbered cells: the neurons, then a stack. There are two
kinds of instruction:

    link    cell[CELL] = accumulator; accumulator = unary((cell[FROM] + OFFSET) * FACTOR)
    binary  accumulator = binary(cell[CELL], accumulator)

So a neuron's first link saves the neuron before it, and the last is left in the accumulator.
"""

import numpy as np

from ludogen.agents.networks.tree.genome import (
    OPERATION,
    SHIFT,
    SOURCE,
    UNARY,
    WEIGHT,
    Shape,
    split,
    targets_of,
)
from ludogen.games.core.jit import Array, inline, kernel

OPCODE, CELL, FROM, OFFSET, FACTOR = range(5)
INSTRUCTION_SIZE = 5
FIRST_BINARY = len(UNARY)
"""Opcodes are the unary operations, then the binary ones."""

STACK_CELLS = 16
"""Enough for the balanced tree over `MAX_LINKS` links."""


def compile_genome(genome: Array, shape: Shape) -> Array:
    """Return a genome's program, as int16[instruction, INSTRUCTION_SIZE]."""
    links, binary = split(genome, shape)
    targets = targets_of(links, shape)
    ordered = links[np.argsort(targets, kind="stable")]
    ordered[:, SOURCE] += shape.layer_starts[shape.link_layers]
    code = np.zeros((len(links) + len(binary), INSTRUCTION_SIZE), np.int16)
    _emit(ordered, binary.copy(), np.bincount(targets), shape.neurons[0], code)
    return code


@kernel
def _emit(links: Array, binary: Array, fan_ins: Array, inputs: int, code: Array) -> None:
    stack, first, written = len(fan_ins), 0, 0
    for neuron in range(inputs, len(fan_ins)):
        count = fan_ins[neuron]
        gaps = binary[first - (neuron - inputs) :]
        _emit_neuron(links[first : first + count], gaps, stack, code[written:])
        if neuron > inputs:
            code[written, CELL] = neuron - 1
        first += count
        written += 2 * count - 1


@inline
def _emit_neuron(links: Array, gaps: Array, stack: int, code: Array) -> None:
    """Write a neuron's tree in postfix order: each link, then the subtrees that end with it."""
    written = height = 0
    for index, link in enumerate(links):
        row = code[written]
        row[OPCODE], row[CELL], row[FROM] = link[OPERATION], stack + height, link[SOURCE]
        row[OFFSET], row[FACTOR] = link[SHIFT], link[WEIGHT]
        written, height = written + 1, height + 1
        low = _largest_subtree_ending(index + 1, len(links))
        closed = _right_depth(index + 1 - low)
        for slot in range(written + closed - 1, written - 1, -1):
            low = _middle(low, index + 1)
            code[slot, OPCODE] = FIRST_BINARY + gaps[low - 1]
            code[slot, CELL] = stack + height - 1 - (slot - written)
        written, height = written + closed, height - closed


@inline
def _middle(low: int, high: int) -> int:
    """Return where the tree over links `low` to `high - 1` divides. The left takes the odd one."""
    return (low + high + 1) // 2


@inline
def _largest_subtree_ending(end: int, count: int) -> int:
    """Return the first link of the largest subtree whose last link is `end - 1`."""
    low, high = 0, count
    while high != end:
        middle = _middle(low, high)
        low, high = (low, middle) if end <= middle else (middle, high)
    return low


@inline
def _right_depth(count: int) -> int:
    """Return how many operations lie above the last of `count` links."""
    depth = 0
    while count > 1:
        count, depth = count // 2, depth + 1
    return depth
