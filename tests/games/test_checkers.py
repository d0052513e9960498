import random
from itertools import combinations

import draughts
import numpy as np
import pytest

from ludogen.games.authoring.perft import perft
from ludogen.games.checkers import Checkers
from ludogen.games.checkers.board import BIT_OF, captured_by, path_of, row_and_column
from ludogen.games.checkers.inputs import safe_steps, settled_leads
from ludogen.games.checkers.rules import side_in, victims
from ludogen.games.core.errors import InputError
from ludogen.games.interface import estimate, is_over, list_active, move_slot, write_features
from ludogen.games.position import Position

GAME = Checkers()
KINGS_ABOUT = "B:W18,24,27,28,K10,K15:B12,16,20,K22,K25,K29"
DIAMOND = "B:W6,7,14,15:B2"
RING = "B:W6,7,14,15,32:BK2"
TWO_KINGS = "B:WK32:BK1"


def at(fen, *moves):
    position = Position.parse(GAME, fen)
    for move in moves:
        position.play(position.parse_move(move))
    return position


def names(position):
    return sorted(map(position.format_move, position.legal()))


def random_game(seed):
    """Each position of a game, with the move made from it."""
    rng, position = random.Random(seed), Position.start(GAME)
    while legal := position.legal():
        move = rng.choice(legal)
        yield position.copy(), move
        position.play(move)


def crowded_position(rng):
    """Kings around enemies on the inner squares, where captures fork most."""
    inner = [square for square in BIT_OF if all(0 < n < 7 for n in row_and_column(square))]
    white = rng.sample(inner, rng.randint(7, 11))
    black = rng.sample(sorted(set(BIT_OF) - set(white)), rng.randint(1, 4))
    return f"B:W{','.join(map(str, white))}:B{','.join(f'K{square}' for square in black)}"


def turned_round(position):
    mover, white, black = position.text().split(":")
    sides = (
        ",".join(f"{'K' * ('K' in item)}{33 - int(item.lstrip('K'))}" for item in items if item)
        for items in (black[1:].split(","), white[1:].split(","))
    )
    return at("{}:W{}:B{}".format("W" if mover == "B" else "B", *sides))


def paths(position):
    return sorted(map(path_of, position.legal()))


def their_paths(board):
    return sorted(tuple(move.steps_move) for move in board.legal_moves())


def test_perft_of_the_start():
    counts = [7, 49, 302, 1469, 7361, 36768, 179740, 845931, 3963680, 18391564]
    assert perft(Position.start(GAME), 10) == counts


def test_perft_with_kings():
    assert perft(at(KINGS_ABOUT), 7) == [5, 38, 178, 1378, 5836, 40745, 197933]


@pytest.mark.parametrize("seed", range(4))
def test_games_agree_with_pydraughts(seed):
    board, king_moves = draughts.Board("english"), 0
    for position, move in random_game(seed):
        assert paths(position) == their_paths(board)
        assert at(board.fen).text() == position.text()
        king_moves += f"K{path_of(move)[0]}" in position.text()
        board.push(draughts.Move(board, steps_move=list(path_of(move))))
    assert king_moves


def test_forked_and_circular_captures_agree_with_pydraughts():
    rng = random.Random(0)
    for fen in [DIAMOND, RING, *(crowded_position(rng) for _ in range(40))]:
        position = at(fen)
        assert paths(position) == their_paths(draughts.Board("english", fen))
        slots = {move_slot(GAME.rules, position.state, move) for move in position.legal()}
        assert len(slots) == len(position.legal()) and max(slots) < GAME.move_slots
        assert len(set(names(position))) == len(slots)


def test_no_position_has_more_captures_than_there_is_room_for():
    """Jumps keep a piece on one of four lattices, which are mirror images of each other."""
    squares = [(row, column) for row in range(0, 8, 2) for column in range((row + 1) % 4, 8, 4)]
    jumps = [{a, b} for a, b in combinations(squares, 2) if np.abs(np.subtract(a, b)).max() == 2]

    def subsets(items):
        return [list(some) for size in range(len(items) + 1) for some in combinations(items, size)]

    def routes(square, left):
        onward = [jump for jump in left if square in jump]
        rests = (
            (*(jump - {square}), [other for other in left if other != jump]) for jump in onward
        )
        return sum(max(1, routes(*rest)) for rest in rests)

    most = max(
        sum(routes(king, [j for j in victims if not (j - {king}) & set(kings)]) for king in kings)
        for kings in subsets(squares)
        for victims in subsets([jump for jump in jumps if not jump <= set(kings)])
    )
    assert 4 * most == GAME.max_moves


def test_crowning_ends_a_capture():
    assert at("B:W26,27:B22", "22x31").text() == "W:W27:BK31"
    assert names(at("B:W26,27:BK22")) == ["22x24"]


def test_a_king_can_come_back_to_its_square():
    assert names(at(RING)) == ["2x11x18x9x2", "2x9x18x11x2"]
    assert at(RING, "2x2").text() == "W:W32:BK2"


@pytest.mark.parametrize("fen", ["W:W:B1", "W:W5:B1", "W:W29:B22,25"])
def test_a_side_with_no_move_loses(fen):
    position = at(fen)
    assert (position.legal(), position.places()) == ([], [0, 1])
    assert is_over(GAME.rules, position.state, position.history, np.zeros(0, np.int64))
    assert turned_round(position).places() == [1, 0]


def test_the_third_repetition_draws():
    there_and_back = ["1-5", "32-28", "5-1", "28-32"]
    assert at(TWO_KINGS, *there_and_back, *there_and_back[:3]).legal()
    position = at(TWO_KINGS, *there_and_back * 2)
    assert (position.legal(), position.places()) == ([], [0, 0])
    assert is_over(GAME.rules, position.state, position.history, np.zeros(0, np.int64))


def wander(fen, plies):
    """The FENs along a line of king moves in which nothing repeats or can be captured."""
    rng, position = random.Random(3), at(fen)
    line = [position.text()]
    while len(line) <= plies:
        after = position.copy()
        move = rng.choice(position.legal())
        after.play(move)
        is_safe = not any(map(captured_by, at(after.text()).legal()))
        if is_safe and f"K{path_of(move)[0]}" in line[-1] and after.text() not in line:
            position = after
            line.append(after.text())
    return position, line


def test_forty_moves_each_draw():
    position, line = wander("B:WK30,K31,K32:BK1,K2,K3", 80)
    assert (position.legal(), position.places()) == ([], [0, 0])
    assert not Position.parse(GAME, line[80], line[:80]).legal()
    assert Position.parse(GAME, line[80], line[1:80]).legal()


@pytest.mark.parametrize(("move", "is_over"), [("1-5", True), ("12-16", False)])
def test_a_mans_move_restarts_the_count(move, is_over):
    position = at("B:WK32:BK1,12")
    GAME.restore_counters(position.state, [position.state.copy()] * 79)
    position.play(position.parse_move(move))
    assert (not position.legal()) == is_over


def test_a_block_on_the_last_move_wins():
    position = at("B:W5:BK6")
    GAME.restore_counters(position.state, [position.state.copy()] * 79)
    position.play(position.parse_move("6-1"))
    assert position.places() == [0, 1]


def test_earlier_fens_restore_the_whole_state():
    line = []
    for position, _ in random_game(1):
        assert Position.parse(GAME, position.text(), line).state.tolist() == position.state.tolist()
        line.append(position.text())


@pytest.mark.parametrize(
    ("text", "fen"),
    [
        ("B:W21-32:B1-12", Position.start(GAME).text()),
        (" w : b k1 , 05 : w K30-32 . ", "W:WK30,K31,K32:BK1,5"),
        ('[FEN "W:W:BK4,"]', "W:W:BK4"),
        ("B:W21:B1:H0:F1", "B:W21:B1"),
    ],
)
def test_fen_as_people_write_it(text, fen):
    assert at(text).text() == fen


@pytest.mark.parametrize(
    ("fen", "problem"),
    [
        ("", "write the mover"),
        ("B:W21:W22", "write the mover"),
        ("B:W33:B1", "from 1 up to 32"),
        ("B:W24-21:B1", "from 1 up to 32"),
        ("B:W9:B9", "square 9 is given twice"),
        ("B:W2x:B1", "'2X' is no square"),
        ("B:W32:B1-13", "Black has more than 12"),
        ("B:W2:B1", "write K2"),
        ("B:W:B", "empty"),
    ],
)
def test_bad_fens(fen, problem):
    with pytest.raises(InputError, match=problem):
        at(fen)


@pytest.mark.parametrize("text", ["2x18", "2X9X18", "2-18", "2:9:18", " 02 x 18 ", "2 18", "2x18!"])
def test_spellings_of_a_capture(text):
    assert at("B:W6,14,32:B2", text).text() == "W:W32:B18"


def test_an_ambiguous_capture_needs_its_path():
    assert at(DIAMOND, "2x11x18").text() == "W:W6,14:B18"
    with pytest.raises(InputError, match=r"ambiguous\. Write 2x9x18 or 2x11x18"):
        at(DIAMOND, "2x18")


@pytest.mark.parametrize("text", ["2x9", "2x11x18", "3-8", "", "two"])
def test_illegal_moves_list_the_legal_ones(text):
    with pytest.raises(InputError, match=r"not legal here.*: 2x18\."):
        at("B:W6,14:B2,3", text)


def test_the_board_is_drawn_beside_its_numbers():
    rows = [row.split() for row in GAME.draw_board(at("B:WK3,6:B1,K8").state, 0).splitlines()]
    assert [" ".join(row) for row in rows[:2]] == ["b . W . | 1 2 3 4", ". w . B | 5 6 7 8"]


def view(state, seat):
    facts = np.zeros(GAME.max_active, np.int64)
    seen = [sorted(facts[: list_active(GAME.rules, state, seat, facts)].tolist())]
    for index, size in enumerate(GAME.feature_sets.values()):
        features = np.zeros(size, np.int64)
        write_features(GAME.rules, state, seat, index, features)
        seen.append(features.tolist())
    return [*seen, estimate(GAME.rules, state, seat)]


def test_both_colours_see_the_board_alike():
    for seed in range(10):
        for position, _ in random_game(seed):
            state, twin = at(position.text()).state, turned_round(position).state
            assert view(state, 0) == view(twin, 1) != view(state, 1) == view(twin, 0)


@pytest.mark.parametrize(
    ("fen", "leads"),
    [("B:W18,25,29:B15", (-2, 0)), ("B:W6,K14,32:B2", (0, 0)), ("B:W26,K5:B22", (0, 0))],
)
def test_exchanges_are_played_out(fen, leads):
    assert settled_leads(at(fen).state, 0) == leads


def test_safe_steps_are_those_after_which_the_piece_cannot_be_jumped():
    for position, _ in random_game(2):
        mover, legal, safe = position.turn, position.legal(), 0
        for move in legal:
            after = position.copy()
            after.play(move)
            safe += not victims(side_in(after.state, 1 - mover)) >> BIT_OF[path_of(move)[-1]] & 1
        sides = side_in(position.state, mover), side_in(position.state, 1 - mover)
        assert captured_by(legal[0]) or safe_steps(*sides) == safe
