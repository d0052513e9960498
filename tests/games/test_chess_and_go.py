"""The rules, notation and files of chess and Go."""

import gzip
import random
from pathlib import Path

import pytest
from in_process import answer, ludogen, printed, refusal
from sgfmill import boards

from ludogen.cluster.settings import book
from ludogen.games import Position
from ludogen.games.core.archives import archive_of
from ludogen.games.core.errors import InputError
from ludogen.games.records.files import Reading, format_record, openings_in, read_records
from ludogen.games.records.record import Forfeit, Record, Ruling
from ludogen.games.registry import load_game

CHESS, GO = load_game("chess"), load_game("go:size=5")
SHUFFLE = "Nf3 Nf6 Ng1 Ng8"


def after(game, moves):
    return Position.parse(game, f"start {moves}")


def names(record):
    steps = zip(record.positions(), record.moves, strict=False)
    return " ".join(position.format_move(move) for position, move in steps)


def read(folder, name, content):
    (path := folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    bad = []
    return list(read_records(path, None, Reading(bad.append))), [str(game) for game in bad]


def test_chess_has_the_known_counts_of_moves():
    # Castling, en passant and promotions all come up from this position.
    busy = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -"
    assert answer("perft", "--game", "chess", "--depth", 3)["nodes"] == [20, 400, 8902]
    assert answer("perft", "--game", "chess", "--depth", 2, "--position", busy)["nodes"] == [
        48,
        2039,
    ]


def test_white_is_the_first_seat_and_the_notation_is_standard():
    position = after(CHESS, "e4 d7d5")
    assert (Position.start(CHESS).turn, position.format_move(position.parse_move("e4d5"))) == (
        0,
        "exd5",
    )
    assert position.text() == "rnbqkbnr/ppp1pppp/8/3p4/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2"
    assert after(CHESS, "f3 e5 g4 Qh4#").places() == [1, 0]
    epd = "4k3/8/8/8/8/8/8/R3K3 b KQ - bm Kd7; hmvc 7; fmvn 30;"
    assert Position.parse(CHESS, epd).text() == "4k3/8/8/8/8/8/8/R3K3 b Q - 7 30"
    for text, cause in [("8/8/8/8/8/8/8/K7 w - -", "missing king"), ("e4", "FEN and EPD")]:
        with pytest.raises(InputError, match=cause):
            Position.parse(CHESS, text)


def test_chess_is_drawn_at_the_third_repetition_even_from_a_history():
    moves = f"{SHUFFLE} {SHUFFLE}".split()
    *history, last = (after(CHESS, " ".join(moves[:count])).text() for count in range(9))
    assert not after(CHESS, " ".join(moves)).legal() and Position.parse(CHESS, last).legal()
    assert not Position.parse(CHESS, last, history).legal()


def test_go_captures_and_counts_as_another_library_does():
    choose, kos = random.Random(1), 0
    for _ in range(12):
        position, board, ko = Position.start(GO), boards.Board(5), None
        while legal := position.legal():
            colour, expected = "bw"[position.turn], []
            for point in board.board_points:
                if not board.get(*point) and point != ko:
                    (tried := board.copy()).play(*point, colour)
                    expected += [5 * point[0] + point[1]] * bool(tried.get(*point))
            assert legal == [*expected, 25]
            position.play(move := choose.choice(legal))
            ko = None if move == 25 else board.play(*divmod(move, 5), colour)
            kos += ko is not None
            assert GO.margin(position.state) == board.area_score() - 7.5
        assert Position.parse(GO, position.text()).text() == position.text()
    assert kos


@pytest.mark.parametrize(("game", "suffix"), [(CHESS, "pgn"), (GO, "sgf")], ids=["pgn", "sgf"])
def test_recorded_games_are_read_back(game, suffix, tmp_path):
    path, name = tmp_path / f"games.{suffix}", 'Zo\u00eb "[x]" \\'
    words = ("match", f"random:name={name}", "random", "--game", game.spec, "--games", 2)
    played = answer(*words, "--record", path, "--workers", 0)
    records = list(read_records(path.rename(tmp_path / "games.txt")))
    assert [record.players.index(name) for record in records] == [0, 1]
    assert (
        sum(own.places == (seat, 1 - seat) for seat, own in enumerate(records))
        == played["players"][0]["wins"]
    )
    assert all(not [*record.positions()][-1].legal() for record in records)
    assert "holds only" in refusal("match", "random", "random", "--record", path)


def test_a_set_up_position_is_written_and_read(tmp_path):
    for game, text, name in [
        (CHESS, "4k3/8/8/8/8/8/8/R3K3 b Q - 7 30", "a.pgn"),
        (GO, "X..../...../...../...../...XO w - 0", "a.sgf"),
    ]:
        start = Position.parse(game, text)
        record = Record(start, (start.legal()[0],), ("a", "b"), None)
        [again], _ = read(tmp_path, name, format_record(record, Path(name)))
        assert (again.start.text(), again.moves, again.places) == (text, record.moves, None)


PGN = f"""% an escaped line
[Event "Notes"]
[White "M\u00fcller"]

{{A comment (with a bracket}} 1.e4! e5 $1 (1...c5 {{[%clk 0:01:00]}} (1...e6 2.d4) 2.Nf3)

2.Nf3 +/- ; to the end of the line (
2...Nc6 3.Bc4 Bc5 4.0-0 1/2-1/2
[Event "A German knight"]
[White "A"]
[Black "B"]
1. e4 e5 2. Sf3 *
[Event "Never closed"]
1. e4 {{ e5 *
[Event "Plays on"] [Result "0-1"] {SHUFFLE} {SHUFFLE} f3 e5 g4 Qh4#
[Event "Wrong result"]
1. f3 e5 2. g4 Qh4# 1-0
[Variant "Atomic"]
1. e4 *
[Event "Last"]
1. d4 1-0"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_pgn_is_read_as_people_write_it_and_a_bad_game_blocks_no_other(encoding, tmp_path):
    (notes, long, last), bad = read(tmp_path, "a.pgn", PGN.replace("\n", "\r\n").encode(encoding))
    assert (names(notes), notes.players[0]) == ("e4 e5 Nf3 Nc6 Bc4 Bc5 O-O", "M\u00fcller")
    assert [record.places for record in (notes, long, last)] == [(0, 0), (1, 0), (0, 1)]
    assert (len(long.moves), long.start.game.spec) == (12, "chess:play_on=true")
    assert bad[0].startswith("game 2 ('A' v 'B'), line 9: White's move 2, 'Sf3' is not legal")
    causes = ["never closed", "Black gives mate", "variant is 'Atomic'"]
    assert all(cause in told for cause, told in zip(causes, bad[1:], strict=True))


SGF = """A mail's header
(;GM[1]FF[4]CA[GBK]SZ[5]KM[0,5]PB[\u67ef]HA[2]AB[bb][dd]RE[W+Resign]
;W[cc]C[a (comment\\] here](;B[cb];B[ab];W[];B[tt];W[ee])(;B[aa]))
(;GM[1]SZ[5];B[aa];W[bb]
(;GM[1]SZ[5];B[aa];W[aa])
(;GM[2]SZ[8];B[dc])
(;FF[4]SZ[5];B[zz])
(;GM[1]SZ[5]RE[0];B[aa])"""


def test_sgf_is_read_as_people_write_it_and_a_bad_game_blocks_no_other(tmp_path):
    (handicap, last), bad = read(tmp_path, "a.sgf", SGF.encode("gbk"))
    assert (handicap.start.text(), names(handicap)) == (
        "...../.X.../...../...X./..... w - 0",
        "C3 C4 pass A4 E1",
    )
    assert (handicap.players, handicap.places, last.places) == (("\u67ef", "White"), (1, 0), (0, 0))
    assert handicap.start.game.spec == "go:size=5,komi=0.5"
    causes = ["game 2, line 4: its syntax", "move 2, White's 'A5', is not", "GM[2]", "bad value"]
    assert all(cause in told for cause, told in zip(causes, bad, strict=True))
    status, out, _ = ludogen("replay", tmp_path / "a.sgf")
    assert status == 2 and "Game 6" in out
    assert "C3" in printed("review", tmp_path / "a.sgf", "search:depth=1", "--workers", 0)


@pytest.mark.parametrize(
    ("game", "name", "text", "expected"),
    [
        (CHESS, "a.pgn", "1. e4 e5 2. Nf3 junk\n1. d4\nd5 2. c4 *\n", ["e4 e5", "d4 d5"]),
        (CHESS, "a.txt", "e2e4 e7e5 g1f3\nd2d4\n", ["e4 e5", "d4"]),
        (GO, "a.sgf", "(;SZ[5];B[cc];W[aa];B[bb])(;SZ[9];B[cc])", ["C3 A5"]),
    ],
)
def test_a_book_is_cut_to_its_first_moves(game, name, text, expected):
    openings = openings_in(text.encode(), Path(name), game, 2, Reading(lambda bad: None))
    assert [*map(names, openings)] == expected


def test_a_broken_sgf_game_without_a_header_does_not_spoil_the_one_before(tmp_path):
    text = "(;SZ[5]CA[UTF-16];B[aa])\n(;B[bb];W)\n(;B[cc])\n(;B[dd] 1 (;W[aa])(;W[bb]))\n"
    good, bad = read(tmp_path, "a.sgf", text.encode("utf-16"))
    assert [*map(names, good)] == ["A5", "C17"]
    assert [told.partition(":")[0] for told in bad] == ["game 2, line 2", "game 4, line 4"]


def test_castling_and_comments_are_not_taken_for_moves_of_checkers(tmp_path):
    pgn = '[FEN "r3k3/8/8/8/8/8/8/4K2R b Kq - 0 1"]\n1...0-0-0 2. 0-0'
    sgf = "(;SZ[5];B[aa]C[See problem 1. 3-3 is the point.])"
    for name, text, moves in [("a.pgn", pgn, "O-O-O O-O"), ("a.sgf", sgf, "A5")]:
        [record], bad = read(tmp_path, name, text)
        assert (names(record), bad) == (moves, [])


def opened(path, game):
    """Return the openings of a book, and the reports of its bad games."""
    found, bad = book.Book.read(path, None, False), []
    openings = list(openings_in(found.content, found.path, game, None, Reading(bad.append)))
    return openings, [str(game) for game in bad]


def test_a_bad_game_in_a_folder_is_named_by_its_file(tmp_path):
    for name, text in [("a", ""), ("b", "(;SZ[5];B[aa])"), ("c", "\n(;SZ[5];B[aa];W[aa])")]:
        (tmp_path / f"{name}.sgf").write_text(text)
    openings, (empty, illegal) = opened(tmp_path, GO)
    assert [*map(names, openings)] == ["A5"]
    assert empty.startswith("'a.sgf'") and illegal.startswith("'c.sgf', game 1, line 2: move 2")


def test_a_book_may_be_compressed_and_a_long_one_of_epd_is_cut(tmp_path, monkeypatch):
    lines = [after(CHESS, move).text() for move in ("e4", "d4", "c4")]
    content = "\n".join(lines).encode()
    monkeypatch.setattr(book, "MAX_FILE_BYTES", len(content) - 5)
    for name, packed in [
        ("a.epd", content),
        ("a.epd.gz", gzip.compress(content)),
        ("a.zip", archive_of({"a.epd": content})),
    ]:
        (tmp_path / name).write_bytes(packed)
        openings, bad = opened(tmp_path / name, CHESS)
        assert ([opening.start.text() for opening in openings], bad) == (lines[:2], [])
    for name, packed, cause in [
        ("b.pgn", content, "over the limit"),
        ("b.gz", content, "Cannot unpack"),
        ("b.zip", archive_of({"a": b"", "b": b""}), "should hold one file"),
    ]:
        (tmp_path / name).write_bytes(packed)
        with pytest.raises(InputError, match=cause):
            opened(tmp_path / name, CHESS)


@pytest.mark.parametrize(("name", "form"), [("a.epd", "{}\n"), ("a.pgn", '[FEN "{}"]\n*\n')])
def test_an_opening_with_impossible_castling_is_named_and_blocks_no_other(name, form, tmp_path):
    shuffled = "bqnbrkrn/pppppppp/8/8/8/8/PPPPPPPP/BQNBRKRN w {} - 0 1".format
    lacks_rook, good = "4k3/8/8/8/8/8/8/R3K3 w KQ - 0 1", "4k3/8/8/8/8/8/8/R3K3 w Q - 0 1"
    lines = [shuffled("KQkq"), shuffled("GEge"), good, lacks_rook, shuffled("-")]
    (tmp_path / name).write_text("".join(map(form.format, lines)))
    openings, bad = opened(tmp_path / name, CHESS)
    assert [opening.start.text() for opening in openings] == [good, shuffled("-")]
    for told, rights in zip(bad, ["KQkq", "GEge", "KQ"], strict=True):
        assert f"castling rights, '{rights}'," in told and "Chess960" in told


@pytest.mark.parametrize(("game", "name"), [(CHESS, "a.pgn"), (GO, "a.sgf")], ids=["pgn", "sgf"])
def test_a_forfeit_or_a_ruling_is_read_back_with_its_reason(game, name, tmp_path):
    start = Position.start(game)
    for places, forfeits, ruling in [
        ((1, 0), (Forfeit(0, "named 'z9', which is no move"),), None),
        ((0, 1), (), Ruling.loss(1, "resignation", "The loser resigned.")),
        ((1, 0), (), Ruling.loss(0, "adjudication", "The loser's score was -600 or less.")),
        ((0, 0), (), Ruling((0, 0), "adjudication", "Both scores were within 10 of 0.")),
    ]:
        record = Record(start, (start.legal()[0],), ("a", "b"), places, forfeits, ruling)
        [again], _ = read(tmp_path, name, format_record(record, Path(name)))
        assert (again.places, again.forfeits, again.ruling) == (places, forfeits, ruling)


@pytest.mark.parametrize("name", ["a.pgn", "a.jsonl"])
def test_replay_shows_a_set_up_start_and_why_a_game_ended_early(name, tmp_path):
    fen, path = "4k3/8/8/8/8/8/8/R3K3 b Q - 7 30", tmp_path / name
    ruling = Ruling.loss(1, "adjudication", "The loser's score was -600 or less.")
    records = [
        Record(Position.parse(CHESS, fen), (), ("a", "b"), (0, 1), (), ruling),
        Record(Position.start(CHESS), (), ("a", "b"), (1, 0), (Forfeit(0, "crashed"),)),
    ]
    path.write_text("".join(format_record(record, path) for record in records))
    first, second = printed("replay", path).split("Game 2")
    assert f"Starting position: {fen}" in first and f"adjudicated. {ruling.reason}" in first
    assert "a forfeited: it crashed." in second
    assert "Starting position" not in second and "adjudicated" not in second
