"""Writing the files that a release leaves behind, and reading all that they tell."""

import contextlib
import hashlib
import json
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path

from ludogen import games
from ludogen.cluster import api
from release.pins import HERE, empty_folder

FOLDER = HERE / "saved"
EXAMPLES = HERE.parents[1] / "examples"
IN_PROCESS = {"workers": 0, "device": "cpu"}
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
"""For each exported file: the run that it comes from, and its argument of `api.export`."""

# Its networks are by far the smallest.
_SMALL_GAME = "crusher:size=2"
_TREES = {"network.shapes": [{"hidden": [4], "links": [30, 4]}], "population.size": 6}
_TINY = {
    "classic": _TREES | {"evaluation.games": 6},
    "learn": {
        "network.hidden": 32,
        "network.depth": 1,
        "population.size": 3,
        "play.positions": 1000,
    },
    "selfplay": {
        "play.positions": 1000,
        "play.nodes": 1,
        "network.depth": 1,
        "learning.rate": 0.05,
    },
    "es": {"population.size": 6, "evaluation.games": 6, "title.games": 6},
    "strategy.py": {"strategy.size": 6, "evaluation.games": 8},
}
_LONE_CHAMPIONS = {
    "plain": "takeaway.py",
    "openspiel": "openspiel:tic_tac_toe",
}


@contextlib.contextmanager
def copy_of(release):
    """Work in a copy of a release's files, since even reading a run leaves a lock file in it."""
    with empty_folder():
        shutil.copytree(FOLDER / release, ".", dirs_exist_ok=True)
        yield


def write(release):
    """Save a small file of every kind, as the installed Ludogen writes it."""
    with empty_folder():
        shutil.copy(HERE / "takeaway.py", "takeaway.py")
        shutil.copy(EXAMPLES / "evolution_strategy.py", "strategy.py")
        _write_runs()
        _write_lone_champions()
        _write_contests()
        for file, (folder, what) in EXPORTS.items():
            Path(file).unlink(missing_ok=True)
            api.export(folder, **{what: file})
        Path("settings.toml").write_text(api.stored_config("classic"))
        for recipe in ("learn", "selfplay", "classic"):
            Path(f"default-{recipe}.toml").write_text(api.default_config(recipe=recipe))
        play_a_game("checkers", "ladder")
        play_a_game("crusher", "medium")
        unwanted = shutil.ignore_patterns(".*", "*.lock", "__pycache__")
        shutil.copytree(".", FOLDER / release, ignore=unwanted)


def _evolve(out, game, recipe, generations, settings=None):
    settings = _TINY[recipe] | {"strength.games": 20} | (settings or {})
    given = {"game": game, "recipe": recipe, "generations": generations, "settings": settings}
    api.evolve(out=out, seed=7, **given, **IN_PROCESS)


def _write_runs():
    _evolve("classic", "ewn", "classic", 2)
    _interrupt("classic", generations=4)
    _evolve("learn", _SMALL_GAME, "learn", 12, {"brain.enabled": True, "brain.max_boards": 2048})
    _evolve("selfplay", _SMALL_GAME, "selfplay", 5, {"population.size": 2, "selection.season": 2})
    _evolve("selfplay-checkers", "checkers", "selfplay", 4)
    _evolve("es", _SMALL_GAME, "es", 2)
    _evolve("strategy", _SMALL_GAME, "strategy.py", 2)
    api.rate("selfplay", games=4, anchor="random", **IN_PROCESS)

    small = {"games": 20, "depth": 2, "round_games": 10, "game": "crusher:max_plies=30"}
    api.train_brain(out="training", seed=7, **small, **IN_PROCESS)
    _interrupt("training", games=40)

    shared = {"game": _SMALL_GAME, "settings": _TINY["learn"] | {"strength.games": 20}}
    varied = {"vary": {"play.trace": [0.3, 0.7]}, "seeds": 1, "generations": 2, "points": 2}
    api.study(out="study", **shared, **varied, **IN_PROCESS)


def _write_lone_champions():
    Path("champions").mkdir()
    for name, game in _LONE_CHAMPIONS.items():
        for recipe in ("learn", "selfplay"):
            _evolve("scratch", game, recipe, 4, {"strength.games": 0})
            shutil.copy("scratch/champion.json", f"champions/{name}-{recipe}.json")
            shutil.rmtree("scratch")


def _write_contests():
    players = ["classic", "simple", "random"]
    api.tournament(players, games=4, seed=7, out="tournament", record="ewn.jsonl", **IN_PROCESS)
    _interrupt("tournament", games=10)
    match = {"game": "checkers", "games": 4, "sprt": (0, 5), "record": "checkers.pdn"}
    api.match(["selfplay-checkers", "level:n=2"], out="match", **match, **IN_PROCESS)
    api.tune("simple:keep=0..6,danger=0..4", games=1000, out="tuning", **IN_PROCESS)


def _interrupt(folder, **limit):
    """Leave a run short of a new limit, at a point that no timing decides."""

    def press_ctrl_c(status):
        raise KeyboardInterrupt

    with contextlib.suppress(KeyboardInterrupt):
        api.resume(folder, on_start=press_ctrl_c, **limit, **IN_PROCESS)


def play_a_game(game, opponent):
    """Play as a person who takes each legal move in rotation."""
    made = 0
    # With one worker, no thinking is slow enough to start Ray.
    with api.play([opponent], game=game, seed=7, workers=1) as table:
        while not table.is_over:
            if table.is_busy:
                table.step()
            else:
                table.move(table.legal()[made % len(table.legal())])
                made += 1


def runs_in(folder):
    """The names of the runs of every kind in a release's folder."""
    return sorted(database.parent.name for database in folder.glob("*/run.sqlite"))


def readings():
    """By name, functions that read the files in the working folder and give plain facts."""
    found = {run: partial(_read_run, run) for run in runs_in(Path())}
    for record in [*Path().glob("**/*.jsonl"), *Path().glob("*.pdn")]:
        found[str(record)] = partial(_read_record, record)
    return found | {"crusher.brain": partial(api.show_brain, "crusher.brain"), "scores": _scores}


def _read_run(folder):
    status = api.status(folder)
    if status.kind != "evolution":
        return status
    everyone = api.population(folder)
    return {
        "status": status,
        "history": api.history(folder),
        "first population": api.population(folder, 1),
        "population": everyone,
        "lineage": [ancestor.id for ancestor in api.lineage(folder, everyone[0].id)],
        "log": api.logs(folder),
        "brain": api.show_brain(folder) if folder == "learn" else None,
    }


def _read_record(file):
    played = [[game.game, game.players, game.places, game.moves] for game in api.replay(file)]
    return {"games": len(played), "hash": hashlib.sha256(json.dumps(played).encode()).hexdigest()}


def _scores():
    """A person's scores, without the paths of their files, which are absolute."""
    scores = asdict(api.scores())
    del scores["log"], scores["ladder"]["file"]
    return scores


def valuations():
    """For each champion in the working folder, how it values the positions of one random game."""
    champions = [*Path().glob("*/champion.json"), *Path().glob("champions/*.json")]
    return {str(file): _valuation(file) for file in sorted(champions)}


def _valuation(champion):
    spec = json.loads(champion.read_text())["game"]["spec"]
    spec = "takeaway.py" if spec == "takeaway" else spec
    position, rows = games.Position.start(games.load_game(spec), 1), []
    for ply in range(24):
        if not (legal := position.legal()):
            break
        seat = position.turn
        position.play(legal[games.below(1, ply, len(legal))])
        if seat != games.CHANCE and position.legal():
            rows.append([position.text(), seat])
    return {"game": spec, "values": [[*row, value_of(champion, spec, *row)] for row in rows[-6:]]}


def value_of(champion, game, position, seat):
    return api.evaluate(str(champion), position, seat, game=game).value
