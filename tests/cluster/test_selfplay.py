"""The trainer, with its long budget. Its digest is tested with every other recipe's."""

import json
import tomllib
from pathlib import Path
from unittest import mock

import local_runs
import pytest
from in_process import answer
from tiny_runs import TINY

from ludogen.agents.evolution.trainer.scale import Prices, Scale
from ludogen.agents.evolution.trainer.seasons import Population
from ludogen.agents.learning.adam import genome_of
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.games import InputError


def selfplay(settings, game=None):
    request = Request(None, TINY["selfplay"] | settings, game, {"recipe": "selfplay"})
    return new_recipe(request)[0]


def evolve(folder, settings, **arguments):
    return local_runs.evolve(folder, "selfplay", TINY["selfplay"] | settings, **arguments)


def generations_of(recipe, count, workers=None):
    made = [None]
    for _ in range(count):
        made.append(recipe.advance(made[-1], workers or LocalWorkers()))
    return made[1:]


def leader_of(generation):
    return Population.stored(generation).learners[0]


def test_it_learns_to_play_and_its_window_keeps_to_its_bound(tmp_path):
    settings = {"play.positions": 400_000, "population.size": 1, "window.megabytes": 2}
    run = evolve(tmp_path, settings | {"strength.games": 2000}, generations=12)
    assert run.strength.score > 0.5
    with RunReader(RunFolder(tmp_path)) as store:
        window, efforts = dict(store.window()), store.efforts_at(range(1, 13))
    assert 13 in window
    assert 1_000_000 < sum(part.nbytes for part in window.values()) <= 2_000_000
    assert efforts[12].stages.keys() == {"playing", "training", "testing"}
    assert 0 < efforts[12].loss < 1


def test_it_learns_checkers_from_searched_games():
    recipe = selfplay(
        {"play.positions": 60_000, "play.nodes": 20, "population.size": 1}, "checkers"
    )
    first, *_, last = generations_of(recipe, 10)
    scoring = recipe.scoring(0).against([first.genomes[first.champion]])
    points = scoring.play([last.genomes[last.champion]], range(10), LocalWorkers())
    assert points.mean() / scoring.most_points > 0.8


def test_learners_differ_in_their_genes_and_only_a_winner_takes_the_title():
    made = generations_of(selfplay({"population.size": 6}), 8)
    assert len({standing.individual.genes for standing in made[0].ranking}) == 6
    assert len({genome.tobytes() for genome in made[1].genomes.values()}) == 7
    crowned = [one for one in made[1:] if one.champion != made[one.number - 2].champion]
    assert crowned
    for one in crowned:
        assert next(s.score for s in one.ranking if s.individual.id == one.champion) >= 0.5


def test_the_next_generations_games_are_foreseen_before_this_one_trains():
    calls = []

    class Noting(LocalWorkers):
        def foresee(self, work):
            calls.append(f"foresee {work.name}")

        def map(self, work):
            calls.append(work.name)
            return super().map(work)

    generations_of(selfplay({}), 2, Noting())
    assert calls.index("foresee playing 2") < calls.index("training 1") < calls.index("playing 2")


def test_games_that_start_early_go_to_their_own_learner_however_the_ranks_change():
    class Early(LocalWorkers):
        """As the pool does, it runs the work as it was first announced."""

        def foresee(self, work):
            foreseen.setdefault(work.name, work)

        def map(self, work):
            return super().map(foreseen.pop(work.name, work))

    foreseen, recipe = {}, selfplay({"selection.season": 9, "selection.by": "chance"})
    early, late = (generations_of(recipe, 4, workers) for workers in (Early(), LocalWorkers()))
    assert [each.digest_after("") for each in early] == [each.digest_after("") for each in late]


@pytest.mark.parametrize(
    ("cores", "learners", "length"), [(1, 1, 1), (3, 1, 1), (16, 2, 1), (32, 8, 15), (64, 16, 63)]
)
@pytest.mark.parametrize(("nodes", "can_search"), [(80, True), (1, True), (1, False)])
def test_a_round_grows_with_its_cores_but_its_positions_stay_storable(
    cores, learners, length, nodes, can_search
):
    prices = Prices(move=80, node=1, example=3)
    scaled = Scale(30_000, nodes, 4).for_cores(cores, can_search, learners, prices)
    playing = scaled.thinning * max(80, scaled.nodes)
    work = scaled.positions * (playing + 12) / (30_000 * 92)
    assert work == pytest.approx(length * cores / 2, rel=0.02) or scaled.thinning == 64
    assert learners * scaled.positions < 2_000_000 and (can_search or scaled.nodes == 1)
    assert scaled.training_share == pytest.approx(12 / (playing + 12), rel=0.02)


@pytest.mark.parametrize(
    ("share", "cores", "wanted"),
    [(0.3, 2, 1), (0.6, 2, 2), (0.9, 0.25, 1), (0.3, 16, 10), (1, 99, 16)],
)
def test_training_asks_for_the_cores_with_which_it_keeps_up(share, cores, wanted):
    assert Scale(1, 1, 1, training_share=share).training_cores(cores) == wanted


def test_a_game_with_secrets_spends_many_cores_on_more_games_and_keeps_a_share_of_each():
    def round_on(cores):
        few = {"cores": cores, "population.size": 1, "play.positions": 100, "learning.reuse": 0.1}
        (first,) = generations_of(selfplay(few, "switch"), 1)
        return leader_of(first).positions_per_game

    with mock.patch("ludogen.agents.evolution.trainer.scale._MOST_POSITIONS", 1):
        assert 4 < round_on(2) / round_on(16) < 16


@pytest.mark.parametrize(("cores", "steps"), [(1, 50), (2, 100), (4, 100), (32, 175)])
def test_a_broad_generation_takes_larger_steps_before_it_takes_more(cores, steps):
    training = {"play.positions": 100_000, "learning.reuse": 2, "learning.batch": 120}
    (first,) = generations_of(selfplay({"cores": cores, "population.size": 1} | training), 1)
    assert leader_of(first).steps == pytest.approx(steps, abs=1)


@pytest.mark.parametrize(("cores", "held"), [(1, 7), (2, 7), (8, 4), (32, 3)])
def test_the_window_of_broad_generations_holds_fewer_of_them(cores, held):
    *_, last = generations_of(selfplay({"cores": cores, "population.size": 1}), 13)
    assert sorted(last.window) == list(range(15 - held, 15))


def test_even_a_young_generation_has_a_job_for_each_core():
    jobs = {}

    class Counting(LocalWorkers):
        def foresee(self, work):
            jobs[work.name] = len(work.units)

    settings = {"cores": 8, "play.positions": 20_000, "play.nodes": 20, "population.size": 1}
    generations_of(selfplay(settings, "checkers"), 1, Counting())
    assert jobs["playing 2"] == 7


def test_settled_games_are_abandoned_unless_a_brain_needs_their_results():
    def length(has_brain):
        settings = {"play.positions": 100_000, "play.nodes": 20, "population.size": 1}
        recipe = selfplay(settings | {"brain.enabled": has_brain}, "checkers")
        return leader_of(generations_of(recipe, 6)[-1]).positions_per_game

    assert 8 < length(False) < 0.7 * length(True)


def test_the_best_score_is_a_learners_even_when_the_champion_wins():
    later = generations_of(selfplay({"population.size": 1}), 12)[1:]
    newest = [max(made.ranking, key=lambda one: one.individual.id).score for made in later]
    assert min(newest) < 0.5
    assert [made.best_score for made in later] == newest


def test_config_sizes_it_for_so_many_cores_and_a_small_run_names_that_setting():
    settings = answer("config", "--game", "checkers", "--cores", 64)
    assert (settings["recipe"], settings["cores"]) == ("learn", 64)
    assert settings == tomllib.loads(api.default_config("checkers", cores=64))
    with pytest.raises(api.InputError, match="cores"):
        api.default_config("checkers", "classic", cores=64)
    assert selfplay({}).idle_advice(2) is None
    assert "--cores 64" in selfplay({}).idle_advice(64)
    assert selfplay({"cores": 64}).idle_advice(64) is None
    assert "nothing past 128 cores" in selfplay({"cores": 512}, "switch").idle_advice(512)


@pytest.mark.parametrize(("given", "inherited"), [({}, 2000), ({"window.megabytes": 7}, 7)])
def test_an_heirs_window_follows_its_cores_unless_it_was_set(tmp_path, given, inherited):
    parent = evolve(tmp_path / "a", given, generations=1)
    local_runs.fork(parent.folder, tmp_path / "b", settings={"cores": 16}, generations=1)
    with RunReader(RunFolder(tmp_path / "b")) as store:
        assert store.meta("settings")["window"]["megabytes"] == inherited


def test_an_heir_is_widened_and_at_first_plays_as_its_parent_did(tmp_path):
    parent = evolve(tmp_path / "a", {"population.size": 1}, generations=3)
    local_runs.fork(parent.folder, tmp_path / "b", settings={"network.hidden": 384}, generations=1)
    recipe, leaders = selfplay({}), []
    for name in "ab":
        with RunReader(RunFolder(tmp_path / name)) as store:
            leaders.append(store.latest_generation())
    before = genome_of(leader_of(leaders[0]).state)
    after = leaders[1].genomes[leader_of(leaders[1]).parents[0]]
    assert (before.shape[1], after.shape[1]) == (128, 384)
    scoring = recipe.scoring(0).against([recipe.entrants["simple"]])
    points = scoring.play([before, after], range(50), LocalWorkers())
    assert points[0].tolist() == points[1].tolist()


def test_the_champion_keeps_the_margins_that_were_set(tmp_path):
    settings = {"population.size": 1, "play.futility": 1300, "play.reduction": 45}
    champion = json.loads(Path(evolve(tmp_path, settings, generations=1).champion).read_text())
    assert champion["network"]["margins"] == {"futility": 1300, "reduction": 45}


def test_a_champion_searches_to_the_limit_in_its_file_unless_it_was_given_a_depth(tmp_path):
    def nodes_a_move(name, settings):
        small = {"population.size": 1, "strength.games": 0}
        run = evolve(tmp_path / name, small | settings, game="checkers", generations=1)
        return api.match([run.folder, "random"], games=2, workers=0).players[0].nodes_per_move

    assert 5000 < nodes_a_move("default", {}) <= 10_000
    assert 100 < nodes_a_move("limited", {"network.nodes": 300}) <= 300
    assert nodes_a_move("fixed", {"network.depth": 1}) is None


def test_a_run_tells_its_curve_and_its_design_and_its_config_repeats_it(tmp_path):
    run = evolve(tmp_path / "a", {"play.positions": 200_000, "play.trace": 0.7}, generations=5)
    history = api.history(run.folder)
    with RunReader(RunFolder(tmp_path / "a")) as store:
        winner = store.winning_design()
    assert history[0].elo == 0 < history[-1].elo
    assert "Elo since generation 2" in run.conclusions[0]
    assert f"this one won: {winner.words}" in run.conclusions[1]
    (config := tmp_path / "again.toml").write_text(api.stored_config(run.folder))
    printed = tomllib.loads(config.read_text())
    assert printed["design"]["learning"]["reuse"] == dict(winner.genes)["learning.reuse"]
    assert printed["design"]["play"]["trace"] == printed["play"]["trace"] == 0.7
    assert "reuse" not in printed["learning"]
    assert local_runs.locally(api.evolve, config=config, out=tmp_path / "b").digest == run.digest


def test_a_run_whose_learners_read_patterns_is_resumed_rated_and_forked(tmp_path):
    game, small = "examples/connect_four.py", {"population.size": 6, "network.nodes": 20}
    straight = evolve(tmp_path / "a", small, game=game, generations=3)
    evolve(tmp_path / "b", small, game=game, generations=2)
    resumed = local_runs.locally(api.resume, folder=tmp_path / "b", game=game, generations=3)
    assert resumed.digest == straight.digest
    settings = {"network.patterns": ["lines4"], "selection.share": 5}
    local_runs.fork(tmp_path / "a", tmp_path / "c", game=game, settings=settings, generations=6)
    champion = json.loads((tmp_path / "c" / "champion.json").read_text())
    assert champion["network"]["patterns"] == ["lines4"]
    assert len(api.rate(tmp_path / "c", game=game, games=2, workers=0).points) > 2


def test_it_starts_from_a_learn_run_with_that_champion(tmp_path):
    parent = local_runs.evolve(tmp_path / "a", "learn", generations=3)
    settings = TINY["selfplay"] | {"selection.season": 50, "learning.rate": 1e-9}
    heir = local_runs.fork(
        parent.folder, tmp_path / "b", recipe="selfplay", settings=settings, generations=1
    )
    assert '"second":32' in Path(heir.champion).read_text()
    old, new = (api.analyse(run.folder, workers=0).moves for run in (parent, heir))
    expected = {one.move: one.value for one in old}
    assert {one.move: one.value for one in new} == pytest.approx(expected, abs=0.001)


def test_a_fork_to_the_other_budget_keeps_the_brain_the_judge_and_the_learners(tmp_path):
    kept = {"brain.enabled": True, "judge": "race", "population.size": 3}
    parent = local_runs.evolve(tmp_path / "a", "learn", kept, generations=1)
    small = {"play.positions": 1000}
    local_runs.fork(parent.folder, tmp_path / "b", recipe="selfplay", settings=small, generations=1)
    with RunReader(RunFolder(tmp_path / "b")) as store:
        settings, rounds = store.meta("settings"), store.brain_summary().rounds
    assert (settings["judge"], settings["population"]["size"], rounds) == ("race", 3, 2)
    assert settings["learning"]["rounds"] == 1


@pytest.mark.parametrize(
    ("settings", "game", "cause"),
    [
        ({"network.hidden": 100}, None, "multiple of 32"),
        ({"network.hidden": 256, "network.most_hidden": 128}, None, "most_hidden is below"),
        ({"play.nodes": 50}, "switch", "would see what switch hides"),
        ({"play.positions": 10**8, "cores": 64}, None, "Lower play.positions"),
        ({"cores": 0}, None, "cores"),
    ],
)
def test_bad_settings_are_named(settings, game, cause):
    with pytest.raises(InputError, match=cause):
        selfplay(settings, game)
