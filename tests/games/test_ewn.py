import random
import re

import numpy as np
import pyspiel
import pytest
from ewn_model import START, mirrored, random_positions, successors, winner
from playing import match_of

from ludogen.agents.arena.play import Context, play_games
from ludogen.games.authoring.perft import perft
from ludogen.games.core.errors import InputError
from ludogen.games.ewn import Ewn
from ludogen.games.interface import (
    CHANCE,
    FULL_SCALE,
    estimate,
    list_active,
    move_slot,
    write_features,
)
from ludogen.games.position import Position

GAME = Ewn()
VARIANTS = ["standard", "black-hole", "backward-capture"]
FACE = FULL_SCALE // 6


def at(text, variant="standard"):
    return Position.parse(Ewn(variant=variant), text)


def children(position):
    found = {}
    for move in position.legal():
        child = position.copy()
        child.play(move)
        assert position.format_move(move) not in found
        found[position.format_move(move)] = child
    return found


def features(position, seat, name):
    sizes = position.game.feature_sets
    out = np.zeros(sizes[name], np.int16)
    write_features(position.game.rules, position.state, seat, list(sizes).index(name), out)
    return out.tolist()


def facts(position, seat):
    out = np.zeros(position.game.max_active, np.int64)
    return out[: list_active(position.game.rules, position.state, seat, out)].tolist()


def test_perft_of_the_start():
    assert perft(at(START), 5) == [18, 324, 6162, 117369, 2328378]


def test_the_first_mover_wins_a_little_more_than_half_of_random_games():
    match = match_of("ewn", "random", "random")
    schedule = match.schedule(range(100_000))
    places = play_games(GAME, match.players(), schedule, Context()).places
    assert (places.sum(axis=1) == 1).all()
    assert (places[:, 0] == 0).mean() == pytest.approx(0.532, abs=0.004)


def test_each_side_is_shuffled_onto_its_corner():
    starts = [Position.start(GAME, key).text() for key in range(8000)]
    layout = str.maketrans("ABCDEFabcdef", "AAAAAAaaaaaa")
    assert {text[:29].translate(layout) + text[29:] for text in starts} == {
        "aaa../aa.../a...A/...AA/..AAA w -"
    }
    assert len({text[:13] for text in starts}) == len({text[13:] for text in starts}) == 720
    assert len(set(starts)) > 7800


def open_spiel_rows(state):
    letters = {"w": " ABCDEF", "b": " abcdef"}
    cells = [
        "." if side == "_" else letters[side][int(number)]
        for side, number in re.findall(r"\|([wb_])([1-6_])\|", str(state))
    ]
    return "/".join("".join(cells[row : row + 5]) for row in range(0, 25, 5))


def test_moves_and_results_equal_open_spiels():
    oracle, chooser = pyspiel.load_game("einstein_wurfelt_nicht"), random.Random(1)
    for _ in range(150):
        theirs = oracle.new_initial_state()
        for _ in "bw":
            theirs.apply_action(chooser.choice(theirs.legal_actions()))
        ours = at(f"{open_spiel_rows(theirs)} w -")
        while not theirs.is_terminal():
            die = chooser.randrange(6)
            theirs.apply_action(die)
            ours.play(ours.parse_move(str(die + 1)))
            # OpenSpiel seats White second.
            assert ours.turn == 1 - theirs.current_player()
            expected = {
                open_spiel_rows(child): child for child in map(theirs.child, theirs.legal_actions())
            }
            actual = {child.text().split()[0]: child for child in children(ours).values()}
            assert actual.keys() == expected.keys(), ours.text()
            chosen = chooser.choice(sorted(actual))
            ours, theirs = actual[chosen], expected[chosen]
        assert ours.legal() == []
        assert ours.places() == [int(result < 0) for result in reversed(theirs.returns())]


@pytest.mark.parametrize("variant", VARIANTS)
def test_random_games_follow_an_independent_model(variant):
    for position in random_positions(Ewn(variant=variant), 100):
        text = position.text()
        assert at(text, variant).state.tolist() == position.state.tolist()
        if winner(text):
            assert position.legal() == []
            assert position.places() == [side != winner(text) for side in "wb"]
        elif position.turn == CHANCE:
            assert list(children(position)) == list("123456")
        else:
            actual = {name: child.text() for name, child in children(position).items()}
            assert actual == successors(text, variant)


@pytest.mark.parametrize(
    ("variant", "text", "moves"),
    [
        ("standard", START.replace("-", "1"), "e3-d4 e3-e4 e3-d3"),
        ("standard", START.replace("w -", "b 3"), "c5-d4 c5-c4 c5-d5"),
        # The next higher or lower stone, however far each is from the roll.
        ("standard", "a..A./...../...../F..../..... w 2", "d5-c5 a2-a3"),
        ("standard", "a..A./...../...../B..../..... w 6", "a2-a3"),
        ("standard", "a..E./...../...../F..../..... w 1", "d5-c5"),
        ("standard", "...../...../..Aa./.bB../..... w 1", "c3-b4 c3-c4 c3-b3"),
        ("black-hole", "a..../...../...../...A./..... w 1", "d2-c3 d2-d3 d2-c2"),
        ("backward-capture", "...../...../..A../...../a.... w 1", "c3-b4 c3-c4 c3-b3"),
        (
            "backward-capture",
            "...../...../..Aa./.bB../..... w 1",
            "c3-b4 c3-c4 c3-b3 c3-d3 c3-b2 c3-c2",
        ),
    ],
)
def test_legal_moves_by_example(variant, text, moves):
    assert set(children(at(text, variant))) == set(moves.split())


@pytest.mark.parametrize(
    ("variant", "before", "move", "after", "places"),
    [
        ("standard", "a..../...../..B../...A./.....", "d2-c3", "a..../...../..A../", None),
        ("standard", "a...b/.A.../...../...../.....", "b4-a5", "A...b/...../...../", [0, 1]),
        ("standard", "...../...../..a../...A./.....", "d2-c3", "...../...../..A../", [0, 1]),
        ("black-hole", "a...B/...../...../...A./.....", "d2-c3", "a...B/...../...../", None),
        ("black-hole", "a..../...../...../...A./.....", "d2-c3", "a..../...../...../", [1, 0]),
        (
            "backward-capture",
            "...../.A.../..a../...../.....",
            "b4-c3",
            "...../...../..A../",
            [0, 1],
        ),
    ],
)
def test_captures_and_endings_by_example(variant, before, move, after, places):
    child = children(at(f"{before} w 1", variant))[move]
    assert child.text() == f"{after}...../..... b -"
    assert (None if child.legal() else child.places()) == places


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the rows, the mover and the die"),
        (START.removesuffix(" -"), "the rows, the mover and the die"),
        ("abc../de.../f...A/...BC w 1", "five rows of five"),
        ("abc.../de../f...A/...BC/..DEF w 1", "five rows of five"),
        (START.replace("F", "G"), "'G' is no stone"),
        (START.replace("F", "A"), "A stands on the board twice"),
        (START.replace("w", "x"), "w or b"),
        (START.replace("-", "0"), "1 to 6"),
        (START.replace("-", "7"), "1 to 6"),
        (START.replace("-", "12"), "1 to 6"),
        ("A..../...../...../...../....a w -", "both sides"),
        ("...../...../...../...../..... w -", "both sides"),
        ("." * 5000, "at most"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_position_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        at(text)


def test_no_stone_may_stand_in_the_black_hole():
    with pytest.raises(InputError, match="black hole"):
        at("a..../...../..A../...../..... w 1", "black-hole")


def test_a_position_may_have_any_spacing_and_a_capital_mover():
    assert at(" abc../de.../f...A/...BC/..DEF \t W  -\r\n").text() == START


@pytest.mark.parametrize("typed", ["e3-d4", " E3-D4\n", "e3d4", "e3 d4", "e3 - d4", "E3xD4"])
def test_a_move_is_read_as_people_type_it(typed):
    position = at(START.replace("-", "1"))
    assert position.format_move(position.parse_move(typed)) == "e3-d4"


@pytest.mark.parametrize("typed", ["d2-c3", "e3-c5", "e3", "", "1"])
def test_an_illegal_move_is_refused_with_the_legal_ones(typed):
    with pytest.raises(InputError, match="e3-d4, e3-e4, e3-d3"):
        at(START.replace("-", "1")).parse_move(typed)


def test_the_board_is_drawn_with_its_coordinates():
    lines = GAME.draw_board(at(START).state, None).splitlines()
    assert (lines[0], lines[4], lines[5]) == ("5  a b c . .", "1  . . D E F", "   a b c d e")


@pytest.mark.parametrize("variant", VARIANTS)
def test_both_seats_see_a_position_alike(variant):
    game = Ewn(variant=variant)
    for position in random_positions(game, 10):
        mirror = at(mirrored(position.text()), variant)
        for seat in range(2):
            for name in game.feature_sets:
                seen = features(position, seat, name)
                assert seen == features(mirror, 1 - seat, name)
                assert max(map(abs, seen)) <= FULL_SCALE
            assert facts(position, seat) == facts(mirror, 1 - seat)
        assert estimate(game.rules, position.state, 0) == estimate(game.rules, mirror.state, 1)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_moves_input_marks_the_slots_of_the_legal_moves(variant):
    game = Ewn(variant=variant)
    for position in random_positions(game, 10):
        if position.turn != CHANCE:
            slots = [move_slot(game.rules, position.state, move) for move in position.legal()]
            marked = np.flatnonzero(features(position, position.turn, "moves"))
            assert marked.tolist() == sorted(slots)


# Each leader is a step from its goal, where an enemy stone that it attacks attacks it too.
STANDOFF = "c..../.A.../...../...e./....D w 2"


def test_the_raw_inputs_by_example():
    board = dict(enumerate(features(at(STANDOFF), 0, "board")))
    expected = {0: -7000, 6: 5000, 18: -9000, 24: 8000, 25: 2 * FACE}
    assert {cell: value for cell, value in board.items() if value} == expected
    gone = [-FULL_SCALE] * 2
    white = [7500, 7500, *gone, *gone, 0, 0, *gone, *gone]
    black = [*gone, *gone, 0, 0, *gone, 7500, 7500, *gone]
    assert features(at(STANDOFF), 0, "positions") == [*white, *black, 2 * FACE]


def test_the_derived_inputs_by_example():
    def stone(faces, steps_to_go, attacking_faces):
        return [faces * FACE, 2000 * (5 - steps_to_go), attacking_faces * FACE]

    def summary(threat, at_risk):
        return [2 * FACE, 7500, 200 * threat, 50 * at_risk, 3 * FACE]

    gone = [0, 0, 0]
    white = summary(3 * 8 + 5, 3 * 8 * 4 + 5 * 3) + stone(3, 1, 4) + 2 * gone + stone(5, 4, 3)
    black = summary(4 + 3 * 8, 4 * 3 + 3 * 8 * 5) + 2 * gone + stone(4, 4, 3) + gone
    expected = white + 2 * gone + black + stone(3, 1, 5) + gone
    assert features(at(STANDOFF), 0, "derived") == expected
