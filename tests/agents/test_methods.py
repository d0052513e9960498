"""The recipes es, cma and neat as wholes. test_digest.py has their digests."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from local_runs import evolve, fork
from ray import cloudpickle

from ludogen.agents.evolution.population import Individual
from ludogen.agents.evolution.strategies.ask_tell import Candidate
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.tree.genome import WEIGHT, Shape, split
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder

SMALL = {"population.size": 24, "evaluation.games": 100, "title.games": 200, "strength.games": 1000}
TREE = {"network.hidden": 3, "strategy.step": 0.3}
QUICK = {
    "es": SMALL | TREE | {"strategy.rate": 0.1},
    "cma": SMALL | TREE,
    "neat": SMALL,
}
GENERATIONS = 20


def recipe_of(name, settings):
    return new_recipe(Request(None, settings, None, {"recipe": name}))[0]


@pytest.fixture(scope="module", params=QUICK)
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return evolve(folder, request.param, QUICK[request.param], generations=GENERATIONS)


def test_it_improves(run):
    first = np.mean([report.median for report in api.history(run.folder)[:2]])
    assert run.strength.score - run.strength.score_error > first + 0.1


def test_the_champion_descends_from_a_founder(run):
    with RunReader(RunFolder(Path(run.folder))) as store:
        line = store.lineage(store.latest_report().champion)
    assert len(line) > 5
    assert (line[-1].born, line[-1].origin, line[-1].id) == (1, "fresh", line[0].founder)
    assert all(child.born > parent.born for child, parent in pairwise(line))


def test_the_champion_is_ranked_but_need_not_be_the_top_scorer(run):
    places = [
        [one.id for one in api.population(run.folder, report.generation)].index(report.champion)
        for report in api.history(run.folder)
    ]
    assert np.count_nonzero(places) > GENERATIONS / 2


def test_another_run_carries_it_on_with_other_settings(run, tmp_path):
    changes = {"population.size": 10} | ({"strategy.full_up_to": 0} if run.recipe == "cma" else {})
    forked = fork(run.folder, tmp_path, generations=2, settings=changes)
    assert 10 <= len(api.population(tmp_path)) <= 12
    assert forked.strength.score > run.strength.score - 0.08


def test_the_title_goes_to_the_better_network_and_stays_there(run):
    recipe = recipe_of(run.recipe, QUICK[run.recipe] | {"title.games": 300, "title.lead": 2})
    with RunReader(RunFolder(Path(run.folder))) as store:
        last, first = (store.genome(store.reports()[at].champion) for at in (-1, 0))
    split(first, Shape.of(first))[0][:, WEIGHT] = 0
    strong, weak, twin = (
        Candidate(Individual.founding(id, 1), genome)
        for id, genome in enumerate([last, first, last])
    )

    def crowned(finalists, holder):
        champion, games = recipe.gate(finalists, holder, [], 1, LocalWorkers())
        return champion.individual.id, games

    assert crowned([strong], weak) == crowned([weak], strong) == crowned([twin], strong) == (0, 600)
    assert crowned([weak, strong], None) == (0, 600)
    assert crowned([strong], strong) == (0, 0)


def test_it_goes_on_from_a_generation_without_memory(run):
    with RunReader(RunFolder(Path(run.folder))) as store:
        last = replace(store.latest_generation(), memory={})
    following = recipe_of(run.recipe, QUICK[run.recipe]).advance(last, LocalWorkers())
    scores = {standing.individual.id: standing.score for standing in following.ranking}
    assert following.memory and last.champion in scores
    assert scores[following.champion] > run.strength.score - 0.15


@pytest.mark.parametrize("name", ["es", "cma"])
def test_samples_travel_and_are_stored_as_seeds(name):
    sizes = []

    class Reference:
        """As Ray's, it is pickled without its value."""

        def __init__(self, value):
            self.get = lambda: value

        def __reduce__(self):
            return object, ()

    class Weighing(LocalWorkers):
        def share(self, value):
            return Reference(value)

        def map(self, work):
            sizes.append(len(cloudpickle.dumps(work.job_for(work.units))))
            return super().map(work)

    recipe = recipe_of(
        name, {"population.size": 200, "evaluation.games": 2, "network.kind": "sparse"}
    )
    generation = recipe.advance(None, Weighing())
    genome = generation.genomes[generation.champion]
    assert len(generation.ranking) == 201 and len(generation.genomes) <= 2
    assert sizes[0] < 1.2 * genome.nbytes


def test_a_sparse_network_may_have_a_second_layer():
    network = {"kind": "sparse", "hidden": 128, "second": 32}
    recipe = recipe_of("es", {"network": network, "population.size": 2, "evaluation.games": 2})
    generation = recipe.advance(None, LocalWorkers())
    SparseArchitecture(recipe.game, second=32).check(generation.genomes[generation.champion])


def test_the_top_samples_genome_is_the_one_that_played():
    recipe, workers = recipe_of("es", {"population.size": 20, "seed": 2}), LocalWorkers()
    generation = recipe.advance(None, workers)
    top, scoring = generation.ranking[0], recipe.contest([], 1)
    deals = range(scoring.deals_for(recipe.settings.evaluation.games))
    assert top.individual.origin == "sampled"
    assert scoring.play([generation.genomes[top.individual.id]], deals, workers).sum() == top.points


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("es", {"population.size": 7}, "population.size should be a multiple of 2"),
        ("cma", {"population.size": 10**5, "evaluation.games": 10**5}, "games at most"),
        ("es", {"network.second": 32}, "network.second needs network.kind = sparse"),
        ("es", {"network.kind": "sparse", "network.second": 7}, "network.second: .* 0 or 32"),
        ("es", {"network.kind": "sparse", "network.second": 32}, "network.hidden: .* of 128"),
        ("neat", {"network.inputs": "bored"}, "Did you mean board"),
    ],
)
def test_bad_settings_are_named(name, settings, words):
    with pytest.raises(api.InputError, match=words):
        recipe_of(name, settings)
