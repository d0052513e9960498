"""Lists and collections of checkers games, as people keep them."""

import json
import random
from itertools import islice
from pathlib import Path

import pytest

from ludogen.games import InputError, Position, load_game
from ludogen.games.records.files import Reading, format_record, numbered_records, openings_in
from ludogen.games.records.record import Record

GAME = load_game("checkers")
BALLOTS = ["10-14 22-18 6-10", "10-14 22-18 7-10", "12-16 24-20 8-12"]
EITHER = ["10-15 21-17", "11-16 24-20"]
FORKED = '[FEN "B:W6,7,14,15,32:B2,4"] 2x18'


def words(record):
    played = zip(record.moves, record.positions(), strict=False)
    return " ".join(position.format_move(move) for move, position in played)


def openings(text, name="book.txt", plies=None, encoding="utf-8"):
    """The moves of each, and the notes."""
    notes = []
    reading = Reading(on_note=notes.append)
    found = openings_in(text.encode(encoding), Path(name), GAME, plies, reading)
    return [*map(words, found)], notes


def random_line(seed, plies):
    rng, position, moves = random.Random(seed), Position.start(GAME), []
    while len(moves) < plies and (legal := position.legal()):
        moves.append(rng.choice(legal))
        position.play(moves[-1])
    return Record(Position.start(GAME), tuple(moves), ("a", "b"), None)


@pytest.mark.parametrize("name", ["book.txt", "book.pdn"])
@pytest.mark.parametrize("between", [" ", ", ", ";", "\t"])
@pytest.mark.parametrize("ending", ["\n", "\r\n\r\n", "  # its name\n", " *\n# 9-13 is next\n"])
def test_a_list_has_an_opening_on_each_line(name, between, ending):
    text = "# three of them\n" + "".join(
        ballot.replace(" ", between) + ending for ballot in BALLOTS
    )
    assert openings(text, name) == (BALLOTS, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_from_a_word_processor(encoding):
    text = "\r\n".join(BALLOTS).replace("-", "\N{EN DASH}")
    assert openings(text, encoding=encoding) == (BALLOTS, [])


@pytest.mark.parametrize("count", [2, 11, 12, 13, 24, 25, 40])
@pytest.mark.parametrize(("start", "plies"), [("", 3), ("", 6), ("1. ", 1)])
def test_lists_of_any_length(count, start, plies):
    lines = [words(random_line(seed, plies)) for seed in range(count)]
    assert openings("".join(f"{start}{line}\n" for line in lines))[0] == lines


@pytest.mark.parametrize("name", ["game.txt", "game.pdn"])
@pytest.mark.parametrize("width", [1, 2, 3, 8])
def test_a_game_that_wraps_without_numbers_is_one(name, width):
    for seed in range(10):
        moves = words(random_line(seed, 30)).split()
        lines = [" ".join(moves[at : at + width]) for at in range(0, len(moves), width)]
        assert openings("\n".join(lines), name) == ([" ".join(moves)], [])


@pytest.mark.parametrize(
    ("name", "found", "taken"),
    [("book.txt", EITHER, "a game each"), ("book.pdn", [" ".join(EITHER)], "one game")],
)
def test_lines_that_could_be_either_go_by_the_name_and_are_noted(name, found, taken):
    read, (note,) = openings("\n".join(EITHER), name)
    assert read == found
    assert f"{name}: lines 1 to 2 could be one game or a game each, and are read as {taken}" in note


@pytest.mark.parametrize("form", ["{}\n{} *", "1. {}\n{}", "1. {}\n2. {}", '[Event "a"]\n{}\n{}'])
def test_a_result_a_number_or_a_tag_leaves_no_doubt(form):
    assert openings(form.format(*EITHER)) == ([" ".join(EITHER)], [])


def test_a_slip_in_a_list_is_named_with_its_line():
    with pytest.raises(InputError, match=r"Game 2, line 2: White's move 1, '22-19' is not legal"):
        openings("\n".join([BALLOTS[0], "10-14 22-19 7-10", BALLOTS[2]]))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('[FEN "W:W22:B11"]\n1. 22-17 11-15 *', ["22-17 11-15"]),
        ('[FEN "W:W22:B11"]\n[FEN "W:W23:B11"]', ["", ""]),
        ('[FEN "W:W22:B11"]\nW:W23:B11', ["", ""]),
    ],
)
def test_a_fen_tag_is_a_position_or_begins_a_game(text, found):
    assert openings(text)[0] == found


@pytest.mark.parametrize(
    ("later", "route"),
    [("6-1", "2x11x18"), ("15-10", "2x9x18"), ("32-28 4-8 28-24 8-12 14-9", "2x11x18")],
)
def test_later_moves_settle_a_short_capture(later, route):
    assert openings(f"{FORKED} {later}")[0] == [f"{route} {later}"]
    assert openings(f"{FORKED} {later}", plies=1)[0] == [route]


def test_a_capture_that_nothing_settles_is_refused():
    with pytest.raises(InputError, match="'2x18' is ambiguous"):
        openings(f"{FORKED} 32-28 4-8")


def test_an_opening_is_read_no_further_than_its_plies():
    text = "1. 10-15 21-17 2. 1-2 *\n1. 11-16 24-20 (2. 9-13 *\n1. 9-13 22-18 {open"
    assert openings(text, plies=2)[0] == [*EITHER, "9-13 22-18"]
    line = json.loads(format_record(random_line(0, 2), Path("a.jsonl")))
    line["moves"].append("1-2")
    line["game"]["spec"] = " Checkers"
    assert openings(json.dumps(line), plies=2)[0] == [words(random_line(0, 2))]


@pytest.mark.parametrize("ending", ["\n", " *\n"])
def test_games_that_nobody_asks_for_are_not_played(ending, monkeypatch):
    played, play = [], Position.play
    monkeypatch.setattr(Position, "play", lambda *given: (played.append(1), play(*given)))
    content = (ending.join(BALLOTS) + ending).encode() * 2000
    assert [*map(words, islice(openings_in(content, Path("book"), GAME, None), 3))] == BALLOTS
    assert len(played) < 100


@pytest.mark.parametrize(
    "bad",
    [
        "1. 11-15 22-13 *",
        "1. 11-15 {never closed 22-18 *",
        "1. 11-15 (never closed 22-18 *",
        "1. 11-15 ) 22-18 } *",
        '[Round "3\n1. 11-15 *',
        '[GameType "20"]\n1. 32-28 *',
        '[FEN "B:W9:B9"]\n1. 9-13 *',
        '[FEN "B:W18:B14"]\n1. 14x23 0-1',
    ],
)
def test_a_bad_game_costs_no_other(bad, tmp_path):
    games = [f"1. {EITHER[0]} {{good}} *", bad, f"1. {EITHER[1]} {{good}} *", bad]
    path, skipped = tmp_path / "games.pdn", []
    path.write_text("".join(f'[Event "{n}"]\n{game}\n\n' for n, game in enumerate(games)))
    found = numbered_records(path, None, Reading(skipped.append))
    assert {number: words(record) for number, record in found} == {1: EITHER[0], 3: EITHER[1]}
    assert [bad.number for bad in skipped] == [2, 4]
