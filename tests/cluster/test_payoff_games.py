"""Contests, runs and play in games with payoffs, and what a result says of odd games."""

import csv
import json
import sys
from pathlib import Path

import local_runs
import pytest
from browsing import plotted, visit
from in_process import answer, ludogen, printed, refusal
from playwright.sync_api import expect

from ludogen.cluster import api
from ludogen.cluster.store.evolutions import RunWriter
from ludogen.cluster.store.folder import RunFolder

SUPPORT = Path(__file__).parents[1] / "support"
GIFTS = str(SUPPORT / "gifts.py")
SOLITAIRE, PARTNERS = f"{GIFTS}:seats=1", f"{GIFTS}:shared=true"
BEST = "search:depth=5"
WALK = """\
class Walk:
    max_length = 6

    def __init__(self):
        self.at, self.mover = 0, 0

    def turn(self):
        return self.mover

    def moves(self):
        return [] if abs(self.at) == 3 else [-1, 1]

    def play(self, step):
        self.at, self.mover = self.at + step, 1 - self.mover

    def winner(self):
        return int(self.at < 0)
"""


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ludogen.cluster.api.contests.START_SECONDS", 10**6)


def assert_near(player, truth, key="payoff"):
    assert player[key] == pytest.approx(truth, abs=2 * player[f"{key}_error"] + 0.001)


def test_a_match_reports_mean_payoffs_and_keeps_the_meaning_of_wins():
    words = ("match", "--game", GIFTS, BEST, "random", "--games", 200)
    result = answer(*words, "--results", "match.csv")
    best, random = result["players"]
    assert_near(best, 4 + 10 / 3 + 1)
    assert_near(random, 2 + 10 + 1)
    assert_near(best, 4 + 10 / 3 - 12, "payoff_lead")
    # It earns the most that it can, and never comes ahead.
    assert (result["interests"], best["wins"], "elo" in result) == ("mixed", 0, False)
    rows = csv.DictReader(Path("match.csv").read_text().splitlines())
    assert [float(row["payoff"]) for row in rows] == [best["payoff"], random["payoff"]]
    assert f"{best['payoff']:.2f} ± {best['payoff_error']:.2f}" in printed(*words)


@pytest.mark.parametrize("game, most", [(SOLITAIRE, 4), (PARTNERS, 8)])
def test_players_who_share_a_payoff_play_the_same_deals_apart(game, most):
    words = ("--game", game, "random", BEST, "search:depth=6", "--games")
    first = answer("tournament", *words, 60, "--out", "cup", "--remove-luck", "--judge", BEST)
    best, twin, random = first["players"]
    assert (first["games"], first["tables"], best["elo"], random["name"]) == (60, 1, None, "random")
    assert best["payoff"] == twin["payoff"] and best["payoff_error"] > 0.3
    assert best["adjusted_payoff"] == pytest.approx(most + 1) and best["payoff_lead_error"] == 0
    resumed = answer("resume", "cup", "--game", game, "--games", 90)
    straight = answer("match", *words, 90)
    assert resumed["players"][2]["payoff"] == straight["players"][0]["payoff"]
    assert_near(answer("match", "--game", game, BEST, "--games", 30)["players"][0], most + 1)
    assert "all played the same deals" in printed("status", "cup")


@pytest.mark.parametrize("seats, games", [(5, 10), (6, 6)])
def test_a_large_table_plays_few_seatings(seats, games):
    words = ("--game", f"{GIFTS}:seats={seats}", "mc:rollouts=1", *["random"] * (seats - 1))
    result = answer("match", *words, "--games", 7)
    assert result["games"] == result["game_limit"] == -(-7 // games) * games
    assert sum(player["score"] for player in result["players"]) == pytest.approx(seats / 2)


def test_opponents_are_ordered_by_payoff_and_still_rated():
    words = ("--game", SUPPORT / "payoff_tree.py", BEST, "random", "search:depth=1", "--games", 20)
    result = answer("tournament", *words, "--gauntlet", "--out", "cup")
    payoffs = [player["payoff"] for player in result["players"]]
    assert payoffs == sorted(payoffs, reverse=True) and result["players"][0]["elo"] > 0
    assert sum(duel["payoff"] for duel in result["gauntlet"]) == pytest.approx(2 * payoffs[0])
    assert "not by how much" in printed("status", "cup")


@pytest.mark.parametrize(
    "words, cause",
    [
        (("match", "--game", SOLITAIRE, "random", "mc", "--sprt", "0,5"), "--sprt rests on Elo"),
        (("match", "--game", GIFTS, "random", "mc", "--sprt", "0,5"), "--sprt rests on Elo"),
        (("match", "--game", GIFTS, "random", "mc", "--adjudicate", 5), "played for payoffs"),
        (("tournament", "--game", PARTNERS, "random", "mc", "--gauntlet"), "Leave out --gauntlet"),
        (("evolve", "--game", GIFTS, "--brain"), "A brain remembers wins and losses"),
        (("evolve", "--game", PARTNERS, '--set=selection.opponents=["mc"]'), "meets no opponent"),
        (("tune", "--game", PARTNERS, "mc:rollouts=1..9", "--against", "mc"), "meets no opponent"),
        (("play", "--game", SOLITAIRE, "random"), "has one seat"),
    ],
)
def test_what_cannot_work_is_refused_by_name(words, cause):
    assert cause in refusal(*words)


@pytest.mark.parametrize("game, most", [(SOLITAIRE, 5), (PARTNERS, 9), (GIFTS, 4 + 10 / 3 + 1)])
def test_the_trainer_learns_the_best_payoff_and_foresees_it(game, most):
    settings = {"strength.games": 100, "strength.opponent": "random", "play.positions": 40_000}
    settings |= {"play.exploration": 0.6, "learning.rounds": 4, "learning.batch": 128}
    settings |= {"network.hidden": 128}
    run = local_runs.evolve("run", "learn", settings, game=game, generations=4)
    strength = run.strength
    assert strength.score == pytest.approx(most, abs=2 * strength.score_error)
    assert (strength.opponent_payoff is None) == (game == GIFTS)
    assert "a mean payoff of" in printed("status", "run", "--population")
    moves, mcts = 2 if game == SOLITAIRE else 4, "mcts:net=run,exploration=1.5"
    for player, left in [("run", 1), ("net:path=run,depth=2", 2), (mcts, 2)]:
        best = api.analyse(player, "start" + " give" * (moves - left), game=game).moves[0]
        assert best.move == "give"
        assert best.value == pytest.approx(15 if game == GIFTS else most, abs=2)
    assert "rests on Elo" in refusal("rate", "run", "--game", game)


def test_a_run_that_was_played_for_wins_goes_on_only_as_a_fork():
    local_runs.evolve("old", game=GIFTS, generations=1)
    with RunWriter(RunFolder(Path("old"))) as store:
        store.set_metadata(interests=None)
    assert "evolve --from" in refusal("resume", "old", "--game", GIFTS, "--generations", 2)
    assert local_runs.fork("old", "new", game=GIFTS, generations=1).interests == "mixed"


def test_a_strategy_selects_by_payoff():
    settings = {"population.size": 20, "network.depth": 1, "strength.games": 100}
    run = local_runs.evolve("run", "classic", settings, game=PARTNERS, generations=6)
    assert run.strength.score == pytest.approx(9, abs=2 * run.strength.score_error)
    assert 7 < api.history("run")[-1].best <= 10


def test_a_tuning_gains_payoff():
    tuned = api.tune("search:depth=1..3", game=SOLITAIRE, games=300, workers=0, out="tuned")
    assert tuned.values == {"depth": 3} and tuned.gain > tuned.gain_error > 0
    assert "in mean payoff" in printed("status", "tuned")


def test_a_person_plays_solitaire_and_is_told_the_payoff():
    played = ludogen("play", "--game", SOLITAIRE, "--json", stdin=b"hint\nopinion\ngive\nkeep\n")
    ending = json.loads(played.out)
    (row,) = ending["scoreboard"]
    assert row["payoff"] in (3, 5) and ending["verdict"] == f"Your payoff is {row['payoff']:g}."
    assert "Each figure is the payoff" in played.err


def test_an_engine_that_fails_at_solitaire_loses_its_payoff():
    engine = f"engine:cmd=[{sys.executable} -S {SUPPORT / 'faulty_engine.py'} illegal 1]"
    game = f"{SUPPORT / 'payoff_tree.py'}:seats=1,kind=shared"
    result = answer("match", "--game", game, engine, "--games", 2, "--record", "games.jsonl")
    assert result["players"][0]["payoff"] == -10 and result["decided_by_forfeits"]
    assert ludogen("replay", "games.jsonl", "--game", game).status == 0


def test_a_result_counts_the_games_that_max_length_ended():
    Path("walk.py").write_text(WALK)
    result = answer("match", "--game", "walk.py", "random", "random", "--games", 40)
    assert result["cut_off_games"] == result["players"][0]["draws"] > 0
    assert f"{result['cut_off_games']} of the 40 games reached" in result["warnings"][0]
    assert "has none" in refusal("match", "--game", "walk.py", "mc", "random", "--adjudicate", 2)


def test_a_fixed_player_that_only_breaks_ties_at_random_brings_the_warning_of_repeats():
    Path("walk.py").write_text(WALK.replace("max_length = 6", "max_length = 4"))
    words = ("--game", "walk.py", "search", "search", "--opening-plies", 0, "--games", 100)
    result = answer("match", *words)
    assert result["repeated_games"] == 100 - result["distinct_games"] < 99
    assert "only repeat others" in result["warnings"][0]


def test_the_dashboard_shows_payoffs(page):
    cup = api.tournament([BEST, "random"], game=PARTNERS, games=40, out="cup")
    run = local_runs.evolve("run", "learn", game=PARTNERS, generations=1)
    best = cup.players[0]
    with api.dashboard("cup", "run", game_files=[PARTNERS], port=0) as served:
        visit(page, served.url, "tournament", run="cup")
        row = page.locator("tr", has_text=BEST).first
        expect(row).to_contain_text(f"{best.payoff:.2f} ± {best.payoff_error:.2f}")
        expect(page.get_by_text("Elo")).to_have_count(0)
        expect(page.locator(".seat .badge").first).to_contain_text("payoff")
        page.get_by_role("link", name="Review this game").click()
        assert all(6 < payoff < 12 for line in plotted(page, "chances") for payoff in line[1:])
        visit(page, served.url, "run", run="run")
        assert plotted(page, "held out") == [[run.strength.score]]
        page.get_by_role("link", name="Population").click()
        expect(page.get_by_text("Each score is the mean payoff.")).to_be_visible()
        page.get_by_role("link", name="Network", exact=True).first.click()
        expect(page.get_by_text("a payoff of").first).to_be_visible()
