"""Matches and tournaments without luck, and those whose games show less than they seem to."""

import csv
import shutil
import sys
from pathlib import Path

import local_runs
import pytest
from in_process import answer, ludogen, printed, refusal

from ludogen.agents.stats.elo import estimate_score
from ludogen.cluster import api
from ludogen.cluster.cli.runs import describe
from ludogen.cluster.store.wording import percent

ROOT = Path(__file__).parents[2]
ENGINE = f"engine:cmd=[{sys.executable} -S {ROOT / 'tests/support/faulty_engine.py'} illegal 1]"
NTH = """\
class Nth:
    def __init__(self, n):
        self.n = n

    def choose(self, view):
        return view.legal[self.n % len(view.legal)]
"""
FIXED = ("--game", "checkers", "python:path=nth.py,n=0", "python:path=nth.py,n=1")
ENDINGS = ["B:W22,30:B9,10", "B:W18:B6,7", "B:W14:B10"]


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ludogen.cluster.api.contests.START_SECONDS", 10**6)
    Path("nth.py").write_text(NTH)


def adjusted(result):
    return [(one["adjusted_score"], one["adjusted_error"]) for one in result["players"]]


def test_a_match_without_luck_plays_the_same_games_and_narrows_their_intervals():
    words = ("match", "champion", "simple", "--games", 600)
    plain, judged = answer(*words), answer(*words, "--remove-luck", "--out", "judged")
    first, second = judged["players"]
    assert (judged["digest"], judged["judge"]) == (plain["digest"], "champion")
    assert adjusted(plain) == [(None, None)] * 2
    assert first["score_error"] == plain["players"][0]["score_error"] > 2 * first["adjusted_error"]
    assert first["adjusted_score"] == pytest.approx(0.644, abs=1.5 * first["adjusted_error"])
    assert first["adjusted_score"] + second["adjusted_score"] == pytest.approx(1)
    assert 1 / (1 + 10 ** (-judged["elo"] / 400)) == pytest.approx(first["adjusted_score"])
    assert judged["elo_error"] < plain["elo_error"] / 2
    assert percent(first["adjusted_score"], first["adjusted_error"]) in printed("status", "judged")


def test_a_test_without_luck_decides_sooner():
    words = ("match", "champion", "simple", "--sprt", "0,10")
    plain, judged = answer(*words), answer(*words, "--remove-luck")
    assert plain["verdict"] == judged["verdict"] == "H1"
    assert judged["games"] < plain["games"] / 2


def test_a_gauntlet_keeps_its_judge_and_gives_an_interval_against_each_opponent():
    shutil.copy(ROOT / "champions/ewn.json", "judge.json")
    players = ("simple", "simple:keep=6", "random")
    words = ("tournament", *players, "--gauntlet", "--remove-luck", "--judge", "judge.json")
    whole = answer(*words, "--games", 100, "--results", "r.csv")
    match = answer("match", *players[:2], "--games", 100, "--remove-luck")
    answer(*words, "--games", 14, "--out", "cup")
    Path("judge.json").unlink()
    resumed = answer("resume", "cup", "--games", 100)
    assert (adjusted(resumed), resumed["gauntlet"]) == (adjusted(whole), whole["gauntlet"])

    near, far = whole["gauntlet"]
    assert [one["opponent"] for one in (near, far)] == list(players[1:])
    expected = match["players"][0] | match
    assert all(near[key] == expected[key] for key in near.keys() & expected.keys())
    assert far["adjusted_score"] - far["adjusted_error"] > near["score"] > near["score_error"] > 0
    assert percent(far["score"], far["score_error"]) in printed("status", "cup")
    row = next(csv.DictReader(Path("r.csv").read_text("utf-8").splitlines()))
    assert float(row["error against random"]) == far["score_error"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("match random random --game checkers --remove-luck", "no chance moves"),
        ("tournament random random --game switch --remove-luck", "without bias"),
        ("match simple random --judge champion", "--remove-luck"),
        ("match simple random --remove-luck --judge python:path=nth.py,n=0", "only chooses moves"),
        ("match simple random --remove-luck --judge champion:time=1", "not time"),
        ("match simple random --remove-luck --judge race:depth=1|2", "several players"),
        ("match simple random --remove-luck --judge nobody", "In --judge"),
        ("evolve --game switch --set judge=random", "without bias"),
        ("evolve --set judge=champion:time=1", "not time"),
    ],
)
def test_luck_that_cannot_be_judged_is_refused(words, cause):
    assert cause in refusal(*words.split())
    assert not Path("runs").exists()


@pytest.mark.parametrize("recipe", ["classic", "learn"])
def test_a_run_selects_without_luck_and_resumes_alike(recipe):
    settings = {"judge": "champion"}
    whole = local_runs.evolve("whole", recipe, settings, generations=2)
    local_runs.evolve("part", recipe, settings, generations=1)
    assert local_runs.resume("part", generations=2).digest == whole.digest
    assert local_runs.evolve("plain", recipe, generations=2).digest != whole.digest
    assert (whole.strength.score * whole.strength.games).is_integer()


def test_a_test_of_one_fixed_deal_ends_undecided_with_a_wide_interval():
    Path("book").write_text(f"{ENDINGS[0]}\n" * 2)
    words = ("match", *FIXED, "--openings", "book", "--sprt", "0,50", "--out", "one")
    status, _, told = ludogen(*words, "--json")
    result = api.status("one")
    assert (status, result.state, result.verdict) == (0, "finished", "undecided")
    assert result.repeated_games == result.games - 2 < 100
    assert result.players[0].score_error > 0.4
    assert "only repeat" in told and printed("status", "one").startswith("Warning:")
    assert "only repeat" in ludogen("resume", "one", "--player", "nth.py").err


def test_a_book_played_again_after_resuming_leaves_the_intervals_as_they_were():
    def errors(result):
        return [(one["score_error"], one["elo_error"]) for one in result["players"]]

    Path("book").write_text("\n".join(ENDINGS))
    once = answer("tournament", *FIXED, "--openings", "book", "--games", 6, "--out", "cup")
    again = answer("resume", "cup", "--games", 24, "--player", "nth.py")
    assert (once["warnings"], again["repeated_games"]) == ([], 18)
    assert errors(again) == [pytest.approx(row) for row in errors(once)]


def test_random_players_of_a_small_game_are_not_penalised():
    words = ("--game", "crusher:size=2,max_plies=2", "--opening-plies", 0, "--games", 2000)
    result = answer("match", "random", "random", *words)
    assert result["distinct_games"] < 200
    assert (result["repeated_games"], result["warnings"]) == (0, [])
    assert result["players"][0]["score_error"] == estimate_score(result["pairs"])[1]


def test_forfeits_that_decide_come_first_and_a_sweep_has_an_open_interval():
    text = printed("match", "simple", f"{ENGINE},name=bad", "--games", 4, "--out", "match")
    assert text.startswith("Warning: Forfeits decide this result: bad forfeited 4 of its 4 games")
    assert text.index("illegal move") < text.index("Elo") < text.index("(at least ")
    assert "simple took every point, so these games set no upper limit on its Elo." in text
    assert api.status("match").unbounded == "above"
    assert "(at most " in printed("sprt", "--pairs", "9,0,0,0,0", "--elo0", 0, "--elo1", 5)


def test_the_lead_of_a_group_that_took_every_point_is_open():
    players = ("simple", "simple", f"{ENGINE},name=bad", f"{ENGINE},name=worse")
    result = api.tournament(players, games=2)
    assert [one.unbounded for one in result.players] == ["above", "above", "below", "below"]
    assert [one.lead_unbounded for one in result.players] == [None, "above", None, None]
    (second,) = [line for line in describe(result).splitlines() if "(at least" in line][1:]
    assert second.count("(at least") == 2


def test_a_player_with_no_games_is_last_and_has_no_figures():
    local_runs.stopped_tournament(["random", "simple", "random:name=late"], "cup")
    rows = [line.split() for line in printed("status", "cup").splitlines()[1:4]]
    assert rows[2][1:] == ["late", "-", "0", "0", "0", "-"]
    assert float(rows[0][2]) == -float(rows[1][2])
