"""The default tree network in SIMD lanes, beside the same network one position at a time.

Both run inside one compiled loop. A lone position runs as plain scalar code, with no idle lanes.
"""

import statistics
import time

import numpy as np

from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.tree.architecture import TreeBank, compile_genomes
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.simd import WIDE, cells_for, run_block
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.games.core.jit import Array, kernel
from ludogen.games.interface import FULL_SCALE
from ludogen.games.rng import Stream

SHAPE = Shape((26, 20, 1), (500, 20))
POSITIONS, NETWORKS = 65_536, 9


@kernel
def _one_at_a_time(code: Array, neurons: int, features: Array, cells: Array, out: Array) -> None:
    for row in range(len(features)):
        run_block(code, neurons, features[row : row + 1], cells, out[row : row + 1])


def one_at_a_time(bank: TreeBank, features: Array) -> Array:
    outputs = np.empty((len(features), 1), np.int16)
    _one_at_a_time(bank.code, bank.programs[0, 2], features, cells_for(bank.cells), outputs)
    return outputs


def in_lanes(bank: TreeBank, features: Array) -> Array:
    return CpuEvaluator().evaluate(bank, np.zeros(len(features), np.int64), features)


def speeds(seed: int) -> list[float]:
    """Positions a second, in lanes and one at a time, for a network of random operations."""
    stream = Stream("benchmark", seed)
    bank = compile_genomes([random_genome(SHAPE, stream)])
    values = stream.integers(2 * FULL_SCALE + 1, POSITIONS * bank.inputs) - FULL_SCALE
    features = values.astype(np.int16).reshape(POSITIONS, -1)
    found, outputs = [], []
    for evaluate in (in_lanes, one_at_a_time):
        evaluate(bank, features[:WIDE])
        started = time.process_time()
        outputs.append(evaluate(bank, features))
        found.append(POSITIONS / (time.process_time() - started))
    assert np.array_equal(*outputs)
    return found


def main() -> None:
    wide, lone = map(statistics.median, zip(*map(speeds, range(NETWORKS)), strict=True))
    print(
        f"{WIDE} lanes: {wide:,.0f} positions/s; one at a time: {lone:,.0f}: "
        f"{wide / lone:.1f} times"
    )


if __name__ == "__main__":
    main()
