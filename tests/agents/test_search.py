import random

import numpy as np
import pytest
from local_runs import EXAMPLES
from minimax import EXACT, MARGINS, after, assert_agrees, move_values, samples, turns_of

from ludogen.agents.players.ewn_race import race_leaf
from ludogen.agents.search.alphabeta import batched_search, search
from ludogen.agents.search.leaves import WIN, EstimateLeaf, leaf_value
from ludogen.agents.search.network_player import evaluate_moves
from ludogen.games.interface import state_hash, write_features
from ludogen.games.position import Position
from ludogen.games.registry import load_game


def noise(game):
    """A leaf with no ties, no order, and no likeness between the two seats' views."""
    return lambda state, seat: state_hash(game.rules, state) // (seat + 1) % (2 * WIN) - WIN


def judge_by(leaf, asked=None):
    def judge(states, seats, owners):
        if asked is not None:
            asked.extend(owners.tolist())
        return np.array([leaf(*pair) for pair in zip(states, seats.tolist(), strict=True)])

    return judge


def check_search(positions, depth, leaf):
    rules = positions[0].game.rules
    expected = [
        move_values(position, depth, lambda state, seat: leaf_value(leaf, rules, state, seat))
        for position in positions
    ]
    for margin in MARGINS:
        assert_agrees(search(turns_of(positions), depth, leaf, margin), expected, margin)
    return expected


@pytest.mark.parametrize(
    ("spec", "depth"),
    [
        ("ewn", 1),
        ("ewn", 3),
        ("ewn:variant=black-hole", 2),
        ("crusher", 3),
        ("crusher:rules=classic", 3),
        ("crusher:size=2", 5),
        ("checkers", 4),
    ],
)
def test_search_equals_expectiminimax(spec, depth):
    expected = check_search(samples(spec), depth, EstimateLeaf())
    sizes = [abs(value) for values in expected for value in values]
    assert min(sizes) < WIN < max(sizes), "some games should end within the horizon, and some not"


def test_the_race_leaf():
    check_search(samples("ewn"), 3, race_leaf())
    check_search(samples("ewn")[1:2], 4, race_leaf())


def test_rolls_that_can_follow_each_other_without_end_are_cut_off():
    """In Pig a 7 passes the dice to the other seat, which must roll and may get a 7 too."""
    game = load_game(f"{EXAMPLES / 'pig.py'}:goal=12")
    position = Position.parse(game, "start 10")
    values = search(turns_of([position]), 2, EstimateLeaf(), EXACT)[0]
    roll = values[position.legal().index(position.parse_move("roll"))]
    # Any roll but a 7 wins at once, and after a 7 the game seldom ends so soon.
    assert roll == pytest.approx(WIN * 30 / 36, rel=0.01)


def test_a_draw_by_length_within_the_horizon():
    ahead = Position.parse(load_game("crusher:max_plies=3"), "WWW---------------B w")
    assert check_search([ahead], 2, EstimateLeaf())[0][0] > 0
    assert check_search([ahead], 3, EstimateLeaf())[0][0] == 0


def test_banned_boards_change_the_values():
    game = load_game("crusher:size=2")
    # After 1-2, each of Black's moves would bring back one of these.
    earlier = ["BW----- w", "-WB---- w", "-W-B--- w", "-W--B-- w", "-W---B- w"]
    trapped, free = (Position.parse(game, "W-----B w", lines) for lines in (earlier[::-1], []))
    move = trapped.legal().index(trapped.parse_move("1-2"))
    for depth in (1, 2, 3):
        values = check_search([trapped, free], depth, EstimateLeaf())
        assert values[0][move] == WIN + depth > values[1][move]


def test_the_losing_side_finds_a_third_repetition():
    game = load_game("checkers")
    shuffle = "1-5 32-28 5-1 28-32 1-5 32-28"
    repeated = after(Position.parse(game, "B:WK32:BK1,K2,K3"), shuffle)
    fresh = Position.parse(game, repeated.text())
    values = check_search([repeated, fresh], 3, EstimateLeaf())
    move = repeated.legal().index(repeated.parse_move("5-1"))
    assert values[0][move] == 0 < values[1][move]


@pytest.mark.parametrize(("spec", "deepest"), [("ewn", 3), ("crusher:size=2", 4)])
def test_judged_searches_equal_expectiminimax(spec, deepest):
    positions, leaf = samples(spec), noise(load_game(spec))
    turns = turns_of(positions)
    for depth in range(1, deepest + 1):
        expected = [move_values(position, depth, leaf) for position in positions]
        for margin in MARGINS:
            assert_agrees(batched_search(turns, depth, judge_by(leaf), margin), expected, margin)
        if depth == 1:
            assert_agrees(evaluate_moves(turns, judge_by(leaf)), expected, EXACT)


@pytest.mark.parametrize("spec", ["ewn", "crusher"])
def test_no_result_depends_on_the_rest_of_the_batch(spec):
    positions, leaf = samples(spec), noise(load_game(spec))

    def judge(turns):
        """Gives each game other values, so that a leaf credited to the wrong one shows."""
        return lambda *leaves: judge_by(leaf)(*leaves) // (1 + turns.games[leaves[2]])

    whole = turns_of(positions)
    for run in (
        lambda turns: search(turns, 3, EstimateLeaf(), 0),
        lambda turns: batched_search(turns, 2, judge(turns), 0),
        lambda turns: evaluate_moves(turns, judge(turns)),
    ):
        backwards = run(whole.subset(whole.games[::-1]))[::-1]
        for index, (position, row) in enumerate(zip(positions, run(whole), strict=True)):
            count, alone = len(position.legal()), run(whole.subset(np.array([index])))[0]
            assert row[:count].tolist() == alone[:count].tolist()
            assert row[:count].tolist() == backwards[index, :count].tolist()


def test_leaves_that_outgrow_their_room_are_valued_in_pieces(monkeypatch):
    monkeypatch.setattr("ludogen.agents.search.network_player._MOST_LEAF_BYTES", 0)
    positions, leaf, sizes = samples("ewn"), noise(load_game("ewn")), []

    def judge(states, seats, owners):
        sizes.append(len(states))
        return judge_by(leaf)(states, seats, owners)

    expected = [move_values(position, 1, leaf) for position in positions]
    assert_agrees(evaluate_moves(turns_of(positions), judge), expected, EXACT)
    assert len(sizes) > 1 and max(sizes) <= positions[0].game.max_moves


def unordered_leaves(position, depth, leaf):
    """The leaves that plain alpha-beta asks for, with the moves as listed and ties kept exact."""
    asked = []

    def negamax(node, depth, alpha, beta, slack=0):
        legal = node.legal()
        if not legal:
            places = node.places()
            return (places[1 - node.turn] - places[node.turn]) * (WIN + 1 + depth)
        if depth == 0:
            asked.append(node)
            return -leaf(node.state, 1 - node.turn)
        for move in legal:
            child = node.copy()
            child.play(move)
            alpha = max(alpha, -negamax(child, depth - 1, -beta, -alpha) - slack)
            if alpha >= beta:
                break
        return alpha

    negamax(position, depth, -EXACT, EXACT, slack=1)
    return len(asked)


def cell_values(game, seed):
    """A leaf like an untrained network's, for which listing the captures first is no help."""
    worth = np.array(random.Random(seed).sample(range(-100, 100), game.rules.cells))

    def leaf(state, seat):
        board = np.zeros(len(worth), np.int64)
        write_features(game.rules, state, 0, 0, board)
        return int(board @ worth) // 10 * (1 - 2 * seat)

    return leaf


def test_ordering_the_moves_saves_leaves():
    positions, asked, unordered = samples("crusher")[::4], [], 0
    for seed in range(4):
        leaf = cell_values(load_game("crusher"), seed)
        batched_search(turns_of(positions), 4, judge_by(leaf, asked), 0)
        unordered += sum(unordered_leaves(position, 4, leaf) for position in positions)
    assert len(asked) < 0.8 * unordered
