"""Random networks and positions, on which a processor or device must prove itself."""

import math

import numpy as np

from ludogen.agents.evolution.variation import random_genome
from ludogen.agents.networks import reference
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.genome import Shape
from ludogen.agents.networks.program import compile_genomes
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.networks.sparse import EXTRA_ROWS, SparseBank
from ludogen.games.interface import FULL_SCALE
from ludogen.games.jit import Array
from ludogen.games.rng import Stream

# Shallow trees, so that no wrong operation is hidden by the ones above it.
_SHAPE = Shape((26, 64, 64), (192, 128))
_NETWORKS, _POSITIONS = 4, 256
_SPARSE_ROWS, _ACTIVE = 100, 12

Sample = tuple[Bank, Array, Array]
"""The arguments of `Evaluator.evaluate`."""


def samples() -> list[Sample]:
    """One for each kind of network."""
    networks = np.arange(_POSITIONS) * _NETWORKS // _POSITIONS
    dense = _uniform(FULL_SCALE, _POSITIONS, _SHAPE.neurons[0])
    active = abs(_uniform(_SPARSE_ROWS - EXTRA_ROWS - 1, _POSITIONS, 1 + _ACTIVE))
    active[:, 0] %= 1 + _ACTIVE
    sparse = SparseBank(_uniform(2000, _NETWORKS, _SPARSE_ROWS, 64), 1 + _ACTIVE)
    return [(compile_genomes(_tree_genomes()), networks, dense), (sparse, networks, active)]


def cpu_matches_reference() -> bool:
    return all(CpuEvaluator().evaluate(*one).tolist() == _expected(*one) for one in samples())


def _expected(bank: Bank, networks: Array, features: Array) -> list[list[int]]:
    pairs = zip(networks, features.tolist(), strict=True)
    if isinstance(bank, SparseBank):
        return [
            [reference.evaluate_sparse(bank.weights[n], row[1 : 1 + row[0]])] for n, row in pairs
        ]
    genomes = _tree_genomes()
    return [reference.evaluate(genomes[network], inputs) for network, inputs in pairs]


def _tree_genomes() -> list[Array]:
    return [random_genome(_SHAPE, Stream("sample", index)) for index in range(_NETWORKS)]


def _uniform(bound: int, *shape: int) -> Array:
    values = Stream("sample", *shape).integers(2 * bound + 1, math.prod(shape)) - bound
    return values.astype(np.int16).reshape(shape)
