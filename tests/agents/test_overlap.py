"""With a remote evaluator, one half of a batch plays while the other's positions travel."""

import threading

import numpy as np
import pytest

from ludogen.agents import accelerator
from ludogen.agents.accelerator import Accelerator
from ludogen.agents.learning.self_play import Style, play_self
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.whole_games.sample import sparse_team
from ludogen.games.registry import load_game

GAMES = 300


class Remote(Accelerator):
    """It keeps the first caller waiting until the other half has made many moves."""

    is_remote = True

    def __init__(self, then=lambda: None):
        self.callers, self._overtaken, self._then = [], threading.Event(), then

    def evaluate(self, bank, networks, features):
        self.callers.append(threading.get_ident())
        if len(self.callers) == 1:
            assert self._overtaken.wait(60)
        elif len(self.callers) == 10:
            self._overtaken.set()
            self._then()
        return CpuEvaluator().evaluate(bank, networks, features)

    def play(self, work, order, on_cpu):
        raise AssertionError("only EWN is played whole")


@pytest.fixture(autouse=True)
def small_batches_are_halved(monkeypatch):
    monkeypatch.setattr(accelerator, "_FEWEST_TO_HALVE", GAMES)


def lessons(evaluator):
    network = sparse_team(load_game("switch"), 32)
    return play_self(network, Style(0.1, 0.5, 1), GAMES, 0, 7, evaluator)


def test_lessons_do_not_depend_on_which_half_is_ahead():
    remote, expected = Remote(), lessons(CpuEvaluator())
    found = lessons(remote)
    assert remote.callers[0] not in remote.callers[1:10]
    np.testing.assert_array_equal(found.targets, expected.targets)
    np.testing.assert_array_equal(found.features[:, :3], expected.features[:, :3])


def test_an_error_in_either_half_is_raised():
    with pytest.raises(ZeroDivisionError):
        lessons(Remote(then=lambda: 1 / 0))
