"""`ludogen study`, and the limit in games that it shares with `evolve`."""

import csv
import json
import re
import shutil
import statistics
from dataclasses import replace
from pathlib import Path

import pytest
from browsing import plotted, visit
from in_process import answer, ludogen, printed, refusal
from local_runs import EXAMPLES
from playwright.sync_api import expect

from ludogen.cluster import api
from ludogen.cluster.store.conclusions import conclusions_of_study
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.study_results import Measurement

# A generation has 24 games with six networks and 32 with eight, and 4 more with a challenger.
TINY = {"evaluation.games": 4, "population.keep": 0.5, "strength.games": 40}
TINY |= {"population.finalists": 1, "title.games": 2}
SIZES = {"population.size": [6, 8]}
FLAGS = ("--recipe=classic", *(f"--set={key}={value}" for key, value in TINY.items()))
HERE = ("--workers", 0)


def studied(out, **more):
    terms = {"vary": SIZES, "seeds": 3, "games": 120, "points": 2, "workers": 0, **more}
    return api.study(recipe="classic", settings=TINY, out=out, device="cpu", **terms)


def outcome(study):
    curves = [[{**vars(point), "seconds": 0} for point in arm.curve] for arm in study.arms]
    return study.state, study.digest, study.games, curves


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    return studied(tmp_path_factory.mktemp("study") / "straight")


def test_evolve_ends_with_the_generation_that_spends_its_games():
    run = answer("evolve", *FLAGS, "--set=population.size=6", "--games", 53, *HERE, "--out=run")
    assert (run["state"], run["generation"]) == ("finished", 3) and run["games"] in (72, 76, 80)
    assert (run["game_limit"], run["generation_limit"]) == (53, None)
    assert answer("resume", "run", "--games", run["games"], *HERE)["generation"] == 3
    assert answer("resume", "run", "--games", run["games"] + 1, *HERE)["generation"] == 4
    further = answer("resume", "run", "--generations", 6, *HERE)
    assert (further["generation"], further["game_limit"]) == (6, None)


def test_each_run_is_the_one_that_evolve_gives(straight):
    assert (straight.state, straight.finished_runs, straight.run_count) == ("finished", 6, 6)
    arm = straight.arms[1]
    assert (arm.name, arm.settings) == ("population.size=8", {"population.size": 8})
    words = ("--set=population.size=8", "--seed", 2, "--games", 120, *HERE)
    alone, run = answer("evolve", *FLAGS, *words), arm.runs[2]
    assert (run.seed, run.digest, run.games) == (2, alone["digest"], alone["games"])
    assert run.measurements[-1].strength == alone["strength"]["score"]
    assert api.status(run.folder).digest == run.digest
    assert len({run.digest for arm in straight.arms for run in arm.runs}) == 6


def test_curves_are_means_over_seeds_with_students_interval(straight):
    for arm, least in zip(straight.arms, [(24, 72, 120), (32, 64, 128)], strict=True):
        assert all(0 <= point.games - n <= 16 for point, n in zip(arm.curve, least, strict=True))
    for arm in straight.arms:
        for at, point in enumerate(arm.curve):
            scores = [run.measurements[at].strength for run in arm.runs]
            own = [run.measurements[at].strength_error ** 2 for run in arm.runs]
            widest = max(4.303 * statistics.stdev(scores) / 3**0.5, sum(own) ** 0.5 / 3)
            assert point.strength == pytest.approx(statistics.mean(scores))
            assert point.strength_error == pytest.approx(widest, rel=0.011)


def test_stops_copies_and_extensions_end_as_one_go_does(straight):
    def stop(finished, runs):
        if finished == 1:
            RunFolder(Path("study")).ask_to_stop()

    cut = studied("study", seeds=2, games=60, points=2, on_progress=stop)
    assert (cut.state, cut.finished_runs, cut.arms[0].strength_error) == ("stopped", 1, None)
    api.fetch("study", "copy")
    assert api.status("copy/arm-2-seed-0").state == "stopped"
    assert api.resume("copy", workers=0).finished_runs == 4
    shutil.rmtree("copy/arm-1-seed-1")
    assert outcome(api.resume("copy", seeds=3, games=120, workers=0)) == outcome(straight)
    for words, cause in [
        (("--games", 100), "120 games already"),
        (("--minutes", 1), "budget is in games"),
        (("--seeds", 2), "3 seeds already"),
    ]:
        assert cause in refusal("resume", "copy", *words)


def test_it_is_exported_as_a_table_and_a_picture(straight):
    files = ("--results", "a.csv", "--results", "a.json", "--plot", "a.svg")
    assert answer("export", straight.folder, *files)["results"] == ["a.csv", "a.json"]
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [(int(row["vary population.size"]), float(row["strength"])) for row in rows] == [
        (arm.settings["population.size"], one.strength)
        for arm in straight.arms
        for one in arm.curve
    ]
    status = answer("status", straight.folder)
    assert (
        json.loads(Path("a.json").read_text()) == {"format": "ludogen-study", "version": 1} | status
    )
    assert all(word in Path("a.svg").read_text() for word in ("population.size=8", "seconds"))
    assert f"{straight.arms[0].strength:.1%}" in printed("status", straight.folder)
    assert "exists already" in refusal("export", straight.folder, "--plot", "a.svg")


def test_a_strategy_is_an_arm_and_runs_again_only_if_it_is_named():
    strategy = EXAMPLES / "evolution_strategy.py"
    words = ("--set=evaluation.games=2", "--set=strength.games=2", "--seeds", 1, "--out=s", *HERE)
    study = answer("study", f"--vary=recipe=classic|{strategy}", "--minutes", 1e-9, *words)
    assert [arm["recipe"] for arm in study["arms"]] == ["classic", str(strategy)]
    assert [arm["runs"][0]["generation"] for arm in study["arms"]] == [1, 1]
    assert "--recipe FILE.py" in refusal("resume", "s", "--seeds", 2, *HERE)
    assert answer("resume", "s", "--seeds", 2, "--recipe", strategy, *HERE)["finished_runs"] == 4


def test_an_openspiel_game_and_a_file_resume_together_and_share_no_axis():
    pig, spiel = EXAMPLES / "pig.py", "openspiel:tic_tac_toe"
    words = ("--set=population.size=4", "--set=strength.opponent=random", "--generations", 1)
    answer("study", f"--vary=game={spiel}|{pig}", *FLAGS, *words, "--seeds=1", "--out=s", *HERE)
    assert answer("resume", "s", "--seeds", 2, "--game", pig, *HERE)["finished_runs"] == 4
    api.export("s", plot="s.svg")
    assert Path("s.svg").read_text().count("held-out score against random") == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--vary recipe=learn|classic", "one budget"),
        ("--games 9 --minutes 1", "one budget"),
        ("--vary recipe=learn|clasic --games 9", "With recipe=clasic"),
        ("--vary population.size=4|-1", "With population.size=-1"),
        ("--vary recipe=learn|LEARN", "the same settings"),
        ("--vary recipe", "KEY=A|B|C"),
        ("--vary seed=1|2", "--seeds"),
        ("--vary games=1|2", "one budget"),
        ("--vary recipe=learn --vary recipe=classic", "twice"),
        ("--vary recipe=learn|classic --recipe learn", "both set and varied"),
        ("--set strength.games=0", "compares strengths"),
        ("--vary recipe=learn|classic --seeds 1001", "2,000 runs at most"),
        ("--results a.txt", ".csv or .json"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(words, cause):
    assert cause in refusal("study", *words.split())
    assert not list(Path().iterdir())


def test_the_dashboard_draws_a_study_and_a_tuning(page, straight):
    spec = "simple:keep=0..6,name=<i>own</i>"
    tuning = api.tune(spec, against=["random"], games=200, out="tuned", workers=0)
    lead, verdict = (printed("status", run).splitlines()[0] for run in (straight.folder, "tuned"))
    last = straight.arms[1].runs[2]
    assert " leads " in lead and "Gain: " in verdict
    assert last.folder in printed("status", straight.folder)
    with api.dashboard(straight.folder, "tuned", port=0) as served:
        page.goto(served.url)
        page.get_by_role("link", name="straight").click()
        expect(page.locator("#finished")).to_have_text("6")
        assert plotted(page, "arm 2")[0] == [one.strength for one in straight.arms[1].curve]
        expect(page.locator(".conclusion")).to_have_text(lead)
        ends = [run.measurements[-1].strength for run in straight.arms[1].runs]
        assert plotted(page, "seeds of arm 2")[0] == ends
        page.get_by_role("link", name=f"seed 2: {ends[2]:.1%}").last.click()
        expect(page.locator("h1")).to_have_text(last.folder)
        expect(page.locator("#generation")).to_have_text(str(last.generation))
        page.get_by_role("link", name="Runs").click()
        page.get_by_role("link", name="tuned").click()
        expect(page.locator("#best")).to_have_text(tuning.best)
        expect(page.locator(".conclusion p").first).to_have_text(verdict)
        assert plotted(page, "value") == [[one.values["keep"] for one in tuning.course]]


def test_arms_with_other_openings_are_not_compared(page):
    study = studied("apart", vary={"opening_plies": [0, 2]}, seeds=1, games=20, points=1)
    assert "cannot be compared" in printed("status", "apart").splitlines()[0]
    with api.dashboard(study.folder, port=0) as served:
        visit(page, served.url, "study", run="apart")
        titles = ["Against simple, in ewn", "Against simple, in ewn, after 2 random opening moves"]
        expect(page.locator(".scores h3")).to_have_text(titles * 2)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        # The intervals are those of Welch's test with four degrees of freedom, where t is 2.776.
        ((0.7, 0.71, 0.72), (0.6, 0.61, 0.62), "6 leads .*8 by 10.0 ± 2.3 .* more than luck"),
        ((0.5, 0.6, 0.7), (0.55, 0.65, 0.75), "8 leads .*6 by 5.0 ± 22.[67] .* could be luck"),
        ((0.7,), (0.6, 0.6), "by 10.0 points. One seed cannot tell"),
        ((0.7,), (), "No arm leads"),
    ],
)
def test_a_lead_is_told_with_how_sure_it_is(straight, first, second, expected):
    def ending_at(arm, strengths):
        ends = [Measurement(1, 1, 1, strength, 0.001) for strength in strengths]
        runs = (replace(run, measurements=[end]) for run, end in zip(arm.runs, ends, strict=False))
        return replace(arm, runs=tuple(runs))

    arms = tuple(map(ending_at, straight.arms, (first, second)))
    (sentence,) = conclusions_of_study(replace(straight, arms=arms))
    assert re.search(expected, sentence)


def test_runs_side_by_side_on_ray_give_the_same_study(shared_ray):
    assert outcome(studied("on-ray", workers=2, parallel=2)) == outcome(studied("here"))


@pytest.mark.parametrize(("by_hand", "budget"), [(4, 6), (7, 6)], ids=["a point", "the end"])
def test_a_run_that_was_resumed_by_hand_past_a_point_is_not_averaged(by_hand, budget):
    terms = {"games": None, "seeds": 2, "vary": {}}
    studied("study", generations=2, **terms)
    api.resume("study/arm-1-seed-1", generations=by_hand, workers=0)
    message = refusal("resume", "study", "--generations", budget, *HERE)
    assert f"arm-1-seed-1 has gone on outside the study, from generation 2 to {by_hand}" in message
    assert api.status("study").budget.amount == 2

    shutil.move("study/arm-1-seed-1", "aside")
    mended = api.resume("study", generations=budget, workers=0)
    assert [point.generations for point in mended.arms[0].curve] == [1, 3, 6]
    assert mended.digest == studied("straight", generations=budget, **terms).digest


BRITTLE = """\
class Brittle:
    def __init__(self, space, lasts=9):
        self.space, self.lasts, self.state = space, lasts, 0

    def ask(self, random):
        self.state += 1
        return [self.space.random_genome()] * (2 // (self.state <= self.lasts))

    def tell(self, genomes, scores):
        pass
"""


def test_an_arm_that_fails_is_shown_as_failed_and_the_others_finish():
    Path("brittle.py").write_text(BRITTLE)
    words = ("study", "--recipe=brittle.py", "--seeds=1", "--generations=3", *HERE)
    words += ("--set=evaluation.games=4", "--set=strength.games=4")
    study = answer(*words, "--vary=strategy.lasts=1|9", "--out=study")
    failed, sound = study["arms"]
    assert (study["state"], study["finished_runs"]) == ("finished", 1)
    assert "ZeroDivisionError" in failed["error"] and failed["curve"] == []
    assert sound["error"] is None and sound["runs"][0]["generation"] == 3
    assert "Arm 1 failed in 1 of its 1 runs" in printed("status", "study")
    assert api.status("study/arm-1-seed-0").state == "failed"
    assert (
        answer("resume", "study", "--recipe=brittle.py", "--seeds=2", *HERE)["finished_runs"] == 2
    )
    hopeless = ludogen(*words, "--vary=strategy.lasts=1|2", "--out=hopeless")
    assert (hopeless.status, api.status("hopeless").state) == (2, "failed")
