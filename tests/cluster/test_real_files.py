"""Commands on collections with bad games, and with output that cannot be written as it is."""

import json
import re
import sys
from pathlib import Path

import pytest
from in_process import answer, ludogen, refusal

from ludogen.cluster import api
from ludogen.cluster.settings import book

MATCH = ("match", "--game", "checkers", "random", "random", "--workers", 0)
LINES = ["12-16 24-20", "10-14 22-18 2. 1-2", "9-13 21-17", "11-15 9-13", "10-15 23-18"]


@pytest.fixture(autouse=True)
def collection(tmp_path, monkeypatch):
    # Not `tmp_path` itself, where the `shell` ends every process.
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    Path("games.pdn").write_text("".join(f'[Round "1"]\n1. {line} *\n\n' for line in LINES))


def openings_played(*words):
    answer(*MATCH, "--openings", "games.pdn", "--opening-plies", 2, "--record", "out.pdn", *words)
    return re.findall(r"(?m)^1\. (\S+ \S+)", Path("out.pdn").read_text())[::2]


def test_replay_reports_every_bad_game():
    status, _, err = ludogen("replay", "games.pdn")
    assert status == 2
    assert "Game 2, line 5: Black's move 2, '1-2'" in err and "Game 4, line 11" in err
    assert "2 of the 5 games" in err and "--skip-bad" in err
    assert answer("replay", "games.pdn", "--skip-bad") == {
        "games": 3,
        "plies": 6,
        "skipped": [2, 4],
    }


def test_a_game_is_shown_by_its_number_whatever_comes_before():
    status, out, _ = ludogen("replay", "games.pdn", "--number", 3)
    assert status == 0 and out.startswith("Game 3") and "21-17" in out
    assert "Game 4 of games.pdn cannot be read" in refusal("replay", "games.pdn", "--number", 4)


def test_the_api_stops_at_a_bad_game_unless_told_to_skip():
    with pytest.raises(api.InputError, match="Game 2"):
        list(api.replay("games.pdn"))
    bad = []
    good = api.replay("games.pdn", skip_bad=True, on_bad=bad.append)
    assert ([one.number for one in good], [one.number for one in bad]) == ([1, 3, 5], [2, 4])


def test_games_that_fail_alike_share_a_report():
    Path("other.jsonl").write_text('{"format": "other"}\n' * 500)
    message = refusal("replay", "other.jsonl", "--skip-bad")
    assert len(message.splitlines()) == 3 and "the same goes for games 2 to 500" in message


def test_a_match_reads_only_the_games_and_plies_that_it_needs():
    played = openings_played("--games", 6)
    assert played == ["12-16 24-20", "10-14 22-18", "9-13 21-17"]


def test_a_bad_opening_is_refused_or_skipped():
    words = (*MATCH, "--openings", "games.pdn", "--opening-plies", 2, "--games", 10)
    message = refusal(*words)
    assert "Game 4, line 11" in message and "--skip-bad" in message
    assert "Skipped in games.pdn: Game 4" in ludogen(*words, "--skip-bad").err
    played = openings_played("--games", 10, "--skip-bad")
    assert len(set(played)) == 4 and played[4] == played[0]


def test_a_lengthened_match_goes_on_through_its_own_copy_of_the_file():
    words = (*MATCH, "--openings", "games.pdn", "--opening-plies", 2)
    whole = answer(*words, "--games", 12, "--skip-bad")
    answer(*words, "--games", 2, "--out", "match")
    Path("games.pdn").unlink()
    answer("resume", "match", "--games", 6, "--workers", 0)
    assert answer("resume", "match", "--games", 12, "--workers", 0)["digest"] == whole["digest"]


def test_long_reading_is_told_and_a_huge_file_refused(monkeypatch):
    words = (*MATCH, "--openings", "games.pdn", "--games", 2)
    monkeypatch.setattr(book, "_QUIET_SECONDS", -1)
    assert "Reading games.pdn" in ludogen(*words).err
    monkeypatch.setattr(book, "MAX_FILE_BYTES", 100)
    assert "games.pdn is over the limit" in refusal(*words)


def test_no_repeated_file_is_dropped():
    answer(*MATCH, "--games", 2, "--out", "match")
    written = answer("export", "match", "--results", "a.csv", "--results", "a.json")
    assert written == {"results": ["a.csv", "a.json"]}
    assert Path("a.csv").exists() and json.loads(Path("a.json").read_text())["games"] == 2
    assert answer("export", "match", "--results", "b.csv") == {"results": "b.csv"}
    assert "--record takes one file" in refusal(*MATCH, "--record", "a.pdn", "--record", "b.pdn")


def test_a_name_that_the_locale_lacks_is_escaped(shell):
    Path("named.pdn").write_text('[Black "Łucja"]\n1. 9-13 *', "utf-8")
    done = shell.run("replay", "here/named.pdn", PYTHONIOENCODING="latin-1")
    assert done.returncode == 0 and r"\u0141ucja" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_gets_one_message(shell):
    to_full_disk = ["sh", "-c", 'exec "$0" -m ludogen.cluster "$@" > /dev/full', sys.executable]
    done = shell.run("runs", "--json", program=to_full_disk)
    assert done.returncode == 1
    assert done.stderr == "Error: Cannot write the output: No space left on device.\n"
