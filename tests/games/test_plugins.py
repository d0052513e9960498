import json
import os
import random
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pyspiel
import pytest
from ray import cloudpickle

from ludogen import games
from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments.match import Match
from ludogen.games import InputError, Position, check_game, load_game
from ludogen.games.authoring import plugins
from ludogen.games.authoring.perft import perft
from ludogen.games.registry import check_identity, game_names, identity_of, restore_game

EXAMPLE = Path(__file__).parents[2] / "examples" / "connect_four.py"
SOURCE = EXAMPLE.read_text()
# Of the same length, as Python's own cache would miss just such an edit.
NARROWED = SOURCE.replace("for column in range(rules.columns)", "for column in range(0, 3 + 0 + 0)")
COUNT_MOVES = """
from ludogen.games import Position, load_game
from ludogen.games.authoring.perft import perft
def count(game):
    start = Position.start(game)
    return len(start.legal()), *perft(start, 1)
"""
RECEIVE = "import sys, pickle; game = pickle.loads(sys.stdin.buffer.read())\n"


def count(game):
    """The first moves, by the game's own function and by a kernel that it is compiled into."""
    start = Position.start(game)
    return len(start.legal()), *perft(start, 1)


def fresh_python(code, folder=None, sent=b""):
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), folder and str(folder)]))
    environment = {**os.environ, "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(
        [sys.executable, "-c", code], input=sent, env=environment, capture_output=True
    )
    return (done.stdout if done.returncode == 0 else done.stderr).decode().strip()


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9, 1e9))
    return str(path)


def scores(game, *players, deals=10):
    entrants = tuple(resolve_player(player, game) for player in players)
    records = []
    Match(game, entrants, 1, 2).play(range(deals), Context(), records)
    return [record.places[record.players.index(players[0]) - 1] for record in records]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs `files` as a distribution with the given entry points, for one test."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugins, "_installed", {})
    monkeypatch.setattr(plugins, "_package_hashes", {})

    def install(name, entries, files):
        info = tmp_path / f"{name}-1.0.dist-info"
        written(info / "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        written(info / "entry_points.txt", f"[ludogen.games]\n{entries}\n")
        for path, text in files.items():
            written(tmp_path / path, text)

    yield install
    for name in [name for name in sys.modules if name.startswith("ludogen_four")]:
        del sys.modules[name]


def install_example(install, source=SOURCE):
    files = {"ludogen_four/__init__.py": "", "ludogen_four/game.py": source}
    install("four", "connect-four = ludogen_four.game:ConnectFour", files)


def test_the_example_conforms():
    assert check_game(load_game(str(EXAMPLE)), games=10) == []
    assert check_game(load_game(f"{EXAMPLE}:columns=8"), games=5) == []


@pytest.mark.parametrize("columns", [4, 7, 8])
def test_the_example_agrees_with_open_spiel(columns):
    game, chooser = load_game(f"{EXAMPLE}:columns={columns}"), random.Random(columns)
    oracle = pyspiel.load_game("connect_four", {"columns": columns})
    results = set()
    for _ in range(150):
        ours, theirs = Position.start(game), oracle.new_initial_state()
        while not theirs.is_terminal():
            assert (ours.turn, ours.legal()) == (theirs.current_player(), theirs.legal_actions())
            move = chooser.choice(ours.legal())
            ours.play(move)
            theirs.apply_action(move)
        assert ours.legal() == []
        assert ours.places() == [int(reward < 0) for reward in theirs.returns()]
        assert game.draw_board(ours.state, None).replace(" ", "").lower().startswith(str(theirs))
        results.add(tuple(ours.places()))
    assert len(results) == 3 or columns > 4


@pytest.mark.parametrize("player", ["search:depth=3", "mc:rollouts=50"])
def test_generic_players_beat_random_at_the_example(player):
    assert sum(scores(load_game(str(EXAMPLE)), player, "random")) >= 18


def test_paths_keep_their_case_and_may_hold_odd_characters(tmp_path):
    file = written(tmp_path / "a=1, b: [c" / "My Game.py", SOURCE)
    assert load_game(f" {file} : Columns = 5").spec == "connect-four:columns=5"
    assert load_game(file).columns == 7


def test_a_file_saved_on_windows_is_the_same_game(tmp_path):
    (tmp_path / "game.py").write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_game(str(tmp_path / "game.py")) == load_game(str(EXAMPLE))


def test_an_edited_file_never_runs_stale_code(tmp_path):
    file = tmp_path / "game.py"
    old = load_game(written(file, SOURCE))
    assert count(old) == (7, 7)
    new = load_game(written(file, NARROWED))
    assert (count(new), count(old)) == ((3, 3), (7, 7))
    assert len({old, new}) == 2
    code = f"{COUNT_MOVES}print(count(load_game({str(file)!r})), count(load_game('ewn'))[0])"
    assert fresh_python(code) == "(3, 3) 6"


def test_an_edit_in_what_a_file_imports_never_runs_stale_code(tmp_path):
    source = SOURCE.replace("range(rules.columns)", "range(settings.WIDTH)")
    file = written(tmp_path / "game.py", source.replace("import numpy", "import settings, numpy"))
    code = f"{COUNT_MOVES}print(len(Position.start(load_game({file!r})).legal()))"
    for width in ("5", "2 + 2"):
        written(tmp_path / "library" / "settings.py", f"WIDTH = {width}")
        assert fresh_python(code, tmp_path / "library") == ("5" if width == "5" else "4")


SEVERAL_FILES = {
    "game.py": """
import json, limits
from parts.base import Base
class Climb(Base):
    def moves(self):
        from parts import steps
        return [step for step in steps.STEPS if self.height + step <= limits.TOP]
""",
    "limits.py": "TOP = 9",
    "json.py": "raise SystemExit",
    "unused.py": "not Python at all!",
    "parts/steps.py": "from .widest import WIDEST\nSTEPS = range(1, WIDEST + 1)",
    "parts/widest.py": "WIDEST = 3",
    "parts/base.py": """
class Base:
    def __init__(self): self.height, self.mover = 0, 0
    def turn(self): return self.mover
    def play(self, step): self.height, self.mover = self.height + step, 1 - self.mover
    def winner(self): return self.mover
""",
}


def test_modules_beside_a_game_are_hashed_and_travel_with_it(tmp_path):
    def edition(**edits):
        for name, text in SEVERAL_FILES.items():
            written(tmp_path / name, edits.get(Path(name).stem, text))
        return load_game(tmp_path / "game.py")

    old, new = edition(), edition(widest="WIDEST = 2")
    assert (count(old), count(new)) == ((3, 3), (2, 2))
    assert edition(unused="") == old
    assert not {"limits", "parts"} & sys.modules.keys()
    with pytest.raises(InputError, match=r"limits\.py, line 2: NameError"):
        edition(limits="\nTOP = nine")
    edition(limits="TOP = 8")
    with pytest.raises(InputError, match="another edition of climb"):
        restore_game(identity_of(old), str(tmp_path / "game.py"))
    shutil.rmtree(tmp_path)
    code = f"{RECEIVE}{COUNT_MOVES}print(*map(count, game))"
    assert fresh_python(code, sent=cloudpickle.dumps([old, new])) == "(3, 3) (2, 2)"


def test_a_fresh_process_gets_cached_games_without_their_files(tmp_path):
    sent = load_game(written(tmp_path / "game.py", NARROWED) + ":columns=5")
    count(sent)
    payload = cloudpickle.dumps([sent, load_game("ewn:variant=black-hole")])
    (tmp_path / "game.py").unlink()
    code = (
        f"{RECEIVE}{COUNT_MOVES}from ludogen.games.authoring.perft import _walk\n"
        "print(count(game[0]), game[0].spec, game[1].spec, len(_walk.stats.cache_misses))"
    )
    assert (
        fresh_python(code, sent=payload) == "(3, 3) connect-four:columns=5 ewn:variant=black-hole 0"
    )
    assert cloudpickle.loads(payload)[0] == sent
    assert cloudpickle.loads(payload)[0] is cloudpickle.loads(payload)[0]


def test_a_class_from_a_script_plays_its_own_rules_but_cannot_travel(tmp_path):
    for source, moves in ((SOURCE, 7), (NARROWED, 3)):
        game = runpy.run_path(written(tmp_path / "script.py", source))["ConnectFour"]()
        assert count(game) == (moves, moves)
    for send in (cloudpickle.dumps, identity_of):
        with pytest.raises(InputError, match=r'use load_game\("FILE.py"\)'):
            send(game)


@pytest.mark.parametrize(
    ("old", "new", "report"),
    [
        ("class Rules(NamedTuple):", "class Rules(NamedTuple)", "expected ':'"),
        ("import numpy as np", "import not_installed", "only what is installed"),
        ("import numpy as np", "raise SystemExit(3)", "SystemExit: 3"),
        ("import numpy as np", "1 / 0", "ZeroDivisionError"),
        ("return Rules(self.columns, ", "return Rules(self.width, ", "AttributeError"),
        ("@games.play.register(Rules)", "@games.play.register", "with a NamedTuple class"),
        ("@games.play.register(Rules)", "@games.turn.register(Rules)", "already has its turn"),
        (
            "@games.play.register(Rules)",
            "@games.redeal.register(type(games.load_game('ewn').rules))",
            "EwnRules belongs to another game",
        ),
    ],
)
def test_a_faulty_line_is_named(old, new, report, tmp_path):
    file = written(tmp_path / "game.py", SOURCE.replace(old, new))
    with pytest.raises(InputError, match=report) as caught:
        load_game(file)
    line = SOURCE[: SOURCE.index(old)].count("\n") + 1
    assert f"{file}, line {line}: " in str(caught.value)


@pytest.mark.parametrize(
    ("source", "report"),
    [
        ("from ludogen.games.ewn import Ewn", "defines no game"),
        (SOURCE + "class Other(Game): ...", r"line \d+: ConnectFour and Other are all games"),
        (
            SOURCE.replace("def format_move", "def other"),
            r"line \d+: ConnectFour lacks format_move",
        ),
        (SOURCE.replace("@games.place.register(Rules)", ""), r"line \d+: .* no registered place"),
        (SOURCE.replace('"connect-four"', '"ewn"'), r"line \d+: ewn is the name of a built-in"),
        (SOURCE.replace('"connect-four"', '"a: b"'), r"line \d+: name is 'a: b'"),
    ],
    ids=["none", "several", "unfinished", "unregistered", "taken name", "bad name"],
)
def test_a_faulty_class_is_named(source, report, tmp_path):
    with pytest.raises(InputError, match=f"game.py,? {report}"):
        load_game(written(tmp_path / "game.py", source))


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"Cannot read Missing\.py"):
        load_game("Missing.py")


def test_a_stored_file_game_is_restored_only_from_the_same_named_file(tmp_path):
    game = load_game(f"{EXAMPLE}:columns=5")
    identity = json.loads(json.dumps(identity_of(game)))
    assert ".py" not in str(identity)
    with pytest.raises(InputError, match=r"--game FILE\.py"):
        restore_game(identity)
    assert restore_game(identity, str(EXAMPLE)) == game
    with pytest.raises(InputError, match="Leave the other options out"):
        restore_game(identity, f"{EXAMPLE}:columns=6")
    edited = written(tmp_path / "game.py", NARROWED)
    with pytest.raises(InputError, match="another edition of connect-four"):
        restore_game(identity, edited)
    with pytest.raises(InputError, match="another edition of connect-four"):
        check_identity(identity, load_game(edited))


def test_a_stored_path_is_never_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "game.py", "open('ran', 'w').close()")
    with pytest.raises(InputError, match="Unknown game"):
        restore_game({"spec": "game.py", "version": 1})
    assert not (tmp_path / "ran").exists()


def test_a_stored_built_in_game_is_restored():
    game = load_game("ewn:variant=black-hole")
    assert restore_game(identity_of(game)) == restore_game(identity_of(game), "ewn") == game
    with pytest.raises(InputError, match="not checkers"):
        restore_game(identity_of(game), "checkers")
    with pytest.raises(InputError, match="version 0 of ewn"):
        restore_game({"spec": "ewn", "version": 0})


def test_the_version_of_the_inputs_binds_only_networks(monkeypatch):
    game = load_game("ewn")
    without, stored = identity_of(game), identity_of(game, with_inputs=True)
    assert restore_game(without, with_inputs=True) == game
    monkeypatch.setattr(type(game), "inputs_version", 2)
    assert identity_of(game) == without
    assert restore_game(stored) == game
    check_identity(identity_of(game, with_inputs=True), game, with_inputs=True)
    for identity in (without, stored):
        with pytest.raises(InputError, match="version 1 of the network inputs of ewn, not 2"):
            check_identity(identity, game, with_inputs=True)


def test_an_installed_game_plays_beside_broken_ones(install):
    install_example(install)
    install("bad", "bad = ludogen_four_bad\newn = ludogen_four_bad", {"ludogen_four_bad.py": "1/0"})
    install("damaged", "no equals sign", {})
    assert game_names() == [
        "ewn",
        "checkers",
        "crusher",
        "switch",
        "chess",
        "go",
        "bad",
        "connect-four",
    ]
    with pytest.raises(InputError, match=r"game bad: .*bad\.py, line 1: ZeroDivisionError"):
        load_game("bad")
    assert load_game("ewn").has_chance
    game = load_game("Connect-Four:columns=6")
    assert restore_game(identity_of(game)) == game
    assert sum(scores(game, "mc:rollouts=50", "random")) >= 18


def test_an_installed_game_is_refused_once_edited_or_removed(install, tmp_path):
    install_example(install)
    game = load_game("connect-four")
    payload, identity = cloudpickle.dumps(game), identity_of(game)
    receive = f"{COUNT_MOVES}print(count(load_game('connect-four')), file=__import__('sys').stderr)"
    receive += f"\n{RECEIVE}print(count(game))"
    assert fresh_python(f"import ludogen_four.game\n{receive}", tmp_path, payload) == "(7, 7)"

    install_example(install, NARROWED)
    with pytest.raises(InputError, match="edited after it was imported"):
        load_game("connect-four")
    refusal = fresh_python(receive, tmp_path, payload)
    assert refusal.startswith("(3, 3)")
    assert "another edition of connect-four" in refusal

    shutil.rmtree(tmp_path / "four-1.0.dist-info")
    with pytest.raises(InputError, match="cannot play the connect-four"):
        cloudpickle.loads(payload)
    with pytest.raises(InputError, match="'connect-four', which is not installed"):
        restore_game(identity)


def test_the_public_names_are_imported_on_demand():
    assert all(getattr(games, name) is not None for name in games.__all__)
    modules = ", ".join(
        f"ludogen.games.core.{name}" for name in ("errors", "files", "spec", "options")
    )
    assert (
        fresh_python(f"import sys, {modules}; print({{'numba', 'numpy'}} & {{*sys.modules}})")
        == "set()"
    )
