"""Evolving the learners' designs: genes, equal cost, the race and the Elo curve."""

from dataclasses import replace

import numpy as np
import pytest
from in_process import generations_of

from ludogen.agents.evolution.curve import Curve
from ludogen.agents.evolution.trainer.design import Design, GenePool
from ludogen.agents.evolution.trainer.seasons import Population
from ludogen.agents.learning.adam import genome_of
from ludogen.agents.networks.sparse.patterns import pattern_families
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.games import Position, load_game
from ludogen.games.rng import Stream, dice

WITH_GRID = "examples/connect_four.py"


def trainer(settings=None, game="ewn"):
    return new_recipe(Request(None, settings or {}, game, {}))[0]


def season(breeder, population, leads, pace=1):
    """End a season in which the learners had these leads, each with a standard error of 10."""
    population.learners = [
        replace(learner, lead=lead, variance=100, parents=(learner.number,))
        for learner, lead in zip(population.learners, leads, strict=False)
    ]
    population.learners = breeder.ranked(population, 1)
    breeder.end_season(population, 1, pace)
    return [learner.number for learner in population.learners]


def changed_genes(population):
    """Return, for each challenger, the genes in which it differs from the leader."""
    leader, *others = (vars(learner.design) for learner in population.learners)
    return [{gene for gene in leader if leader[gene] != other[gene]} for other in others]


def challenged(breeder, **changes):
    population = breeder.founded()
    leader = replace(population.learners[0], seasons=3)
    population.learners, population.size = [leader], 1
    design = replace(leader.design, **changes)
    population.add(leader.redesigned(design, breeder.architecture, Stream()), 1, (0,))
    return population


def test_founders_differ_in_search_reach_and_inputs():
    designs = [learner.design for learner in trainer(game=WITH_GRID)._breeder.founded().learners]
    assert len(set(designs)) == 8
    for gene in ("nodes", "trace", "reuse", "batch", "exploration", "patterns"):
        assert len({getattr(design, gene) for design in designs}) > 1


@pytest.mark.parametrize(
    ("game", "settings", "fixed"),
    [
        (WITH_GRID, {"play.nodes": 7, "network.hidden": 256}, {"nodes": 7, "hidden": 256}),
        (WITH_GRID, {"network.patterns": [], "play.trace": 0}, {"patterns": (), "trace": 0}),
        ("switch", {}, {"nodes": 1, "abandon": False, "remove_luck": False}),
        ("checkers", {"brain.enabled": True}, {"abandon": False}),
    ],
)
def test_a_fixed_gene_never_changes_and_the_others_do(game, settings, fixed):
    pool, stream = trainer(settings, game)._breeder.pool, Stream("children")
    designs = pool.founders(8, stream)
    for _ in range(60):
        designs.append(pool.child_of([designs[-1], designs[stream.integer(8)]], designs, stream))
    for gene, value in fixed.items():
        assert {getattr(design, gene) for design in designs} == {value}
    assert len(set(designs)) == len(designs)
    assert len({design.batch for design in designs}) > 2


def test_a_dearer_design_gets_fewer_positions_and_fewer_nodes_in_tests():
    recipe = trainer({"play.positions": 80_000}, "checkers")
    plan = recipe._plan(recipe._breeder.founded(), LocalWorkers())
    first = plan.first
    assert plan.scale(first).positions == 10_000
    for change in ({"nodes": 250}, {"reuse": 20}, {"hidden": 256}):
        assert plan.scale(replace(first, **change)).positions < 9000
    assert plan.scale(replace(first, nodes=1)).positions > 15_000
    assert plan.tested(None, replace(first, hidden=256)).nodes < plan.tested(None, first).nodes


def test_the_race_narrows_to_one_leader_who_is_then_challenged():
    breeder = trainer({"network.hidden": 128, "network.patterns": []})._breeder
    population = breeder.founded()
    assert season(breeder, population, [0, 5, 90, 1, 2, 70, 3, 4]) == [2, 5, 8, 9]
    assert {record.parents for record in population.designs[8:]} == {(2, 5), (5, 2)}
    assert [record.id for record in population.designs if not record.ended] == [2, 5, 8, 9]
    sizes = [len(season(breeder, population, [0, -50, -50, -50])) for _ in range(8)]
    assert sizes == [2, 1, 2, 1, 2, 1, 2, 1]
    assert [record.id for record in population.records() if record.is_winner] == [2]


def test_founders_that_differ_only_in_patterns_share_one_learners_games():
    population = trainer(game=WITH_GRID)._breeder.founded()
    plain = population.learners[1]
    families = pattern_families(load_game(WITH_GRID), "basic")
    guests = [guest.design for guest in population.guests_of(plain)]
    assert guests == [replace(plain.design, patterns=(family,)) for family in families]
    assert len({host.design.playing_genes for host in population.hosts}) == 3
    assert len(population.hosts) == 3 < len(guests)


def test_on_many_cores_each_learner_plays_its_own_games():
    population = trainer({"cores": 64}, WITH_GRID)._breeder.founded()
    assert len(population.hosts) == 8


def test_of_shared_games_a_learner_gets_only_the_positions_that_it_can_afford(monkeypatch):
    designs = [Design(reuse=8), Design(reuse=1.5), Design(reuse=20)]
    monkeypatch.setattr(GenePool, "founders", lambda *_: designs)
    recipe = trainer({"population.size": 3, "play.work": 0.1, "learning.rounds": 1})
    population = Population.stored(generations_of(recipe, 1)[0])
    plan = recipe._plan(population, LocalWorkers())
    learners = sorted(population.learners, key=lambda learner: learner.design.reuse)
    most, *others = newest = [learner.buffer.handles()[-1].get() for learner in learners]
    assert all(np.array_equal(part, most[: len(part)]) for part in others)
    shares = [plan.positions(learner) / plan.positions(learners[0]) for learner in learners]
    assert [len(part) / len(most) for part in newest] == pytest.approx(shares, abs=0.01)
    assert shares[2] < shares[1] < 0.7


@pytest.mark.parametrize(("winner", "nodes"), [(6, [1, 80]), (0, [80, 1])])
def test_the_first_winner_tries_the_other_search_with_its_own_network(winner, nodes):
    breeder = trainer(game=WITH_GRID)._breeder
    population = breeder.founded()
    season(breeder, population, [100 * (number == winner) + number for number in range(8)])
    leader, _, child, _ = (learner.design for learner in population.learners)
    assert [leader.nodes, child.nodes] == nodes
    assert child.patterns == leader.patterns
    assert (child.reuse > leader.reuse) == child.abandon == (child.nodes > 1)


@pytest.mark.parametrize(("lead", "sizes"), [(-50, [1]), (-5, [2, 2, 2, 1])])
def test_the_races_last_two_go_on_while_they_are_close(lead, sizes):
    breeder = trainer({"population.size": 2}, "checkers")._breeder
    population = breeder.founded()
    assert [len(season(breeder, population, [0, lead])) for _ in sizes] == sizes


def test_the_genes_that_suit_age_take_turns_to_challenge():
    breeder = trainer(game="checkers")._breeder
    population = challenged(breeder, reuse=20)
    challenges = []
    while len(challenges) < 7:
        season(breeder, population, [0, -90, -90, -90, -90])
        challenges += filter(None, [changed_genes(population)])
    patterns, trace, batch, hidden, nodes, other, again = challenges
    assert patterns == again == [{"patterns"}] * 4
    assert trace == [{"trace", "discount", "exploration"}]
    assert (batch, hidden, nodes) == ([{"batch"}], [{"hidden"}], [{"nodes"}])
    assert len(other) == 1


@pytest.mark.parametrize(("game", "trace"), [("checkers", 0.92), ("switch", 0.55)])
def test_an_older_network_tries_a_longer_trace_only_without_luck(game, trace):
    pool = trainer(game=game)._breeder.pool
    assert [each.trace for each in pool.ageing_mutants(pool.first, "trace")] == [trace]


def test_in_a_long_game_the_leader_meets_the_whole_far_sighted_style():
    pool = trainer(game="crusher")._breeder.pool
    (child,) = pool.ageing_mutants(pool.first, "trace")
    assert (child.trace, child.exploration, child.nodes, child.reuse) == (0.97, 0.003, 1, 3)
    assert pool.pays_late(child, pool.first)
    assert not pool.ageing_mutants(child, "trace")
    fixed = trainer({"play.nodes": 80}, "crusher")._breeder.pool
    assert [each.nodes for each in fixed.ageing_mutants(fixed.first, "trace")] == [80]


def test_with_many_legal_moves_no_design_searches_less_than_a_ply_or_two():
    pool = trainer(game="openspiel:hex,board_size=9")._breeder.pool
    assert pool.first.nodes == 1
    assert {design.nodes for design in pool.founders(20, Stream())} - {800} == {1, 250}


@pytest.mark.parametrize(("settings", "is_searched"), [({}, False), ({"play.nodes": 250}, True)])
def test_a_lone_learner_has_the_style_that_suits_its_search(settings, is_searched):
    first = trainer(settings, "crusher:size=4")._breeder.pool.first
    assert first.abandon == (first.nodes > 1) == is_searched


@pytest.mark.parametrize(("pace", "quiet"), [(-1, 1), (3, 2), (30, 3)])
def test_a_run_that_gains_fast_is_challenged_less(pace, quiet):
    breeder = trainer()._breeder
    population = challenged(breeder, trace=0.55)
    sizes = [len(season(breeder, population, [0, -90], pace)) for _ in range(quiet + 1)]
    assert sizes[:-1] == [1] * quiet
    assert sizes[-1] > 1


def test_the_best_searching_design_lasts_through_the_race():
    breeder = trainer({"network.patterns": []}, "checkers")._breeder
    population = breeder.founded()
    for _ in range(2):
        leads = [-100 * (learner.design.nodes > 1) for learner in population.learners]
        season(breeder, population, leads)
    assert [learner.design.nodes > 1 for learner in population.learners] == [False, True]
    assert len(season(breeder, population, [0, -100])) == 1


def test_on_many_cores_the_population_stays_wide():
    breeder = trainer({"cores": 64, "network.hidden": 128, "network.patterns": []})._breeder
    population = breeder.founded()
    seasons = [season(breeder, population, range(0, -800, -100)) for _ in range(5)]
    assert {len(alive) for alive in seasons} == {4}
    assert len({tuple(alive) for alive in seasons}) == 5


@pytest.mark.parametrize(
    ("change", "leads", "winner"),
    [
        ({"trace": 0.55}, [30], 8),
        ({"trace": 0.55}, [-1], 0),
        ({"trace": 0.55}, [20, 20], 8),
        ({"trace": 0.55}, [20, 4], 0),
        ({"trace": 0.55}, [9, 9, 9], 0),
        ({"trace": 0.55}, [9, 9, 11], 8),
        # More units pay late.
        ({"hidden": 256}, [-30], 0),
        ({"hidden": 256}, [-15, -15], 0),
        ({"hidden": 256}, [-15, -5, -1], 0),
        ({"hidden": 256}, [-15, -5, 1], 8),
    ],
)
def test_a_challenge_goes_on_until_it_is_clear(change, leads, winner):
    breeder = trainer()._breeder
    population = challenged(breeder, **change)
    *earlier, last = (season(breeder, population, [0, lead]) for lead in leads)
    assert earlier == [[0, 8]] * len(earlier)
    assert last == [winner]


@pytest.mark.parametrize(("change", "kept"), [({"trace": 0.55}, 5), ({"hidden": 256}, 0)])
def test_a_challengers_seasons_add_up_unless_its_mutation_pays_late(change, kept):
    breeder = trainer()._breeder
    population = challenged(breeder, **change)
    season(breeder, population, [0, 5])
    assert [learner.lead for learner in population.learners] == [0, kept]


def test_a_gene_whose_move_has_just_paid_moves_further():
    breeder = trainer({"network.patterns": []}, "checkers")._breeder
    population = challenged(breeder, reuse=20)
    for leads in ([0, -90], [0], [0, 50], [0]):
        season(breeder, population, leads)
    assert [learner.design.trace for learner in population.learners] == [0.92, 0.97]


def test_only_the_learners_play_a_whole_deciding_test():
    *_, last = generations_of(trainer({"population.size": 2, "play.work": 2}), 2)
    *learners, champion = sorted(last.ranking, key=lambda standing: -standing.individual.born)
    assert champion.score == 0.5
    assert all(learner.most_points > 5 * champion.most_points for learner in learners)


def test_a_child_with_new_patterns_and_units_values_positions_as_its_parent_does():
    recipe = trainer({"population.size": 1, "play.positions": 40_000, "play.nodes": 1}, WITH_GRID)
    parent = Population.stored(generations_of(recipe, 1)[0]).learners[0]
    design = replace(parent.design, patterns=("lines4",), hidden=256)
    child = parent.redesigned(design, recipe.architecture, Stream())
    position, roll, states = Position.start(recipe.game), dice(1), []
    while legal := position.legal():
        states.append(position.state.copy())
        position.play(legal[roll(len(legal))])

    def values(learner):
        architecture = replace(recipe.architecture, patterns=learner.design.patterns)
        zeros = np.zeros(len(states), np.int64)
        features = architecture.features(np.array(states), zeros)
        return architecture.compile([genome_of(learner.state)]).evaluate(zeros, features).tolist()

    assert values(child) == values(parent)
    assert np.ptp(values(parent)) > 0
    assert child.state.size > 2 * parent.state.size
    assert child.buffer is parent.buffer


def test_games_unseat_a_leader_whose_design_is_bad(monkeypatch):
    short_sighted, sound = Design(trace=0, discount=0.01), Design()
    monkeypatch.setattr(GenePool, "founders", lambda *_: [short_sighted, sound])
    *_, last = generations_of(trainer({"population.size": 2, "play.work": 2}), 2)
    assert [(record.is_winner, record.ended) for record in last.designs] == [
        (False, 2),
        (True, None),
    ]
    assert last.rating.value > 0


def test_the_pace_is_the_gain_of_the_last_two_anchors():
    assert Curve([(1, 0.0, 0.0), (2, 300.0, 9.0), (3, 330.0, 9.0), (5, 390.0, 9.0)]).pace == 3
    assert Curve([(1, 0.0, 0.0)]).pace == 0


def test_the_curve_adds_each_lead_to_its_anchors_rating():
    curve = Curve([(1, 0.0, 0.0), (2, 300.0, 40.0), (4, 400.0, 30.0)])
    # Of 4 points in a deal, 3 are 75%.
    rating = curve.rating(5, np.ones(2000, np.int64), 4)
    assert rating.value == pytest.approx(400 + 190.8, abs=0.1)
    assert (rating.since, rating.trend) == (2, "gaining")
    assert rating.gain == pytest.approx(rating.value - 300)
    assert 30 < rating.gain_error < 31


@pytest.mark.parametrize(("deals", "trend"), [(20, "unclear"), (4000, "levelled")])
def test_a_run_has_levelled_off_only_once_enough_games_show_it(deals, trend):
    curve = Curve([(1, 0.0, 0.0), (3, 200.0, 50.0), (10, 400.0, 30.0), (14, 402.0, 9.0)])
    rating = curve.rating(20, np.resize([1, -1], deals), 4)
    assert rating.trend == trend
    assert ("has levelled off" in rating.in_words(has_payoffs=False)) == (trend == "levelled")
