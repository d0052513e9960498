"""NEAT's graphs, their tree networks, and its species."""

from functools import cache
from graphlib import TopologicalSorter

import numpy as np
import pytest

from ludogen.agents.evolution.strategies import neat_graph as graphs
from ludogen.agents.evolution.strategies.neat import (
    Speciation,
    Speciator,
    Species,
    quotas,
    surviving,
)
from ludogen.agents.evolution.strategies.neat_graph import (
    INNOVATION,
    UNIT_WEIGHT,
    WEIGHT,
    Innovations,
    Mutation,
    expressed,
)
from ludogen.agents.networks.tree.architecture import compile_genomes
from ludogen.agents.networks.tree.genome import Shape, check_genome
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.games.rng import Stream

INPUTS, OUTPUTS = 5, 2
WILD = Mutation(shifts=0.3, step=60, new_link=0.9, new_neuron=0.5, toggle=0.5)


def family(seed, births=40):
    """Graphs that are crossed and mutated from each other, each with innovations of its own."""
    random, innovations = Stream(seed), Innovations(INPUTS, OUTPUTS, [], 0)
    living = [graphs.first_graph(3, innovations, random) for _ in range(2)]
    for _ in range(births):
        innovations = Innovations(INPUTS, OUTPUTS, living, innovations.first_free)
        child = graphs.crossed(living[-1], living[random.integer(len(living))], random)
        living.append(graphs.mutated(child, WILD, innovations, random))
    return living


def outputs_of(graph, inputs):
    """By weighted sums and rectifiers, in floats."""

    @cache
    def value(neuron):
        if neuron < INPUTS:
            return inputs[neuron]
        total = sum(
            (value(source) + shift) * weight / UNIT_WEIGHT
            for _, source, target, shift, weight, is_on in graph.tolist()
            if is_on and target == neuron
        )
        return total if neuron < INPUTS + OUTPUTS else max(0, total)

    return [value(INPUTS + output) for output in range(OUTPUTS)]


@pytest.mark.parametrize("seed", range(8))
def test_the_kernels_compute_what_the_graph_means(seed):
    living = family(seed)[::4]
    genomes = [expressed(graph, INPUTS, OUTPUTS) for graph in living]
    for genome in genomes:
        check_genome(genome)
    assert max(len(Shape.of(genome).neurons) for genome in genomes) > 3
    inputs = Stream(seed).bell(1200, len(living) * INPUTS).reshape(-1, INPUTS).astype(np.int16)
    found = compile_genomes(genomes).evaluate(np.arange(len(living)), inputs)
    expected = [outputs_of(*pair) for pair in zip(living, inputs.tolist(), strict=True)]
    # Each link rounds down.
    assert found == pytest.approx(np.array(expected), abs=12)


@pytest.mark.parametrize("seed", range(4))
def test_a_number_names_one_link_and_links_form_no_circle(seed):
    living = family(seed)
    links = {tuple(row) for graph in living for row in graph[:, :3].tolist()}
    assert len(links) == len({link[0] for link in links}) == len({link[1:] for link in links})
    for graph in living:
        assert (np.diff(graph[:, INNOVATION]) > 0).all()
        sorter = TopologicalSorter()
        for _, source, target in graph[:, :3].tolist():
            sorter.add(target, source)
        sorter.prepare()


def test_the_same_split_gets_the_same_numbers_in_two_networks():
    innovations = Innovations(1, 1, [], 0)
    parents = [graphs.first_graph(1, innovations, Stream(seed)) for seed in range(2)]
    splitting = Mutation(new_neuron=1, new_link=0, toggle=0)
    first, second = (graphs.mutated(one, splitting, innovations, Stream()) for one in parents)
    assert first[:, :3].tolist() == second[:, :3].tolist() == [[2, 0, 1], [4, 0, 3], [5, 3, 1]]


def test_a_cross_has_the_fitters_links_and_weights_of_both():
    fitter, other = (family(0)[at].copy() for at in (20, 40))
    fitter[:, WEIGHT], other[:, WEIGHT] = 1, 2
    for first, second in ((fitter, other), (other, fitter)):
        child = graphs.crossed(first, second, Stream())
        is_shared = np.isin(first[:, INNOVATION], second[:, INNOVATION])
        assert child[:, :3].tolist() == first[:, :3].tolist()
        assert set(child[is_shared, WEIGHT]) == {1, 2}
        assert (child[~is_shared] == first[~is_shared]).all()
    unshared = len(other) - len(fitter)
    assert (
        graphs.distance(fitter, other, UNIT_WEIGHT)
        == graphs.distance(other, fitter, UNIT_WEIGHT)
        == unshared + 1
    )


def test_a_distant_network_founds_a_species():
    near, *_, far = family(0)
    speciator = Speciator({1: near}, threshold=3, settings=Speciation())
    assert [speciator.species_of(*one) for one in [(7, near), (8, far), (9, far)]] == [1, 8, 8]


def test_places_follow_mean_scores_and_a_stalled_species_dies_unless_it_leads():
    means = [0.5, 0.4, 0.3, 0.2]
    species = [Species(at, []).after([at], mean, 0.1) for at, mean in enumerate(means)]
    assert (quotas(species, 10), quotas(species, 3)) == ([4, 3, 2, 1], [1, 1, 1, 0])
    later = [
        one.after([], mean, 0) for one, mean in zip(species, [0.5, 0.4, 0.3, 0.21], strict=True)
    ]
    assert [one.number for one in surviving(later, patience=1)] == [0, 1, 3]


def test_a_run_grows_in_several_species_and_never_past_the_kernels(monkeypatch):
    monkeypatch.setattr("ludogen.agents.networks.tree.genome.MAX_LAYERS", 3)
    growing = {"variation.new_neuron": 1, "variation.new_link": 1, "network.links": 2}
    growing["species.count"] = 10
    settings = {"population.size": 20, "evaluation.games": 2, "title.games": 2, **growing}
    recipe, generation = new_recipe(Request(None, settings, None, {"recipe": "neat"}))[0], None
    species = []
    for _ in range(12):
        generation = recipe.advance(generation, LocalWorkers())
        notes = [dict(standing.individual.genes) for standing in generation.ranking]
        species.append(len({one["species"] for one in notes}))
    assert max(species) > 2 and max(one["hidden"] for one in notes) > 1
    assert max(len(Shape.of(one).neurons) for one in generation.genomes.values()) == 3
