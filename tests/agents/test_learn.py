"""The trainer's short budget. `tests/cluster/test_selfplay.py` has what both budgets share."""

from dataclasses import replace

import numpy as np
import pytest
from in_process import generations_of

from ludogen.agents.arena.play import Context
from ludogen.agents.evolution.trainer.seasons import Population
from ludogen.agents.learning.self_play import NotedMoves, targets_of
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.games.core.errors import InputError
from ludogen.games.registry import load_game

TINY = {"network.hidden": 32, "play.positions": 20_000, "learning.rounds": 3, "learning.batch": 64}
TINY |= {"population.size": 1}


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


class LastJobFirst(LocalWorkers):
    def map(self, work):
        parts = [work.units[index : index + 1] for index in range(len(work.units))]
        return iter([work.job_for(part)(Context()) for part in parts[::-1]][::-1])


def test_learn_is_the_default_and_its_first_champions_beat_simple():
    recipe = learn({"population.size": 2})
    assert recipe.name == "learn"
    assert score_against("simple", recipe, generations_of(recipe, 3)[-1], 5000) > 0.54


def test_it_learns_from_its_own_view_when_cards_are_hidden():
    recipe = learn({"network.hidden": 32, "population.size": 1}, "switch")
    assert score_against("aggressive", recipe, generations_of(recipe, 3)[-1], 3000) > 0.56


def test_results_depend_on_the_seed_and_not_on_the_order_of_jobs():
    settings = TINY | {"cores": 4, "population.size": 2}
    straight = digest_of(generations_of(learn(settings), 3))
    assert digest_of(generations_of(learn(settings), 3, LastJobFirst())) == straight
    assert digest_of(generations_of(learn(settings | {"seed": 1}), 3)) != straight


def test_the_two_budgets_are_one_trainer():
    short = learn(TINY)
    same = short.settings.model_dump(mode="json", exclude={"game"}) | {"recipe": "selfplay"}
    assert learn(same).name == "selfplay"
    assert digest_of(generations_of(learn(same), 2)) == digest_of(generations_of(short, 2))


def test_the_reported_scores_are_those_against_the_fixed_opponents():
    def last_against(opponents):
        settings = TINY | {"selection.opponents": opponents, "selection.share": 2}
        return generations_of(learn(settings), 4)[-1]

    assert last_against(["random"]).best_score > last_against(["race"]).best_score + 0.15
    alone = last_against([])
    assert alone.best_score == max(alone.ranking, key=lambda made: made.individual.id).score


def test_no_learner_becomes_champion_without_the_lead_that_is_asked():
    lenient, strict = (
        generations_of(learn(TINY | {"selection.title_lead": lead}), 6) for lead in (0, 10)
    )
    assert len({generation.champion for generation in lenient}) > 1
    assert len({generation.champion for generation in strict}) == 1


def test_a_lead_that_is_asked_can_be_shown_however_small_the_budget_for_tests():
    settings = {"selection.title_lead": 2, "selection.share": 0.001}
    made = generations_of(learn(TINY | settings), 6)
    assert len({generation.champion for generation in made}) > 1


@pytest.mark.parametrize(("by", "is_ranked"), [("score", True), ("chance", False)])
def test_selection_ranks_the_learners_by_their_lead_or_by_chance(by, is_ranked):
    settings = {"population.size": 4, "selection.by": by, "selection.season": 9}
    made = generations_of(learn(TINY | settings), 4)
    leads = [[learner.lead for learner in Population.stored(each).learners] for each in made]
    assert all(own == sorted(own, reverse=True) for own in leads) == is_ranked


def test_the_rate_follows_the_schedule():
    recipe = learn(TINY | {"learning.rate": 0.02, "learning.halving": 10})
    plan = recipe._plan(recipe._breeder.founded(), None)
    rates = [replace(plan, age=age).optimiser(plan.first).rate for age in (0, 30, 150)]
    assert rates == pytest.approx([0.02, 0.01, 0.005])


def test_a_named_judge_takes_the_luck_out_of_the_test_games_only():
    plain, judged = (
        generations_of(learn(TINY | {"play.remove_luck": False} | judge), 1)[0]
        for judge in ({}, {"judge": "race"})
    )
    assert np.array_equal(plain.genomes[1], judged.genomes[1])
    assert plain.ranking[0].most_points < 1000
    assert judged.ranking[0].most_points % 4000 == 0


def test_it_goes_on_from_a_generation_that_has_networks_but_no_optimiser():
    recipe = learn(TINY | {"learning.rate": 1e-9})
    trained = generations_of(learn(TINY), 3)[-1]
    after = recipe.advance(replace(trained, memory={}), LocalWorkers())
    (heir,) = (made.individual for made in after.ranking if made.individual.born == 4)
    assert heir.parents == (trained.champion,)
    assert np.array_equal(after.genomes[heir.id], trained.genomes[trained.champion])
    assert max(trained.window) in after.window


@pytest.mark.parametrize(
    ("game", "explored", "expected"),
    [
        ("ewn", 0, [3500, -6000, 10_000]),
        ("ewn", 1, [1000, -6000, 10_000]),
        ("switch", 0, [6000, -10_000, 10_000]),
    ],
)
def test_targets_are_lambda_returns_cut_at_an_exploring_move(game, explored, expected):
    # Game, seat, the best move's value, and whether another was played. Seat 0 went on to win.
    moves = np.array(
        [
            [0, 0, 0, 0],
            [0, 1, -1000 * PARTS_PER_LEAF_UNIT, explored],
            [0, 0, 2000 * PARTS_PER_LEAF_UNIT, 0],
        ]
    )
    results = np.array([[10_000, -10_000]]) * PARTS_PER_LEAF_UNIT
    noted = NotedMoves(moves[:, 0].copy(), moves[:, 1:].copy(), results, np.zeros((0, 2), np.int64))
    assert targets_of(noted, load_game(game), trace=0.5, discount=1).tolist() == expected


@pytest.mark.parametrize(
    ("settings", "game", "cause"),
    [
        ({"network.hidden": 100}, "ewn", "multiple of 32"),
        ({"network.hidden": 64, "network.second": 32}, "ewn", "multiple of 128"),
        ({"network.second": 16}, "ewn", "0 or 32"),
        ({"network.facts": "history"}, "ewn", "basic"),
        ({"network.depth": 2}, "switch", "hidden"),
        ({"play.remove_luck": True}, "switch", "cannot be taken out"),
        ({"play.abandon": True}, "ewn", "no chance"),
        ({"network.patterns": ["squiggles"]}, "checkers", "squiggles"),
        ({"learning.rat": 0.1}, "ewn", "rate"),
    ],
)
def test_impossible_settings_are_named(settings, game, cause):
    with pytest.raises(InputError, match=cause):
        learn(settings, game)
