"""A user's own player: `python:path=FILE.py`."""

import shutil

import pytest
from local_runs import EXAMPLES, evolve, fork, resume

from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments.match import Match
from ludogen.cluster import api
from ludogen.games.position import Position
from ludogen.games.registry import load_game

EXAMPLE = EXAMPLES / "greedy_player.py"
GREEDY = f"python:path={EXAMPLE}"
START = "abc../de.../f...A/...BC/..DEF w 1"
TEMPLATE = """import random
class Mine:
    def __init__(self, want=None):
        self.want = want
    def choose(self, view):
        return {}
"""


def player(folder, answer):
    (folder / "mine.py").write_text(TEMPLATE.format(answer))
    return f"python:path={folder / 'mine.py'}"


def test_the_example_beats_random():
    assert api.match([GREEDY, "random"], games=400).players[0].score > 0.6


def test_its_random_numbers_do_not_depend_on_the_batch(tmp_path):
    game, spec = load_game("ewn"), player(tmp_path, "view.random.choice(view.legal)")
    match = Match(game, (resolve_player(spec, game),) * 2, 5, 0)
    whole, *parts = (match.play(d, Context()) for d in (range(9), range(2), range(2, 9)))
    assert whole.digest == (parts[0] + parts[1]).digest
    engine = api.Engine(spec)
    assert len({engine.move(START, seed=seed) for seed in range(30)}) == 3


def test_other_keys_reach_the_constructor(tmp_path):
    spec = player(tmp_path, "self.want if self.want in view.legal else view.legal[self.want]")
    assert api.Engine(f"{spec},want=e3-e4").move(START) == "e3-e4"
    assert api.Engine(f"{spec},want=-1").move(START, legal=["e3-d3"]) == "e3-d3"
    with pytest.raises(api.InputError, match=r"line 3: Unknown option 'wont'\. Did you mean want"):
        api.Engine(f"{spec},wont=1")


def test_it_sees_only_what_the_mover_may_know(tmp_path):
    position = Position.start(load_game("switch"), 1)
    known = position.text(position.turn)
    assert known != position.text()
    spec = player(tmp_path, f"view.position == {known!r} and view.legal[0]")
    move = api.Engine(spec, "switch").move(position.text())
    assert move == position.format_move(position.legal()[0])


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("'a1-a2'", "line 5: choose returned 'a1-a2', which is not one of"),
        ("view.legal", "line 5: choose returned"),
        ("random.choice([])", "line 6: IndexError"),
    ],
)
def test_a_fault_names_the_file_line_and_position(tmp_path, answer, words):
    with pytest.raises(api.InputError, match=f"mine.py, {words}.*{START}"):
        api.Engine(player(tmp_path, answer)).move(START)


@pytest.mark.parametrize("form", ["{}", "mc:policy=[{}]"])
def test_settings_run_no_file(tmp_path, form):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    spec = form.format(f"python:path={tmp_path / 'mine.py'}")
    (tmp_path / "a.toml").write_text(f"strength.opponent = '{spec}'")
    with pytest.raises(api.InputError, match=r"--player FILE\.py"):
        evolve(tmp_path / "run", config=tmp_path / "a.toml", player_files=[EXAMPLE])
    assert not (tmp_path / "ran").exists()


def test_a_stored_run_asks_for_the_same_file(tmp_path):
    config, run = tmp_path / "a.toml", tmp_path / "run"
    config.write_text(f"population.benchmarks = ['{GREEDY}']")
    evolve(run, config=config, player_files=[EXAMPLE], generations=1)
    assert GREEDY in api.stored_config(run)
    for start in (lambda: resume(run, generations=2), lambda: fork(run, tmp_path / "fork")):
        with pytest.raises(api.InputError, match=r"--player FILE\.py"):
            start()

    copy = shutil.copy(EXAMPLE, tmp_path / "copy.py")
    straight = evolve(tmp_path / "b", settings={"population.benchmarks": GREEDY}, generations=2)
    assert resume(run, generations=2, player_files=[copy]).digest == straight.digest
    copy.write_text(copy.read_text().replace("0.5", "0.6"))
    with pytest.raises(api.InputError, match="as it was then"):
        resume(run, generations=3, player_files=[copy])


def test_a_strategy_and_a_player_run_on_ray_without_their_files(shared_ray, tmp_path):
    code = shutil.copytree(EXAMPLES, tmp_path / "code")
    recipe, opponent = str(code / "evolution_strategy.py"), f"python:path={code / EXAMPLE.name}"
    settings = {"evaluation.opponents": opponent, "evaluation.games": 8, "strength.games": 20}
    local = evolve(tmp_path / "local", recipe, settings, generations=2)
    run = api.evolve(
        out=tmp_path / "ray",
        recipe=recipe,
        settings=settings,
        generations=2,
        workers=1,
        device="cpu",
        on_start=lambda _: shutil.rmtree(code),
    )
    assert (run.state, run.digest) == ("finished", local.digest)
