"""`evolve` and `resume` with tiny settings, played in this process instead of on Ray."""

from pathlib import Path
from unittest import mock

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.store.folder import RunFolder

EXAMPLES = Path(__file__).parents[2] / "examples"
_TINY = {
    "classic": {"population.size": 6, "population.keep": 0.5, "evaluation.games": 8},
    "learn": {
        "network.hidden": 32,
        "play.positions": 2000,
        "learning.rounds": 2,
        "learning.batch": 64,
        "population.size": 2,
    },
    **{
        recipe: {"population.size": 4, "evaluation.games": 4, "title.games": 4}
        for recipe in ("es", "cma", "neat")
    },
    "selfplay": {},
}


def evolve(folder, recipe="classic", settings=None, **arguments):
    tiny = {**_TINY.get(recipe, {"evaluation.games": 8}), "strength.games": 20}
    settings = tiny | (settings or {})
    return locally(api.evolve, out=folder, recipe=recipe, settings=settings, **arguments)


def fork(parent, folder, **arguments):
    return locally(api.evolve, out=folder, from_run=parent, **arguments)


def resume(folder, **arguments):
    return locally(api.resume, folder=folder, **arguments)


def stopped_tournament(players, folder):
    """One that has played only a deal of its first table."""

    def stop(games, limit):
        RunFolder(Path(folder)).ask_to_stop()

    return api.tournament(players, out=folder, workers=0, on_progress=stop)


def locally(start, **arguments):
    def run_here(experiment, placement, listeners):
        experiment.run(LocalWorkers(), listeners.on_progress)

    with mock.patch("ludogen.cluster.driver.run._run_on_ray", run_here):
        return start(device="cpu", **arguments)
