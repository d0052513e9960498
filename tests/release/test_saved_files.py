"""What each release wrote still opens whole, plays as it did, and can be continued."""

import csv
import json
from pathlib import Path

import pytest

from ludogen.cluster import api
from release.pins import assert_kept, pinned
from release.saved_files import (
    EXPORTS,
    FOLDER,
    IN_PROCESS,
    copy_of,
    play_a_game,
    readings,
    runs_in,
    value_of,
)

RELEASES = sorted(folder.name for folder in FOLDER.iterdir())
PINNED = {release: pinned(release) for release in RELEASES}
OWN_FILES = {"strategy": {"recipe": "strategy.py"}}


def each(section, kind=None):
    """Pairs of a release and a name in its pins; with `kind`, only its runs of those kinds."""
    return [
        (release, name)
        for release in RELEASES
        for name, pin in PINNED[release][section].items()
        if kind is None or pin.get("status", pin).get("kind") in kind.split()
    ]


@pytest.mark.parametrize("release", RELEASES)
def test_everything_reads_as_it_did_and_is_left_untouched(release):
    with copy_of(release):
        assert_kept(
            PINNED[release]["readings"], {name: read() for name, read in readings().items()}
        )
        assert [Path(run.folder).name for run in api.find_runs()].count("classic") == 1
        for run in runs_in(Path()):
            copied = api.fetch(run, f"copies/{run}")
            assert copied.digest == api.status(run).digest
            saved = FOLDER / release / run / "run.sqlite"
            assert Path(run, "run.sqlite").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize(("release", "champion"), each("values"))
def test_a_champion_values_positions_as_it_did(release, champion):
    pin = PINNED[release]["values"][champion]
    with copy_of(release):
        assert_values(champion, pin)


def assert_values(champion, pin):
    found = [value_of(champion, pin["game"], text, seat) for text, seat, _ in pin["values"]]
    assert found == [value for *_, value in pin["values"]]


@pytest.mark.parametrize(("release", "run"), each("readings", "evolution"))
def test_an_evolution_resumes_and_forks_from_its_champion(release, run):
    own, values = OWN_FILES.get(run, {}), PINNED[release]["values"][f"{run}/champion.json"]
    with copy_of(release):
        before = api.history(run)
        api.export(run, champion="from-database.json", individual=before[-1].champion)
        assert_values("from-database.json", values)

        fork = api.evolve(from_run=run, out="fork", generations=1, **own, **IN_PROCESS)
        assert (fork.state, fork.generation) == ("finished", 1)
        assert before[-1].champion in {member.id for member in api.population("fork", 0)}

        resumed = api.resume(run, generations=len(before) + 2, **own, **IN_PROCESS)
        assert (resumed.state, resumed.generation) == ("finished", len(before) + 2)
        assert api.history(run)[: len(before)] == before
        # A user's strategy keeps no pedigrees.
        founders = [api.lineage(run, member.id)[-1] for member in api.population(run)]
        assert own or any(founder.born <= len(before) for founder in founders)
        assert api.fetch(run, "checked").digest == resumed.digest != before[-1].digest


@pytest.mark.parametrize(("release", "run"), each("readings", "match tournament"))
def test_a_contest_resumes_and_its_record_goes_on(release, run):
    record = {"match": "checkers.pdn", "tournament": "ewn.jsonl"}[run]
    with copy_of(release):
        before = Path(record).read_bytes()
        resumed = api.resume(run, games=10, record=record, **IN_PROCESS)
        assert (resumed.state, resumed.games) == ("finished", resumed.game_limit)
        assert Path(record).read_bytes().startswith(before)
        assert len(list(api.replay(record))) == resumed.games


@pytest.mark.parametrize(("release", "run"), each("readings", "brain tuning study"))
def test_any_other_run_resumes(release, run):
    more = {"training": {}, "tuning": {"games": 2000}, "study": {"generations": 3, "seeds": 2}}
    with copy_of(release):
        before, resumed = api.status(run), api.resume(run, **more[run], **IN_PROCESS)
        assert resumed.state == "finished" and resumed.games > before.games


@pytest.mark.parametrize(
    ("release", "file"),
    [(release, file.name) for release in RELEASES for file in (FOLDER / release).glob("*.toml")],
)
def test_settings_still_start_a_run(release, file):
    small = {"strength.games": 0} | ({"play.positions": 1000} if "learn" in file else {})
    with copy_of(release):
        run = api.evolve(file, generations=1, settings=small, **IN_PROCESS)
        assert (run.state, run.generation) == ("finished", 1)


@pytest.mark.parametrize("release", RELEASES)
def test_champions_brains_and_records_serve_new_games(release):
    def played(*players, **options):
        return api.tournament(players, games=2, **options, **IN_PROCESS).games

    with copy_of(release):
        assert played("sparse.json", "hall:path=learn", "random") >= 6
        assert played("tree.json", "classic") == 2
        book = {"openings": "checkers.pdn", "opening_plies": 9}
        assert played("level:n=1", "random", game="checkers", **book) == 2
        consulting = "search:depth=2,brain=crusher.brain,margin=1"
        assert played(consulting, "random", game="crusher:max_plies=30") == 2
        grown = api.train_brain(out="new", from_brain="crusher.brain", games=10, **IN_PROCESS)
        assert grown.games == api.show_brain("crusher.brain").games + 10


@pytest.mark.parametrize("release", RELEASES)
def test_a_persons_scores_and_brain_go_on(release):
    def counts():
        scores = api.scores()
        return scores.wins + scores.draws + scores.losses, api.show_brain(
            "data/crusher.brain"
        ).games

    with copy_of(release):
        games, learned = counts()
        play_a_game("checkers", "ladder")
        play_a_game("crusher", "medium")
        assert counts() == (games + 2, learned + 1)


@pytest.mark.parametrize("file", EXPORTS)
@pytest.mark.parametrize("release", RELEASES)
def test_an_export_holds_all_that_it_held(release, file):
    (folder, what), new = EXPORTS[file], Path(f"new-{file}")
    with copy_of(release):
        api.export(folder, **{what: new})
        if what == "champion":
            for champion in (file, new):
                assert_values(champion, PINNED[release]["values"][f"{folder}/champion.json"])
        else:
            assert_kept(content_of(Path(file)), content_of(new))


def content_of(file):
    if file.suffix == ".brain":
        return file.read_bytes().hex()
    lines = file.read_text().splitlines()
    if file.suffix == ".csv":
        # By place, so that columns may be added only at the end.
        return [
            {str(n): number_or(cell) for n, cell in enumerate(row)} for row in csv.reader(lines)
        ]
    if file.suffix == ".jsonl":
        return list(map(json.loads, lines))
    return json.loads(file.read_text()) if file.suffix == ".json" else lines


def number_or(text):
    try:
        return float(text) if "." in text else text
    except ValueError:
        return text
