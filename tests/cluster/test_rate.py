"""Keeping champions from a run's whole history, and rating them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from in_process import answer, printed, refusal
from local_runs import EXAMPLES, evolve, fork, resume
from release.saved_files import copy_of
from round_robins import round_robin

from ludogen.cluster import api
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.rating import read_rating

HERE = ("--workers", 0)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """With each generation's champion as it was exported at the time."""
    root = tmp_path_factory.mktemp("rated")

    def export(report):
        api.export(root / "run", champion=root / f"{report.generation}.json")

    evolve(
        root / "run",
        settings={"title.lead": 0, "title.games": 8},
        seed=4,
        generations=11,
        on_generation=export,
    )
    return root / "run"


def network_in(file):
    return json.loads(file.read_text())["network"]


def test_the_points_are_a_tournament_of_the_champions_that_reigned(run, tmp_path):
    rating, history = api.rate(run, games=20, workers=0), api.history(run)
    assert [one.generation for one in rating.points] == [*range(1, 9), 10, 11]
    table = api.tournament([f"hall:path={run}"], games=20, workers=0, out=tmp_path / "t")
    assert (rating.digest, rating.games) == (table.digest, table.games)
    by_id = {int(one.spec.rpartition("#")[2]): one for one in table.players}
    assert len(by_id) > 3
    for point in rating.points:
        then, player = history[point.generation - 1], by_id[point.champion]
        assert (point.games, point.champion) == (then.games, then.champion)
        assert (point.elo, point.elo_error) == (player.elo, player.elo_error)
        file = tmp_path / f"{point.generation}.json"
        api.export(run, champion=file, individual=point.champion)
        assert network_in(file) == network_in(run.with_name(file.name))
    assert read_rating(RunFolder(run)) == rating


def test_the_command_rates_from_an_anchor_and_draws(run, tmp_path):
    words = ("rate", run, "--games", 40, "--anchor", "simple", *HERE)
    found = answer(*words, "--plot", tmp_path / "elo.svg")
    assert found["anchor"] == "simple"
    assert all(one["elo"] + one["elo_error"] < 0 for one in found["points"])
    gain = f"{found['elo_per_doubling']:+.1f} ± {found['elo_per_doubling_error']:.1f} Elo"
    assert gain in found["verdict"] in printed(*words)
    assert gain in (tmp_path / "elo.svg").read_text()


def test_a_run_that_learns_is_said_to_gain(tmp_path):
    evolve(tmp_path, "learn", {"play.positions": 10_000}, generations=8)
    rating = api.rate(tmp_path, workers=0)
    assert rating.trend == "gaining" and "still gaining" in rating.verdict
    assert rating.elo_per_doubling > rating.elo_per_doubling_error > 0

    deeper = api.rate(tmp_path, games=2, play="depth=2", workers=0)
    hall = api.tournament([f"hall:path={tmp_path},depth=2"], games=2, workers=0, out=tmp_path / "t")
    assert deeper.digest == hall.digest != api.rate(tmp_path, games=2, workers=0).digest


def test_taking_out_the_luck_sharpens_the_same_games(run):
    plain, sharp = (api.rate(run, games=8, remove_luck=flag, workers=0) for flag in (False, True))
    assert (sharp.digest, sharp.judge, plain.judge) == (plain.digest, "champion", None)
    assert sum(one.elo_error for one in sharp.points) < sum(one.elo_error for one in plain.points)


def test_a_whitewash_leaves_the_intervals_open(run, tmp_path, monkeypatch):
    def ever_better(reader):
        elo = 10_000 * np.arange(len(reader.meta("plan")["names"]))
        return round_robin((elo[:, None] - elo).clip(-9000, 9000), 5, np.random.default_rng(0))[1]

    monkeypatch.setattr("ludogen.cluster.api.rating._tallies", ever_better)
    rating = api.rate(run, games=2, workers=0, plot=tmp_path / "elo.svg")
    first, *_, last = rating.points
    assert (first.unbounded, last.unbounded, rating.trend) == ("below", "above", "gaining")
    assert "open interval" in rating.verdict and "±" not in rating.verdict
    assert "took no point" in rating.warnings[0]
    assert "open above" in (tmp_path / "elo.svg").read_text()


def test_a_circle_is_told_by_its_generations(run, monkeypatch):
    crowned = [one.generation for one in api.history(run) if one.new_champion]

    def circular(reader):
        leads = np.zeros((len(reader.meta("plan")["names"]),) * 2)
        leads[[0, 2, 1], [2, 1, 0]] = 300
        return round_robin(leads - leads.T, 50, np.random.default_rng(0))[1]

    monkeypatch.setattr("ludogen.cluster.api.rating._tallies", circular)
    first, second, third = crowned[:3]
    words = ("rate", run, "--games", 2, *HERE)
    assert answer(*words)["circles"] == [[first, third, second]]
    told = f"generation {first} beat {third}, which beat {second}, which beat {first}."
    assert told in printed(*words)


def test_a_live_run_of_a_users_strategy_is_rated_as_it_stands(tmp_path):
    ratings = []

    def rate(report):
        ratings.append(api.rate(tmp_path, games=2, workers=0))

    evolve(tmp_path, EXAMPLES / "evolution_strategy.py", generations=4, on_generation=rate)
    assert [len(one.points) for one in ratings] == [1, 2, 3, 4]
    # A lone champion has nobody else to play.
    champions = [report.champion for report in api.history(tmp_path)]
    expected = ["simple" if champion == champions[0] else None for champion in champions]
    assert [rating.anchor for rating in ratings] == expected
    assert [one.trend == "unknown" for one in ratings] == [True, True, True, False]


def test_a_fork_keeps_the_champion_that_it_inherited(run, tmp_path):
    fork(run, tmp_path, generations=3)
    first = api.rate(tmp_path, games=2, workers=0, plot=tmp_path / "elo.png").points[0]
    assert (first.generation, first.games, first.champion) == (0, 0, api.history(run)[-1].champion)


def test_a_released_run_is_rated_with_what_it_has_and_keeps_more_once_resumed():
    def rated(folder):
        return [one.generation for one in api.rate(folder, games=2, workers=0).points]

    with copy_of("0.1.0"):
        assert rated("classic") == rated("learn") == [1, 2]
        notes = []
        resume("learn", on_note=notes.append)
        assert "at its limit" in notes[-1]
        resume("classic", generations=9)
        assert rated("classic")[-7:] == [*range(3, 10)]


def test_a_damaged_rating_is_named_and_renewed(run, tmp_path):
    copy = RunFolder(shutil.copytree(run, tmp_path / "copy"))
    for text, words in [("{", "damaged"), ('{"version": 1}', "damaged"), ('{"version": 2}', "2")]:
        copy.rating.write_text(text)
        with pytest.raises(api.InputError, match=words):
            read_rating(copy)
    assert api.rate(copy.path, games=2, workers=0) == read_rating(copy)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--games 0", "games should be"),
        ("--anchor level", "plays only checkers"),
        ("--anchor simple:keep=1|2", "stands for several"),
        ("--judge simple", "Give --remove-luck too"),
        ("--play node=5", "Did you mean nodes"),
        ("--play path=other", "takes no path"),
        ("--plot elo.gif", ".png or .svg"),
        ("--plot taken.png", "exists already"),
    ],
)
def test_bad_input_is_refused(run, tmp_path, monkeypatch, flags, words):
    monkeypatch.chdir(tmp_path)
    Path("taken.png").write_text("mine")
    assert words in refusal("rate", run, *flags.split())
    assert "There is no run in" in refusal("rate", "nowhere")
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("taken.png", "mine")]
