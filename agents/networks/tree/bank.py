"""Compiled tree networks, side by side."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ludogen.agents.networks.evaluator import Bank, DeviceCall
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.program import STACK_CELLS, compile_genome
from ludogen.agents.networks.tree.simd import cells_for, evaluate_trees
from ludogen.games.core.jit import Array


@dataclass(frozen=True)
class TreeBank(Bank):
    """The programs of networks that have the same inputs and outputs."""

    code: Array  # [instruction, INSTRUCTION_SIZE]
    programs: Array  # [network, 3]: first instruction, one past the last, number of neurons
    inputs: int
    outputs: int

    def __len__(self) -> int:
        return len(self.programs)

    @property
    def layout(self) -> tuple[str | int, ...]:
        return "tree", self.inputs, self.outputs

    @cached_property
    def cells(self) -> int:
        return int(self.programs[:, 2].max()) + STACK_CELLS

    @cached_property
    def key(self) -> bytes:
        sizes = np.array([self.inputs, self.outputs])
        return hashlib.sha256(b"".join(map(bytes, (sizes, self.programs, self.code)))).digest()

    def evaluate(self, networks: Array, features: Array) -> Array:
        outputs, cells = np.empty((len(networks), self.outputs), np.int16), cells_for(self.cells)
        evaluate_trees(self.code, self.programs, networks, features, cells, outputs)
        return outputs

    def device_call(self) -> DeviceCall:
        return DeviceCall(self.outputs, (self.outputs,), (self.code, self.programs), self.cells)

    def joined(self, others: Sequence[Any]) -> Self:
        banks = [self, *others]
        programs = np.concatenate([bank.programs for bank in banks])
        starts = np.cumsum([0, *(len(bank.code) for bank in banks[:-1])], dtype=np.int32)
        programs[:, :2] += np.repeat(starts, [len(bank) for bank in banks])[:, None]
        return replace(self, code=np.concatenate([bank.code for bank in banks]), programs=programs)


def compile_genomes(genomes: Sequence[Array]) -> TreeBank:
    shapes = [Shape.of(genome) for genome in genomes]
    codes = [compile_genome(genome, shape) for genome, shape in zip(genomes, shapes, strict=True)]
    ends, neurons = np.cumsum([0, *map(len, codes)]), [sum(shape.neurons) for shape in shapes]
    programs = np.column_stack([ends[:-1], ends[1:], neurons]).astype(np.int32)
    return TreeBank(np.concatenate(codes), programs, shapes[0].neurons[0], shapes[0].neurons[-1])
