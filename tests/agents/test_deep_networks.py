import numpy as np
import pytest

from ludogen.agents.learning.adam import WEIGHTS, Adam, Regimen, genome_of, state_of
from ludogen.agents.learning.examples import examples_of
from ludogen.agents.networks.deep import reference
from ludogen.agents.networks.deep.architecture import DeepArchitecture, DeepBank
from ludogen.agents.networks.deep.genome import (
    EXTRA_ROWS,
    OUTPUT_BIAS,
    OUTPUTS,
    Layers,
    deepened,
    random_deep_genome,
)
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.sparse import reference as sparse_reference
from ludogen.agents.networks.sparse.genome import random_sparse_genome
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.search.deepening.player import Tuning
from ludogen.games.core.errors import InputError
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

INPUTS = 40


def random_genome(rng, hidden, bound):
    return rng.integers(-bound, bound + 1, (INPUTS + EXTRA_ROWS, hidden)).astype(np.int16)


@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize(("hidden", "bound"), [(128, 400), (384, 1000), (1024, 32767)])
def test_kernels_equal_the_reference_in_a_bank_of_mixed_widths(request, device, hidden, bound):
    evaluator = CpuEvaluator() if device == "cpu" else request.getfixturevalue("opencl")
    rng = np.random.default_rng(hidden)
    genomes = [random_genome(rng, width, bound) for width in (128, hidden)]
    networks, features = rng.integers(0, 2, 24), rng.integers(0, INPUTS, (24, 13)).astype(np.int16)
    features[:, 0] %= 13
    rows = zip(networks, features, strict=True)
    expected = [[reference.evaluate(genomes[at], row[1 : 1 + row[0]])] for at, row in rows]
    assert evaluator.evaluate(DeepBank.of(genomes, 13), networks, features).tolist() == expected
    assert len({value for (value,) in expected}) > 1


def test_a_deepened_network_values_positions_as_the_sparse_one_did():
    sparse = (random_sparse_genome(INPUTS, 96, Stream(1)) * 4).astype(np.int16)
    deep = deepened(sparse, Stream(2))
    positions = np.random.default_rng(0).integers(0, INPUTS, (20, 8)).tolist()
    before = np.array([sparse_reference.evaluate(sparse, one) for one in positions])
    # The sparse one rounds each unit's share down, by 0.3 on average.
    assert np.abs(before - [reference.evaluate(deep, one) for one in positions]).max() <= 96 * 0.3
    assert before.std() > 1000


def logit_in_floats(weights, active):
    first, direct, links, top = Layers.of(weights)
    units = np.maximum(first[-1] + first[active].sum(axis=0), 0)
    second = np.maximum(top[:OUTPUTS] + units @ links, 0)
    return units @ direct + second @ top[OUTPUTS:OUTPUT_BIAS] + top[OUTPUT_BIAS]


def test_the_first_step_moves_each_weight_along_its_numerical_gradient():
    rng, active = np.random.default_rng(3), [3, 7, 20]
    state = state_of(random_genome(rng, 128, 500))
    adam = Adam(state, 0, Regimen(batch=1, rate=0.01, decay=0, blend=1, smoothing=1))
    adam.train(examples_of(np.array([[0, 10_000]]), np.array([[3, *active]], np.int16)))
    weights, steps = state[WEIGHTS].astype(float), (adam.state[WEIGHTS] - state[WEIGHTS]).ravel()
    start, moved = logit_in_floats(weights, active), 0
    for index in rng.choice(weights.size, 600):
        nudged = weights.copy()
        nudged.flat[index] += 1e-7
        slope = (logit_in_floats(nudged, active) - start) / 1e-7
        if abs(slope) > 1e-3 or slope == 0:
            assert steps[index] == pytest.approx(0.001 * np.sign(slope), abs=3e-5)
            moved += slope != 0
    assert moved > 50


def test_training_fits_a_function_that_no_linear_network_can():
    features = np.array([[2, a, b] for a in (0, 1) for b in (2, 3)], np.int16)
    targets = np.array([-6000, 6000, 6000, -6000])
    examples = examples_of(np.column_stack([targets, targets]), features)
    state = state_of(random_deep_genome(INPUTS, 128, Stream(2)))
    adam = Adam(state, 0, Regimen(batch=4, rate=0.003, decay=0, blend=0.5, smoothing=10))
    adam.train(np.tile(examples, (1500, 1)))
    found = [reference.evaluate(genome_of(adam.state), row[1:]) for row in features.tolist()]
    assert np.abs(found - targets).max() < 200


def test_a_champion_file_keeps_the_facts_and_margins_and_fits_its_own_board_only():
    game, tuning = load_game("crusher"), Tuning(300, 40)
    architecture = DeepArchitecture(game, "deep")
    genome = architecture.random_genome(256, Stream(3))
    content = Champion(architecture, genome, tuning=tuning).to_bytes()
    read = Champion.from_bytes(content, game, "best.json")
    assert (read.architecture, read.tuning) == (architecture, tuning)
    assert np.array_equal(read.genome, genome)
    with pytest.raises(InputError, match="do not fit crusher:size=4"):
        Champion.from_bytes(content, load_game("crusher:size=4"), "best.json")
