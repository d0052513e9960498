import itertools
import math
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from playing import turn_in

from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.architecture import TreeArchitecture, compile_genomes
from ludogen.agents.networks.tree.genome import BINARY, GENE, MAX_LINKS, UNARY, Shape, check_genome
from ludogen.agents.networks.tree.variation import Variation, random_genome
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games.core.errors import InputError
from ludogen.games.interface import CHANCE, FULL_SCALE
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

ONE = 4096
"""The weight that leaves a signal as it is."""

EVERY_VALUE = np.arange(-FULL_SCALE, FULL_SCALE + 1)[:, None]
EXTREMES = [sign * size for size in (0, 1, 2, 999, 1000, 8192, 9999, 10_000) for sign in (1, -1)]
SHAPES = [
    Shape((1, 1), (1,)),
    Shape((3, 4), (4,)),
    Shape((26, 20, 1), (500, 20)),
    Shape((7, 30, 18), (45, 40)),
    Shape((4, 9, 1, 6, 3), (20, 9, 6, 13)),
    Shape((2,) * 16, (3,) * 15),
]


@pytest.fixture(params=["numba", "opencl"])
def evaluator(request):
    return CpuEvaluator() if request.param == "numba" else request.getfixturevalue("opencl")


def one_link(unary="identity", shift=0, weight=ONE):
    return np.array([2, 1, 1, 1, 0, 0, shift, weight, UNARY.index(unary)], GENE)


def two_links(binary):
    return np.array([2, 2, 1, 2, 0, 0, 0, ONE, 0, 1, 0, 0, ONE, 0, BINARY.index(binary)], GENE)


def random_inputs(rows, columns):
    """A third of the values are extreme."""
    stream, size = Stream("inputs", rows, columns), rows * columns
    extreme = np.array(EXTREMES)[stream.integers(len(EXTREMES), size)]
    ordinary = stream.integers(2 * FULL_SCALE + 1, size) - FULL_SCALE
    return np.where(stream.chances(1 / 3, size), extreme, ordinary).reshape(rows, columns)


def outputs_of(evaluator, genomes, inputs, networks=None):
    networks = np.zeros(len(inputs), np.int64) if networks is None else np.array(networks)
    return evaluator.evaluate(compile_genomes(genomes), networks, np.array(inputs, np.int16))


def assert_like_reference(evaluator, genomes, inputs, networks=None):
    owners = [0] * len(inputs) if networks is None else networks
    rows = zip(owners, np.array(inputs).tolist(), strict=True)
    expected = np.array([reference.evaluate(genomes[owner], row) for owner, row in rows])
    assert abs(expected).max() <= FULL_SCALE
    np.testing.assert_array_equal(outputs_of(evaluator, genomes, inputs, networks), expected)


@pytest.mark.parametrize("name", UNARY)
def test_a_unary_operation_matches_the_reference_for_every_value(evaluator, name):
    assert_like_reference(evaluator, [one_link(name)], EVERY_VALUE)


@pytest.mark.parametrize(
    ("name", "curve", "tolerance"),
    [
        ("identity", lambda x: x, 0),
        ("negate", lambda x: -x, 0),
        ("square", lambda x: min(x * x / 8192, FULL_SCALE), 1),
        ("sine", lambda x: FULL_SCALE * math.sin(math.pi * x / FULL_SCALE), 20),
        ("log", lambda x: math.copysign(FULL_SCALE * math.log(1 + abs(x), 10_001), x), 10),
        ("root", lambda x: math.copysign(100 * math.sqrt(abs(x)), x), 5),
        ("tangent", lambda x: FULL_SCALE * math.tan(math.pi * x / 40_000), 20),
    ],
)
def test_a_unary_operation_is_near_its_curve(name, curve, tolerance):
    outputs = outputs_of(CpuEvaluator(), [one_link(name)], EVERY_VALUE)[:, 0]
    assert abs(outputs - [curve(x) for x in EVERY_VALUE[:, 0].tolist()]).max() <= tolerance


@pytest.mark.parametrize("name", BINARY)
def test_a_binary_operation_matches_the_reference(evaluator, name):
    # Small denominators, and quotients that are whole or just short of it, try the division most.
    near_whole = [
        (n * b // 1000 + d, b) for b in range(-999, 1000, 7) for n in (1000, 7000) for d in (-1, 0)
    ]
    pairs = [*itertools.product(EXTREMES, EXTREMES), *near_whole, *random_inputs(2000, 2).tolist()]
    assert_like_reference(evaluator, [two_links(name)], pairs)


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("average", [100, 300], 200),
        ("divide", [-100, 300], -333),
        ("divide", [77, 0], 77),
        ("divide", [5000, -1], -FULL_SCALE),
        ("subtract", [100, 300], -200),
        ("subtract", [9000, -9000], FULL_SCALE),
        ("multiply", [4096, -600], -300),
        ("max", [-5, 3], 3),
        ("min", [-5, 3], -5),
        ("paraboloid", [500, 300], 16),
        ("reverse-paraboloid", [500, 300], -16),
    ],
)
def test_the_reference_by_example(name, inputs, expected):
    assert reference.evaluate(two_links(name), inputs) == [expected]


def test_extreme_shifts_and_weights_match_the_reference(evaluator):
    genomes = [one_link("identity", *genes) for genes in itertools.product(EXTREMES, EXTREMES)]
    networks = np.repeat(np.arange(len(genomes)), len(EXTREMES))
    assert_like_reference(evaluator, genomes, np.tile(EXTREMES, len(genomes))[:, None], networks)


def test_links_on_either_side_of_overflowing_16_bits_match_the_reference(evaluator):
    shifts = [-10_000, -3422, -3421, 0, 3421, 3422, 6384, 10_000]
    sizes = [2047, 2048, 6143, 6144, 6710, 6711, 8191, 8192, 10_000]
    genes = itertools.product(shifts, [sign * size for size in sizes for sign in (1, -1)])
    genomes = [one_link("identity", *pair) for pair in genes]
    inputs = [-10_000, -9999, -3001, -1, 0, 1, 2999, 3001, 9579, 9999, 10_000]
    networks = np.repeat(np.arange(len(genomes)), len(inputs))
    assert_like_reference(evaluator, genomes, np.tile(inputs, len(genomes))[:, None], networks)


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: str(shape.neurons))
def test_random_genomes_match_the_reference(evaluator, shape):
    genomes = [random_genome(shape, Stream("genome", index)) for index in range(6)]
    networks = np.repeat(np.arange(6), 20)
    assert_like_reference(evaluator, genomes, random_inputs(120, shape.neurons[0]), networks)


@pytest.mark.parametrize("links", [range(1, 70), [MAX_LINKS]], ids=["few", "most"])
def test_a_neuron_folds_any_number_of_links_like_the_reference(evaluator, links):
    # These operations let every link and the tree's form show in the result.
    gentle = Variation(start="random", unary=("identity",), binary=("average", "subtract"))
    genomes = [random_genome(Shape((8, 1), (count,)), Stream(count), gentle) for count in links]
    networks = np.repeat(np.arange(len(genomes)), 3)
    assert_like_reference(evaluator, genomes, random_inputs(len(networks), 8) // 8, networks)


def test_mixed_networks_match_the_reference_at_every_lane_width(evaluator):
    shapes = [Shape((5, 3), (9,)), Shape((5, 7, 3), (20, 10)), Shape((5, 2, 4, 3), (6, 8, 8))]
    genomes = [random_genome(shape, Stream("mixed", shape.genes)) for shape in shapes]
    runs = [*range(1, 19), 31, 32, 33, 127, 128, 129, 130, 161, 257, 1, 1, 1]
    networks = np.repeat(np.arange(len(runs)) % len(genomes), runs)
    assert_like_reference(evaluator, genomes, random_inputs(len(networks), 5), networks)


def test_joined_banks_compute_what_their_parts_do(evaluator):
    genomes = [random_genome(Shape((4, n, 2), (3 * n, 2 * n)), Stream(n)) for n in range(1, 6)]
    joined = compile_genomes(genomes[:2]).joined([compile_genomes(genomes[2:])])
    inputs, networks = random_inputs(50, 4).astype(np.int16), np.arange(50) % 5
    expected = outputs_of(evaluator, genomes, inputs, networks)
    np.testing.assert_array_equal(evaluator.evaluate(joined, networks, inputs), expected)


def watched_by(oclgrind, *arguments):
    checks = ["--data-races", "--uniform-writes", "--uninitialized", "--check-api"]
    probe = Path(__file__).parents[1] / "support/oclgrind_probe.py"
    # The optimiser emits intrinsics, such as llvm.abs, that Oclgrind cannot run.
    command = [
        oclgrind,
        *checks,
        "--build-options",
        "-cl-opt-disable",
        sys.executable,
        probe,
        *arguments,
    ]
    environment = {**os.environ, "PYOPENCL_NO_CACHE": "1"}
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)


@pytest.mark.parametrize("kernels", ["networks", "games", "training"])
def test_kernels_are_clean_under_oclgrind(oclgrind, kernels):
    done = watched_by(oclgrind, kernels)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == ["Oclgrind Simulator", "True"]


def test_oclgrind_would_report_a_faulty_kernel(oclgrind):
    report = watched_by(oclgrind, "faulty").stderr
    assert "data race" in report
    assert "ninitialized" in report


# Two inputs, two hidden neurons and an output.
SOUND = [3, 2, 2, 1, 2, 2, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0]


def damaged(index, value):
    return [*SOUND[:index], value, *SOUND[index + 1 :]]


@pytest.mark.parametrize(
    ("genes", "cause"),
    [
        ([], "header"),
        (SOUND[:5], "header"),
        (damaged(0, 0), "header"),
        (damaged(0, -3), "header"),
        (damaged(0, 1), "2 to 16 layers"),
        ([17, *[1] * 33], "2 to 16 layers"),
        (damaged(2, 0), "neurons in each layer"),
        (damaged(1, 16_000), "16000 at most"),
        (damaged(4, 30_000), "30000 links at most"),
        (damaged(4, 1), "need at least 2"),
        (damaged(5, 1), "need at least 2"),
        (SOUND[:-1], "26 genes, but its shape needs 27"),
        ([*SOUND, 0], "28 genes"),
        (damaged(6, 2), "source"),
        (damaged(6, -1), "source"),
        (damaged(7, 2), "target"),
        (damaged(17, 1), "target"),
        (damaged(8, 10_001), "shift or weight"),
        (damaged(9, -10_001), "shift or weight"),
        (damaged(10, len(UNARY)), "unary"),
        (damaged(26, len(BINARY)), "binary"),
        (damaged(26, -1), "binary"),
        (damaged(12, 0), "no link in"),
    ],
)
def test_a_damaged_genome_is_refused(genes, cause):
    check_genome(np.array(SOUND, GENE))
    with pytest.raises(InputError, match=cause):
        check_genome(np.array(genes, GENE))


@pytest.mark.parametrize("output", ["value", "policy"])
@pytest.mark.parametrize(
    "spec",
    ["ewn", "ewn:variant=backward-capture", "checkers", "crusher", "switch:players=3,rules=house"],
)
def test_no_genome_makes_an_illegal_move(spec, output):
    game, chooser = load_game(spec), random.Random(spec)
    for sets in [*((name,) for name in game.feature_sets), tuple(game.feature_sets)]:
        encoding = TreeArchitecture(game, sets, output)
        shape = Shape((encoding.inputs, 4, encoding.outputs), (40, 4 * encoding.outputs))
        genomes = [random_genome(shape, Stream(*sets, index)) for index in range(4)]
        players = [NetworkPlayer.of(encoding, [genome], 1) for genome in genomes]
        position = Position.start(game)
        for key in range(150):
            legal = position.legal()
            if not legal:
                position = Position.start(game, key)
            elif position.turn == CHANCE:
                position.play(chooser.choice(legal))
            else:
                (move,) = chooser.choice(players).choose(turn_in(position, key)).tolist()
                assert move in legal
                position.play(move)
