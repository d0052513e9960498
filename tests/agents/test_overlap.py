"""With a remote evaluator, one half of a batch plays while the other's positions travel."""

import threading

import numpy as np
import pytest

from ludogen.agents.arena.play import Context
from ludogen.agents.gpu import overlap
from ludogen.agents.gpu.overlap import Overlap
from ludogen.agents.gpu.speed import sparse_team
from ludogen.agents.learning.self_play import Style, lone_schedule, play_self
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.games.registry import load_game

GAMES = 300


class Remote:
    """It keeps the first caller waiting until the other half has made many moves."""

    def __init__(self, then=lambda: None):
        self.callers, self._overtaken, self._then = [], threading.Event(), then
        self._overlap = Overlap()

    def finish(self, games):
        return games.finish(self, self._overlap.play)

    def evaluate(self, bank, networks, features):
        with self._overlap.waiting():
            return self._wait_for(bank, networks, features)

    def _wait_for(self, bank, networks, features):
        self.callers.append(threading.get_ident())
        if len(self.callers) == 1:
            assert self._overtaken.wait(60)
        elif len(self.callers) == 10:
            self._overtaken.set()
            self._then()
        return CpuEvaluator().evaluate(bank, networks, features)


@pytest.fixture(autouse=True)
def small_batches_are_halved(monkeypatch):
    monkeypatch.setattr(overlap, "_FEWEST_TO_HALVE", GAMES)


def samples(context):
    game = load_game("switch")
    network, schedule = sparse_team(game, 32), lone_schedule(game, GAMES, 0, 7)
    return play_self(network.architecture, network, Style(0.1, 0.5, 1), schedule, context)


def test_samples_do_not_depend_on_which_half_is_ahead():
    remote, expected = Remote(), samples(Context())
    found = samples(Context.on(remote))
    assert remote.callers[0] not in remote.callers[1:10]
    np.testing.assert_array_equal(found, expected)


def test_an_error_in_either_half_is_raised():
    with pytest.raises(ZeroDivisionError):
        samples(Context.on(Remote(then=lambda: 1 / 0)))
