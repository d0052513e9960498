import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from engine_programs import PYTHON, in_own_folder, survivors  # noqa: F401
from in_process import answer, ludogen, printed, refusal
from processes import wait_until

from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments.match import Match
from ludogen.cluster.settings.named_players import NamedPlayers
from ludogen.games.core.errors import InputError
from ludogen.games.interface import CHANCE
from ludogen.games.records.files import read_records
from ludogen.games.registry import load_game

ROOT = Path(__file__).parents[2]
EXAMPLE = f"engine:cmd=[{PYTHON} {shlex.quote(str(ROOT / 'examples/engine.py'))}],name=example"
FAULTY = f"{PYTHON} {shlex.quote(str(ROOT / 'tests/support/faulty_engine.py'))}"


def faulty(words, options="timeout=120"):
    return f"engine:cmd=[{FAULTY} {words}],name=faulty,{options}"


def table(game, *players):
    game = load_game(game)
    return Match(game, tuple(resolve_player(player, game) for player in players), 1, 2)


def logged(name="log"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_the_example_beats_random_and_leaves_no_process(tmp_path):
    example, _ = answer("match", EXAMPLE, "random", "--games", 200, "--workers", 0)["players"]
    assert example["score"] > 0.6 and example["forfeits"] == []
    assert not survivors(tmp_path)


@pytest.mark.parametrize(
    ("fault", "cause", "reason"),
    [
        ("crash", "crash", "exited with status 1, saying 'out of cheese'"),
        ("signal", "crash", "killed by signal 9"),
        ("close", "crash", "closed its output"),
        ("breed-crash", "crash", "exited with status 3"),
        ("hang", "timeout", "no answer in 0.1 s"),
        ("flood", "flood", "over 1 MiB to standard output"),
        ("blanks", "flood", "over 1 MiB to standard output"),
        ("stderr", "flood", "over 1 MiB to standard error"),
        ("twice", "flood", "more than it was asked for"),
        ("junk", "bad answer", r"'\x1b[2J thinking'"),
        ("error", "bad answer", "no idea"),
        ("illegal", "illegal move", "played 'z9-z9' at"),
    ],
)
def test_a_failing_engine_forfeits_with_the_reason(fault, cause, reason):
    options = "timeout=0.1,startup=0" if cause == "timeout" else "timeout=120"
    first, second = answer("match", "random", faulty(f"{fault} 1", options), "--games", 2)[
        "players"
    ]
    assert (first["wins"], first["forfeits"], second["losses"]) == (2, [], 2)
    [row] = second["forfeits"]
    assert (row["cause"], row["games"], row["first_game"]) == (cause, 2, 1)
    assert reason in row["reason"]


def test_only_the_game_in_hand_is_lost_and_the_engine_is_restarted():
    flawed, sound = [], []
    tally = table("ewn", faulty("crash 40 log"), "random").play(range(10), Context(), flawed)
    table("ewn", faulty("none 1"), "random").play(range(10), Context(), sound)
    crashes = sum(request["seed"] % 40 == 0 for request in logged())
    assert 1 < crashes < 20 and [row.games for row in tally.forfeits] == [crashes]
    assert len({request["pid"] for request in logged()}) in (crashes, crashes + 1)
    assert sum(bool(record.forfeits) for record in flawed) == crashes
    for cut, whole in zip(flawed, sound, strict=True):
        assert cut.moves == whole.moves[: len(cut.moves)]
        assert cut.forfeits or (cut.moves, cut.places) == (whole.moves, whole.places)


def test_forfeits_are_tallied_alike_however_the_games_are_cut():
    match, context = table("ewn", "random", faulty("illegal 40")), Context()
    whole = match.play(range(8), context)
    first, second = match.play_apart([range(3), range(3, 8)], context)
    assert first.forfeits and second.forfeits
    assert ((second + first).forfeits, (second + first).digest) == (whole.forfeits, whole.digest)


@pytest.mark.parametrize(("game", "file"), [("ewn", "games.jsonl"), ("checkers", "games.pdn")])
def test_forfeits_are_shown_recorded_and_replayed(game, file):
    words = ("--game", game, "--games", 2, "--record", file)
    text = printed("match", faulty("junk 2"), "random", *words)
    assert "faulty forfeited 2 games (bad answer). In game 1 it answered" in text
    records = list(read_records(Path(file)))
    assert [record.places for record in records] == [(1, 0), (0, 1)]
    assert [[forfeit.seat for forfeit in record.forfeits] for record in records] == [[0], [1]]
    assert printed("replay", file).count(r"faulty forfeited: it answered '\x1b[2J thinking'") == 2


def test_a_record_whose_forfeits_do_not_fit_is_refused():
    printed("match", faulty("junk 1"), "random", "--games", 2, "--record", "games.jsonl")
    fields = logged("games.jsonl")[0]
    for forfeits, cause in [
        ([{"seat": 1, "reason": ""}], "lead to [0, 1]"),
        ([{"seat": 2, "reason": ""}], "a seat of its own"),
        ([{"seat": 0, "reason": ""}] * 2, "a seat of its own"),
        ([{"seat": 0}], "a reason"),
        ("all", "should be a list"),
    ]:
        Path("bad.jsonl").write_text(json.dumps(fields | {"forfeits": forfeits}))
        assert cause in refusal("replay", "bad.jsonl")


def test_the_other_seats_play_on_for_their_places():
    words = ("--game", "switch:players=3", "--games", 6, "--record", "games.jsonl")
    first, *others = answer("match", faulty("illegal 1"), "random", EXAMPLE, *words)["players"]
    assert (first["score"], first["forfeits"][0]["games"]) == (0, 6)
    assert sum(player["wins"] for player in others) == 6
    for record in read_records(Path("games.jsonl")):
        *_, end = record.positions()
        assert not end.legal() and record.places[record.players.index("faulty")] == 2


def test_of_several_that_forfeit_the_first_comes_last():
    records, players = [], [faulty("illegal 1"), faulty("junk 1"), "random"]
    table("switch:players=3", *players).play(range(1), Context(), records)
    for record in records:
        assert [record.places[forfeit.seat] for forfeit in record.forfeits] == [2, 1]


@pytest.mark.parametrize("spec", ["crusher:max_plies=30", "switch:players=4,max_plies=12"])
def test_an_engine_is_told_all_that_its_seat_may_know_and_no_more(spec):
    records, expected, rivals = [], [], ["random"] * (load_game(spec).seats - 1)
    table(spec, faulty("none 1 log"), *rivals).play(range(1), Context(), records)
    for record in records:
        seat, earlier = record.players.index("faulty"), []
        for position, _ in zip(record.positions(), record.moves, strict=False):
            if position.turn == seat and len(earlier) >= 2:
                legal = [position.format_move(move) for move in position.legal()]
                expected.append([position.text(seat), legal, list(earlier), spec])
            if position.turn != CHANCE:
                earlier.append(position.text(seat))
    told = [
        [request[key] for key in ("position", "legal", "history", "game")] for request in logged()
    ]
    assert len(expected) > 10 and sorted(told) == sorted(expected)


def test_an_engine_is_told_its_time_and_the_moves_so_far():
    records = []
    table("checkers", faulty("none 1 log", "time=0.5"), "random").play(range(1), Context(), records)
    assert len(logged()) > 10
    for request in logged():
        position = records[0].start.copy()
        for move in request["moves"]:
            position.play(position.parse_move(move))
        assert (request["position"], request["time"]) == (position.text(), 0.5)


def test_each_player_has_its_own_process_and_plays_one_game_at_a_time():
    table("ewn", faulty("none 1 log"), faulty("none 1 log")).play(range(2), Context())
    games = []
    for request in logged():
        games += [[]] * (len(request["moves"]) == 2)
        games[-1].append(request)
    assert len(games) == 4
    for requests in games:
        assert [len(request["moves"]) for request in requests] == [*range(2, 2 + len(requests))]
        first, second = ({request["pid"] for request in requests[seat::2]} for seat in (0, 1))
        assert len(first) == len(second) == 1 and first != second
    assert len({request["pid"] for request in logged()}) == 2


def test_an_engine_is_told_its_clock_and_the_moves_that_an_opening_position_holds():
    Path("book.txt").write_text("start B2 A1\n")
    words = ("--game", "go:size=3", "--games", 2, "--openings", "book.txt", "--workers", 0)
    answer("match", faulty("none 1 log", "tc=40/60,option.Skill Level=3"), "random", *words)
    first = logged()[0]
    assert (first["moves"], first["history"][1]) == (["B2", "A1"], ".../.X./... w - 0")
    assert first["clock"] == {"left": 60, "increment": 0, "moves": 40} and 1 < first["time"] < 6
    assert first["options"] == {"Skill Level": 3}


def test_a_start_that_the_engine_announces_is_not_timed():
    Path("slow.sh").write_text(
        "echo The engine is preparing. >&2; sleep 1.5; echo The engine is prepared. >&2\n"
        """while read -r _; do echo '{"resign": true}'; done\n"""
    )
    slow = "engine:cmd=[sh slow.sh],timeout=1,startup=0"
    first, _ = answer("match", slow, "random", "--games", 2)["players"]
    assert (first["losses"], first["forfeits"]) == (2, [])


def test_an_engine_that_reads_nothing_cannot_block_a_long_request():
    deaf = f"engine:cmd=[{PYTHON} -c 'import time; time.sleep(600)'],timeout=0.1,startup=0"
    position = "abc../de.../f...A/...BC/..DEF w 1"
    outcome = ludogen("analyse", deaf, "--position", position, *["--history", position] * 2500)
    assert outcome.status == 1 and "The engine gave no answer in 0.1 s." in outcome.err


def test_no_shell_reads_the_command():
    words = "none 1 'a $HOME;b' > c"
    answer("match", faulty(words), "random", "--games", 2)
    assert [path.name for path in Path().iterdir()] == ["a $HOME;b"]


def test_a_command_that_cannot_start_is_bad_input():
    Path("plain").write_text("echo")
    Path("headless").write_text("no interpreter is named")
    Path("headless").chmod(0o755)
    for command, cause in [
        ("no-such-engine", "there is no program 'no-such-engine'"),
        (f"{shlex.quote(sys.executable)} lost.py", "there is no file 'lost.py'"),
        ("./plain", "chmod +x"),
        ("headless", "Write ./headless"),
        ("./headless", "Exec format error"),
        ("", "needs a command"),
        ("a 'b", "No closing quotation"),
    ]:
        assert cause in refusal("match", f"engine:cmd=[{command}]", "random")
    assert "timeout should be greater than 0" in refusal("match", f"{EXAMPLE},timeout=0", "random")


def test_settings_and_stored_specs_start_no_engine():
    spec, game, stored = faulty("none 1 log"), load_game("ewn"), NamedPlayers([]).read
    Path("run.toml").write_text(f"[selection]\nopponents = [{json.dumps(spec)}]\n")
    assert "cannot start the engine" in refusal("evolve", "run.toml", "--out", "run")
    for text in (spec, f"mc:policy=[{spec}]"):
        with pytest.raises(InputError, match="cannot start the engine"):
            resolve_player(text, game, {}, stored, engines=[EXAMPLE])
    assert resolve_player(spec, game, {}, stored, engines=[spec]) == resolve_player(spec, game)
    assert not Path("log").exists()


def test_an_engines_children_go_with_it_at_the_end_of_a_match(tmp_path):
    played = answer("match", faulty("breed 3 log"), "random", "--games", 2)
    assert any(request["seed"] % 3 == 0 for request in logged())
    assert played["players"][0]["forfeits"] == [] and not survivors(tmp_path)


def test_nothing_outlives_an_owner_that_is_killed_with_its_children(tmp_path):
    words = ["-m", "ludogen.cluster", "match", faulty("breed-hang 1"), "random"]
    with subprocess.Popen([sys.executable, *words]) as started:
        owner = psutil.Process(started.pid)

        def sleepers():
            return [
                process for process in survivors(tmp_path) if os.getsid(process.pid) == process.pid
            ]

        # The supervisor, the engine and its daemon each lead a session.
        wait_until(lambda: len(sleepers()) == 3, "the engine has a daemon")
        for process in [*owner.children(), owner]:
            process.kill()
    wait_until(lambda: not survivors(tmp_path), "the engine and its children are gone")
