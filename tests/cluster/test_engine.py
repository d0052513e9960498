import json
import random
import subprocess
import sys

import chess
import pytest
from in_process import answer, ludogen

from ludogen.cluster.api import serving
from ludogen.cluster.cli.engine import MAX_REQUEST_BYTES
from ludogen.games.core.files import PACKAGES_ROOT
from ludogen.games.interface import CHANCE
from ludogen.games.position import Position
from ludogen.games.registry import load_game

POSITION = "abc../de.../f...A/...BC/..DEF w 1"
DIAGONAL = {"move": "e3-d4"}


def line(**fields):
    return json.dumps({"position": POSITION, **fields}).encode() + b"\n"


def answers(lines, player="simple", game="ewn"):
    outcome = ludogen("engine", "--game", game, player, stdin=b"".join(lines))
    assert outcome.status == 0, outcome.err
    return [json.loads(answer) for answer in outcome.out.splitlines()]


def turns_of_a_game(game):
    """For each turn, the position and the earlier ones as the mover knows them, and its moves."""
    position, chooser, earlier = Position.start(game, 1), random.Random(1), []
    while (legal := position.legal()) and len(earlier) < 60:
        if (seat := position.turn) != CHANCE:
            history = [one.text(seat) for one in earlier]
            yield position.text(seat), history, list(map(position.format_move, legal))
            earlier.append(position.copy())
        position.play(chooser.choice(legal))


@pytest.mark.parametrize("spec", ["ewn", "checkers", "crusher", "switch:players=3,rules=house"])
def test_every_turn_of_a_game_gets_a_legal_move(spec):
    turns = list(turns_of_a_game(load_game(spec)))
    lines = [line(position=text, history=history, game=spec) for text, history, _ in turns]
    assert len(turns) > 8
    for (_, _, legal), said in zip(turns, answers(lines, "random", spec), strict=True):
        assert said.get("move") in legal, said


def test_the_history_bans_a_repeated_board():
    position, texts = Position.start(load_game("crusher")), []
    for move in ("1-4", "19-16", "4-1"):
        texts.append(position.text())
        position.play(position.parse_move(move))
    request = {"position": position.text(), "legal": ["16-19"]}
    fresh, repeated = answers(
        [line(**request), line(**request, history=texts)], "random", "crusher"
    )
    assert fresh == {"move": "16-19"}
    assert "not legal here" in repeated["error"]


def test_an_answer_depends_on_the_request_alone():
    lines = [line(seed=seed) for seed in range(30)]
    forward = answers(lines, "random")
    assert forward == answers(lines[::-1], "random")[::-1]
    assert {answer["move"] for answer in forward} == {"e3-d4", "e3-e4", "e3-d3"}


def test_the_move_is_one_of_those_offered():
    assert answers([line(legal=["E3-D3"]), line()]) == [{"move": "e3-d3"}, DIAGONAL]


def test_requests_are_read_as_programs_write_them():
    lines = [
        b"\xef\xbb\xbf" + line(),
        b" \r\n",
        line(game=" EWN ", clock=3, history=None, legal=None, seed=None).replace(b"\n", b"\r\n"),
        line(seed=-(10**30)).rstrip(),
    ]
    assert answers(lines) == [DIAGONAL] * 3


def test_a_request_may_leave_out_the_games_options_but_not_contradict_them():
    lines = [
        line(game=f"ewn{options}") for options in ("", ":variant=black-hole", ":variant=standard")
    ]
    assert answers(lines, game="ewn:variant=black-hole") == [
        DIAGONAL,
        DIAGONAL,
        {"error": "This engine plays ewn:variant=black-hole, not 'ewn:variant=standard'."},
    ]


@pytest.mark.parametrize(
    ("request_line", "cause"),
    [
        (b"e3-d4\n", "not JSON"),
        (b"\xff\x00\x80\n", "not JSON"),
        (b"[" * 100_000 + b"\n", "not JSON"),
        (b"[]\n", '"position"'),
        (b"{}\n", '"position"'),
        (line(position=5), '"position"'),
        (line(position="\ud800"), "Bad ewn position"),
        (line(position=POSITION.replace("1", "-")), "chance has yet to act"),
        (line(position="A..../...../...../...a./..... b 1"), "game is over"),
        (line(game="checkers"), "plays ewn, not 'checkers'"),
        (line(game="mine.py"), "plays ewn"),
        (line(seed="7"), '"seed"'),
        (line(seed=True), '"seed"'),
        (line(legal="e3-d4"), '"legal"'),
        (line(legal=["a1-a2"]), "not legal here"),
        (line(history=[1]), '"history"'),
        (line(history=["junk"]), "'junk'"),
        (line(padding="x" * 3 * MAX_REQUEST_BYTES), "bytes at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_an_error_and_the_engine_goes_on(request_line, cause):
    refused, served = answers([request_line, line()])
    assert list(refused) == ["error"] and cause in refused["error"]
    assert served == DIAGONAL


def test_a_real_engine_answers_each_line_at_once_and_needs_no_ray(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "ludogen.cluster", "engine", "simple"]
    log, pipe = tmp_path / "imports.txt", subprocess.PIPE
    with (
        log.open("w") as imports,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=imports, bufsize=0) as engine,
    ):
        for _ in range(2):
            engine.stdin.write(line())
            assert json.loads(engine.stdout.readline()) == DIAGONAL
    assert engine.returncode == 0
    imported = {entry.split("|")[-1].strip() for entry in log.read_text().splitlines()}
    assert "numba" in imported and "ray" not in imported


def test_a_request_may_give_the_time_and_the_moves_so_far():
    position = Position.start(load_game("crusher"))
    for move in (moves := ["1-4", "19-16", "4-1"]):
        position.play(position.parse_move(move))
    request = {"position": position.text(), "legal": ["16-19"]}
    lines = [line(**request, time=0.001), line(**request, moves=moves), line(**request, time=0)]
    timed, repeated, no_time = answers(lines, "search:depth=2", "crusher")
    assert timed == {"move": "16-19"} and "not legal here" in repeated["error"]
    assert "time should be greater" in no_time["error"]


def test_the_time_of_a_request_ends_a_longer_search():
    assert "move" in answers([line(time=0.01)], "search:nodes=1000000000000")[0]


def test_a_compiled_class_is_asked_for_a_result_before_any_clock_runs(monkeypatch):
    # Really compiling the class would take seconds.
    monkeypatch.setattr(serving, "is_compiled", lambda game: True)
    engine = serving.ServedEngine("random", str(PACKAGES_ROOT / "examples" / "pig.py"))
    results, places = [], Position.places
    monkeypatch.setattr(Position, "places", lambda position: results.append(places(position)))
    engine.warm_up(is_timed=False)
    assert [0, 1] in results and [1, 0] in results


def spoken(protocol, commands, *words):
    outcome = ludogen("engine", "--protocol", protocol, *words, stdin=commands.encode())
    assert outcome.status == 0, outcome.err
    return outcome.out


def test_uci_is_served_with_the_moves_the_clock_and_a_stop():
    commands = (
        "uci\nsetoption name Hash value 1\nisready\nucinewgame\n"
        "position startpos moves f2f3 e7e5 g2g4\ngo wtime 1 btime 60000 movestogo 200\n"
        "position fen 6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1\ngo infinite\nisready\nstop\n"
        "position startpos moves e2e5\ngo\nquit\ngo\n"
    )
    lines = spoken("uci", commands, "search:depth=2").splitlines()
    said = [line for line in lines if not line.startswith(("id ", "info "))]
    assert said == [
        "uciok",
        "readyok",
        "bestmove d8h4",
        "readyok",
        "bestmove a1a8",
        "bestmove 0000",
    ]
    assert any(line.endswith("score cp 1000 pv d8h4") for line in lines)
    assert any("'e2e5' is not legal" in line for line in lines)


def test_uci_gives_a_legal_move_wherever_chess_has_one():
    rook, bishop = "4k3/8/8/8/8/8/8/R3K3 w - - 99 80", "4k3/8/8/8/8/8/8/B3K3 w - - 0 80"
    repeated = "g1f3 g8f6 f3g1 f6g8 " * 2
    games = [
        (rook, "a1a2"),
        (rook, "a1a2 e8d8 a2a3 d8c8"),
        (rook.replace("99", "160"), ""),
        (chess.STARTING_FEN, repeated),
        (chess.STARTING_FEN, repeated * 13),
        (bishop, ""),
        (bishop, "a1b2"),
        (bishop, "a1b2 e8d8 b2c3 d8c8"),
        ("4k3/8/8/8/8/8/4r3/4K3 w - - 0 80", "e1e2 e8d8 e2e3"),
        (chess.STARTING_FEN, "f2f3 e7e5 g2g4 d8h4"),
        ("k7/8/1K6/8/8/8/7B/8 b - - 0 80", ""),
    ]
    commands = "".join(f"position fen {fen} moves {moves}\ngo\n" for fen, moves in games)
    lines = spoken("uci", commands, "search:depth=2").splitlines()
    said = [line.split()[1] for line in lines if line.startswith("bestmove")]
    for (fen, moves), best in zip(games, said, strict=True):
        board = chess.Board(fen)
        for move in moves.split():
            board.push_uci(move)
        assert best in ([move.uci() for move in board.legal_moves] or ["0000"]), (fen, moves)


def test_gtp_is_served_on_the_board_that_the_gui_sets():
    exchanges = [
        ("7 protocol_version # a comment", "=7 2"),
        ("boardsize 99", "? unacceptable size"),
        ("boardsize 3", "="),
        ("komi 0.5", "="),
        ("play b B2", "="),
        ("play black a2", "="),
        ("play w b2", "? illegal move"),
        ("play white A1", "="),
        ("play w", "? syntax error"),
        ("time_settings 600 0 0", "="),
        ("genmove black", "= b1"),
        ("final_score", "= B+8.5"),
        ("undo", "="),
        ("final_score", "= B+0.5"),
        ("dance", "? unknown command"),
    ]
    commands, expected = zip(*exchanges, strict=True)
    said = spoken("gtp", "\n".join(commands), "--game", "go:size=5", "search:depth=1")
    assert said.split("\n\n") == [*expected, ""]


def test_ludogen_plays_itself_over_gtp_on_a_clock():
    command = f"{sys.executable} -m ludogen.cluster engine --protocol gtp --game go:size=3 random"
    served = f"gtp:cmd=[{command}]"
    words = ("--game", "go:size=3", "--games", 2, "--workers", 0)
    assert answer("match", f"{served},tc=60", "random", *words)["players"][0]["forfeits"] == []
