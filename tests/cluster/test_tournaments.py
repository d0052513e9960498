"""Tournaments and sequential tests as commands. They are short enough to be played without Ray."""

import csv
import json
import shutil
import sqlite3
import sys
from pathlib import Path

import local_runs
import pytest
from in_process import answer, ludogen, printed, refusal

from ludogen.cluster import api
from ludogen.cluster.experiments import tournament as experiment
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.tournaments import TournamentReader

FIELD = ["simple", "simple:keep=6", "random"]
TESTED = ["simple", "simple:keep=6", "--sprt", "0,20"]
ENGINE = f"{sys.executable} -S {Path(__file__).parents[1] / 'support/faulty_engine.py'} illegal 1"


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # However busy the machine is, nothing here moves to Ray.
    monkeypatch.setattr("ludogen.cluster.api.contests.START_SECONDS", 10**6)


@pytest.fixture
def interrupt(monkeypatch):
    """Makes the next command end as by Ctrl-C, with some games saved and later ones not."""

    def arm():
        real = experiment.play

        def play(*arguments):
            monkeypatch.setattr(experiment, "play", real)
            for number, played in enumerate(real(*arguments)):
                monkeypatch.setattr(experiment, "_SAVE_SECONDS", 0 if number < 2 else 1000)
                yield played
                if number == 2:
                    raise KeyboardInterrupt

        monkeypatch.setattr(experiment, "play", play)

    return arm


def outcome(result):
    players = [player | {"seconds_per_move": None} for player in result["players"]]
    return result | {"seconds": None, "folder": None, "players": players}


def test_a_round_robin_ranks_rates_and_is_stored():
    result = answer("tournament", *FIELD[::-1], "--games", 1999)
    players, cross = result["players"], result["cross_table"]
    assert (result["games"], result["state"]) == (6000, "finished")
    assert [one["name"] for one in players] == FIELD
    assert all(one["wins"] + one["draws"] + one["losses"] == 4000 for one in players)
    assert sum(one["elo"] for one in players) == pytest.approx(0, abs=1e-4)
    assert all(3 < one["elo_error"] < 20 for one in players)
    assert [cross[own][own] for own in range(3)] == [None] * 3
    assert cross[0][2] == pytest.approx(0.904, abs=0.025) == 1 - cross[2][0]
    assert players[0]["score"] == pytest.approx((cross[0][1] + cross[0][2]) / 2)
    assert answer("status", "runs/ewn-tournament-1") == result
    assert "score in % against" in printed("status", result["folder"])
    assert answer("runs")["runs"][0]["kind"] == "tournament"
    assert answer("tournament", *FIELD, "--games", 1999, "--seed", 1)["digest"] != result["digest"]


def test_a_gauntlet_pits_each_of_a_grid_against_the_rest():
    words = ("simple:keep=2|6,name=s", "random", "random", "--gauntlet", "--games", 500)
    result = answer("tournament", *words)
    names = [one["name"] for one in result["players"]]
    assert (names[:2], sorted(names[2:])) == (["s keep=2", "s keep=6"], ["random", "random (2)"])
    met = [[score is not None for score in row] for row in result["cross_table"]]
    assert met == [[False, False, True, True]] * 2 + [[True, True, False, False]] * 2


def test_tables_of_three_agree_with_their_recorded_games():
    players = [f"random:name={name}" for name in "ABCD"]
    words = ("--game", "switch:players=3", *players, "--games", 7, "--record", "all.jsonl")
    result = answer("tournament", *words)
    games = [json.loads(line) for line in Path("all.jsonl").read_text().splitlines()]
    assert result["games"] == len(games) == answer("replay", "all.jsonl")["games"] == 4 * 12
    places = [dict(zip(game["players"], game["places"], strict=True)) for game in games]
    first, second = (one["name"] for one in result["players"][:2])
    duels = [(one[first], one[second]) for one in places if {first, second} <= one.keys()]
    points = sum((own < other) + (own <= other) for own, other in duels)
    assert result["cross_table"][0][1] == pytest.approx(points / (2 * len(duels)))


def test_a_hall_of_fame_enters_each_past_champion():
    run = local_runs.evolve("run", "learn", {"selection.title_lead": 0}, generations=4)
    result = answer("tournament", "hall:path=run", "--games", 20, "--record", "hall.jsonl")
    names = sorted(one["name"] for one in result["players"])
    crowned = [one.generation for one in api.history("run") if one.new_champion]
    assert names == [f"run generation {number}" for number in crowned]
    api.export(run.folder, champion="first.json", individual=_id_of(result, names[0]))
    api.export(run.folder, champion="second.json", individual=_id_of(result, names[1]))
    match = answer("match", "first.json", "second.json", "--games", 20)
    with TournamentReader(RunFolder(Path(result["folder"]))) as reader:
        assert reader.progress().tallies[0].digest == match["digest"]


def _id_of(result, name):
    (spec,) = [one["spec"] for one in result["players"] if one["name"] == name]
    return int(spec.rpartition("#")[2])


def test_results_are_written_as_json_and_as_csv_without_formulas():
    names = ["=1+1", "@x", "-2", 'a "b", é']
    players = [f"simple:keep={keep},name=[{name}]" for keep, name in enumerate(names, 1)]
    files = ("--results", "r.csv", "--results", "deep/r.JSON")
    result = answer("tournament", *players, "--games", 20, "--out", "cup", *files)
    written = json.loads(Path("deep/r.JSON").read_text())
    assert written == {"format": "ludogen-results", "version": 1, **result}
    rows = list(csv.DictReader(Path("r.csv").read_text("utf-8").splitlines()))
    assert {row["name"] for row in rows} == {"'=1+1", "'@x", "'-2", 'a "b", é'}
    assert [float(row["elo"]) for row in rows] == [one["elo"] for one in result["players"]]
    assert float(rows[0][f"against {result['players'][1]['name']}"]) == result["cross_table"][0][1]
    assert answer("export", "cup", "--results", "again.csv") == {"results": "again.csv"}
    assert Path("again.csv").read_bytes() == Path("r.csv").read_bytes()


def test_forfeits_are_shown_and_losing_everything_has_a_finite_rating():
    words = ("simple", "random", f"engine:cmd=[{ENGINE}],name=bad", "--games", 2, "--out", "cup")
    last = answer("tournament", *words)["players"][-1]
    assert (last["name"], last["losses"], last["unbounded"]) == ("bad", 4, "below")
    assert -1000 < last["elo"] < 0 and last["elo_error"] > 100
    assert [(one["cause"], one["games"]) for one in last["forfeits"]] == [("illegal move", 4)]
    assert "bad forfeited 4 games (illegal move)" in printed("status", "cup")
    assert "--engine" in refusal("resume", "cup", "--games", 4)
    assert answer("resume", "cup", "--games", 4, "--engine", ENGINE)["games"] == 12


@pytest.mark.parametrize(
    "words",
    [("tournament", *FIELD, "--games", 140), ("match", *TESTED[:3], "0,60")],
    ids=["cup", "sprt"],
)
def test_interrupted_and_resumed_it_equals_an_unbroken_one(words, interrupt):
    whole = answer(*words, "--out", "whole", "--record", "whole.jsonl")
    interrupt()
    status, _, told = ludogen(*words, "--out", "broken", "--record", "broken.jsonl")
    assert status == 130 and "ludogen resume broken --record broken.jsonl" in told
    part = answer("status", "broken")
    assert part["state"] == "interrupted" and 0 < part["games"] < whole["games"]
    assert answer("replay", "broken.jsonl")["games"] == part["games"]
    answer("fetch", "broken", "copy")
    assert outcome(answer("resume", "broken", "--record", "broken.jsonl")) == outcome(whole)
    assert outcome(answer("resume", "copy")) == outcome(whole)
    answer("export", "copy", "--record", "copy.jsonl")
    assert len({Path(f"{name}.jsonl").read_bytes() for name in ("whole", "broken", "copy")}) == 1
    assert "is finished" in ludogen("resume", "copy").err

    Path("other.jsonl").write_text("mine\n")
    assert "holds something else" in refusal("export", "copy", "--record", "other.jsonl")
    assert Path("other.jsonl").read_text() == "mine\n"


def test_a_store_lengthens_with_its_own_copies_of_champions_and_openings():
    shutil.copy(Path(__file__).parents[2] / "champions/ewn.json", "best.json")
    Path("book").write_text(
        "abc../de.../f...A/...BC/..DEF w -\n...../.a.../...../...A./..... b 3\n"
    )
    words = ("tournament", "best.json", "simple", "random", "--openings", "book")
    whole = answer(*words, "--games", 30)
    answer(*words, "--games", 6, "--out", "cup")
    for name in ("best.json", "book"):
        Path(name).unlink()
    assert "already has 6 games" in refusal("resume", "cup", "--games", 4)
    assert outcome(answer("resume", "cup", "--games", 30)) == outcome(whole)


def test_a_store_runs_a_player_file_only_if_it_is_named_and_unchanged():
    source = (
        "open('ran', 'w').close()\n"
        "class First:\n"
        "    def choose(self, view):\n"
        "        return view.legal[0]\n"
    )
    Path("first.py").write_text(source)
    answer("tournament", "python:path=first.py", "random", "--games", 2, "--out", "cup")
    Path("ran").unlink()
    Path("first.py").write_text(f"{source}# edited\n")
    assert "--player" in refusal("resume", "cup", "--games", 4)
    assert "hash" in refusal("resume", "cup", "--games", 4, "--player", "first.py")
    assert not Path("ran").exists()
    Path("moved.py").write_text(source)
    assert answer("resume", "cup", "--games", 4, "--player", "moved.py")["games"] == 4


def test_the_folder_does_not_grow_with_the_games():
    def size(games):
        folder = Path(api.tournament(FIELD, games=games).folder)
        with TournamentReader(RunFolder(folder)) as reader:
            assert [len(reader.samples(table)) for table in range(3)] == [12] * 3
        with sqlite3.connect(folder / "run.sqlite") as database:
            database.execute("VACUUM")
        database.close()
        return (folder / "run.sqlite").stat().st_size

    assert size(400_000) <= size(100_000) < 2_500_000


def test_a_damaged_store_is_named():
    answer("tournament", *FIELD, "--games", 2, "--out", "cup")
    with sqlite3.connect("cup/run.sqlite") as database:
        database.execute("DELETE FROM tallies WHERE table_number = 1")
    database.close()
    assert "is damaged" in refusal("resume", "cup", "--games", 4)


def test_a_match_under_test_stops_by_itself_and_agrees_with_the_sprt_command():
    checks = []
    result = api.match(TESTED[:2], sprt=(0, 20), alpha=0.01, on_check=checks.append)
    assert (result.verdict, result.folder, list(Path().iterdir())) == ("H1", None, [])
    assert checks[-1] == api.SprtPoint(result.games // 2, result.llr)
    assert result.llr >= result.sprt.upper > max(one.llr for one in checks[:-1]) > 2.95
    pairs = ",".join(map(str, result.pairs))
    judged = answer("sprt", "--pairs", pairs, "--elo0", 0, "--elo1", 20, "--alpha", 0.01)
    assert all(
        judged[key] == getattr(result, key) for key in ("llr", "elo", "elo_error", "verdict")
    )
    assert answer("match", *TESTED[1::-1], "--sprt", "-20,0")["verdict"] == "H0"
    capped = answer("match", *TESTED, "--games", 10)
    assert (capped["games"], capped["verdict"]) == (10, "undecided")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tournament simple", "at least"),
        ("tournament simple:keep=1|2 --gauntlet", "gauntlet needs"),
        ("tournament --game switch:players=4 random random random", "players=3"),
        ("tournament --game switch:players=4" + " random" * 40, "91,390 tables"),
        ("tournament" + " random" * 257, "256 players"),
        ("tournament simple:keep=1|x random", "keep"),
        ("tournament hall:path=nowhere random", "nowhere"),
        ("tournament simple random --games 0", "games"),
        ("tournament simple random --results r.txt", ".csv or .json"),
        ("tournament simple random --results r.csv --detach", "export"),
        ("tournament simple random --results taken.csv", "exists already"),
        ("tournament simple random --results taken.csv/r.csv", "taken.csv"),
        ("tournament simple random --results r.json --record r.json", "same file"),
        ("tournament simple random --record r.pdn", "only checkers"),
        ("tournament simple random --out .", "not empty"),
        ("match hall:path=run random", "tournament"),
        ("match simple:keep=1|2 random", "tournament"),
        ("match simple random --sprt 5", "two normalised Elos"),
        ("match simple random --sprt 5,0", "below elo1"),
        ("match simple random --sprt 0,nan", "finite"),
        ("match simple random --sprt 0,5 --beta 0.5", "beta"),
        ("match simple random --alpha 0.1", "--sprt"),
        ("match --game switch:players=3 random random random --sprt 0,5", "two players"),
        ("sprt --pairs 1,2,3 --elo0 0 --elo1 2", "five counts"),
        ("sprt --pairs 1,2,3,4,-5 --elo0 0 --elo1 2", "pairs"),
    ],
    ids=lambda value: value[:60],
)
def test_bad_input_is_refused_before_anything_is_made(words, cause):
    Path("taken.csv").write_text("mine")
    assert cause in refusal(*words.split())
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
