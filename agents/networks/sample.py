"""Random networks and positions, on which a processor or device must prove itself."""

import numpy as np

from ludogen.agents.evolution.variation import random_genome
from ludogen.agents.networks import reference
from ludogen.agents.networks.genome import Shape
from ludogen.agents.networks.program import Bank, compile_genomes
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.games.interface import FULL_SCALE
from ludogen.games.jit import Array
from ludogen.games.rng import Stream

# Shallow trees, so that no wrong operation is hidden by the ones above it.
_SHAPE = Shape((26, 64, 64), (192, 128))
_NETWORKS, _POSITIONS = 4, 256


def sample_work() -> tuple[Bank, Array, Array]:
    """The arguments for `Evaluator.evaluate`."""
    values = Stream("sample").integers(2 * FULL_SCALE + 1, _POSITIONS * _SHAPE.neurons[0])
    features = (values - FULL_SCALE).astype(np.int16).reshape(_POSITIONS, -1)
    networks = np.arange(_POSITIONS) * _NETWORKS // _POSITIONS
    return compile_genomes(_genomes()), networks, features


def cpu_matches_reference() -> bool:
    genomes, (bank, networks, features) = _genomes(), sample_work()
    pairs = zip(networks, features.tolist(), strict=True)
    expected = [reference.evaluate(genomes[network], inputs) for network, inputs in pairs]
    return CpuEvaluator().evaluate(bank, networks, features).tolist() == expected


def _genomes() -> list[Array]:
    return [random_genome(_SHAPE, Stream("sample", index)) for index in range(_NETWORKS)]
