"""`ludogen play`, as a person meets it."""

import json
import random
import re
import shlex
from datetime import datetime

import pytest
from in_process import answer, finished_run, ludogen, printed, refusal
from local_runs import EXAMPLES
from terminal import Terminal

from ludogen.cluster import api

CONNECT_FOUR = EXAMPLES / "connect_four.py"
VERDICTS = {"win": "You win!", "draw": "drawn", "loss": "You (lose|come)"}


def typed(lines, *words):
    return ludogen("play", *words, stdin=lines.encode())


@pytest.mark.parametrize(
    ("game", "words", "shown"),
    [
        (
            "ewn",
            ["simple", "human"],
            r"White \(simple\) rolls \d and plays \w\d-\w\d.*You rolled \d",
        ),
        ("checkers", [], r"White \(ladder 1\) plays \d+.*You stay at level 1"),
        ("crusher", ["hard"], r"Black \(hard\) plays \d+-\d+.*The brain has learned"),
        (
            "switch:rules=house",
            ["aggressive", "unaggressive", "human", "random"],
            r"You end the turn.*place +seat +style\n(.*Seat \d +(\w+)\n){4}",
        ),
        (CONNECT_FOUR, ["random"], r"Seat 2 \(random\) plays \d"),
    ],
    ids=["ewn", "checkers", "crusher", "switch", "own"],
)
def test_a_game_is_played_to_its_end_and_logged(shell, data_folder, game, words, shown):
    terminal, luck = Terminal(shell, "--game", game, "--seed", 1, *words), random.Random(1)
    assert "'z9-z9' is not legal here" in terminal.type("z9-z9\n")
    while terminal.status is None:
        assert "not legal" not in terminal.type(f"{luck.choice(terminal.offered()).lower()}\n")
    assert terminal.status == 0, terminal.screen
    assert re.search(shown, terminal.screen, re.DOTALL), terminal.screen
    (logged,) = api.scores().latest
    assert re.search(VERDICTS[logged.outcome], terminal.latest)
    assert abs(datetime.fromisoformat(logged.date) - datetime.now().astimezone()).seconds < 600
    assert answer("replay", data_folder / "games.jsonl", "--game", game)["games"] == 1


@pytest.mark.parametrize(("keys", "status"), [("\x03", 130), ("\x04", 0)], ids=["^C", "^D"])
def test_leaving_by_a_key_is_no_error_and_no_result(shell, keys, status):
    terminal = Terminal(shell, "simple")
    assert "left unfinished" in terminal.type(keys)
    assert (terminal.status, api.scores().latest) == (status, ())
    assert "Traceback" not in terminal.screen


@pytest.mark.parametrize(("word", "value"), [("?", r"(\d+)%"), ("opinion", r"([+-]\d\.\d+)")])
def test_a_hint_lists_every_move_with_the_champions_value(word, value):
    out = typed(f"HELP\r\n\r\n {word} \r\nrules\r\nquit\r\n", "--seed", 3).out
    legal = re.search("Moves: (.*)", out)[1].split()
    values = dict(re.findall(rf"^  (\S+) +{value}$", out, re.MULTILINE))
    assert sorted(values) == sorted(legal)
    assert f"champion would play {max(values, key=lambda move: float(values[move]))}." in out
    assert "resign " in out and "The die says" in out
    assert "left unfinished" in out


def test_odd_input_is_asked_for_again_and_cannot_steer_the_terminal():
    status, out, _ = ludogen("play", "simple", stdin=b"\xff\x1b[2J\n" + b"e" * 100_000 + b"\n")
    assert (status, out.count("is not legal"), "\x1b" in out) == (0, 2, False)


def test_with_json_the_game_goes_to_standard_error():
    status, out, err = typed("resign\n", "--game", "switch", "random", "random:name=Q", "--json")
    result = json.loads(out)
    assert (status, result["game"], result["outcome"]) == (0, "switch:players=3", "loss")
    assert result["scoreboard"][-1] == {
        "place": 3,
        "seat": "Seat 1",
        "name": "human",
        "style": "human",
        "payoff": None,
    }
    assert {row["name"]: row["style"] for row in result["scoreboard"]}["Q"] == "random"
    assert "You resign." in err


def test_the_ladder_sets_the_level_and_hears_the_result(tmp_path, data_folder):
    stats = tmp_path / "stats.txt"
    stats.write_text("WWWWWILLLL")
    out = typed("resign\n", "--game", "checkers", "--seat", "White", "--stats", stats).out
    assert "Black (ladder 2) against White (you)" in out
    assert "You go down to level 1." in out
    assert stats.read_text() == "WWWWWILLLLLD"
    typed("resign\n", "level:n=3")
    assert not (data_folder / "ladder.txt").exists()
    assert re.search(r"checkers +level:n=3 +0 +0 +1", printed("scores"))


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["human", "human"], "Only one person"),
        (["simple", "random"], "has 2 seats"),
        (["--game", "switch", *["random"] * 4], "up to three"),
        (["--game", "switch:players=4", "random", "random"], "Name 3"),
        (["--seat", "3"], "Unknown seat"),
        (["simple", "human", "--seat", "1"], "Leave out --seat"),
        (["--game", "ewn", "expert"], "plays only crusher"),
        (["ladder:n=3"], "takes only name="),
        (["--stats", "x"], "--stats is for the ladder"),
        (["easy", "--brain", EXAMPLES], "is a folder"),
        (["--brain", "x"], "--brain is for Crusher"),
        (["--game", "checkers", "--stats", "no/such/folder"], "Cannot keep the ladder"),
        (["--game", CONNECT_FOUR, "champion"], "has no champion"),
    ],
)
def test_bad_input_is_named(words, complaint):
    assert complaint in refusal("play", *words)


def test_a_data_folder_that_cannot_be_made_is_named_before_the_game(data_folder):
    data_folder.write_text("")
    assert "Set LUDOGEN_DATA_DIR" in refusal("play", "simple")


def test_a_finished_run_prints_a_command_that_plays_its_champion(tmp_path):
    folder = finished_run(tmp_path / "my run").path
    (words,) = re.findall(r"ludogen play (.*)", printed("resume", folder))
    assert f"Black ({folder})" in typed("quit\n", *shlex.split(words)).out
