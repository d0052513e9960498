"""Commands and runs in the test's own process, where Ray must not start."""

import contextlib
import io
import json
import sys
from typing import NamedTuple
from unittest import mock

import pytest

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.cli.main import main
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.settings.evolution import Request, metadata_of, new_recipe
from ludogen.cluster.store.evolutions import create_run
from ludogen.cluster.store.folder import RunFolder

TINY = {"population.size": 6, "evaluation.games": 4, "strength.games": 10, "generations": 3}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def ludogen(*words, stdin=b""):
    out, err = io.StringIO(), io.StringIO()
    no_ray = AssertionError("The command went on to start Ray.")
    with (
        mock.patch.object(sys, "argv", ["ludogen", *map(str, words)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch("ludogen.cluster.driver.run.ray_session", side_effect=no_ray),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Outcome(ended.value.code, out.getvalue(), err.getvalue())


def printed(*words):
    outcome = ludogen(*words)
    assert outcome.status == 0, outcome.err
    return outcome.out


def answer(*words):
    """The one JSON object of a command that succeeds."""
    data = json.loads(printed(*words, "--json"))
    assert isinstance(data, dict)
    return data


def refusal(*words):
    """The one message of a command that is given bad input."""
    status, out, err = ludogen(*words)
    assert (status, out) == (2, ""), err
    assert err.count("Error:") == 1
    return err


def classic(settings=None, config=None):
    return new_recipe(Request(config, settings, None, {"recipe": "classic"}))[0]


def generations_of(recipe, count, workers=None):
    generations, workers = [None], workers or LocalWorkers()
    for _ in range(count):
        generations.append(recipe.advance(generations[-1], workers))
    return generations[1:]


def empty_run(path, recipe):
    path.mkdir()
    folder = RunFolder(path)
    create_run(folder, {**metadata_of(recipe), "state": "running"})
    return folder


def finished_run(path, settings=None):
    recipe = classic(TINY | (settings or {}))
    folder = empty_run(path, recipe)
    EvolutionExperiment(recipe, path).run(LocalWorkers(), lambda generation: None)
    return folder
