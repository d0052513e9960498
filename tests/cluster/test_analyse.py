import contextlib
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from in_process import answer, printed, refusal
from live_actors import actors
from processes import is_alive, kill, wait_until

from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments import few_games as spreading
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.driver import thinking as thinker
from ludogen.cluster.pool.pool import Pool
from ludogen.cluster.session.placement import Placement
from ludogen.games.position import Position
from ludogen.games.registry import load_game

ROOT = Path(__file__).parents[2]
START = "abc../de.../f...A/...BC/..DEF w 1"
# White's one stone wins on the diagonal. After any other step, Black's does.
LAST_STEPS = "...../.A.../...../...a./..... w 1"
FAULTY = shlex.join([sys.executable, "-S", str(ROOT / "tests/support/faulty_engine.py")])


def values_of(*words):
    return [(one["move"], one["value"]) for one in answer("analyse", *words)["moves"]]


@pytest.mark.parametrize("player", ["race:depth=2", "search:depth=2"])
def test_a_search_gives_a_win_one_and_a_loss_minus_one(player):
    best, *others = values_of(player, "--position", LAST_STEPS)
    assert (best, sorted(others)) == (("b4-a5", 1), [("b4-a4", -1), ("b4-b5", -1)])


def test_rollouts_give_the_mean_result():
    best, *others = values_of("mc:rollouts=4000", "--position", LAST_STEPS)
    # Black wins at once with one of its three moves, and otherwise White does.
    assert best == ("b4-a5", 1)
    assert [value for _, value in others] == pytest.approx([1 / 3] * 2, abs=0.05)


@pytest.mark.parametrize(
    ("game", "player"),
    [
        ("ewn", "simple"),
        ("ewn", str(ROOT / "champions/ewn.json")),
        ("checkers", "level:n=3"),
        ("switch:players=3", "mc:rollouts=9"),
        (str(ROOT / "examples/connect_four.py"), "random"),
    ],
    ids=lambda text: text[-16:],
)
def test_every_move_is_listed_and_the_first_is_the_engines(game, player):
    rules, engine = load_game(game), api.Engine(player, game)
    for seed in range(4):
        found = api.analyse(player, game=game, seed=seed, workers=1)
        position = Position.parse(rules, found.position)
        moves, values = [one.move for one in found.moves], [one.value for one in found.moves]
        assert sorted(moves) == sorted(map(position.format_move, position.legal()))
        assert values == sorted(values, reverse=True) and values[-1] >= -1 and values[0] <= 1
        assert moves[0] == found.move == engine.move(found.position, seed=seed)


def test_a_player_without_values_marks_its_move():
    assert values_of("simple", "--position", START)[:2] == [("e3-d4", 1), ("e3-e4", 0)]
    assert "simple chooses without giving values" in printed("analyse", "simple")


def test_the_history_bans_a_repeated_board():
    position, words = Position.start(load_game("crusher")), []
    for move in ("1-4", "19-16", "4-1"):
        words += ["--history", position.text()]
        position.play(position.parse_move(move))
    asked = ("search:depth=1", "--game", "crusher", "--position", position.text())
    assert dict(values_of(*asked)).keys() - dict(values_of(*asked, *words)).keys() == {"16-19"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("mc", "--position", "junk"), "Bad ewn position"),
        (("mc", "--position", START.replace("1", "-")), f"such as {START!r}"),
        (("mc", "--position", "A..../...../...../...a./..... b 1"), "game is over"),
        (("search", "--game", "switch"), "keeps hidden"),
        (("mc", "--workers", -1), "workers"),
    ],
)
def test_bad_input_is_named(words, cause):
    assert cause in refusal("analyse", *words)


def test_a_small_question_imports_no_ray():
    words = ["-X", "importtime", "-m", "ludogen.cluster", "analyse", "mc", "--json"]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert len(json.loads(done.stdout)["moves"]) == 3
    assert "numba" in imported and "ray" not in imported


@pytest.fixture
def fanned_out(monkeypatch):
    """The kinds of job that came back from Ray's tasks, for which no thinking is too brief."""
    kinds, fan_out = [], Pool.fan_out

    def noting(pool, work):
        for result in fan_out(pool, work):
            kinds.append(work.kind)
            yield result

    monkeypatch.setattr(Pool, "fan_out", noting)
    monkeypatch.setattr("ludogen.agents.analysis.parallel._SHORTEST_JOB_SECONDS", 1e-9)
    for module in (thinker, spreading):
        monkeypatch.setattr(module, "BRIEF_SECONDS", 0)
    return kinds


@pytest.mark.parametrize(
    ("player", "kind"),
    [
        ("mc:rollouts=1001", "samples"),
        ("mcts:simulations=3000,trees=3", "samples"),
        ("race:depth=4", "root moves"),
    ],
)
def test_tasks_give_the_answer_of_one_process(shared_ray, fanned_out, player, kind):
    alone = api.analyse(player, START, workers=1)
    assert not fanned_out
    spread = api.analyse(player, START, workers=3)
    assert (spread.moves, spread.move) == (alone.moves, alone.move)
    assert fanned_out == [kind] * 3


def test_one_thinker_serves_several_threads(shared_ray, fanned_out):
    game = load_game("ewn")
    entrant, position = resolve_player("mc:rollouts=9", game), Position.parse(game, START)
    with thinker.ClusterThinker(workers=1) as alone:
        expected = [alone.opinion(entrant, position, key) for key in range(6)]
    with thinker.ClusterThinker(workers=3) as shared, ThreadPoolExecutor(3) as threads:
        found = threads.map(lambda key: shared.opinion(entrant, position, key), range(6))
        assert list(found) == expected
    assert len(fanned_out) == 18


class Several(LocalWorkers):
    size = 4

    def __init__(self):
        super().__init__()
        self.kinds = set()

    def fan_out(self, work):
        self.kinds.add(work.kind)
        return super().fan_out(work)


def test_only_a_match_of_few_slow_games_is_spread(monkeypatch):
    def is_spread(deals, *players):
        game, workers = load_game("ewn"), Several()
        entrants = tuple(resolve_player(player, game) for player in players)
        tournament = spreading.Tournament(game, entrants, 0, deals, 0)
        return spreading.spread_out(tournament, 0, workers)[1] is not workers

    slow, engine = "mc:rollouts=1000000000", f"engine:cmd=[{FAULTY} none 1]"
    assert is_spread(2, slow, "simple") and is_spread(1, engine, slow)
    assert not (is_spread(3, slow, "simple") or is_spread(2, engine, slow))
    assert not is_spread(1, "mc:rollouts=2", "simple")


def test_a_spread_match_has_the_same_games(shared_ray, fanned_out, tmp_path, monkeypatch):
    players = ["mc:rollouts=50", "race:depth=3"]
    alone = api.match(players, games=2, record=tmp_path / "alone.jsonl")
    # A pool in this process, not in a coordinator, so that its tasks can be counted.
    with contextlib.closing(Pool(Placement(device="cpu"), list, print)) as pool:
        monkeypatch.setattr("ludogen.cluster.api.contests.LocalWorkers", lambda: pool)
        spread = api.match(players, games=2, record=tmp_path / "spread.jsonl")
    assert {"samples", "root moves"} < set(fanned_out)
    assert spread.digest == alone.digest
    assert (tmp_path / "spread.jsonl").read_text() == (tmp_path / "alone.jsonl").read_text()


def test_engines_play_on_workers_in_the_users_folder(shared_ray, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    players = [f"engine:cmd=[{FAULTY} breed 50 log],timeout=120", "random"]

    def own_processes():
        everyone = psutil.process_iter(["cwd"])
        here = (one for one in everyone if one.info["cwd"] == str(tmp_path.resolve()))
        return [one for one in here if one != psutil.Process() and is_alive(one)]

    def kill_a_worker():
        wait_until(lambda: Path("log").exists(), "an engine plays")
        kill(actors("game-")[0]["Pid"])

    with ThreadPoolExecutor(1) as thread:
        killing = thread.submit(kill_a_worker)
        on_ray = api.match(players, games=60, workers=1)
        killing.result()
    wait_until(lambda: not own_processes(), "the engines are gone")
    homes = {json.loads(line)["home"] for line in Path("log").read_text().splitlines()}
    assert homes == {str(Path.home())}
    assert on_ray.players[0].forfeits == ()
    assert on_ray.digest == api.match(players, games=60).digest
