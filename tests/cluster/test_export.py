"""Writing a run's champion, history and plot."""

import csv
import json
from dataclasses import asdict

import pytest
from in_process import answer
from local_runs import EXAMPLES, evolve

from ludogen.agents.players.champion_file import Champion
from ludogen.cluster import api
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.registry import load_game


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    evolve(folder, "classic", {"population.benchmarks": "random"}, generations=4)
    return folder


def test_the_command_writes_all_three(run, tmp_path):
    files = {"champion": "best.json", "history": "new/scores.CSV", "plot": "scores.png"}
    flags = [f"--{what}={tmp_path / name}" for what, name in files.items()]
    assert answer("export", run, *flags) == {what: str(tmp_path / files[what]) for what in files}
    assert (tmp_path / "best.json").read_bytes() == (run / "champion.json").read_bytes()
    rows = list(csv.DictReader((tmp_path / files["history"]).read_text().splitlines()))
    reports = (asdict(one).items() for one in api.history(run))
    assert rows == [{k: "" if v is None else str(v) for k, v in one} for one in reports]
    assert float(rows[-1]["strength"]) == api.status(run).strength.score
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")


def test_json_and_svg(run, tmp_path):
    api.export(run, history=tmp_path / "a.json", plot=tmp_path / "a.svg")
    generations = json.loads((tmp_path / "a.json").read_text())["generations"]
    assert generations == [asdict(report) for report in api.history(run)]
    drawn = (tmp_path / "a.svg").read_text()
    assert f"against simple, fresh games: {api.status(run).strength.score:.1%}" in drawn


def test_any_kept_individual_becomes_a_champion_file(run, tmp_path):
    worst = [one.id for one in api.population(run) if not one.player][-1]
    api.export(run, champion=tmp_path / "worst", individual=worst)
    found = Champion.from_bytes((tmp_path / "worst").read_bytes(), load_game("ewn"), "worst")
    with RunReader(RunFolder(run)) as store:
        assert (found.genome == store.latest_generation().genomes[worst]).all()
    assert (found.about["individual"], found.about["strength"]) == (worst, None)


def test_one_without_a_genome_is_explained(run, tmp_path):
    gone = next(one.id for one in api.population(run, 1) if not (one.kept or one.player))
    reasons = {gone: "keeps only the genomes", 1: "benchmark random", 10**30: "no individual"}
    for id, words in reasons.items():
        with pytest.raises(api.InputError, match=words):
            api.export(run, champion=tmp_path / "a", individual=id)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "Say what to write"),
        ({"champion": "a.json", "history": "taken.csv"}, "exists already"),
        ({"champion": "a.json", "history": "a.json"}, "the same file"),
        ({"champion": "a.json", "plot": "a.gif"}, ".png or .svg"),
    ],
)
def test_a_bad_request_writes_nothing(run, tmp_path, files, words):
    (tmp_path / "taken.csv").write_text("mine")
    with pytest.raises(api.InputError, match=words):
        api.export(run, **{what: tmp_path / name for what, name in files.items()})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"taken.csv": "mine"}


def test_a_live_run_is_exported_as_it_stands(tmp_path):
    def export(report):
        api.export(tmp_path / "run", champion=tmp_path / f"{report.generation}.json")

    evolve(tmp_path / "run", "learn", generations=3, on_generation=export)
    for report in api.history(tmp_path / "run"):
        about = json.loads((tmp_path / f"{report.generation}.json").read_text())["about"]
        assert (about["individual"], about["digest"]) == (report.champion, report.digest)


def test_a_game_file_is_needed_only_for_an_individual(tmp_path):
    game, run = str(EXAMPLES / "connect_four.py"), tmp_path / "run"
    opponents = {"evaluation.opponents": "random", "strength.opponent": "random"}
    evolve(run, "classic", opponents, game=game, generations=1)
    api.export(run, champion=tmp_path / "a", history=tmp_path / "a.csv")
    best = api.history(run)[-1].champion
    with pytest.raises(api.InputError, match=r"--game FILE\.py"):
        api.export(run, champion=tmp_path / "b", individual=best)
    api.export(run, champion=tmp_path / "b", individual=best, game=game)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    (run / "champion.json").write_bytes((tmp_path / "a").read_bytes()[:-50])
    with pytest.raises(api.InputError, match=r"--game FILE\.py.* is damaged"):
        api.export(run, champion=tmp_path / "c")
