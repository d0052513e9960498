"""Runs that release 0.2.0 made of games that are not compiled. Each has two generations."""

import shutil
from pathlib import Path

import pytest

from ludogen.cluster import api
from ludogen.games import InputError

HERE = Path(__file__).parent
TAKEAWAY = HERE.parent / "release" / "saved" / "0.2.0" / "takeaway.py"
IN_PROCESS = {"workers": 0, "device": "cpu"}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "old_runs", tmp_path / "runs"))


def test_a_run_of_a_plain_class_resumes():
    before = api.history("plain")
    resumed = api.resume("plain", game=TAKEAWAY, generations=3, **IN_PROCESS)
    assert (resumed.state, resumed.generation) == ("finished", 3)
    assert api.history("plain")[:2] == before


def test_a_run_of_a_game_that_now_has_payoffs_goes_on_as_a_fork():
    with pytest.raises(InputError, match=r"played for its payoffs.*evolve --from"):
        api.resume("poker", generations=3, **IN_PROCESS)
    fork = api.evolve(from_run="poker", out="fork", generations=1, **IN_PROCESS)
    assert (fork.state, fork.interests) == ("finished", "opposed")
    assert api.history("poker")[-1].champion in {member.id for member in api.population("fork", 0)}
