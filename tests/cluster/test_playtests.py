"""Playtests as users run them, on games whose truth is known."""

import csv
import inspect
import re
from dataclasses import replace
from pathlib import Path

import designs
import pytest
from in_process import answer, printed, refusal
from tiny_runs import TINY

from ludogen.agents.playtests import plan, sizing
from ludogen.cluster import api
from ludogen.cluster.api import playtests
from ludogen.cluster.settings.playtest import with_varied
from ludogen.cluster.store import playtest_page
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.authoring import checking

QUICK = "mcts:simulations=8"


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sizing, "_BUDGET", 3_000_000)
    # The check of each variant would start a process, and has tests of its own.
    monkeypatch.setattr(checking, "require_passing", lambda *arguments: None)
    for name in ("Nim", "Rolls", "Purses"):
        source = inspect.getsource(getattr(designs, name))
        Path(f"{name.lower()}.py").write_text(f"from ludogen.games import CHANCE\n\n\n{source}")


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than these games do."""
    monkeypatch.setattr(playtest_page, "plots_of", lambda result, index: {})


def test_variants_come_in_order_and_equal_nim_heaps_favour_the_second_seat(no_plots):
    words = "playtest", "mcts:simulations=64", "--game", "nim.py:first=3|2,second=3|2"
    found = answer(*words, "--games", 40, "--workers", 0, "--results", "nim.csv")
    heaps = [(3, 3), (3, 2), (2, 3), (2, 2)]
    assert [own["game"] for own in found["variants"]] == [
        f"nim:first={first},second={second}" for first, second in heaps
    ]
    for variant, (first, second) in zip(found["variants"], heaps, strict=True):
        assert variant["seat_scores"][first == second] > 0.8
        assert variant["exact"] == (first != second)
        assert variant["draws"] == variant["luck"] == 0
        assert 2 < variant["mean_length"] <= first + second
    assert found["games"] == found["game_limit"]
    assert found["findings"][-1].startswith("Games are shortest in nim:first=")
    assert "favours the second seat" in " ".join(found["variants"][0]["findings"])
    assert found["variants"][1]["first_moves"][0]["move"] == "0,1"

    # Forty wins from a handful of distinct games are weak evidence.
    tiny = found["variants"][3]
    assert tiny["distinct_games"] < 8
    assert tiny["seat_errors"][0] > 0.2
    assert "games differ" in " ".join(tiny["findings"])
    with Path("nim.csv").open() as file:
        scores = [float(row["seat_score_1"]) for row in csv.DictReader(file)]
    assert scores == [variant["seat_scores"][1] for variant in found["variants"]]


def test_a_planted_handicap_and_its_fair_value_are_found_and_shown_on_the_page():
    run = api.playtest(designs.Rolls, "random", games=200, workers=0)
    (unfair,) = run.variants
    assert unfair.seat_scores[0] == pytest.approx(unfair.exact, abs=2 * unfair.seat_errors[0])
    assert run.findings[0].startswith("The game favours the first seat")
    assert (unfair.mean_length, unfair.forced, unfair.first_moves) == (2, 1, ())
    assert unfair.luck > 0.95
    assert unfair.margin == pytest.approx(116 / 33, abs=2 * unfair.margin_error)

    vary = {"bonus": range(11)}
    run = api.playtest(designs.Rolls, "random", vary=vary, games=300, workers=0, html="rolls.html")
    (fair,) = run.variants
    assert (fair.game, fair.exact) == ("rolls:bonus=3", 0.5)
    assert "the fairest is bonus=3. 300 fresh games confirm it" in run.findings[0]
    assert fair.draws == pytest.approx(1 / 6, abs=2 * fair.draws_error)
    page = Path("rolls.html").read_text()
    assert run.findings[0] in page
    assert "The values that were tried" in page
    assert page.count("<svg") == Path(run.page).read_text().count("<svg") >= 3
    assert not re.search(r'<script|<link|(src|href)="(?!#)', page)


def test_a_few_games_do_not_confirm_a_fair_value(no_plots):
    run = api.playtest("rolls.py:bonus=2..4,faces=99", "random", games=6, workers=0)
    assert run.findings[0].endswith("6 fresh games are too few to confirm it.")


def test_variants_of_one_length_have_no_shortest(no_plots):
    run = api.playtest("rolls.py:bonus=2|3", "random", games=6, workers=0)
    assert run.findings[-1] == "Games last about 2 turns in every variant."


def test_a_range_with_a_step_gives_variants():
    vary = {"first": range(2, 7, 2), "second": range(1, 4), "name": ["a,b", True]}
    assert with_varied("nim.py", vary) == "nim.py:first=2|4|6,second=1..3,name=[a,b]|true"


def test_payoffs_for_three_seats_and_for_one(no_plots):
    (three,) = api.playtest("purses.py", "mc:rollouts=4", games=12, workers=0).variants
    assert (three.seat_payoffs, three.seat_scores, three.margin) == ((8, 4, 2), (1, 0.5, 0), 4)
    assert [(own.move, own.score) for own in three.first_moves][::3] == [("8", 8), ("1", 1)]
    text = printed("playtest", "--game", "purses.py:seats=1", "--games", 12, "--workers", 0)
    assert "The player earns 8 a game" in text
    assert "payoff is 8" in text


def test_a_champion_varies_its_games_from_the_first_position(no_plots):
    words = "playtest", "champion:nodes=32", "--game", "checkers", "--games", 20, "--workers", 0
    (variant,) = answer(*words)["variants"]
    assert variant["distinct_games"] >= 18
    assert len(variant["first_moves"]) == 7
    assert len(variant["doublings"]) == 4
    assert 0 < variant["decided"] < 1


def test_a_player_without_values_is_opened_and_commented_for(no_plots):
    def first(view):
        return view.legal[0]

    (variant,) = api.playtest(designs.Noughts, first, games=12, workers=0).variants
    assert variant.distinct_games > 6
    assert variant.choices == pytest.approx(10 - (variant.mean_length + 1) / 2, abs=0.5)
    assert variant.exact == 0.5


def test_stopped_resumed_and_lengthened_it_equals_an_unbroken_one(no_plots, monkeypatch):
    game = "nim.py:first=1..4"
    whole = api.playtest(game, QUICK, games=24, workers=0, out="whole")

    def stop_soon(games, limit):
        if games > 100:
            RunFolder(Path("parts")).ask_to_stop()

    monkeypatch.setattr(plan, "_MOST_DEALS_A_JOB", 5)
    stopped = api.playtest(game, QUICK, games=12, workers=0, out="parts", on_progress=stop_soon)
    assert stopped.state == "stopped"
    assert "is stopped" in printed("status", "parts")
    assert "your own" in refusal("resume", "parts", "--workers", 0)
    assert api.resume("parts", game=game, workers=0).state == "finished"
    longer = api.resume("parts", game="nim.py", games=24, workers=0)
    assert (longer.digest, longer.variants) == (whole.digest, whole.variants)
    assert "no fewer" in refusal("resume", "parts", "--game", "nim.py", "--games", 12)
    assert {run.kind for run in api.find_runs()} == {"playtest"}
    assert api.export("parts", html="copy.html") == {"html": "copy.html"}
    assert longer.digest in Path("copy.html").read_text()


def test_a_users_text_stays_text_on_the_page(no_plots):
    run = api.playtest("nim.py", "random", games=4, workers=0)
    page = playtest_page.page_of(replace(run, game="<b>", findings=("<i>",))).decode()
    assert "&lt;b&gt;" in page
    assert not re.search("<[bi]>", page)


def test_on_ray_it_has_the_same_digest(shared_ray):
    arguments = {"game": "nim.py:first=2|3", "player": QUICK, "games": 8}
    assert api.playtest(**arguments).digest == api.playtest(**arguments, workers=0).digest


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nim.py:first=1|2|3|4|5|6,second=1|2|3|4|5|6"], "makes 36 variants"),
        (["nim.py:frist=1|2"], "first"),
        (["nim.py:frist=1..3"], "first"),
        (["nim.py:first=1|many"], "many"),
        (["nim.py:first=3..1"], "from a lower number"),
        (["nim.py:first=1,first=2|3"], "twice"),
        (["nim.py:first=0.5..3"], "integer"),
        (["purses.py:seats=1|2"], "cannot be compared"),
        (["purses.py:seats=2..4"], "number of seats"),
        (["nim.py", "champion"], "no champion"),
        (["nim.py", "random", "--minutes", 1], "Leave one out"),
        (["nim.py", "--games", 0], "games"),
        (["nim.py", "--html", "page.png"], ".html"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(words, cause):
    assert cause in refusal("playtest", "--game", *words)
    assert not Path("runs").exists()


def test_with_minutes_a_champion_is_trained_and_plays(no_plots, monkeypatch):
    tiny = {"settings": TINY["learn"], "generations": 1}
    monkeypatch.setattr(playtests, "evolve", lambda **named: api.evolve(**named | tiny))
    (variant,) = api.playtest("ewn", minutes=1, games=4, workers=0, out="trained").variants
    assert variant.player.startswith("trained/champion-1:nodes=")
    assert api.status("trained/champion-1").generation == 1
