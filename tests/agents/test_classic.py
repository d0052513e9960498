from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from in_process import classic, generations_of

from ludogen.agents.arena.play import Context
from ludogen.agents.evolution import scoring
from ludogen.agents.networks.tree.genome import Shape, check_genome
from ludogen.agents.workers import LocalWorkers

SMALL = {
    "population.size": 20,
    "evaluation.games": 20,
    "title.games": 20,
    "network.shapes": [{"hidden": [3]}],
}
SHARES = {"population.keep": 0.25, "population.fresh": 0.2, "population.crossed": 0.6}
BENCHMARKS = ["simple", "random"]


def evolved(count, settings, workers=None):
    return generations_of(classic(SMALL | settings), count, workers)


def everyone(generation):
    return {standing.individual.id: standing.individual for standing in generation.ranking}


def kept(generation):
    return [standing.individual.id for standing in generation.ranking if standing.kept]


def newcomers(generation):
    return [one for one in everyone(generation).values() if one.born == generation.number]


def digest(generations):
    chain = ""
    for generation in generations:
        chain = generation.digest_after(chain)
    return chain


@pytest.fixture(scope="module")
def run():
    return evolved(6, SHARES | {"population.benchmarks": BENCHMARKS})


def test_the_best_networks_are_kept_and_a_tie_goes_to_the_younger(run):
    for generation in run:
        order = [(standing.points, standing.individual.id) for standing in generation.ranking]
        assert order == sorted(order, reverse=True)
        networks = [id for _, id in order if id in generation.genomes]
        assert len(networks) == 20
        assert set(kept(generation)) == {*networks[:5], generation.champion}
        assert {standing.most_points for standing in generation.ranking} == {2 * 20}


def test_the_games_of_the_gating_test_are_counted(run):
    assert run[0].games == (22 + 4) * 20
    for before, after in pairwise(run):
        finalists = [id for id in everyone(after) if id in after.genomes][:4]
        challengers = len(set(finalists) - {before.champion})
        assert after.games == (22 + challengers + 2) * 20


def test_a_lucky_top_score_is_not_crowned():
    """With four games each, some network outscores a far better champion in most generations."""
    settings = {"network.inputs": ["derived"], "title.games": 400}
    strong = evolved(8, settings | {"evaluation.games": 200})[-1]
    lottery = {"population.keep": 0.01, "population.fresh": 1, "population.crossed": 0}
    recipe = classic(SMALL | settings | lottery | {"evaluation.games": 4})
    only_champion = tuple(
        replace(standing, kept=standing.individual.id == strong.champion)
        for standing in strong.ranking
    )
    generation, lucky = replace(strong, ranking=only_champion), 0
    for _ in range(5):
        generation = recipe.advance(generation, LocalWorkers())
        points = {standing.individual.id: standing.points for standing in generation.ranking}
        lucky += max(points.values()) > points[strong.champion]
        assert generation.champion == strong.champion
    assert lucky >= 3


def test_a_full_house_of_survivors_leaves_room_for_a_newcomer(run):
    generation = run[-1].as_first()
    recipe = classic(SMALL | {"population.size": 2})
    for _ in range(4):
        before, generation = generation, recipe.advance(generation, LocalWorkers())
        assert [one.id for one in newcomers(generation) if one.parents] == [before.next_id]


def test_survivors_go_on_unchanged_and_are_scored_afresh(run):
    for before, after in pairwise(run):
        assert before.genomes.keys() & after.genomes.keys() == set(kept(before))
        for id in kept(before):
            assert np.array_equal(before.genomes[id], after.genomes[id])
            assert everyone(before)[id] == everyone(after)[id]
        old, new = (
            {one.individual.id: one.points for one in generation.ranking}
            for generation in (before, after)
        )
        assert any(old[id] != new[id] for id in kept(before))


def test_newcomers_come_in_the_shares_that_are_set(run):
    assert Counter(one.origin for one in newcomers(run[0])) == {"fresh": 20, "benchmark": 2}
    for before, after in pairwise(run):
        origins = Counter(one.origin for one in newcomers(after))
        # A champion from outside the best five takes one of the newcomers' places.
        crossed = {5: 9, 6: 8}[len(kept(before))]
        assert origins == {"fresh": 3, "crossed": crossed, "mutated": 3}
    ids = [one.id for generation in run for one in newcomers(generation)]
    assert len(set(ids)) == len(ids)


def test_a_pedigree_follows_the_first_parent(run):
    for before, after in pairwise(run):
        for child in newcomers(after):
            assert len(set(child.parents)) == ["fresh", "mutated", "crossed"].index(child.origin)
            assert set(child.parents) <= set(kept(before))
            if child.parents:
                parent = everyone(before)[child.parents[0]]
                expected = parent.founder, parent.mutated_generations + (child.origin == "mutated")
            else:
                expected = child.id, 0
            assert (child.founder, child.mutated_generations) == expected
    assert any(one.mutated_generations for one in newcomers(run[-1]) if one.origin == "crossed")


def test_a_child_has_the_genes_of_the_parents_that_it_names(run):
    for before, after in pairwise(run):
        for child in filter(lambda one: one.parents, newcomers(after)):
            genome = after.genomes[child.id]
            inherited = np.any([genome == before.genomes[id] for id in child.parents], axis=0)
            assert inherited.mean() > 0.95
            assert child.origin == "crossed" or not inherited.all()


def test_benchmarks_are_ranked_but_never_breed(run):
    for generation in run:
        benchmarks = {id: one.player for id, one in everyone(generation).items() if one.player}
        assert sorted(benchmarks.values()) == sorted(BENCHMARKS)
        assert not benchmarks.keys() & {*kept(generation), *generation.genomes}
    assert any(generation.ranking[0].individual.player == "simple" for generation in run)
    assert run[0].best_score == next(one.score for one in run[0].ranking if one.kept)


def test_shapes_share_a_population_and_cross_only_with_their_own():
    shapes = [{"hidden": []}, {"hidden": [4]}, {"hidden": [3, 2], "links": [30, 6, 2]}]
    generations = evolved(3, SHARES | {"network.shapes": shapes})
    genomes = {id: genome for one in generations for id, genome in one.genomes.items()}
    layers = {Shape.of(genome).neurons for genome in generations[0].genomes.values()}
    assert layers == {(26, 1), (26, 4, 1), (26, 3, 2, 1)}
    children = [child for generation in generations[1:] for child in newcomers(generation)]
    assert any(child.origin == "crossed" for child in children)
    for child in children:
        check_genome(genomes[child.id])
        assert len({Shape.of(genomes[id]) for id in (child.id, *child.parents)}) == 1


def test_a_lone_survivor_is_mutated_for_want_of_a_mate():
    _, second = evolved(2, {"population.size": 2, "population.crossed": 1, "population.fresh": 0})
    assert [one.origin for one in newcomers(second)] == ["mutated"]


def test_a_population_can_play_only_itself():
    (generation,) = evolved(1, {"evaluation.opponents": [], "evaluation.peers": 20})
    assert generation.games == (20 + 4) * 20 * 20
    # Everyone has met everyone, so there are as many wins as losses, up to luck.
    assert np.mean([one.score for one in generation.ranking]) == pytest.approx(0.5, abs=0.02)
    assert generation.best_score > 0.6


def test_rounds_are_added_until_the_ranking_is_stable():
    def first(stability, max_rounds):
        settings = {"evaluation.stability": stability, "evaluation.max_rounds": max_rounds}
        settings |= {"evaluation.opponents": ["random"], "population.finalists": 1}
        return evolved(1, settings)[0]

    stable = first(0.85, 100)
    rounds = stable.games // first(0, 100).games
    assert 1 < rounds < 100
    assert stable.stability >= 0.85
    cut_short = first(0.85, rounds - 1)
    assert cut_short.games == (rounds - 1) * 20 * 20
    assert cut_short.stability < 0.85


def test_a_population_improves():
    settings = {"population.size": 40, "evaluation.games": 200, "evaluation.opponents": ["random"]}
    first, *_, last = evolved(10, settings | {"network.inputs": ["derived"]})
    assert last.median_score > first.median_score + 0.2
    assert last.median_score > first.best_score


class FixedCuts:
    """Cuts work into jobs of one size, and runs the last first."""

    def __init__(self, size):
        self.size = size

    def map(self, work):
        parts = [work.units[at : at + self.size] for at in range(0, len(work.units), self.size)]
        return reversed([work.job_for(part)(Context()) for part in reversed(parts)])


def test_results_depend_on_the_seed_and_not_on_how_work_is_cut(monkeypatch):
    settings = {"population.size": 9, "evaluation.peers": 2, "population.benchmarks": BENCHMARKS}
    expected = digest(evolved(2, settings))
    for size in (1, 4, 100):
        assert digest(evolved(2, settings, FixedCuts(size))) == expected
    monkeypatch.setattr(scoring, "batch_size", lambda game: 37)
    assert digest(evolved(2, settings)) == expected
    assert digest(evolved(2, settings | {"seed": 1})) != expected
