import math
import random
from functools import cache

import numpy as np
import pytest

from ludogen.games.authoring.checking import check_game
from ludogen.games.authoring.perft import perft
from ludogen.games.core.errors import InputError
from ludogen.games.crusher.board import IMAGES, ROOM
from ludogen.games.crusher.inputs import COUNTS
from ludogen.games.interface import (
    estimate,
    is_capture,
    is_over,
    list_active,
    list_facts,
    move_slot,
    search_key,
    state_hash,
)
from ludogen.games.position import Position
from ludogen.games.registry import load_game


@cache
def lines(size):
    """Each cell's slides, and its jumps with the cell crossed, from distances in the plane."""
    points = []
    for row in range(2 * size - 1):
        length = size + min(row, 2 * size - 2 - row)
        points += [(column - (length - 1) / 2, row * 3**0.5 / 2) for column in range(length)]

    def at(cell, distance):
        gaps = (math.dist(points[cell], point) for point in points)
        return {other for other, gap in enumerate(gaps) if math.isclose(gap, distance)}

    slides = [at(cell, 1) for cell in range(len(points))]
    return [
        (near, {far: min(near & slides[far]) for far in at(cell, 2)})
        for cell, near in enumerate(slides)
    ]


def model_moves(game, board, mover, seen):
    """The boards that the legal moves lead to, by name."""
    classic = game.rule_set == "classic"
    if board.count(mover) < (game.size if classic else 1):
        return {}
    found = {}
    for origin, (slides, jumps) in enumerate(lines(game.size)):
        if board[origin] != mover:
            continue
        targets = [cell for cell in slides if board[cell] == "-"]
        for cell, crossed in jumps.items():
            if board[cell] != mover and (board[crossed] == mover or not classic):
                targets.append(cell)
        for target in targets:
            cells = list(board)
            cells[origin], cells[target] = "-", mover
            if "".join(cells) not in seen:
                found[f"{origin + 1}-{target + 1}"] = "".join(cells)
    return found


def names(position):
    return sorted(map(position.format_move, position.legal()))


def over(position):
    spare = np.zeros(position.game.max_moves, np.int64)
    return is_over(position.game.rules, position.state, position.history, spare)


def after(position, moves):
    for move in moves.split():
        position.play(position.parse_move(move))
    return position


def random_game(game, seed):
    position, chooser = Position.start(game), random.Random(seed)
    while legal := position.legal():
        yield position
        position.play(chooser.choice(legal))
    yield position


@pytest.mark.parametrize(
    ("options", "start", "nodes"),
    [
        ("size=2", "WW---BB w", [6, 24, 128, 630, 2658, 10290, 46860]),
        ("size=3", "WWW-WW-------BB-BBB w", [20, 372, 7892, 162548]),
        ("size=4", "WWWW-WWW---WW-----------BB---BBB-BBBB w", [32, 998, 36642]),
        ("size=3,rules=classic", "WWW-WW-------BB-BBB w", [14, 184, 2618, 36230]),
        ("size=4,rules=classic", "WWWW-WWW---------------------BBB-BBBB w", [18, 324, 6984]),
    ],
)
def test_reference_values(options, start, nodes):
    game = load_game(f"crusher:{options}")
    assert Position.start(game).text() == start
    assert perft(Position.start(game), len(nodes)) == nodes
    assert perft(Position.parse(game, start), len(nodes)) == nodes


@pytest.mark.parametrize(
    ("options", "games", "shuns_captures"),
    [
        ("size=2", 60, False),
        ("size=2", 60, True),
        ("size=3", 10, False),
        ("size=3", 2, True),  # long enough to fill the filter
        ("size=3,rules=classic", 10, False),
        ("size=4,rules=classic", 2, False),
        *((f"size={size},max_plies=400", 1, False) for size in (4, 5, 6, 7)),
        *((f"size={size},max_plies=400,rules=classic", 1, False) for size in (5, 6, 7)),
    ],
)
def test_games_follow_the_model(options, games, shuns_captures):
    game = load_game(f"crusher:{options}")
    for seed in range(games):
        position, chooser = Position.start(game), random.Random(seed)
        board, seen = position.text()[:-2], set()
        for ply in range(game.rules.max_plies + 1):
            mover, other = ("WB", "BW")[ply % 2]
            seen.add(board)
            moves = model_moves(game, board, mover, seen)
            assert position.text() == f"{board} {mover.lower()}"
            assert estimate(game.rules, position.state, 0) == board.count("W") - board.count("B")
            if not moves or ply == game.rules.max_plies:
                break
            assert names(position) == sorted(moves)
            assert not over(position)
            quiet = [move for move in moves if moves[move].count(other) == board.count(other)]
            move = chooser.choice(sorted(quiet if quiet and shuns_captures else moves))
            board = moves[move]
            after(position, move)
        assert over(position) and not position.legal()
        assert position.places() == ([0, 0] if moves else [mover == "W", mover == "B"])


@pytest.mark.parametrize("options", ["size=2", "size=3", "rules=classic", "size=7,max_plies=60"])
def test_conforms(options):
    assert check_game(load_game(f"crusher:{options}"), games=3) == []


def test_the_last_ply_draws_unless_it_wins():
    game = load_game("crusher:size=2,max_plies=1")
    assert after(Position.parse(game, "W-----B w"), "1-2").places() == [0, 0]
    assert after(Position.parse(game, "W-----B w"), "1-7").places() == [0, 1]
    assert not Position.parse(game, "-W----B b", ["W-----B w"]).legal()
    assert load_game("crusher").rules.max_plies == 1000


def test_a_board_is_banned_whoever_was_to_move():
    game = load_game("crusher:size=2")
    free = names(Position.parse(game, "W----B- w"))
    for mover in "wb":
        position = Position.parse(game, "W----B- w", [f"-W---B- {mover}"])
        assert set(free) - set(names(position)) == {"1-2"}


def test_a_side_whose_moves_all_repeat_loses():
    earlier = ["-W---B- b", "--W--B- b", "---W-B- b", "-----BW b"]
    position = Position.parse(load_game("crusher:size=2"), "W----B- w", earlier)
    assert over(position) and not position.legal()
    assert position.places() == [1, 0]


def test_the_hash_is_of_the_board_alone():
    game, hashes = load_game("crusher"), {}
    for position in random_game(game, 1):
        board, found = position.text()[:-2], state_hash(game.rules, position.state)
        assert hashes.setdefault(found, board) == board
        assert position.history[-1] == found
        for mover in "wb":
            assert state_hash(game.rules, Position.parse(game, f"{board} {mover}").state) == found


def test_earlier_positions_restore_the_state_and_the_history():
    game, texts = load_game("crusher"), []
    for position in random_game(game, 2):
        restored = Position.parse(game, position.text(), texts)
        assert restored.state.tolist() == position.state.tolist()
        assert restored.history.tolist() == position.history.tolist()
        texts.append(position.text())


@pytest.mark.parametrize("options", ["size=3", "size=6,rules=classic,max_plies=80"])
def test_both_seats_look_alike_to_a_network(options):
    game = load_game(f"crusher:{options}")

    def view(position):
        facts = np.zeros(game.max_active, np.int64)
        count = list_active(game.rules, position.state, position.turn, facts)
        slots = [move_slot(game.rules, position.state, move) for move in position.legal()]
        assert len(set(slots)) == len(slots)
        return sorted(facts[:count].tolist()), sorted(slots)

    for position in random_game(game, 3):
        text = position.text()
        turned = (text[-3::-1] + text[-2:]).translate(str.maketrans("WBwb", "BWbw"))
        assert view(Position.parse(game, text)) == view(Position.parse(game, turned))


@pytest.mark.parametrize("size", [3, 7])
def test_the_boards_symmetries_keep_its_lines(size):
    images = IMAGES[size * ROOM :][: len(lines(size))].T.tolist()
    assert len({*map(tuple, images)}) == 12
    for image in images:
        for cell, (near, _) in enumerate(lines(size)):
            assert {image[other] for other in near} == lines(size)[image[cell]][0]


def test_the_history_facts_are_alike_for_all_images_of_a_position():
    game, seen = load_game("crusher"), set()
    for image in IMAGES[3 * ROOM :][:19].T:
        cells = "".join("W-WW--B------B---B-"[cell] for cell in image)
        facts = np.zeros(game.max_active, np.int64)
        count = list_facts(game.rules, Position.parse(game, f"{cells} w").state, 0, 0, facts)
        seen.add(frozenset(facts[:count].tolist()))
    assert [len(facts) for facts in seen] == [10]


def count_fresh(size, board, piece, seen):
    """A side's fresh moves, and its first piece's fresh cells."""
    own = [cell for cell, letter in enumerate(board) if letter == piece]
    enemies = [cell for cell, letter in enumerate(board) if letter not in (piece, "-")]
    attacked = {cell for enemy in enemies for cell in lines(size)[enemy][1]}

    def is_fresh(origin, target):
        after = list(board)
        after[origin], after[target] = "-", piece
        return board[target] == "-" and target not in attacked and "".join(after) not in seen

    moves = [(origin, target) for origin in own for way in lines(size)[origin] for target in way]
    cells = [(own[0], target) for target in range(len(board))]
    return [sum(is_fresh(*move) for move in group) for group in (moves, cells)]


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("pieces", [1, 2])
def test_the_history_facts_count_what_is_still_fresh(size, pieces):
    game, rng, missed = load_game(f"crusher:size={size}"), random.Random(size), []
    start = f"{'W' * pieces}{'-' * (game.rules.cells - 2 * pieces)}{'B' * pieces} w"
    for _ in range(10):
        position, seen = Position.parse(game, start), set()
        while len(seen) < 60 and (moves := quiet_moves(position)):
            board, seat = position.text().split()[0], rng.randrange(2)
            seen.add(board)
            own, enemy = (count_fresh(size, board, piece, seen) for piece in ("WB", "BW")[seat])
            kinds = {3: own[0], 5: own[1], 4: enemy[0], 6: enemy[1]}
            kinds = kinds if pieces == 1 else {1: own[0], 2: enemy[0]}
            kinds[0] = math.isqrt(len(seen) - 1) // 2
            facts = np.zeros(game.max_active, np.int64)
            facts = facts[1 + 2 * pieces : list_facts(game.rules, position.state, seat, 0, facts)]
            told = dict(divmod(fact - game.sparse_inputs, COUNTS) for fact in facts.tolist())
            assert told.keys() == kinds.keys() and told[0] == kinds[0]
            missed += [min(count, COUNTS - 1) - told[kind] for kind, count in kinds.items()]
            position.play(rng.choice(moves))
    assert min(missed) == 0
    # The filter takes up to 1.5% of new boards for old ones.
    assert np.mean(missed) < 0.1


def quiet_moves(position):
    rules, state = position.game.rules, position.state
    return [move for move in position.legal() if not is_capture(rules, state, move)]


@pytest.mark.parametrize(("others", "keys"), [("--", 2), ("WB", 1)])
def test_a_search_tells_apart_two_ways_to_a_board_only_in_a_duel(others, keys):
    game, found = load_game("crusher"), set()
    for way in (4, 5):
        position = Position.parse(game, f"W------{others[0]}---{others[1]}------B w")
        for move in (f"1-{way}", "19-18", f"{way}-9", "18-17"):
            position.play(position.parse_move(move))
        found.add(search_key(game.rules, position.state))
    assert len(found) == keys


def test_text_as_people_type_it():
    position = Position.parse(load_game("crusher"), " www/-ww-/----- -bb- bbb  W ")
    assert position.text() == "WWW-WW-------BB-BBB w"
    assert {position.parse_move(text) for text in ("1-4", " 1 - 4", "1 4", "1X4")} == {3}
    with pytest.raises(InputError, match="not legal"):
        position.parse_move("1-2")


@pytest.mark.parametrize(
    ("options", "text", "reason"),
    [
        ("size=2", "", "mover"),
        ("size=2", "WW---BB", "mover"),
        ("size=2", "WW---BB x", "mover"),
        ("size=2", "WW-.-BB w", "no piece"),
        ("size=3", "WW---BB w", "19 cells, not 7"),
        ("size=2", "WWW--BB w", "at most 2"),
        ("size=2", "------- w", "both sides"),
        ("rules=classic", "WW---------------BB w", "both sides"),
    ],
)
def test_bad_positions(options, text, reason):
    with pytest.raises(InputError, match=reason):
        Position.parse(load_game(f"crusher:{options}"), text)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("size=1", "size"),
        ("size=8", "size"),
        ("size=2,rules=classic", "does not fit"),
        ("rules=clasic", "classic"),
        ("max_plies=0", "max_plies"),
    ],
)
def test_bad_options(options, reason):
    with pytest.raises(InputError, match=reason):
        load_game(f"crusher:{options}")
