"""What the games tell a person: why a move is on offer, what it does, and what inputs mean."""

import numpy as np
import pytest

from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.games.display.board import display_of
from ludogen.games.position import Position
from ludogen.games.registry import load_game


def told(spec, text):
    position = Position.parse(load_game(spec), text)
    display = display_of(position.game)
    return position, display.commentary(display.seat_names, position.turn)


@pytest.mark.parametrize(
    ("board", "prompt"),
    [
        ("a..../...../...../...../...EF w 6", "You rolled 6."),
        ("a..../...../...../...../...AE w 6", "You rolled 6, which is gone: move stone 5."),
        ("a..../...../...../...../...AE w 3", "You rolled 3, which is gone: move stone 1 or 5."),
    ],
)
def test_a_roll_is_explained(board, prompt):
    position, commentary = told("ewn", board)
    assert commentary.prompt(position) == prompt


@pytest.mark.parametrize(
    ("spec", "text", "move", "effect"),
    [
        ("checkers", "B:W17,K26:B13", "13x22x31", "captures 1 man and 1 king and crowns a king"),
        ("checkers", "W:W5:B12", "5-1", "crowns a king"),
        ("checkers", "W:WK5:B12", "5-1", None),
        ("ewn", "a..../...../...../...b./....A w 1", "e1-d2", "removes Black's 2"),
        ("switch", "QS,4C/7 9S ? 1", "QS", "makes the next player draw 5 cards"),
        ("switch", "QH,4C/7 9H ? 1", "QH", None),
        ("switch:players=3", "JH,4C/7/7 9H ? 1", "JH", "reverses the direction of play"),
        ("switch:rules=house", "7H,4H/7 9H ? 1", "7H", "lets you shed your hearts"),
    ],
)
def test_what_a_move_does(spec, text, move, effect):
    position, _ = told(spec, text)
    assert display_of(position.game).effect(position, position.parse_move(move)) == effect


@pytest.mark.parametrize(
    ("spec", "text", "move", "reason"),
    [
        ("checkers", "B:W17:B13", "13x22", "White runs out of pieces."),
        ("checkers", "B:W29:B22,K21", "21-25", "White runs out of moves."),
        ("ewn", "...../...../...../...b./....A w 1", "e1-d2", "Black runs out of stones."),
        ("ewn", "...../...../..A../...b./..... b 1", "d2-e1", "You reach e1."),
        ("switch", "4H/7 9H ? 1", "4H", "Seat 2 ends as the only one with cards."),
    ],
)
def test_why_a_game_ended(spec, text, move, reason):
    position, commentary = told(spec, text)
    position.play(position.parse_move(move))
    assert not position.legal()
    assert commentary.of_end(position) == reason


@pytest.mark.parametrize(
    "spec", ["ewn", "ewn:variant=backward-capture", "checkers", "crusher:size=4", "switch"]
)
def test_every_input_has_a_name_of_its_own(spec):
    game = load_game(spec)
    display = display_of(game)
    for feature_set, size in game.feature_sets.items():
        names = display.input_names(feature_set, 1)
        assert len(set(names)) == len(names) == size
    on_board = display.fact_maps(Position.start(game), 0)
    assert display.fact_groups(on_board, game.sparse_inputs).keys() == display.fact_names().keys()


@pytest.mark.parametrize(
    ("spec", "text", "expected"),
    [
        (
            "ewn",
            "...../...../..a../...A./..... w 1",
            ["Own stone at distance 3 from its goal; faces that move it: 6; that take it: 6"],
        ),
        (
            "checkers",
            "B:W30,31,K32:B1",
            ["Own men: 1", "Enemy kings: 1", "Lead in pieces: -2, with 4 to 6 on the board"],
        ),
        (
            "switch",
            "2H,4C/7 9H ? 1",
            [
                "Holds 2: matches the suit, 1 in its suit, single; it moves next",
                "Opponent 1: 7 held or due",
            ],
        ),
    ],
)
def test_true_facts_say_what_is_so(spec, text, expected):
    position, _ = told(spec, text)
    groups = display_of(position.game).fact_names().values()
    names = {fact: name for group in groups for fact, name in group.items()}
    features = SparseArchitecture(position.game).features(position.state[None], np.array([0]))
    count, *facts = features[0].tolist()
    assert set(expected) <= {names.get(fact) for fact in facts[:count]}
