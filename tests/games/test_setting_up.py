"""Values that a user types for a plain class: a position that is set up, and options."""

import numpy as np
import pytest
from in_process import ludogen
from ray import cloudpickle

from ludogen.cluster import api
from ludogen.games import InputError, Position, load_game
from ludogen.games.foreign import host
from ludogen.games.registry import spec_for


class Rows:
    """Nim: take any number from one row, and take the last to win."""

    def __init__(self, rows=(1, 2, 2), limit=None, names=["Ann", "Bo"]):  # noqa: B006
        self.rows, self.mover, self._limit = np.array(rows), 0, limit or 99

    def turn(self):
        return self.mover

    def moves(self):
        most = [min(size, self._limit) for size in self.rows.tolist()]
        return [(row, take) for row, size in enumerate(most) for take in range(1, size + 1)]

    def play(self, move):
        self.rows[move[0]] -= move[1]
        self.mover = 1 - self.mover

    def winner(self):
        return 1 - self.mover


def test_a_search_solves_a_position_that_no_game_reaches(monkeypatch):
    # So few that positions have to be made again from the set-up.
    monkeypatch.setattr(host, "MOST_RECENT", 2)
    monkeypatch.setattr(host, "MOST_PARENTS", 1)
    found = api.analyse("search:depth=7", "start(rows=[4, 2, 1], mover=1)", game=Rows, workers=0)
    assert [move.move for move in found.moves if move.value > 0] == ["0,1"]


def test_it_keeps_its_notation_and_means_the_same_to_another_host():
    game = load_game(Rows)
    position = Position.parse(game, "START( rows = (3,0,1) )  0,2")
    assert position.text() == "start(rows=(3, 0, 1)) 0,2"
    assert np.array_equal(Position.parse(game, position.text()).state, position.state)
    fresh = host.Host(game.make_source()).positions.of(position.state)
    assert (fresh.own.rows.tolist(), fresh.own.mover) == ([1, 0, 1], 1)
    assert api.perft(Rows, 1) == [5]


def test_it_serves_as_an_opening_and_in_a_record(tmp_path):
    (tmp_path / "book.txt").write_text("start(rows=[0, 0, 7])\nstart(rows=[6, 0, 0], mover=1)\n")
    files = {"openings": tmp_path / "book.txt", "record": tmp_path / "games.jsonl"}
    api.match(["search:depth=1"] * 2, game=Rows, games=4, workers=0, **files)
    games = {(game.moves, game.places) for game in api.replay(files["record"], Rows)}
    assert games == {(("2,7",), (0, 1)), (("0,6",), (1, 0))}


def test_a_person_plays_from_it():
    words = "play", "random", "--game", spec_for(Rows), "--position"
    assert "You win!" in ludogen(*words, "start(rows=[0, 9, 0])", stdin=b"1,9\n").out
    assert "already over" in ludogen(*words, "start(rows=[0, 0, 0])").err


def test_a_class_may_read_its_own_notation():
    class Sticks(Rows):
        def set_up(self, text):
            if text.strip("|/"):
                raise ValueError("write sticks and slashes.")
            self.rows = np.array([*map(len, text.split("/"))])

    assert api.perft(Sticks, 1, "start('|||/||||')") == [7]
    with pytest.raises(InputError, match="write sticks and slashes"):
        api.perft(Sticks, 1, "start(')')")


def test_openspiel_reads_its_own_texts_and_fields():
    assert api.perft("openspiel:chess", 1, "start('8/8/8/4k3/8/8/4P3/4K3 w - - 0 1')") == [6]
    board = [*"xx.oo...."]
    position = Position.parse(
        load_game("openspiel:tic_tac_toe"), f"start(board={board}, current_player='x') 2"
    )
    assert (position.legal(), position.places()) == ([], [0, 1])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("kuhn_poker", "start('x')", "cannot be set up"),
        ("chess", "start('8/8/8/8/8/8/4P3/8 w - - 0 1')", "OpenSpiel does not set this"),
        ("hex", "start(board=[])", "not implemented"),
        ("tic_tac_toe", "start(bord=[])", "Did you mean board"),
        ("tic_tac_toe", "start(1, 2)", r"write start\('TEXT'\)"),
    ],
)
def test_what_openspiel_cannot_set_up_is_refused(name, text, cause):
    with pytest.raises(InputError, match=cause):
        Position.parse(load_game(f"openspiel:{name}"), text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start(row=[1, 1, 1])", "Did you mean rows"),
        ("start(rows=[1, 1])", r"with the shape \(3,\)"),
        ("start(rows=[1, 1, 0.5])", "lists of int64"),
        ("start(mover='Bo')", "mover should be like 0"),
        ("start(mover=2)", "turn gives 2"),
        ("start(_limit=None)", "the game fails there: TypeError"),
        ("start([1, 1, 1])", "name each attribute"),
        ("start(mover=print(1))", "write a set-up as in"),
        ("start(mover=1", "write a set-up as in"),
        (f"start(mover={7**2000})", "too long"),
    ],
    ids=range(10),
)
def test_a_bad_set_up_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Position.parse(load_game(Rows), text)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("rows=[3,4]", {"rows": (3, 4)}),
        ("rows=5,limit=2", {"rows": (5,), "limit": 2}),
        ("rows=[(1, 2, 2)],limit=none", {}),
        ("names=[Cy,Di]", {"names": ["Cy", "Di"]}),
    ],
)
def test_an_option_may_be_a_tuple_a_list_or_none(options, arguments):
    game = load_game(f"{spec_for(Rows)}:{options}")
    assert game.arguments == arguments
    assert cloudpickle.loads(cloudpickle.dumps(game)).arguments == arguments


def test_a_bad_tuple_is_refused():
    for options, cause in [("rows=[3,four]", "not like the numbers"), ("rows=3,4", "square brack")]:
        with pytest.raises(InputError, match=cause):
            load_game(f"{spec_for(Rows)}:{options}")
