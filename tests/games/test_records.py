import json
import random
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from ludogen.games import CHANCE, InputError, Position, load_game
from ludogen.games.records import files as records
from ludogen.games.records.files import check_record_path, format_record, openings_in, read_records
from ludogen.games.records.record import Record, Ruling

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "connect_four.py")
JSON = Path("games.jsonl")
EWN_START = "abc../de.../f...A/...BC/..DEF w -"


def random_game(spec, seed=0):
    game, chooser = load_game(spec), random.Random(seed)
    start = Position.start(game, seed)
    position, moves = start.copy(), []
    while legal := position.legal():
        moves.append(chooser.choice(legal))
        position.play(moves[-1])
    players = tuple(f"Spieler {seat} \N{EM DASH} é" for seat in range(game.seats))
    return Record(start, tuple(moves), players, tuple(position.places()))


def read_openings(path, game, plies=None):
    return list(openings_in(path.read_bytes(), path, game, plies))


def facts(record):
    texts = [position.text() for position in record.positions()]
    return record.start.game, texts, record.players, record.places


@pytest.fixture
def save(tmp_path):
    def save(content, name="games.jsonl", encoding="utf-8"):
        path = tmp_path / name
        if not isinstance(content, str):
            content = "".join(format_record(record, path) for record in content)
        path.write_bytes(content.encode(encoding))
        return path

    return save


def edited(spec="ewn", **changes):
    return json.dumps(json.loads(format_record(random_game(spec), JSON)) | changes) + "\n"


def test_games_of_every_kind_come_back_from_one_file(save):
    specs = ["ewn:variant=black-hole", "checkers", "crusher:size=2", "switch:players=3,rules=house"]
    played = [random_game(spec, seed) for spec in specs for seed in range(3)]
    assert [*map(facts, read_records(save(played), None))] == [*map(facts, played)]


def test_forced_outcomes_of_chance_are_left_out():
    played = random_game("switch")
    forced = sum(at.turn == CHANCE and len(set(at.legal())) == 1 for at in played.positions())
    assert forced > 0
    assert len(json.loads(format_record(played, JSON))["moves"]) == len(played.moves) - forced


def test_a_game_from_a_file_must_be_named(save):
    played = random_game(f"{EXAMPLE}:columns=5")
    path = save([played])
    with pytest.raises(InputError, match=r"game 1: .* --game FILE\.py"):
        list(read_records(path, None))
    assert [*map(facts, read_records(path, EXAMPLE))] == [facts(played)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_files_read_alike_however_they_were_saved(encoding, ending, save):
    fields = json.loads(edited(players=["é", "b"]))
    fields["moves"] = [move.upper() for move in fields["moves"]]
    line = json.dumps(fields, ensure_ascii=False)
    path = save(ending.join(["", line, " ", line]), "games.txt", encoding)
    expected = facts(replace(random_game("ewn"), players=("é", "b")))
    assert [*map(facts, read_records(path, None))] == [expected] * 2


@pytest.mark.parametrize(
    ("changes", "report"),
    [
        ({"moves": ["1", "a1-a2"]}, "move 2, at .* 'a1-a2' is not legal here"),
        ({"moves": [1]}, "moves should be a list"),
        ({"places": [0, 0]}, r"places is \[0, 0\], but the moves lead to"),
        ({"moves": [], "places": [1, 2]}, "places should count the seats ahead"),
        ({"players": ["alone"]}, "players should be a list"),
        ({"players": ["a", "\x1b[2J"]}, "players should be plain text"),
        ({"start": "x"}, "Bad ewn position"),
        ({"start": None}, "start should be a position"),
        ({"version": 2}, "it has format version 2.* Upgrade"),
        ({"version": "1"}, "it has format version '1'.* mistyped"),
        ({"format": "other"}, "it is not a recorded game"),
        ({"game": 3}, "it does not say which game"),
        ({"game": {"spec": "ewn", "version": 9}}, "it is for version 9 of ewn"),
    ],
)
def test_what_is_wrong_is_named_with_its_game(changes, report, save):
    path = save(edited() + "\n" + edited(**changes))
    with pytest.raises(InputError, match=rf"games\.jsonl: game 2 \(line 3\): {report}"):
        list(read_records(path, None))


def test_an_array_of_games_is_named_as_such(save):
    with pytest.raises(InputError, match="it is an array, or indented"):
        list(read_records(save(json.dumps([json.loads(edited())], indent=2)), None))


def test_a_move_after_the_end_is_refused(save):
    moves = json.loads(edited())["moves"]
    with pytest.raises(InputError, match=f"move {len(moves) + 1}, .* after the end"):
        list(read_records(save(edited(moves=[*moves, "1"])), None))


def test_the_games_before_a_torn_line_are_read(save):
    found = read_records(save(edited() + edited()[:100]), None)
    assert facts(next(found)) == facts(random_game("ewn"))
    with pytest.raises(InputError, match=r"game 2: .* is cut short"):
        next(found)


@pytest.mark.parametrize("places", [None, [1, 0]])
def test_an_unfinished_game_keeps_its_result(places, save):
    (record,) = read_records(save(edited(moves=["3"], places=places)), None)
    assert (record.moves, record.places) == ((3,), places and tuple(places))


def test_missing_and_empty_files_are_refused(save, tmp_path):
    with pytest.raises(InputError, match=r"none\.jsonl: it cannot be read"):
        list(read_records(tmp_path / "none.jsonl", None))
    with pytest.raises(InputError, match="holds no games"):
        list(read_records(save("\n"), None))
    with pytest.raises(InputError, match="holds no games or positions"):
        read_openings(save("# only a comment\n\n"), load_game("ewn"))


def test_json_lines_are_streamed(save, monkeypatch):
    monkeypatch.setattr(records, "MAX_FILE_BYTES", 50_000)
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 50_000)
    path = save((" " * 20_000 + edited(moves=[], places=None)) * 500)
    tracemalloc.start()
    count = sum(1 for _ in read_records(path, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500
    assert peak < path.stat().st_size / 10


def test_sizes_past_the_limits_are_refused(save, monkeypatch):
    monkeypatch.setattr(records, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 2000)
    with pytest.raises(InputError, match="line 1 is over the limit"):
        list(read_records(save(" " * 2000 + edited()), None))
    with pytest.raises(InputError, match="it is over the limit"):
        list(read_records(save("1. 11-15 *\n" * 100, "games.pdn"), None))
    assert len(list(read_records(save(edited() * 10), None))) == 10


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_large_file_reads_as_a_small_one(encoding, save, monkeypatch):
    monkeypatch.setattr(records, "MAX_FILE_BYTES", 1000)
    accented = json.dumps(json.loads(edited(players=["é", "b"])), ensure_ascii=False)
    text = (edited() * 10 + accented + "\n").replace("\n", "\r\n")
    *_, last = found = list(read_records(save(text, encoding=encoding), None))
    assert (len(found), last.players) == (11, ("é", "b"))
    with pytest.raises(InputError, match="game 12: 'x' is cut short"):
        list(read_records(save(f"{text}x", encoding=encoding), None))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        list(read_records(save(text, encoding="utf-16"), None))


def test_pdn_comes_back_whatever_the_file_is_called(save):
    played = [random_game("checkers", seed) for seed in range(3)]
    path = save(played, "games.pdn")
    assert path.read_text(encoding="utf-8").startswith("[Black ")
    renamed = path.rename(path.with_suffix(".txt"))
    assert [*map(facts, read_records(renamed, None))] == [*map(facts, played)]


@pytest.mark.parametrize("start", ["", '{"a" comment}\n', '[Event "?"]\n'])
def test_pdn_openings_are_told_from_positions(start, save):
    path = save(f"{start}1. 11-15 23-19 *\n1. 9-13 *", "book.txt")
    assert [len(opening.moves) for opening in read_openings(path, load_game("checkers"))] == [2, 1]


def test_an_illegal_pdn_move_is_named_with_its_line(save):
    with pytest.raises(InputError, match=r"(?i)games\.pdn: game 2.*line 4.*White's move 1"):
        list(read_records(save("\n\n1. 11-15 *\n1. 11-15 22-13 *", "games.pdn"), None))


def test_the_result_of_a_finished_pdn_game_is_checked(save):
    won = '[FEN "B:W18:B14"]\n1. 14x23'
    (record,) = read_records(save(f"{won} *", "games.pdn"), None)
    assert record.places == (0, 1)
    with pytest.raises(InputError, match="game 1: the moves end in a win for Black"):
        list(read_records(save(f"{won} 0-1", "games.pdn"), None))


def test_pdn_is_only_for_checkers(save):
    check_record_path(Path("games.PDN"), load_game("checkers"))
    with pytest.raises(InputError, match=r"Record ewn in games\.jsonl"):
        check_record_path(Path("games.PDN"), load_game("ewn"))
    with pytest.raises(InputError, match="PDN holds only checkers, not ewn"):
        read_openings(save('[Event "?"]\n1. 11-15 *', "book.txt"), load_game("ewn"))


def test_openings_are_positions_with_comments(save):
    other = EWN_START.replace("w -", "b 3")
    path = save(f"# a book\r\n\r\n  {EWN_START}  # the usual\r\n{other}", "book.txt", "utf-8-sig")
    openings = read_openings(path, load_game("ewn"))
    assert [(record.start.text(), record.moves) for record in openings] == [
        (EWN_START, ()),
        (other, ()),
    ]


@pytest.mark.parametrize(
    ("line", "report"),
    [("A..../...../...../...../...a. b -", "the game is already over"), ("x", "Bad ewn position")],
)
def test_a_bad_opening_is_named_with_its_line(line, report, save):
    with pytest.raises(InputError, match=rf"book\.txt: line 3: {report}"):
        read_openings(save(f"{EWN_START}\n\n{line}", "book.txt"), load_game("ewn"))


@pytest.mark.parametrize("name", ["book.jsonl", "book.pdn"])
def test_games_are_cut_into_openings(name, save):
    game, played = load_game("checkers"), [random_game("checkers", seed) for seed in range(3)]
    path = save(played, name)
    assert [record.moves for record in read_openings(path, game, 5)] == [
        record.moves[:5] for record in played
    ]
    with pytest.raises(InputError, match=r"game 1: the game is already over.* Cut it"):
        read_openings(path, game)


def test_games_with_chance_give_only_their_starts(save):
    game, played = load_game("ewn"), random_game("ewn")
    path = save([played])
    assert [record.start.text() for record in read_openings(path, game, 0)] == [played.start.text()]
    with pytest.raises(InputError, match="game 1: ewn has chance"):
        read_openings(path, game, 4)
    with pytest.raises(InputError, match="it is for 'ewn', not ewn:variant=black-hole"):
        read_openings(path, load_game("ewn:variant=black-hole"), 0)


def test_a_ruling_comes_back_and_only_a_count_overrules_the_rules(save):
    played = random_game("ewn")
    upset = played.places[::-1]
    counted = replace(played, places=upset, ruling=Ruling(upset, "count", "Two stones are dead"))
    (back,) = read_records(save([counted]))
    assert (back.places, back.ruling) == (upset, counted.ruling)
    with pytest.raises(InputError, match="but the moves lead to"):
        list(read_records(save([replace(counted, ruling=Ruling(upset, "resignation", ""))])))
    with pytest.raises(InputError, match="a ruling needs"):
        list(read_records(save(edited(ruling={"kind": "whim", "reason": ""}))))
