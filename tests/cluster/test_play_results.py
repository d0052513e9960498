"""The ladder, the log, and what a crash or a race may do to them."""

import json
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import pytest
from in_process import answer, ludogen, printed, refusal

from ludogen.cluster import api
from ludogen.cluster.play.scores import MAX_LADDER_BYTES, DataFolder, Ladder

EXAMPLE = "WLWWWIWWWLWILWWLWWILLLLLDWW"


def entry(letter="W", rival="ladder 1"):
    return {
        "format": "ludogen-game",
        "version": 1,
        "date": "2026-03-01T18:30:00+01:00",
        "game": {"spec": "checkers", "version": 1},
        "person": 0,
        "players": ["human", rival],
        "places": {"W": [0, 1], "L": [1, 0], None: [0, 0]}[letter],
    }


@pytest.fixture
def home():
    home = DataFolder()
    home.prepare(with_ladder=True)
    return home


def keep_all(home, results):
    for letter in results:
        home.add_game(entry(letter), letter)


def test_the_example_comes_out_letter_for_letter(home):
    results = [letter for letter in EXAMPLE if letter in "WL"]
    assert len(results) == 23
    keep_all(home, results)
    assert home.ladder_file.read_bytes() == EXAMPLE.encode()
    for words in ([], ["--stats", home.ladder_file]):
        scores = answer("scores", *words)
        assert (scores["wins"], scores["losses"], scores["level"]) == (14, 9, 3)
    assert "level 3, 14 won, 9 lost" in printed("scores")


@pytest.mark.parametrize("chance", [0.1, 0.5, 0.9])
def test_the_ladder_agrees_with_a_plain_model(chance):
    luck, ladder, level, since = random.Random(chance), Ladder(), 1, []
    for _ in range(300):
        since.append(luck.random() < chance)
        ladder = ladder.after("W" if since[-1] else "L")
        wins = sum(since[-5:])
        wanted = min(8, max(1, level + (len(since) >= 5) * ((wins >= 4) - (wins <= 1))))
        level, since = wanted, since if wanted == level else []
        assert ladder.level == level == 1 + ladder.letters.count("I") - ladder.letters.count("D")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_ladder_saved_by_an_editor_is_read_and_only_added_to(home, encoding):
    saved = "wl ww\r\n\r\n".encode(encoding)
    home.ladder_file.write_bytes(saved)
    keep_all(home, "W")
    assert home.ladder_file.read_bytes().startswith(saved)
    assert home.ladder().letters == "WLWWWI"


def test_a_file_that_is_no_ladder_is_refused_and_left_alone(tmp_path):
    file = tmp_path / "notes.txt"
    assert "There is no file" in refusal("scores", "--stats", file)
    file.write_text("WW\nWhat")
    assert "line 2 has 'h'" in refusal("scores", "--stats", file)
    assert "line 2 has 'h'" in refusal("play", "--game", "checkers", "--stats", file)
    assert file.read_text() == "WW\nWhat"
    file.write_text("W" * (MAX_LADDER_BYTES + 1))
    assert "over the limit" in refusal("scores", "--stats", file)


def test_a_damaged_ladder_is_named_and_hides_no_other_result(home):
    keep_all(home, "WL")
    home.ladder_file.write_text("Wx")
    result = ludogen("scores")
    assert result.status == 2
    assert "line 1 has 'x'" in result.out and "ladder 1" in result.out
    scores = api.scores()
    assert (scores.wins, scores.losses, scores.level) == (1, 1, None)


def test_scores_before_any_game_make_no_folder(data_folder):
    scores = answer("scores")
    assert (scores["wins"], scores["losses"], scores["level"]) == (0, 0, 1)
    assert "ludogen play" in printed("scores")
    assert not data_folder.exists()


def test_scores_sum_up_by_opponent_and_skip_what_is_no_game(home):
    home.add_game(entry("W", "a\x1b[2J"), None)
    with home.log.open("a") as log:
        log.write(f'\n[]\n{json.dumps(entry() | {"person": 2})}\n{{"cut": ')
    home.add_game(entry(None, "b"), None)
    home.add_game(entry("L", "b"), None)
    scores = api.scores()
    assert (scores.wins, scores.draws, scores.losses, scores.unreadable_lines) == (1, 1, 1, 3)
    assert [(one.wins, one.draws, one.losses) for one in scores.rivalries] == [(1, 0, 0), (0, 1, 1)]
    assert [one.outcome for one in scores.latest] == ["loss", "draw", "win"]
    text = printed("scores")
    assert "2026-03-01 18:30" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("written", "ladder"), [(0, "WWWW"), (40, "WWWW"), (None, "WWWW"), (None, "WWWWWI")]
)
def test_a_result_that_version_0_1_left_pending_is_stored_once(home, written, ladder):
    line = json.dumps(entry())
    home.log.write_text(f"{line}\n"[:written])
    home.ladder_file.write_text(ladder)
    rung = {"file": str(home.ladder_file), "letters_before": 4, "result": "W"}
    pending = home.folder / "pending.json"
    pending.write_text(json.dumps({"version": 1, "line": line, "log_size": 0, "rung": rung}))
    assert api.scores().wins == 1
    assert home.ladder_file.read_text() == "WWWWWI" and not pending.exists()


def test_a_ladder_spoilt_during_a_game_does_not_cost_the_log_its_line(home):
    home.ladder_file.write_text("oops")
    with pytest.raises(api.InputError, match="no ladder"):
        keep_all(home, "W")
    assert json.loads(home.log.read_text()) == entry("W")


_KEEP_UNTIL_KILLED = """
import json, sys
from ludogen.cluster.play.scores import DataFolder
while True:
    DataFolder().add_game(json.loads(sys.argv[1]), sys.argv[2])
    print(flush=True)
"""


def test_games_that_end_at_once_in_killed_processes_and_threads_are_all_kept(home, shell):
    def keep_in_a_process(letter):
        words = ("-c", _KEEP_UNTIL_KILLED, json.dumps(entry(letter)), letter)
        process = shell.start(*words, program=[sys.executable])
        kept = sum(len(process.stdout.readline()) for _ in range(30))
        process.kill()
        return kept + len(process.stdout.read())

    with ThreadPoolExecutor(4) as threads:
        processes = [threads.submit(keep_in_a_process, letter) for letter in "WL"]
        others = [threads.submit(keep_all, DataFolder(), "WL" * 15) for _ in range(2)]
    wins, losses = (process.result() + 30 for process in processes)
    assert [other.result() for other in others] == [None, None]
    scores = api.scores()
    # A process may die after keeping a result and before saying so.
    assert {scores.wins - wins, scores.losses - losses} <= {0, 1}
    assert min(wins, losses) >= 60
    assert scores.unreadable_lines == 0
    # Or between the log and the ladder.
    assert {scores.wins - scores.ladder.wins, scores.losses - scores.ladder.losses} <= {0, 1}
    letters = home.ladder_file.read_text()
    assert reduce(Ladder.after, re.findall("[WL]", letters), Ladder()).letters == letters
