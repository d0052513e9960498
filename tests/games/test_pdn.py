import random

import draughts
import pytest
from draughts.PDN import PDNReader

from ludogen.games.checkers import Checkers
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position
from ludogen.games.records.pdn import format_pdn, read_pdn
from ludogen.games.records.pdn_syntax import MAX_NESTING
from ludogen.games.records.record import Record

GAME = Checkers()
LINE = "1. 11-15 22-18 2. 15x22 25x18"
MOVES = ["11-15", "22-18", "15x22", "25x18"]


def read(text):
    return [read_one() for read_one in read_pdn(text, GAME)]


def words(record):
    return [
        at.format_move(move) for move, at in zip(record.moves, record.positions(), strict=False)
    ]


def random_record(seed, fen="B:W21-32:B1-12", players=("random", "level:n=1")):
    rng, start, moves = random.Random(seed), Position.parse(GAME, fen), []
    position = start.copy()
    while legal := position.legal():
        moves.append(rng.choice(legal))
        position.play(moves[-1])
    return Record(start, tuple(moves), players, tuple(position.places()))


def summary(record):
    return record.start.text(), record.moves, record.players, record.places


def test_what_is_written_reads_back():
    records = [random_record(seed) for seed in range(20)]
    records.append(random_record(0, "W:W18,24,K10:B12,K22", ('a "b" [c]', "d\\ {é} %_;")))
    records.append(random_record(0, "B:W6,7,14,15,32:B2"))
    text = "".join(map(format_pdn, records))
    assert list(map(summary, read(text))) == list(map(summary, records))
    assert max(map(len, text.splitlines())) < 80


def test_the_written_form():
    (record,) = read('[White "x\\"y"][FEN "W:W22:B11"] 22-17 11-15 17-13')
    assert format_pdn(record) == (
        '[Black "Black"]\n[White "x\\"y"]\n[Result "*"]\n[GameType "21"]\n'
        '[SetUp "1"]\n[FEN "W:W22:B11"]\n\n1. 22-17 11-15 2. 17-13 *\n\n'
    )
    assert "FEN" not in format_pdn(random_record(0))


def test_pydraughts_reads_and_replays_our_games():
    records = [random_record(0), random_record(1, "W:W18,24,K10:B12,K22")]
    games = PDNReader(pdn_text="".join(map(format_pdn, records))).games
    for record, game in zip(records, games, strict=True):
        assert (game.variant, game.tags["White"]) == ("english", "level:n=1")
        board = draughts.Board("english", game.tags.get("FEN", "startpos"))
        for move in game.moves:
            board.push(draughts.Move(board, pdn_move=move))
        *_, last = record.positions()
        assert Position.parse(GAME, board.fen).text() == last.text()


@pytest.mark.parametrize(
    "text",
    [
        "11-15 22-18 15x22 25x18",
        "1.11-15 22-18 2.15:22 25-18",
        "1. 11-15 1... 22-18 2 . 15X22 2. ... 25x18",
        "1. 11 - 15 22- 18\n2. 15 x\n22 25x18",
        "11\u201315, 22\u201318, 15\u00d722, 25\u00d718.",
        "1. 11-15! 22-18?! $14 2. 15x22* 25x18(!)",
        '{ [Event "x"] ( 1-0 } 1. 11-15{a;b}22-18 ; 9-13 {\n% 1-0\n2. 15x22 25x18 {}',
        "1. 11-15 (1. 9-13 {)} (9-14 or so 0-1) 22-18) 22-18 2. 15x22 25x18 (26x17 *)",
        f'\ufeff[gametype "21,B,8,8,N1,0"]\r\n[ Event\t"" ] [Round 3]\r\n[FEN ""]\r\n{LINE}\x1a',
        f'[Event "a"]\n[Date "1"]\n[Date "2"]\n{LINE} 1-0 1-0 {{the end}}',
        f"{'(' * MAX_NESTING}{')' * MAX_NESTING} {LINE}",
    ],
)
def test_ways_to_write_one_game(text):
    assert [words(record) for record in read(text)] == [MOVES]


@pytest.mark.parametrize(
    ("tags", "players"),
    [
        ("", ("Black", "White")),
        ('[White "b"] [Black "a"]', ("a", "b")),
        ('[Red "a"] [White "?"]', ("a", "White")),
        (r'[Black "a \"b\" \\"] [White "c "d" e"]', ('a "b" \\', 'c "d" e')),
    ],
)
def test_players(tags, players):
    assert read(f"{tags} {LINE}")[0].players == players


@pytest.mark.parametrize(
    ("results", "places"),
    [
        (["1-0", "2-0", "1 - 0", "1:0"], (0, 1)),
        (["0-1", "0-2"], (1, 0)),
        (["1/2-1/2", "1-1", "½-½", "½", "1/2", "0.5-0.5", "Draw"], (0, 0)),
        (["0-0", "*", ""], None),
    ],
)
def test_results(results, places):
    for result in results:
        for text in (f"{LINE} {result}", f'[Result "{result}"] {LINE} *'):
            assert [(words(record), record.places) for record in read(text)] == [(MOVES, places)]


def test_a_move_that_begins_like_a_result():
    assert words(read('[FEN "B:W6,32:B1"] 1. 1-10 1-1')[0]) == ["1x10"]


@pytest.mark.parametrize("between", [" 1-0 ", " *\n", "\n\n", " ", '\n[Event "b"]', ' 0-1[A "b"]'])
def test_several_games(between):
    assert [words(record) for record in read(between.join([LINE] * 3))] == [MOVES] * 3


def test_set_up_positions_with_and_without_moves():
    text = '[FEN "B:W21:B1"]\n[FEN "W:W22:B1."]\n1. ... 22-18 *\n/FEN "B:W6,14:B2"/ 2x9x18'
    assert [(record.start.text(), words(record)) for record in read(text)] == [
        ("B:W21:B1", []),
        ("W:W22:B1", ["22-18"]),
        ("B:W6,14:B2", ["2x18"]),
    ]


def test_a_file_without_games():
    assert read("% nothing\n\n{yet}") == []


def test_play_past_an_unclaimed_draw_is_checked_and_dropped():
    text = '[FEN "B:WK32:BK1"]' + " 1-5 32-28 5-1 28-32" * 5
    (record,) = read(f"{text} 1-6 0-1")
    assert (len(record.moves), record.places) == (8, (1, 0))
    with pytest.raises(InputError, match="Black's move 11, '1-7' is not legal"):
        read(f"{text} 1-7")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f'{LINE} *\n[Black "a"][White "b"][Event "c"]\n1. 11-15 22-18\n2. 15x22 25-21',
            "Game 2 ('a' v 'b', 'c'), line 4: White's move 2, '25-21' is not legal",
        ),
        ('[FEN "B:W6,7,14,15:B2"] 30. 2x18', "Black's move 30, '2x18' is ambiguous"),
        ('[FEN "B:W6:B2"] 2x9 9-13', "'9-13' comes after the end"),
        ("1. 11-15 oops", "White's move 1, 'oops' is not legal"),
        ('[FEN "B:W9:B9"]', "Game 1, line 1: Bad checkers position"),
        ("1. 11-15\n{ and", "line 2: a comment is never closed"),
        ('1. 11-15 { and *\n[Event "b"]\n1. 9-13 {c} *', "line 1: a comment is never closed"),
        ("1. 11-15 {a {b} }", "closes no comment"),
        ("1. 11-15 (9-13", "variation is never closed"),
        ('1. 11-15 (9-13 *\n[Event "b"] 9-13)', "variation is never closed"),
        ("1. 11-15 )", "closes no variation"),
        ('[Event "a"\n1. 11-15', "a tag is broken"),
        ("(" * (MAX_NESTING + 1), f"more than {MAX_NESTING} deep"),
        ('1. 11-15 /FEN "B:W6:B2"/', "set up mid-game"),
        ('[GameType "20,W,10,10,N2,0"] 1. 32-28', "is international draughts"),
        ('[GameType "23"] 1. 11-15', "is pool checkers"),
        ("1. 32-28 19-23 2. 28x19 14x23 3. 37-32", "squares above 32, so it looks like another"),
        ('[FEN "W:W31-50:B1-20"]', "such as international draughts"),
        ("1. c3-d4 f6-e5 2. d4:f6", "such as Russian"),
        ("1. 21-17 9-13", "such as Italian"),
    ],
)
def test_errors_say_where_and_why(text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)


def test_damaged_files_are_read_or_refused():
    rng, text, refused = random.Random(0), format_pdn(random_record(0, "W:W18,K10:B12,K22")), 0
    for _ in range(300):
        cut = rng.randrange(len(text))
        try:
            read(text[:cut] + rng.choice('[]{}()"\\/.-x*09½²K:\n') + text[cut + rng.randrange(3) :])
        except InputError:
            refused += 1
    assert 0 < refused < 300
