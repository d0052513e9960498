"""Runs small enough for tests, and the digests that they must have wherever they are played."""

import itertools
import json
from pathlib import Path

from local_runs import locally

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, new_recipe

_ASKING = {"population.size": 8, "evaluation.games": 8, "title.games": 8, "strength.games": 20}
# The digest and fault tests run once for each recipe here.
TINY = {
    "classic": {
        "population.size": 12,
        "population.keep": 0.3,
        "evaluation.games": 12,
        "evaluation.peers": 1,
        "title.games": 24,
        "strength.games": 20,
    },
    "learn": {
        "network.hidden": 32,
        "play.positions": 4000,
        "learning.rounds": 2,
        "learning.batch": 64,
        "population.size": 2,
        "strength.games": 20,
    },
    "es": _ASKING | {"network.kind": "sparse"},
    "cma": _ASKING | {"network.hidden": 0},
    "neat": _ASKING | {"variation.new_neuron": 0.7, "variation.new_link": 0.7},
    "selfplay": {
        "play.positions": 1200,
        "learning.batch": 64,
        "population.size": 3,
        "selection.season": 2,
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
    return digest_on(LocalWorkers(), recipe, generations, game, seed)


def digest_on(workers, recipe, generations, game=None, seed=None):
    return next(itertools.islice(local_digests(recipe, game, seed, workers), generations, None))


def local_digests(recipe, game=None, seed=None, workers=None):
    """Of the run without a store, from its start on; by default in this process, on the CPU."""
    chosen, _ = new_recipe(Request(None, TINY[recipe], game, {"recipe": recipe, "seed": seed}))
    workers, generation, digest = workers or LocalWorkers(), None, ""
    while True:
        yield digest
        generation = chosen.advance(generation, workers)
        digest = generation.digest_after(digest)


def assert_like_straight(run, recipe, folder):
    """A finished run is like one that is played in `folder`, in this process and at one go."""
    straight = locally(api.evolve, out=folder, generations=run.generation, **tiny(recipe))
    assert run.state == straight.state == "finished"
    assert run.digest == straight.digest == local_digest(recipe, run.generation)
    assert (run.games, run.strength) == (straight.games, straight.strength)
    champions = [json.loads(Path(one.champion).read_text()) for one in (run, straight)]
    assert champions[0] == champions[1]
    assert [one.generation for one in api.history(run.folder)] == [*range(1, run.generation + 1)]
