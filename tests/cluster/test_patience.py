"""Ending a run that makes no progress."""

import pytest
from local_runs import evolve, resume

from ludogen.cluster import api

PATIENCE = 3


def expected_end(history):
    """The rule, worked out afresh from a whole run's history."""
    marks = [report.champion for report in history]
    ends = range(PATIENCE, len(marks))
    return next(at + 1 for at in ends if marks[at] == marks[at - PATIENCE])


@pytest.mark.parametrize("recipe", ["learn", "classic"])
def test_patience_only_chooses_where_a_run_ends(tmp_path, recipe):
    # A learner that needs only an even score is crowned in nearly every generation.
    settings = {"selection.title_lead": 1} if recipe == "learn" else {}
    evolve(tmp_path / "whole", recipe, settings, generations=30)
    history = api.history(tmp_path / "whole")
    end = expected_end(history)

    early = evolve(tmp_path / "paused", recipe, settings, generations=end - 1)
    assert early.stalled == PATIENCE - 1
    run = resume(early.folder, generations=30, patience=PATIENCE)
    assert (run.state, run.generation) == ("finished", end)
    assert run.digest == history[end - 1].digest

    notes = []
    assert resume(run.folder, minutes=5, on_note=notes.append).generation == end
    assert "larger --patience" in notes[0]
    assert resume(run.folder, minutes=1e-9, patience=30, on_note=notes.append).generation == end
    assert "Give more --minutes" in notes[-1]
    assert resume(run.folder, generations=30, patience=30).digest == history[-1].digest


def test_patience_replaces_no_other_limit(tmp_path):
    evolve(tmp_path, generations=2, patience=50)
    run = resume(tmp_path, patience=60)
    assert (run.generation, run.generation_limit, run.patience) == (2, 2, 50)
    run = resume(tmp_path, generations=3)
    assert (run.generation, run.patience) == (3, 50)
