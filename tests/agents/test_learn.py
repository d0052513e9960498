from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from in_process import generations_of

from ludogen.agents.arena.play import Context
from ludogen.agents.learning.targets import NotedMoves, _look_back
from ludogen.agents.learning.training import _scattered
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.leaves import FINE
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.games.core.errors import InputError

TINY = {
    "population.size": 4,
    "network.hidden": 32,
    "learning.moves": 2000,
    "learning.batch": 50,
    "selection.moves": 500,
    "selection.title_moves": 1000,
}


def learn(settings, game="ewn"):
    return new_recipe(Request(None, settings, game, {}))[0]


def digest_of(generations):
    digest = ""
    for generation in generations:
        digest = generation.digest_after(digest)
    return digest


def score_against(opponent, recipe, generation, deals):
    scoring = recipe.scoring(0).against([resolve_player(opponent, recipe.game)], "fresh")
    points = scoring.play([generation.genomes[generation.champion]], range(deals), LocalWorkers())
    return points.mean() / scoring.most_points


class OneUnitAJob:
    def map(self, work):
        for index in range(len(work.units)):
            yield work.job_for(work.units[index : index + 1])(Context())


@pytest.fixture(scope="module")
def generations():
    return generations_of(learn(TINY), 12)


def test_learn_is_the_default_and_beats_simple_within_seconds():
    recipe = learn({"population.size": 2, "network.hidden": 64})
    last = generations_of(recipe, 4)[-1]
    assert recipe.name == "learn"
    assert score_against("simple", recipe, last, 5000) > 0.54


def test_it_learns_from_its_own_view_when_cards_are_hidden():
    recipe = learn({"population.size": 1, "network.hidden": 32}, "switch")
    assert score_against("aggressive", recipe, generations_of(recipe, 4)[-1], 3000) > 0.56


def test_results_depend_on_the_seed_and_not_on_how_work_is_cut(generations):
    cut_fine = generations_of(learn(TINY), 3, OneUnitAJob())
    assert digest_of(cut_fine) == digest_of(generations[:3])
    assert digest_of(generations_of(learn(TINY | {"seed": 1}), 3)) != digest_of(cut_fine)


def test_the_cross_is_the_mean_of_the_kept_learners_who_are_its_parents(generations):
    for generation in generations:
        new = [s for s in generation.ranking if s.individual.born == generation.number]
        (cross,) = (s.individual for s in new if s.individual.origin == "crossed")
        kept = [s.individual.id for s in new if s.kept and s.individual.genes]
        assert (len(new), len(kept)) == (5, 3)
        assert sorted(cross.parents) == sorted(kept)
        mean = np.mean([generation.genomes[id] for id in kept], axis=0)
        assert np.abs(generation.memory["cross"] - mean).max() <= 0.5


def test_learners_inherit_the_genes_of_a_kept_parent_within_bounds(generations):
    seen = set()
    for before, after in pairwise(generations):
        parents = {s.individual.id: s.individual for s in before.ranking if s.kept}
        for child in (s.individual for s in after.ranking if s.individual.origin == "learned"):
            inherited = dict(parents[child.parents[0]].genes)
            assert all(abs(gene - inherited[name]) <= 150 for name, gene in child.genes)
            seen |= {gene for _, gene in child.genes}
    assert len(seen) > 20
    assert 667 <= min(seen) <= max(seen) <= 1500


def test_the_champion_is_scored_afresh_and_yields_only_to_a_challenger(generations):
    for before, after in pairwise(generations):
        standings = {standing.individual.id: standing for standing in after.ranking}
        assert before.champion in standings
        assert standings[after.champion].individual.origin == "crossed"
        assert set(after.memory["hall"]) <= set(after.genomes)
    assert 1 < len({generation.champion for generation in generations}) < len(generations)


def test_reported_scores_leave_out_the_hall_of_fame_which_keeps_getting_stronger():
    (first,) = generations_of(
        learn(TINY | {"selection.opponents": "race", "selection.rounds": 1}), 1
    )
    # The hall starts with an untrained network, which is far easier to beat than `race`.
    assert first.best_score < min(standing.score for standing in first.ranking)
    (alone,) = generations_of(learn(TINY | {"selection.opponents": []}), 1)
    assert alone.best_score == alone.ranking[0].score


def test_no_challenger_takes_the_title_without_the_lead_that_is_asked():
    strict = generations_of(learn(TINY | {"selection.title_lead": 10}), 4)
    assert len({generation.champion for generation in strict}) == 1


def test_selection_by_chance_ignores_the_scores():
    def keeps_the_best(generation):
        learners = [standing for standing in generation.ranking if standing.individual.genes]
        return all(s.score >= learners[-1].score for s in learners) and not learners[-1].kept

    settings = TINY | {"selection.rounds": 1, "selection.moves": 5000}
    assert not all(
        map(keeps_the_best, generations_of(learn(settings | {"selection.by": "chance"}), 5))
    )
    for generation in generations_of(learn(settings), 5):
        scores = {s.kept: s.score for s in generation.ranking if s.individual.genes}
        assert scores[True] >= scores[False]


def test_training_follows_the_schedule_and_its_genes(generations):
    recipe = learn(TINY | {"learning.rate": 0.02, "learning.halving": 10})
    learner = next(s.individual for s in generations[0].ranking if s.individual.genes)
    learner = replace(learner, genes=(("rate", 1500), ("trace", 1000), ("exploration", 1000)))
    rates = [recipe._training(learner, None, trained).rate for trained in (0, 10, 20)]
    assert rates == pytest.approx([0.03, 0.015, 0.01])


@pytest.mark.parametrize(
    ("is_duel", "explored", "expected"),
    [
        (True, 0, [3500, -6000, 10_000]),
        (True, 1, [1000, -6000, 10_000]),
        (False, 0, [6000, -10_000, 10_000]),
    ],
)
def test_targets_are_lambda_returns_cut_at_an_exploring_move(is_duel, explored, expected):
    # Game, seat, the best move's value, and whether another was played. Seat 0 went on to win.
    moves = np.array([[0, 0, 0, 0], [0, 1, -1000 * FINE, explored], [0, 0, 2000 * FINE, 0]])
    results, targets = np.array([[10_000, -10_000]]) * FINE, np.empty(3, np.int64)
    noted = NotedMoves(moves[:, 0].copy(), moves[:, 1:].copy(), results, np.zeros((0, 2), np.int64))
    _look_back(noted, is_duel, 1 << 15, 1 << 16, targets)
    assert targets.tolist() == expected


@pytest.mark.parametrize("count", [0, 1, 2, 360, 1001])
def test_training_visits_every_position_once(count):
    assert sorted(_scattered(count)) == list(range(count))


@pytest.mark.parametrize(
    ("settings", "game", "cause"),
    [
        ({"network.hidden": 100}, "ewn", "multiple of 32"),
        ({"network.depth": 2}, "switch", "hidden"),
        ({"learning.depth": 2}, "switch", "hidden"),
        ({"selection.opponents": [], "selection.hall_of_fame": 0}, "ewn", "Nobody"),
        ({"learning.rat": 0.1}, "ewn", "rate"),
    ],
)
def test_impossible_settings_are_named(settings, game, cause):
    with pytest.raises(InputError, match=cause):
        learn(settings, game)
