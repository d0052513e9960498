import numpy as np
import pytest

from ludogen.agents.networks.tree.genome import (
    BINARY,
    OPERATION,
    SHIFT,
    SOURCE,
    TARGET,
    UNARY,
    WEIGHT,
    Shape,
    check_genome,
    split,
)
from ludogen.agents.networks.tree.variation import Variation, cross, mutate, random_genome
from ludogen.games.rng import Stream

USUAL = Shape((26, 20, 1), (500, 20))
NO_ODDS = {"weights": 0, "shifts": 0, "links": 0, "operations": 0}
VIOLENT = {"mutations": 300, "switch_percent": 20, "step": 10_000} | dict.fromkeys(NO_ODDS, 1)


def lineage(shape, variation, length=25):
    """Two fresh genomes, then mutated and crossed descendants in turn."""
    stream = Stream("lineage", shape.genes)
    genomes = [random_genome(shape, stream, variation) for _ in range(2)]
    for _ in range(length):
        genomes.append(mutate(genomes[-2], stream, variation))
        genomes.append(cross(genomes[-1], genomes[-2], stream, variation))
    return genomes


def links_of(genome):
    return split(genome, Shape.of(genome))[0]


@pytest.mark.parametrize(
    "shape",
    [
        USUAL,
        Shape((1, 1), (1,)),
        Shape((3, 5, 5, 5), (5, 5, 5)),
        Shape((4, 9, 2, 7, 18), (10, 9, 8, 20)),
    ],
    ids=lambda shape: str(shape.neurons),
)
def test_every_genome_stays_sound_and_connected(shape):
    for genome in lineage(shape, Variation(start="random", **VIOLENT)):
        check_genome(genome)
        assert Shape.of(genome) == shape
        for layer, links in enumerate(np.split(links_of(genome), np.cumsum(shape.links)[:-1])):
            assert set(links[:, TARGET]) == set(range(shape.neurons[layer + 1]))
            assert layer == 0 or set(links[:, SOURCE]) == set(range(shape.neurons[layer]))


@pytest.mark.parametrize("start", ["linear", "random"])
@pytest.mark.parametrize(
    ("unary", "binary"),
    [(("identity",), ("average",)), (("root", "sine"), ("min", "divide")), (UNARY, BINARY)],
)
def test_the_allowed_operations_appear_and_no_others(start, unary, binary):
    genomes = lineage(USUAL, Variation(start=start, unary=unary, binary=binary, **VIOLENT), 8)
    links, joins = map(np.concatenate, zip(*(split(one, USUAL) for one in genomes), strict=True))
    assert {UNARY[code] for code in links[:, OPERATION]} == set(unary)
    assert {BINARY[code] for code in joins} == set(binary)


def test_a_linear_start_varies_only_weights_and_links():
    links, joins = split(random_genome(USUAL, Stream(1), Variation(start="linear")), USUAL)
    assert not (links[:, SHIFT].any() or links[:, OPERATION].any() or joins.any())
    assert links[:, WEIGHT].min() < -9000 < 9000 < links[:, WEIGHT].max()


def test_a_child_depends_on_its_stream_alone_and_leaves_its_parents_alone():
    variation = Variation(**VIOLENT)
    first, second = parents = [random_genome(USUAL, Stream(index)) for index in range(2)]
    before = np.array(parents)

    def children(seed):
        stream = Stream(seed, "birth")
        return [mutate(first, stream, variation), cross(first, second, stream, variation)]

    assert np.array_equal(children(1), children(1))
    assert not any(map(np.array_equal, children(1), children(2)))
    assert np.array_equal(parents, before)


def changes(variation, children=60):
    """[child, link, column] and [child, binary operation]: how far each gene moved."""
    parent = random_genome(USUAL, Stream("parent"))
    moved = [mutate(parent, Stream(n), variation).astype(int) - parent for n in range(children)]
    return map(np.array, zip(*(split(one, USUAL) for one in moved), strict=True))


@pytest.mark.parametrize("rate", [1, 10, 20])
def test_genes_change_at_the_rate_that_is_set(rate):
    links, joins = changes(Variation(mutations=rate, links=0))
    changed = np.count_nonzero(links) + np.count_nonzero(joins)
    assert 1000 * changed / (len(links) * USUAL.genes) == pytest.approx(rate, rel=0.1)


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        ("weights", {WEIGHT}),
        ("shifts", {SHIFT}),
        ("links", {SOURCE, TARGET}),
        ("operations", {OPERATION}),
    ],
)
def test_each_kind_of_change_touches_its_own_genes(kind, columns):
    links, joins = changes(Variation(**NO_ODDS | {kind: 1}), 10)
    assert set(links.nonzero()[2]) == columns
    # A link that moves to another neuron takes its binary operation along.
    assert joins.any() == (kind in ("links", "operations"))


def test_kinds_of_change_follow_their_odds_and_steps_their_deviation():
    links, _ = changes(Variation(**NO_ODDS | {"weights": 3, "shifts": 1, "step": 100}))
    weights, shifts = (links[..., column][links[..., column] != 0] for column in (WEIGHT, SHIFT))
    assert len(weights) / len(shifts) == pytest.approx(3, rel=0.15)
    assert weights.std() == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize("percent", [0.05, 0.2, 1])
def test_crossing_switches_parent_at_the_rate_that_is_set(percent):
    first, second = (random_genome(USUAL, Stream("parent")) for _ in range(2))
    links_of(first)[:, WEIGHT], links_of(second)[:, WEIGHT] = 1, 2
    variation = Variation(switch_percent=percent)
    children = [cross(first, second, Stream(index), variation) for index in range(300)]
    assert all(((child == first) | (child == second)).all() for child in children)
    switches = [np.count_nonzero(np.diff(links_of(child)[:, WEIGHT])) for child in children]
    assert 100 * np.mean(switches) / USUAL.genes == pytest.approx(percent, rel=0.15)
