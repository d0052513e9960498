"""UCI and GTP engines, clocks and adjudication: with scripted engines, and with real ones."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from engine_programs import PYTHON, SCRIPTED, heard, in_own_folder, installed, scripted  # noqa: F401
from in_process import answer, refusal

from ludogen.agents.arena.clocks import TimeControl
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.schedule import Opening
from ludogen.agents.arena.score_rules import ScoreRules
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments.match import Match
from ludogen.agents.workers import LocalWorkers
from ludogen.games import Position
from ludogen.games.foreign.vertices import vertices_of
from ludogen.games.records.files import format_record, read_records
from ludogen.games.registry import load_game

WHITE_SHUFFLES, BLACK_SHUFFLES = "g1f3 f3g1", "g8f6 f6g8"
HERE = ("--workers", 0)


def first_game(game, *players, opening=None, rules=None, book=""):
    """Play one game, in which the players sit in the order given, after the moves of `book`."""
    game, records = load_game(game), []
    start = Position.parse(game, opening) if opening else Position.start(game)
    entrants = tuple(resolve_player(player, game) for player in players)
    state, moves = tuple(start.state.tolist()), []
    for name in book.split():
        moves.append(start.parse_move(name))
        start.play(moves[-1])
    match = Match(game, entrants, 1, 0, (Opening(state, tuple(moves)),), score_rules=rules)
    vars(match)["seatings"] = match.seatings[:1]
    match.play(range(1), Context(), records)
    return records[0]


def scored(moves, score):
    return " ".join(f"{move}/{score}" for move in moves.split())


def stockfish(options):
    return f"uci:cmd=[{installed('stockfish')}],{options}"


def test_a_clock_counts_down_and_gains_its_increments_and_periods():
    clock = TimeControl.parse("2/1:30+0.5", 0.1).start()
    assert (str(clock.control), clock.deadline) == ("2/90+0.5", 90.1)
    assert clock.after(10)[1:] == (80.5, 1) and clock.after(10).after(80.55)[1:] == (90.5, 2)
    clock = TimeControl.parse("2+0.02", 0).start()
    for _ in range(500):
        assert 0 < clock.budget < clock.left
        clock = clock.after(clock.budget)
    for text in ("", "fast", "0", "0/60", "10+", "-1", "40/", "1e3"):
        assert "is no time control" in refusal("match", f"search:tc={text}", "random")
    assert "needs a clock" in refusal("match", "search:time_margin=1", "random")


def test_a_uci_engine_is_told_its_options_the_game_and_both_clocks():
    options = "option.skill level=3,option.Style=very wild,option.Book File=My Book.bin,tc=40/60"
    white = scripted("uci", "white", WHITE_SHUFFLES, options)
    black = scripted("uci", "black", BLACK_SHUFFLES, "tc=10+0.1")
    record = first_game("chess", white, black, opening="start e4 e5")
    assert (len(record.moves), record.places) == (8, (0, 0))
    told = [line for line in heard("white") if line != "isready"]
    assert told[-13:-6] == [
        "uci",
        "setoption name Skill Level value 3",
        "setoption name Style value Very Wild",
        "setoption name Book File value My Book.bin",
        "ucinewgame",
        "position startpos moves e2e4 e7e5",
        "go wtime 60000 btime 10000 binc 100 movestogo 40",
    ]
    assert re.fullmatch(r"go wtime 5\d{4} btime \d+ binc 100 movestogo 37", told[-1])
    assert record.annotations[0].clock == 60 - record.annotations[0].seconds


def test_a_wrong_option_or_protocol_is_an_error_before_any_game():
    for protocol, options, cause in [
        ("uci", "option.Skil Level=3", "Did you mean Skill Level?"),
        ("uci", "option.Skill Level=21", "takes a whole number from 0 to 20"),
        ("uci", "option.Style=odd", "takes Calm or Very Wild"),
        ("uci", "hash=16", "option.NAME=VALUE"),
        ("uci", "option.Book File=a\nquit", "Write an option as"),
        ("gtp", "option.levle=1", "Did you mean level?"),
    ]:
        assert cause in refusal("match", scripted(protocol, "log", "pass", options), "random")
    assert "Does it speak UCI" in refusal("match", f"uci:cmd=[{PYTHON} -c pass]", "random")
    for game, cause in [("go", "cannot name the moves"), ("ewn", "without chance")]:
        assert cause in refusal("match", scripted("uci", "log", ""), "random", "--game", game)
    assert not any(line.startswith(("go", "genmove")) for line in heard("log"))


def test_an_engine_of_the_other_protocol_is_refused_by_its_answer_and_not_by_a_timeout():
    gnugo = f"uci:cmd=[{installed('gnugo')} --mode gtp]"
    assert "answered 'uci' with '? unknown command'" in refusal("match", gnugo, "random")
    said = refusal("match", f"gtp:cmd=[{installed('stockfish')}]", "random")
    assert "answered 'list_commands' with" in said and "Does it speak GTP" in said


def test_a_bare_program_or_a_bare_score_is_refused_with_what_to_write():
    Path("mine").write_text("#!/bin/sh\n")
    assert "uci:cmd=[mine]" in refusal("match", "mine", "random")
    said = refusal("match", scripted("uci", "log", ""), "random", "--resign", 600)
    assert "--resign score=600,moves=3" in said


@pytest.mark.parametrize(("protocol", "game"), [("uci", "chess"), ("gtp", "go:size=5")])
@pytest.mark.parametrize(
    ("script", "options", "cause"),
    [
        ("crash", "", "crash"),
        ("hang", "tc=0.05", "time"),
        ("flood", "", "flood"),
        ("z9", "", "illegal move"),
    ],
)
def test_a_failing_engine_forfeits_each_game(protocol, game, script, options, cause):
    failing = scripted(protocol, "log", script, options)
    played = answer("match", failing, "random", "--game", game, "--games", 2, *HERE)
    [row] = played["players"][0]["forfeits"]
    assert (row["cause"], row["games"], played["players"][1]["wins"]) == (cause, 2, 2)


def test_a_move_within_the_margin_stands_and_one_past_it_loses():
    def game_with(margin):
        slow = scripted("uci", "slow", "slow/0.1/f2f3 g2g4", f"tc=0.05,time_margin={margin}")
        return first_game("chess", slow, scripted("uci", "quick", "e7e5 d8h4"))

    assert (len(game_with(60).moves), game_with(60).forfeits) == (4, ())
    late = game_with(0.01)
    assert (late.moves, late.places) == ((), (1, 0))
    assert '[Termination "time forfeit"]' in format_record(late, Path("a.pgn"))


def test_our_own_player_plays_on_a_clock_and_can_lose_on_it():
    Path("slow.py").write_text(
        "import time\nclass Slow:\n    def choose(self, view):\n"
        "        time.sleep(0.02)\n        return view.legal[0]\n"
    )
    slow = "python:path=slow.py,tc=0.03,time_margin=0"
    record = first_game("checkers", "search:tc=0.2,time_margin=60", slow)
    assert [forfeit.seat for forfeit in record.forfeits] == [1] and len(record.moves) <= 3
    assert record.time_controls == ("0.2", "0.03") and record.annotations[0].seconds > 0.005
    assert resolve_player("search:tc=1+0.1", load_game("checkers")).spec == "search:tc=1+0.1"


def test_the_levels_of_skill_fit_a_players_clock():
    game = load_game("checkers")
    clocked = resolve_player("search:tc=1,skill=90", game).player(game)
    assert clocked.inner.weaker.usual_seconds < clocked.control.start().budget


@pytest.mark.parametrize(
    ("draw", "resign", "scores", "plies", "places"),
    [
        (None, "score=500,moves=2", (-600, 550), 4, (1, 0)),
        (None, "score=500,moves=2", (600, -550), 4, (0, 1)),
        (None, "score=500,moves=2", (-600, 400), 8, (0, 0)),
        ("score=10,moves=1,after=3", None, (5, -10), 6, (0, 0)),
        ("score=10,moves=1,after=3", None, (5, -11), 8, (0, 0)),
    ],
)
def test_scores_adjudicate_only_when_both_engines_agree(draw, resign, scores, plies, places):
    white = scripted("uci", "white", scored(WHITE_SHUFFLES, scores[0]))
    black = scripted("uci", "black", scored(BLACK_SHUFFLES, scores[1]))
    record = first_game("chess", white, black, rules=ScoreRules.given(draw, resign))
    assert (len(record.moves), record.places, bool(record.ruling)) == (plies, places, plies < 8)


@pytest.mark.parametrize("opening", ["", "e4 e5"])
@pytest.mark.parametrize(
    ("reply", "plies", "places"), [("/0", 8, (0, 0)), ("/700", 2, (1, 0)), ("", 2, (1, 0))]
)
def test_the_first_mover_is_not_ruled_lost_before_the_reply(opening, reply, plies, places):
    white = scripted("uci", "white", scored(WHITE_SHUFFLES, -700))
    black = scripted("uci", "black", f"g8f6{reply} f6g8{reply}")
    rules = ScoreRules.given(None, "moves=1")
    record = first_game("chess", white, black, rules=rules, book=opening)
    assert (len(record.moves) - len(opening.split()), record.places) == (plies, places)


def test_a_gtp_engine_is_told_the_stones_and_the_clock_and_may_resign():
    black = scripted("gtp", "black", "C2 resign", "tc=10/30,option.level=3")
    white = scripted("gtp", "white", "a3")
    record = first_game("go:size=3,komi=0.5", black, white, opening=".../.X./O.. b")
    assert record.places == (1, 0) and "RE[W+R]" in format_record(record, Path("a.sgf"))
    assert "; ".join(heard("black")[3:]).startswith(
        "list_commands; boardsize 3; level 3; clear_board; komi 0.5; play black B2; play white A1; "
        "time_settings 0 30 10; time_left black 30 10; genmove black; play white a3; time_left"
    )


@pytest.mark.parametrize(
    ("claims", "result"),
    [
        (("dead/A3", "dead/a3"), "B+4.5"),
        (("dead/A3", ""), "B+4.5"),
        (("dead/A3", "dead/E1"), "W+6.5"),
    ],
)
def test_stones_that_every_engine_calls_dead_are_taken_off(claims, result):
    players = [scripted("gtp", f"log{seat}", f"pass {own}") for seat, own in enumerate(claims)]
    board = "..XO./..XO./O.XO./..XO./..XOO b"
    record = first_game("go:size=5,komi=0.5", *players, opening=board)
    assert f"RE[{result}]" in format_record(record, Path("a.sgf"))
    assert record.places == ((0, 1) if result[0] == "B" else (1, 0))


def test_an_engine_that_is_sent_plays_from_its_copy(monkeypatch):
    Path("mine.py").write_text(Path(shlex.split(SCRIPTED)[0]).read_text())
    game = load_game("chess")
    spec = f"uci:cmd=[{PYTHON} mine.py uci log crash],option.Threads=3,send=true"
    with monkeypatch.context() as here:
        here.setattr(
            "ludogen.agents.players.engines.program.cache_root", lambda: Path("a").resolve()
        )
        entrant = resolve_player(spec, game).sharing_files(LocalWorkers().share, {})
    Path("mine.py").unlink()
    monkeypatch.setattr(
        "ludogen.agents.players.engines.program.cache_root", lambda: Path("b").resolve()
    )
    match = Match(game, (entrant, resolve_player("random", game)), 1, 0)
    [row] = match.play(range(1), Context()).forfeits
    assert "out of cheese" in row.reason and len([*Path("b").rglob("mine.py")]) == 1
    assert (entrant.files, entrant.large_contents(), match.cores) == ((), [], 3)


def test_stockfish_beats_itself_at_skill_0_and_an_outside_reader_accepts_the_games():
    Path("book.epd").write_text(
        'no position\nr3k3/ppp2ppp/8/8/8/8/PPP2PPP/R3K3 w - - id "rooks";\n'
    )
    strong, weak = stockfish("nodes=2000"), stockfish("nodes=2000,option.Skill Level=0,tc=600+1")
    words = ("--games", 2, "--openings", "book.epd", "--record", "games.pgn", *HERE)
    full, _ = answer("match", strong, weak, *words)["players"]
    assert full["score"] >= 0.75 and full["nodes_per_move"] > 100 and not full["forfeits"]
    text = Path("games.pgn").read_text()
    assert "[%clk 0:10:" in text and "[%eval " in text
    read = subprocess.run(
        [installed("pgn-extract"), "-s", "-Wuci", "--nobadresults", "games.pgn"],
        capture_output=True, text=True, check=True,
    )  # fmt: skip
    ours = [
        record.start.game.source.protocol_name(move)
        for record in read_records(Path("games.pgn"))
        for move in record.moves
    ]
    assert re.findall(r"\b[a-h][1-8][a-h][1-8][qrbn]?", read.stdout.lower()) == ours
    assert not read.stderr


def test_stockfish_values_moves_for_analyse():
    position = "6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1"
    found = answer("analyse", stockfish("depth=3"), "--position", position, *HERE)
    assert (found["move"], found["moves"][0]) == ("Ra8#", {"move": "Ra8#", "value": 1})
    assert all(0.5 < move["value"] <= 1 for move in found["moves"])


def test_gnu_go_agrees_with_the_score_of_its_games():
    command = [installed("gnugo"), "--mode", "gtp", "--chinese-rules"]
    gnugo = f"gtp:cmd=[{shlex.join(command)}],option.level=0"
    words = ("--game", "go:size=6,komi=3.5", "--games", 2, "--record", "games.sgf", *HERE)
    assert not answer("match", gnugo, gnugo, *words)["players"][0]["forfeits"]
    for record in read_records(Path("games.sgf")):
        Path("one.sgf").write_text(text := format_record(record, Path("one.sgf")))
        asked = "loadsgf one.sgf\nfinal_score\n"
        said = subprocess.run(command, input=asked, capture_output=True, text=True, check=True)
        assert f"RE[{said.stdout.split()[-1]}]" in text


OTHELLO = """
class Discs:
    def __init__(self):
        self.discs, self.mover, self.passes = {(3, 3): 0, (4, 4): 0, (3, 4): 1, (4, 3): 1}, 0, 0
    def turn(self):
        return self.mover
    def taken(self, row, column):
        for down, right in [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]:
            run = [(row + down, column + right)]
            while self.discs.get(run[-1]) == 1 - self.mover:
                run.append((run[-1][0] + down, run[-1][1] + right))
            yield from run[:-1] if self.discs.get(run[-1]) == self.mover else ()
    def moves(self):
        empty = [cell for cell in map(divmod, range(64), [8] * 64) if cell not in self.discs]
        return [cell for cell in empty if any(self.taken(*cell))] or [(9, 9)] * (self.passes < 2)
    def play(self, move):
        self.passes = self.passes + 1 if move == (9, 9) else 0
        if not self.passes:
            self.discs.update(dict.fromkeys([move, *self.taken(*move)], self.mover))
        self.mover = 1 - self.mover
    def scores(self):
        return [sum(own == seat for own in self.discs.values()) for seat in (0, 1)]
"""

HEX = """
class Joins:
    def __init__(self):
        self.stones = []
    def turn(self):
        return len(self.stones) % 2
    def moves(self):
        group = self.stones[-1:]
        for cell in group:
            for other in self.stones[1 - self.turn() :: 2]:
                gap = (other // 3 - cell // 3, other % 3 - cell % 3)
                if other not in group and max(map(abs, gap)) == 1 and sum(gap):
                    group.append(other)
        lines = {cell % 3 if self.turn() else cell // 3 for cell in group}
        return [] if len(lines) == 3 else [cell for cell in range(9) if cell not in self.stones]
    def play(self, move):
        self.stones.append(move)
    def winner(self):
        return 1 - self.turn()
"""


def test_rhino_plays_a_users_othello_whose_board_is_mirrored():
    Path("discs.py").write_text(OTHELLO)
    rhino = f"gtp:cmd=[{installed('gtp-rhino')} --level=1]"
    played = answer("match", rhino, "random", "--game", "discs.py", "--games", 8, *HERE)
    assert played["players"][0]["wins"] >= 7 and not played["players"][0]["forfeits"]


def test_a_users_hex_is_turned_so_that_black_joins_top_and_bottom():
    Path("joins.py").write_text(HEX)
    vertices = vertices_of(load_game("joins.py"))
    assert (vertices.size, [vertices.vertex(name) for name in "0126"]) == (
        3,
        ["c1", "c2", "c3", "a1"],
    )


def test_uci_names_a_users_moves_as_the_game_does():
    Path("joins.py").write_text(HEX)
    record = first_game(
        "joins.py", scripted("uci", "a", "1 2"), scripted("uci", "b", "7"), opening="start 0 8"
    )
    assert record.places == (0, 1) and "position startpos moves 0 8 1 7" in heard("a")


def test_a_tuning_sets_an_engines_option_and_goes_through_a_book():
    Path("book.pgn").write_text("1. e4 e5 *\n1. e4 Ke7 *\n1. d4 d5 *\n")
    tuned = scripted("uci", "log", "a2a3+a7a6/0", "option.Skill Level=3..4")
    words = ("--games", 64, "--openings", "book.pgn", "--draw", "moves=1,after=0", *HERE)
    found = answer("tune", tuned, *words)
    assert "option.Skill Level" in found["values"] and found["best_score"] == 0.5
    told = set(heard("log"))
    assert {f"setoption name Skill Level value {level}" for level in (3, 4)} < told
    assert {f"position startpos moves {line}" for line in ("e2e4 e7e5", "d2d4 d7d5")} < told
