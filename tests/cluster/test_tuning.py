"""`ludogen tune`, in this process."""

import csv
import json
import runpy
import sys
from pathlib import Path

import pytest
from in_process import answer, printed, refusal

from ludogen.cluster import api
from ludogen.cluster.store.folder import RunFolder

PLANTED = Path(__file__).parents[2] / "benchmarks" / "planted_player.py"
SIMPLE = "simple:keep=0..6,danger=0..4"
ENGINE = """
import json, sys
with open("requests", "a") as log:
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(request["options"]), file=log, flush=True)
        is_sound = request["options"]["level"] < 3
        print(json.dumps({"move": request["legal"][0] if is_sound else "resign"}), flush=True)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tuned(out, games, **more):
    terms = {"against": ["simple", "random"], "workers": 0, **more}
    return api.tune(SIMPLE, games=games, out=out, **terms)


def outcome(run):
    return run.digest, run.best, run.gain, run.gain_error, run.games, run.course


def test_a_planted_optimum_is_found():
    planted = runpy.run_path(str(PLANTED))
    spec = f"python:path=[{PLANTED}],steepness=4,{planted['RANGES']}"
    run = answer("tune", spec, "--against", "random", "--games", 4000, "--workers", 0)
    for name, value in run["values"].items():
        assert value == pytest.approx(planted["OPTIMUM"][name], abs=0.15 * planted["WIDTHS"][name])
    assert [type(value) for value in run["values"].values()] == [int, float, int]
    assert run["gain"] > run["gain_error"] > 0
    assert run["gain"] == pytest.approx(run["best_score"] - run["middle_score"])
    assert run["course"][-1]["games"] + run["test_games"] == run["games"] == 4000
    assert answer("match", run["best"], "random", "--games", 2)["games"] == 2

    assert "--player FILE.py" in refusal("resume", run["folder"], "--games", 5000, "--workers", 0)


def test_stops_and_extensions_end_as_one_go_does():
    straight = tuned("straight", 1200)

    def stop_after(least):
        return lambda games, limit: games >= least and RunFolder(Path("run")).ask_to_stop()

    in_search = tuned("run", 600, on_progress=stop_after(1))
    assert (in_search.state, in_search.gain, len(in_search.course)) == ("stopped", None, 1)
    short = api.resume("run", workers=0)
    assert (short.state, short.games) == ("finished", 600) and short.gain is not None
    searched = straight.course[-1].games
    in_test = api.resume("run", games=1200, workers=0, on_progress=stop_after(searched + 1))
    assert (in_test.state, in_test.gain) == ("stopped", None) and in_test.test_games
    api.fetch("run", "copy")
    assert outcome(api.resume("copy", workers=0)) == outcome(straight)
    assert tuned("other", 1200, seed=1).digest != straight.digest
    assert "already has 1,200 games" in refusal("resume", "copy", "--games", 900)


def test_it_writes_its_course_and_tells_its_gain():
    words = ("--against", "simple", "random", "--games", 400, "--workers", 0, "--out", "run")
    text = printed("tune", SIMPLE, *words, "--results", "course.csv", "--plot", "course.svg")
    run = api.status("run")
    assert run.against == ("simple", "random") and run.middle == "simple:keep=3,danger=2"
    assert run.best in text and f"{run.best_score:.1%}" in text
    assert f"keep = {run.values['keep']}" in Path("course.svg").read_text()
    rows = list(csv.DictReader(Path("course.csv").read_text().splitlines()))
    assert len(rows) == 2 * len(run.course)
    assert {row["option"]: int(row["value"]) for row in rows[-2:]} == run.values
    assert answer("export", "run", "--results", "all.json") == {"results": "all.json"}
    stored = json.loads(Path("all.json").read_text())
    assert stored == {"format": "ludogen-tuning", "version": 1, **answer("status", "run")}


def test_luck_is_no_gain_when_the_middle_stayed_the_best():
    # The player draws its own random numbers, so the same values score differently in the test.
    Path("lucky.py").write_text(
        "import random\ndice = random.Random(1)\nclass Lucky:\n"
        "    def __init__(self, unused=0):\n        pass\n"
        "    def choose(self, view):\n        return dice.choice(view.legal)\n"
    )
    words = ("--against", "random", "--games", 160, "--workers", 0, "--out", "run")
    text = printed("tune", "python:path=lucky.py,unused=0..2", *words)
    run = api.status("run")
    assert run.best == run.middle and "stayed the best" in text and "Gain:" not in text
    assert (run.gain, run.gain_error, run.best_score) == (0, 0, run.middle_score)


def test_an_engine_gets_its_options_in_each_request():
    Path("engine.py").write_text(ENGINE)
    command = f"{sys.executable} -S engine.py"
    spec = f"engine:cmd=[{command}],level=0..9,style=bold,timeout=20"
    run = api.tune(spec, against=["random"], games=160, out="run", workers=0)
    sent = [json.loads(line) for line in Path("requests").read_text().splitlines()]
    assert {(one.pop("style"), *one.items()) for one in sent} == {
        ("bold", ("level", level)) for level in range(10)
    }
    assert run.values["level"] < 3 and run.middle_score == 0
    assert "forfeited" in run.warnings[0] and "resign" in run.warnings[0]
    assert "--engine COMMAND" in refusal("resume", "run", "--games", 176)
    assert api.resume("run", games=176, engines=[command], workers=0).games == 176


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("simple:keep=0..7", "In the range keep=0..7"),
        ("simple:keep=0.0..6", "keep should be a valid integer"),
        ("simple:kep=0..6", "Did you mean keep"),
        ("simple:keep=0..6 random", "after --against"),
        ("simple:keep=0..6 --against simple:keep=1..2", "only in `tune`"),
        ("simple:keep=0..6 --games 63", "--games 64 at least"),
        ("simple:keep=0..6 --plot a.gif", ".png or .svg"),
        ("simple:keep=0..6 --plot a.png --detach", "no results yet"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(words, cause):
    assert cause in refusal("tune", *words.split())
    assert not list(Path().iterdir())


def test_ray_gives_the_same_tuning(shared_ray):
    assert outcome(tuned("on-ray", 600, workers=1)) == outcome(tuned("here", 600))
