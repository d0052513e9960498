import math
from dataclasses import replace

import numpy as np
import pytest
from playing import turn_in

from ludogen.agents.arena.play import Context
from ludogen.agents.learning.adam import WEIGHTS, OptimiserSettings, genome_of, state_of
from ludogen.agents.learning.replay_buffer import examples_of
from ludogen.agents.learning.training import train
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.sparse import reference
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, SparseBank
from ludogen.agents.networks.sparse.genome import (
    DIRECT,
    EXTRA_ROWS,
    MAX_ACTIVE,
    MAX_HIDDEN,
    Layers,
    random_sparse_genome,
    silent_genome,
    with_second_layer,
)
from ludogen.agents.networks.sparse.simd import squash
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.search.alphabeta import batched_search
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.options import Tuning
from ludogen.agents.workers import LocalWorkers
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

INPUTS = 40


each_depth = pytest.mark.parametrize("second", [0, 32])


def random_genome(rng, hidden, bound, second):
    return rng.integers(-bound, bound + 1, (INPUTS + EXTRA_ROWS + second, hidden)).astype(np.int16)


def checked_values(evaluator, genomes, second, features):
    networks = np.arange(len(features)) % len(genomes)
    rows = zip(networks, features.tolist(), strict=True)
    expected = [reference.evaluate(genomes[at], row[1 : 1 + row[0]], second) for at, row in rows]
    bank = SparseBank.of(genomes, second, features.shape[1])
    assert evaluator.evaluate(bank, networks, features).ravel().tolist() == expected
    return expected


@pytest.fixture(params=["cpu", "opencl"])
def evaluator(request):
    return CpuEvaluator() if request.param == "cpu" else request.getfixturevalue("opencl")


@pytest.mark.parametrize(
    ("second", "widths", "bound"),
    [
        (0, (32,), 300),
        (0, (96, 32), 1500),
        (0, (128, 64), 4000),
        (0, (64,), 32767),
        (32, (128,), 400),
        (32, (128, 384), 1000),
        (32, (128, 1024), 32767),
    ],
)
def test_kernels_equal_the_reference_in_banks_of_mixed_widths(evaluator, second, widths, bound):
    rng = np.random.default_rng(bound)
    genomes = [random_genome(rng, hidden, bound, second) for hidden in widths]
    features = rng.integers(0, INPUTS, (30, 13)).astype(np.int16)
    features[:, 0] %= 13
    assert len(set(checked_values(evaluator, genomes, second, features))) > 1


@each_depth
@pytest.mark.parametrize("inner", [-32768, 32767])
@pytest.mark.parametrize("outer", [-32768, 32767])
def test_kernels_equal_the_reference_at_the_extremes(evaluator, second, inner, outer):
    genome = np.full((INPUTS + EXTRA_ROWS + second, MAX_HIDDEN), inner, np.int16)
    genome[DIRECT - second :] = outer
    features = np.array([[MAX_ACTIVE, *np.arange(MAX_ACTIVE) % INPUTS]], np.int16)
    assert checked_values(evaluator, [genome], second, features)[0] != 0


def test_the_output_curve_is_odd_rising_and_near_tanh():
    logits = range(0, 200_000, 97)
    values = [squash(logit) for logit in logits]
    assert values == sorted(values) == [-squash(-logit) for logit in logits]
    errors = [
        value / 10_000 - math.tanh(z / 16384) for z, value in zip(logits, values, strict=True)
    ]
    assert max(map(abs, errors)) < 0.05


def test_a_network_that_gains_a_second_layer_values_positions_as_before():
    shallow = (random_sparse_genome(INPUTS, 96, Stream(1)) * 4).astype(np.int16)
    deep = with_second_layer(shallow, Stream(2))
    positions = np.random.default_rng(0).integers(0, INPUTS, (20, 8)).tolist()
    before = np.array([reference.evaluate(shallow, active) for active in positions])
    after = [reference.evaluate(deep, active, 32) for active in positions]
    # With one layer, each unit's share is rounded down, by 0.3 on average.
    assert np.abs(before - after).max() <= 96 * 0.3
    assert before.std() > 1000


def trained_on(batch, state, second, settings, batches):
    def draw(count, key):
        return np.tile(batch, (count // len(batch), 1))

    return train(
        LocalWorkers().share(state), second, 0, settings, draw, batches, 0, Context()
    ).state


def logit_in_floats(weights, active, second):
    first, direct, links, biases, outputs, (bias,) = Layers.of(weights, second)
    units = np.maximum(first[-1] + first[active].sum(axis=0), 0)
    return units @ direct + np.maximum(biases + units @ links, 0) @ outputs + bias


@pytest.mark.parametrize(("second", "hidden"), [(0, 96), (32, 128)])
def test_the_first_step_moves_each_weight_along_its_numerical_gradient(second, hidden):
    rng, active = np.random.default_rng(3), [3, 7, 20]
    state = state_of(random_genome(rng, hidden, 500, second))
    settings = OptimiserSettings(1, rate=0.01, decay=0, blend=1, smoothing=1)
    example = examples_of(np.array([[0, 10_000]]), np.array([[3, *active]], np.int16))
    after = trained_on(example, state, second, settings, batches=1)
    weights, steps = state[WEIGHTS].astype(float), (after[WEIGHTS] - state[WEIGHTS]).ravel()
    start, moved = logit_in_floats(weights, active, second), 0
    for index in rng.choice(weights.size, 1200):
        nudged = weights.copy()
        nudged.flat[index] += 1e-7
        slope = (logit_in_floats(nudged, active, second) - start) / 1e-7
        if abs(slope) > 1e-3 or slope == 0:
            assert steps[index] == pytest.approx(0.001 * np.sign(slope), abs=3e-5)
            moved += slope != 0
    assert moved > 50


@pytest.mark.parametrize(("second", "hidden"), [(0, 32), (32, 128)])
def test_training_fits_a_function_that_no_linear_network_can(second, hidden):
    features = np.array([[2, a, b] for a in (0, 1) for b in (2, 3)], np.int16)
    targets = np.array([-6000, 6000, 6000, -6000])
    examples = examples_of(np.column_stack([targets, targets]), features)
    state = state_of(silent_genome(INPUTS, hidden, Stream(2), second))
    settings = OptimiserSettings(4, 0.003, decay=0, blend=0.5, smoothing=10)
    genome = genome_of(trained_on(examples, state, second, settings, batches=1500))
    found = [reference.evaluate(genome, row[1:], second) for row in features.tolist()]
    assert np.abs(found - targets).max() < 200


@pytest.mark.parametrize(("facts", "second"), [("basic", 0), ("history", 32)])
def test_a_champion_file_keeps_its_network_and_fits_its_own_board_only(facts, second):
    game, tuning = load_game("crusher"), Tuning(300, 40)
    architecture = SparseArchitecture(game, facts, second)
    genome = architecture.random_genome(256, Stream(3))
    content = Champion(architecture, genome, depth=3, tuning=tuning).to_bytes()
    read = Champion.from_bytes(content, game, "best.json")
    assert (read.architecture, read.depth, read.tuning) == (architecture, 3, tuning)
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
        return outputs[:, 0] * np.int64(PARTS_PER_LEAF_UNIT)

    for key in range(10):
        position = Position.start(game, key)
        position.play(1 + key % 6)
        turn, count = replace(turn_in(position), members=np.array([1])), len(position.legal())
        paused = batched_search(turn, 3, judge, 4 * WIN)[0, :count]
        assert player.values(turn, 4 * WIN)[0, :count].tolist() == paused.tolist()
        assert len(set(paused)) > 1
