"""Files as a release wrote them, and what a user may later do with them."""

import contextlib
import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path

from local_runs import locally

from ludogen.cluster import api
from release import seeded
from release.pins import HERE, empty_folder
from release.seeded import SHORT_CRUSHER, match, of_brain, of_contest, of_run

FOLDER = HERE / "saved"
EXPORTS = {
    "history.csv": ("classic", "history"),
    "history.json": ("classic", "history"),
    "tree.json": ("classic", "champion"),
    "sparse.json": ("learn", "champion"),
    "crusher.brain": ("training", "brain"),
    "results.csv": ("tournament", "results"),
    "results.json": ("tournament", "results"),
    "ewn.jsonl": ("tournament", "record"),
    "checkers.pdn": ("match", "record"),
}
"""Each file's run, and its argument of `api.export`."""


@contextlib.contextmanager
def copy_of(release):
    """As the working folder, since even reading a run leaves a lock file in it."""
    with empty_folder():
        shutil.copytree(FOLDER / release, ".", dirs_exist_ok=True)
        yield


def write(release):
    with empty_folder():
        _write_runs()
        _write_contests()
        for file, (folder, what) in EXPORTS.items():
            Path(file).unlink(missing_ok=True)
            api.export(folder, **{what: file})
        Path("settings.toml").write_text(api.stored_config("classic"))
        # Five results move the ladder.
        for game, opponent in [*[("checkers", "ladder")] * 5, ("crusher", "medium")]:
            seeded.sitting(game, opponent)
        shutil.copytree(".", FOLDER / release, ignore=shutil.ignore_patterns(".*", "*.lock"))


def _write_runs():
    shapes = {"network.shapes": [{"hidden": [4], "links": [30, 4]}], "population.size": 6}
    seeded.evolve("classic", "ewn", "classic", shapes, generations=2)
    _interrupt("classic", generations=4)
    # Its sparse networks are by far the smallest.
    seeded.evolve("learn", "crusher:size=2", "learn", seeded.BRAIN, generations=2)
    small = {"games": 20, "depth": 2, "round_games": 10, "game": SHORT_CRUSHER}
    locally(api.train_brain, out="training", seed=7, **small)
    _interrupt("training", games=40)


def _write_contests():
    players = ["classic", "simple", "random"]
    locally(api.tournament, players=players, games=4, seed=7, out="tournament", record="ewn.jsonl")
    _interrupt("tournament", games=10)
    levels = ("checkers", "level:n=2", "level:n=3")
    match(*levels, games=2, record="book.pdn")
    book = {"openings": "book.pdn", "opening_plies": 6}
    match(*levels, games=4, sprt=(0, 5), out="match", record="checkers.pdn", **book)
    Path("book.pdn").unlink()
    styles = ("aggressive", "unaggressive", "random")
    match("switch:players=3,rules=house", *styles, games=6, record="switch.jsonl")
    match("crusher", "search:depth=2", "random", games=2, record="crusher.jsonl")


def _interrupt(folder, **limit):
    """Leaves a run short of a new limit, at a point that no timing decides."""

    def press_ctrl_c(status):
        raise KeyboardInterrupt

    with contextlib.suppress(KeyboardInterrupt):
        locally(api.resume, folder=folder, on_start=press_ctrl_c, **limit)


def _evolution(folder):
    everyone = api.population(folder)
    return {
        "status": api.status(folder),
        "history": api.history(folder),
        "first population": api.population(folder, 1),
        "population": everyone,
        "lineage": [one.id for one in api.lineage(folder, everyone[0].id)],
        "log": api.logs(folder),
    }


def _resumed(summary, folder, **arguments):
    status = locally(api.resume, folder=folder, **arguments)
    assert status.state == "finished"
    return summary(status)


def _resumed_with_every_keyword():
    """`resume` takes these by name, though its signature does not list them."""
    called = set()
    calls = {name: lambda *_, name=name: called.add(name) for name in ("on_start", "on_generation")}
    same = {"config": "settings.toml", "game": "ewn", "recipe": "classic", "player_files": []}
    limits = {"generations": 5, "minutes": 60, "patience": 99, "settings": {"strength.games": 8}}
    where = {"address": None, "workers": 1, "shards": 1, "detach": False, "on_note": print}
    found = _resumed(of_run, "classic", **same, **limits, **where, **calls)
    assert called == calls.keys()
    return found


def _resumed_with_its_record(folder, record, **limit):
    found = _resumed(of_contest, folder, record=record, results=["new.csv"], **limit)
    assert Path("new.csv").exists()
    return found | {"record": _replayed(record)}


def _replayed(file):
    games = [[one.game, one.players, one.places, one.moves] for one in api.replay(file)]
    return {"games": len(games), "hash": hashlib.sha256(json.dumps(games).encode()).hexdigest()}


def _scores():
    """Without the paths of its files, which are absolute."""
    scores = asdict(api.scores())
    del scores["log"], scores["ladder"]["file"]
    return scores


def _played_again(game, opponent):
    played, scores = seeded.sitting(game, opponent), api.scores()
    totals = [scores.wins, scores.draws, scores.losses, scores.level]
    return played | {"scores": totals, "brain": of_brain(api.show_brain("data/crusher.brain"))}


USES = {
    "the runs are listed": lambda: {one.folder: asdict(one) for one in api.find_runs()},
    "a classic run opens": lambda: _evolution("classic"),
    "a learn run opens": lambda: _evolution("learn") | {"brain": api.show_brain("learn")},
    "a tournament opens": lambda: api.status("tournament"),
    "a match opens": lambda: api.status("match"),
    "a training opens": lambda: api.status("training"),
    "a brain file opens": lambda: api.show_brain("crusher.brain"),
    "a run is fetched": lambda: api.fetch("learn", "copy"),
    "a classic run resumes": lambda: _resumed(of_run, "classic"),
    "a classic run resumes with every keyword": _resumed_with_every_keyword,
    "a learn run resumes": lambda: _resumed(of_run, "learn", generations=4),
    "a tournament resumes": lambda: _resumed_with_its_record("tournament", "ewn.jsonl"),
    "a match resumes": lambda: _resumed_with_its_record("match", "checkers.pdn", games=8),
    "a training resumes": lambda: _resumed(of_brain, "training"),
    "a run starts from another": lambda: of_run(
        locally(api.evolve, from_run="learn", generations=1)
    ),
    "a training starts from a brain file": lambda: of_brain(
        locally(api.train_brain, out="new", from_brain="crusher.brain", games=10, depth=2)
    ),
    "settings repeat their run": lambda: of_run(locally(api.evolve, config="settings.toml")),
    "a run's champion plays": lambda: match(None, "learn", "random"),
    "a tree champion plays": lambda: match(None, "tree.json", "simple"),
    "a sparse champion plays with its brain": lambda: match(None, "sparse.json", "random"),
    "a hall of fame plays": lambda: seeded.tournament(None, "hall:path=learn", "random"),
    "a brain file is consulted": lambda: match(
        SHORT_CRUSHER, "search:depth=2,brain=crusher.brain,margin=1", "search:depth=2"
    ),
    "records replay": lambda: {
        file: _replayed(file)
        for file in ("ewn.jsonl", "checkers.pdn", "crusher.jsonl", "switch.jsonl")
    },
    "records give openings": lambda: match(
        "checkers", "level:n=1", "random", games=4, openings="checkers.pdn", opening_plies=9
    ),
    "a person's scores open": _scores,
    "a person's games replay": lambda: _replayed("data/games.jsonl"),
    "a person's ladder goes on": lambda: _played_again("checkers", "ladder"),
    "a person's brain goes on": lambda: _played_again("crusher", "medium"),
}
"""Each runs in a copy of a release's files."""
