import math
from dataclasses import replace

import numpy as np
import pytest
from playing import turn_in

from ludogen.agents.learning.sgd import Learner
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.sparse import reference as sparse_reference
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, SparseBank
from ludogen.agents.networks.sparse.genome import (
    BIASES,
    EXTRA_ROWS,
    MAX_ACTIVE,
    MAX_HIDDEN,
    ONE,
    OUTPUT_BIAS,
    OUTPUTS,
    random_sparse_genome,
)
from ludogen.agents.networks.sparse.simd import squash
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.search.alphabeta import batched_search
from ludogen.agents.search.leaves import FINE, WIN
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

INPUTS = 40


def random_work(seed, hidden, bound, most_active=12, positions=60):
    rng = np.random.default_rng(seed)
    weights = rng.integers(-bound, bound + 1, (3, INPUTS + EXTRA_ROWS, hidden)).astype(np.int16)
    features = rng.integers(0, INPUTS, (positions, 1 + most_active)).astype(np.int16)
    features[:, 0] = rng.integers(0, most_active + 1, positions)
    return SparseBank(weights, 1 + most_active), rng.integers(0, 3, positions), features


def extreme_work(inner, outer):
    bank, networks, features = random_work(0, MAX_HIDDEN, 1, MAX_ACTIVE, positions=2)
    bank.weights[:, :OUTPUTS], bank.weights[:, OUTPUTS:] = inner, outer
    features[:, 0] = MAX_ACTIVE
    return bank, networks, features


def expected(bank, networks, features):
    pairs = zip(bank.weights[networks], features.tolist(), strict=True)
    return [[sparse_reference.evaluate(genome, row[1 : 1 + row[0]])] for genome, row in pairs]


@pytest.fixture(params=["cpu", "opencl"])
def evaluator(request):
    return CpuEvaluator() if request.param == "cpu" else request.getfixturevalue("opencl")


@pytest.mark.parametrize(("hidden", "bound"), [(32, 300), (96, 1500), (128, 4000), (64, 32767)])
def test_kernels_equal_the_reference_on_random_networks(evaluator, hidden, bound):
    work = random_work(hidden, hidden, bound)
    assert evaluator.evaluate(*work).tolist() == expected(*work)
    assert len({value for (value,) in expected(*work)}) > 1


@pytest.mark.parametrize("inner", [-32768, 32767])
@pytest.mark.parametrize("outer", [-32768, 32767])
def test_kernels_equal_the_reference_at_the_extremes(evaluator, inner, outer):
    work = extreme_work(inner, outer)
    assert evaluator.evaluate(*work).tolist() == expected(*work)


def test_the_output_curve_is_odd_rising_and_near_tanh():
    logits = range(0, 200_000, 97)
    values = [squash(logit) for logit in logits]
    assert values == sorted(values) == [-squash(-logit) for logit in logits]
    errors = [
        value / 10_000 - math.tanh(z / 16384) for z, value in zip(logits, values, strict=True)
    ]
    assert max(map(abs, errors)) < 0.05


def test_a_step_is_the_gradient_that_floats_give():
    genome = (random_sparse_genome(INPUTS, 64, Stream(1)) * 4).astype(np.int16)
    active, target, rate = [3, 7, 7, 20], 8000, 0.05
    learner = Learner(genome)
    learner.train(np.array([[4, *active]], np.int16), np.array([target]), np.array([0]), rate)

    weights = genome / ONE
    hidden = np.maximum(weights[BIASES] + weights[active].sum(axis=0), 0)
    step = rate * (target - sparse_reference.evaluate(genome, active)) / 10_000
    change = np.zeros_like(weights)
    np.add.at(change, [*active, BIASES], step * weights[OUTPUTS] * (hidden > 0))
    change[OUTPUTS], change[OUTPUT_BIAS, 0] = step * hidden, step
    assert np.abs(change * ONE).max() > 50
    assert np.abs(learner.genome() - genome - change * ONE).max() <= 1


def test_training_fits_a_function_that_no_linear_network_can():
    features = np.array([[2, a, b] for a in (0, 1) for b in (2, 3)], np.int16)
    targets = np.array([-6000, 6000, 6000, -6000])
    learner = Learner(random_sparse_genome(INPUTS, 32, Stream(2)))
    learner.train(features, targets, np.arange(20_000) % 4, 0.03)
    found = [sparse_reference.evaluate(learner.genome(), row[1:]) for row in features.tolist()]
    assert np.abs(found - targets).max() < 100


def test_a_champion_file_holds_a_sparse_network_for_its_own_board_only():
    game = load_game("crusher")
    genome = random_sparse_genome(game.sparse_inputs, 32, Stream(3))
    content = Champion(SparseArchitecture(game), genome, depth=3).to_bytes()
    read = Champion.from_bytes(content, game, "best.json")
    assert (read.architecture, read.depth) == (SparseArchitecture(game), 3)
    assert np.array_equal(read.genome, genome)
    with pytest.raises(InputError, match=r"best\.json.*do not fit crusher:size=4"):
        Champion.from_bytes(content, load_game("crusher:size=4"), "best.json")


def test_a_search_in_place_equals_one_that_pauses_for_the_evaluator():
    game = load_game("ewn")
    encoding = SparseArchitecture(game)
    genomes = [random_sparse_genome(game.sparse_inputs, 32, Stream(seed)) for seed in range(2)]
    player = NetworkPlayer.of(encoding, genomes, 3)

    def judge(states, seats, owners):
        features = encoding.features(states, seats)
        outputs = CpuEvaluator().evaluate(player.bank, np.ones_like(seats), features)
        return outputs[:, 0] * np.int64(FINE)

    for key in range(10):
        position = Position.start(game, key)
        position.play(1 + key % 6)
        turn, count = replace(turn_in(position), members=np.array([1])), len(position.legal())
        paused = batched_search(turn, 3, judge, 4 * WIN)[0, :count]
        assert player.values(turn, 4 * WIN)[0, :count].tolist() == paused.tolist()
        assert len(set(paused)) > 1
