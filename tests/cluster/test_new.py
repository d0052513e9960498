"""The files that `ludogen new` writes work as they are."""

import pytest
from in_process import answer, printed, refusal
from local_runs import evolve


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_game():
    assert "ludogen check --game my-game.py" in printed("new", "game", "my-game")
    assert answer("perft", "--game", "my-game.py:columns=5", "--depth", 2)["nodes"] == [5, 25]


def test_player():
    assert answer("new", "player", "any.py") == {"file": "any.py"}
    played = answer("match", "python:path=any.py,whim=0.5", "random", "--games=4", "--workers=0")
    assert played["games"] == 4


def test_strategy(tmp_path):
    printed("new", "strategy", "climber")
    run = evolve(tmp_path / "run", "climber.py", {"strategy.children": 2}, generations=2)
    # The second generation also scores the champion, and tests a challenger against it.
    assert (run.state, run.games) == ("finished", (3 + 4) * 8 + 2 * 80)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "mine.py").write_text("mine")
    assert "mine.py" in refusal("new", "game", "mine")
    assert (tmp_path / "mine.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [("gmae", "a", "Did you mean game"), ("game", "ewn", "built-in"), ("game", "4 x", "letter")],
)
def test_bad_words(kind, name, cause):
    assert cause in refusal("new", kind, name)
