"""Runs small enough for tests, and the digests that they must have wherever they are played."""

import itertools
import json
import threading

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, new_recipe

# The digest and fault tests run once for each recipe here.
TINY = {
    "classic": {
        "population.size": 12,
        "population.keep": 0.3,
        "evaluation.games": 12,
        "evaluation.peers": 1,
        "strength.games": 20,
    },
    "learn": {
        "network.hidden": 32,
        "population.size": 4,
        "learning.moves": 400,
        "learning.batch": 10,
        "selection.hall_of_fame": 1,
        "selection.moves": 200,
        "selection.rounds": 1,
        "selection.title_moves": 200,
        "selection.title_rounds": 1,
        "strength.games": 20,
    },
}
ENDLESS = 10**6
"""A number of generations that no test reaches, so that what it does happens midway."""


def tiny(recipe="classic"):
    """Arguments for `api.evolve`."""
    return {"recipe": recipe, "settings": TINY[recipe]}


def tiny_flags(recipe="classic"):
    """The same for `ludogen evolve`."""
    settings = [f"--set={key}={json.dumps(value)}" for key, value in TINY[recipe].items()]
    return ["--recipe", recipe, *settings]


def local_digest(recipe, generations, game=None, seed=None):
    return next(itertools.islice(local_digests(recipe, game, seed), generations, None))


def local_digests(recipe, game=None, seed=None):
    """Of the run played in this process on the CPU, without Ray or a store, from its start on."""
    chosen, _ = new_recipe(Request(None, TINY[recipe], game, {"recipe": recipe, "seed": seed}))
    workers, generation, digest = LocalWorkers(), None, ""
    while True:
        yield digest
        generation = chosen.advance(generation, workers)
        digest = generation.digest_after(digest)


def evolve_through(folder, recipe, midway=lambda: None, later=lambda: None, **arguments):
    """Call `midway` in a live run, then `later` some generations on, and stop the run."""
    stopper, last = threading.Thread(target=api.stop, args=(folder,), daemon=True), None

    def on_generation(report):
        nonlocal last
        if report.generation == 2:
            midway()
            # The run may be far ahead of this callback.
            last = api.status(folder).generation + 3
        elif report.generation == last:
            later()
            stopper.start()

    run = api.evolve(
        out=folder, generations=ENDLESS, on_generation=on_generation, **tiny(recipe), **arguments
    )
    stopper.join()
    assert run.state == "stopped"
    return run
