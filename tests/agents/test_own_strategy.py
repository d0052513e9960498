"""A user's own strategy: `--recipe FILE.py`."""

import shutil
import tomllib

import numpy as np
import pytest
from local_runs import EXAMPLES, evolve, fork, resume

from ludogen.agents.evolution.strategies.own import stored_form
from ludogen.cluster import api
from ludogen.cluster.store.codec import pack, unpack

EXAMPLE = str(EXAMPLES / "evolution_strategy.py")
LIBRARY_EXAMPLE = str(EXAMPLES / "library_strategy.py")
TEMPLATE = """import numpy as np
class Mine:
    def __init__(self, space):
        self.space = space
    def ask(self, random):
        return {ask}
    def tell(self, genomes, scores):
        self.state = {state}
"""
SOUND = {"ask": "[self.space.random_genome()]", "state": "0"}


@pytest.mark.parametrize(
    ("settings", "generations"),
    [
        ({}, 30),
        ({"network": {"kind": "tree", "inputs": "derived", "hidden": 0}, "strategy.step": 0.2}, 12),
    ],
)
def test_the_example_improves(tmp_path, settings, generations):
    evolve(tmp_path, EXAMPLE, {"evaluation.games": 200, **settings}, generations=generations)
    medians = [report.median for report in api.history(tmp_path)]
    assert np.mean(medians[-3:]) > np.mean(medians[:3]) + 0.05


def test_a_resume_needs_the_same_source_and_gives_the_same_run(tmp_path):
    settings = {"strategy.size": 5}
    straight = evolve(tmp_path / "straight", EXAMPLE, settings, generations=4)
    run = evolve(tmp_path / "paused", EXAMPLE, settings, generations=2).folder
    assert sum(member.age == 0 for member in api.population(run)) == 5
    copy = shutil.copy(EXAMPLE, tmp_path / "copy.py")
    with pytest.raises(api.InputError, match=r"--recipe FILE\.py"):
        resume(run, generations=4)
    with pytest.raises(api.InputError, match=r"strategy\.step from 0\.05 to 0\.1"):
        resume(run, recipe=EXAMPLE, settings={"strategy.step": 0.1})
    assert resume(run, recipe=str(copy), generations=4).digest == straight.digest

    copy.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{copy.read_text()}")
    with pytest.raises(api.InputError, match="not this run's strategy"):
        resume(run, recipe=str(copy), generations=5)
    assert not (tmp_path / "ran").exists()

    larger = {"strategy.size": 7}
    fork(run, tmp_path / "fork", recipe=EXAMPLE, generations=1, settings=larger)
    assert sum(member.age == 0 for member in api.population(tmp_path / "fork")) == 7


def test_a_lucky_top_score_is_not_crowned(tmp_path):
    """The strategy asks for random genomes, of which one scores best by luck."""
    ask = "[self.space.random_genome() for _ in range(30)]"
    (tmp_path / "mine.py").write_text(TEMPLATE.format(**SOUND | {"ask": ask}))
    settings = {"evaluation.games": 4, "title.games": 400, "title.lead": 3}
    evolve(tmp_path / "run", tmp_path / "mine.py", settings, generations=8)
    history = api.history(tmp_path / "run")
    outscored = [
        report
        for report in history
        if api.population(tmp_path / "run", report.generation)[0].id != report.champion
    ]
    assert len(outscored) >= 5
    assert not any(report.new_champion for report in outscored)


def test_settings_run_no_file(tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    (tmp_path / "a.toml").write_text(f"recipe = '{tmp_path / 'mine.py'}'")
    with pytest.raises(api.InputError, match="Name it with --recipe"):
        api.evolve(tmp_path / "a.toml", out=tmp_path / "run")
    assert not (tmp_path / "ran").exists()


def test_options_are_shown_and_checked(tmp_path):
    text = api.default_config(recipe=EXAMPLE)
    assert tomllib.loads(text)["strategy"] == {"size": 48, "step": 0.05, "keep": 0.25}
    (tmp_path / "a.toml").write_text("[strategy]\nsise = 3")
    with pytest.raises(api.InputError, match="Did you mean size"):
        evolve(tmp_path / "run", EXAMPLE, config=tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"ask": "(]"}, "line 6: closing parenthesis"),
        ({"ask": "[1 / 0]"}, "line 6: ZeroDivisionError"),
        ({"ask": "None"}, "line 5: ask should return a list"),
        ({"ask": "[np.zeros(3)]"}, "line 5: .* index 0: its shape should be"),
        ({"ask": "[np.full(self.space.shape, 0.5)]"}, "line 5: .* whole numbers"),
        ({"ask": "[np.full(self.space.shape, np.nan)]"}, r"line 5: .* gene \[0, 0\] is NaN"),
        ({"ask": "[np.full(self.space.shape, -np.inf)]"}, "line 5: .* is infinity"),
        ({"ask": "[np.full(self.space.shape, 70_000)]"}, "line 5: .* beyond ±32767"),
        ({"state": "np.stack([])"}, "line 8: ValueError"),
        ({"state": "{'seen': [set()]}"}, r"line 7: .* state\['seen'\]\[0\] is the set"),
    ],
)
def test_a_fault_is_placed_before_a_run_is_made(tmp_path, fault, words):
    (tmp_path / "mine.py").write_text(TEMPLATE.format(**SOUND | fault))
    with pytest.raises(api.InputError, match=f"mine.py, {words}"):
        evolve(tmp_path / "run", tmp_path / "mine.py")
    assert not (tmp_path / "run").exists()


def test_a_state_may_hold_nan_or_infinity_but_is_named(tmp_path):
    ask = "[self.space.random_genome() * getattr(self, 'state', {'x': [1, 1]})['x'][1]]"
    state = "{'x': np.array([0, np.nan])}"
    (tmp_path / "mine.py").write_text(TEMPLATE.format(ask=ask, state=state))
    with pytest.raises(api.InputError, match=r"is NaN.* last tell, state\['x'\]\[1\] is NaN"):
        evolve(tmp_path / "spoilt", tmp_path / "mine.py", generations=2)

    (tmp_path / "mine.py").write_text(TEMPLATE.format(**SOUND | {"state": "[0, -np.inf]"}))
    notes, tiny = [], {"evaluation.games": 2, "strength.games": 0}
    arguments = {"settings": tiny, "generations": 3, "workers": 0, "on_note": notes.append}
    run = api.evolve(recipe=str(tmp_path / "mine.py"), out=tmp_path / "run", **arguments)
    assert run.state == "finished"
    assert sum("line 7: after tell, state[1] is infinity" in note for note in notes) == 1


def test_a_library_optimiser_goes_on_through_save_and_load(tmp_path):
    network = {"kind": "tree", "inputs": "derived", "hidden": 3}
    settings = {"network": network, "strategy.size": 24, "strategy.step": 0.3}
    settings |= {"evaluation.games": 100}
    straight = evolve(tmp_path / "straight", LIBRARY_EXAMPLE, settings, generations=16)
    medians = [report.median for report in api.history(straight.folder)]
    assert np.mean(medians[-3:]) > np.mean(medians[:3]) + 0.08
    paused = evolve(tmp_path / "paused", LIBRARY_EXAMPLE, settings, generations=2).folder
    resumed = resume(paused, recipe=LIBRARY_EXAMPLE, generations=4)
    assert resumed.digest == api.history(straight.folder)[3].digest


@pytest.mark.parametrize(
    ("methods", "words"),
    [
        (["save(self): return 'text'", "load(self, data): pass"], "line 9: save should return"),
        (["save(self): return b''"], "line 9: .* go together"),
        (["save(self): return b'x'", "load(self, data): int(data)"], "line 10: ValueError.*b'x'"),
    ],
)
def test_a_fault_in_save_or_load_is_placed(tmp_path, methods, words):
    source = TEMPLATE.format(**SOUND | {"state": "None"})
    (tmp_path / "mine.py").write_text(source + "".join(f"    def {one}\n" for one in methods))
    with pytest.raises(api.InputError, match=words):
        evolve(tmp_path / "run", tmp_path / "mine.py", generations=2)


def test_a_save_and_load_of_another_form_are_left_alone(tmp_path):
    methods = "    def save(self, path): 1 / 0\n    def load(self, path): 1 / 0\n"
    (tmp_path / "mine.py").write_text(TEMPLATE.format(**SOUND) + methods)
    assert evolve(tmp_path / "run", tmp_path / "mine.py", generations=2).state == "finished"


def test_a_broken_tree_never_reaches_a_kernel(tmp_path):
    ask = "[np.where(self.space.weights, 20_000, self.space.random_genome())]"
    (tmp_path / "mine.py").write_text(TEMPLATE.format(**SOUND | {"ask": ask}))
    with pytest.raises(api.InputError, match="weight out of range"):
        evolve(tmp_path / "run", tmp_path / "mine.py", {"network.kind": "tree"})


def test_a_state_is_the_same_from_memory_and_from_the_store():
    arrays = [
        np.eye(3, dtype=kind).T[:2] for kind in ["?", "b", "B", "h", ">i4", "Q", "e", "f", "d"]
    ]
    state = stored_form({"a": (1, np.float32(0.1), None), np.int64(2): [*arrays, np.array(1)]})
    assert repr(unpack(pack(state))) == repr(state)
