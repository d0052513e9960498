"""The parts of a playtest, against what is known."""

import numpy as np
import pytest
from designs import Hex, Nim, Noughts, Purses, Rolls

from ludogen.agents.playtests.balance import Balancer
from ludogen.agents.playtests.course import NOBODY, _lead_summary, _leaders
from ludogen.agents.playtests.figures import VariantGames
from ludogen.agents.playtests.solver import solve
from ludogen.agents.tuning.ranges import Range
from ludogen.games.registry import load_game


def solved(game, most_moves=40_000):
    rows = solve(load_game(game), most_moves)
    return rows["value"], dict(zip(rows["moves"], rows["values"], strict=True))


def test_perfect_play_draws_noughts_and_crosses_after_any_first_move():
    assert solved(Noughts) == ([0.5], dict.fromkeys("012345678", 0.5))


def test_the_first_seat_wins_hex_from_the_middle_row_or_the_short_diagonal():
    value, moves = solved(Hex)
    assert value == [1]
    assert {move for move in moves if moves[move]} == {"0,2", "1,0", "1,1", "1,2", "2,0"}


@pytest.mark.parametrize(("first", "second"), [(4, 4), (5, 2), (1, 6)])
def test_the_second_seat_wins_nim_only_from_equal_heaps(first, second):
    value, moves = solved(Nim(first, second))
    assert value == [first != second]
    levelling = {f"{int(second > first)},{abs(first - second)}"} if first != second else set()
    assert {move for move in moves if moves[move]} == levelling


def test_dice_and_payoffs_are_solved_but_not_several_rivals_or_too_many_positions():
    # With a lead of 3, the first seat loses 3 of the 36 rolls and ties 3.
    assert solved(Rolls)[0] == [pytest.approx(31.5 / 36)]
    assert solved(Purses(1)) == ([8], {"1": 1, "2": 2, "4": 4, "8": 8})
    assert solved(Purses(3))[0] == solved(Noughts, 100)[0] == []


def test_positions_that_differ_only_in_their_rewards_so_far_are_solved_apart():
    value, moves = solved("openspiel:cliff_walking,width=3,height=2,horizon=5")
    assert (value, moves) == ([-4], {"RIGHT": -100, "UP": -4, "LEFT": -5, "DOWN": -5})


def test_a_lead_lasts_until_another_seat_is_clearly_ahead():
    values = [0, 0, 500, -500, -100, 100, -600, 600, -900, 900]
    notes = np.array([(ply % 2, 3, value) for ply, value in enumerate(values)])
    leaders = _leaders(notes, 2, is_estimated=False)
    assert leaders.tolist() == [NOBODY] * 2 + [0] * 4 + [1] * 4
    assert _lead_summary(leaders, 1)[:2] == (1, 0.6)
    assert _lead_summary(leaders, 0)[:2] == (2, 1.0)


def test_a_game_with_dice_is_never_said_to_be_surely_without_luck():
    first_seat = np.array([0, 1, 1, 0] * 20)
    twins = {"scores": np.column_stack([first_seat, 1 - first_seat])}
    luck, error = VariantGames({"twins": twins}, ["random"], True, False)._luck()
    assert luck == 0 < error


def test_one_game_repeated_at_six_seats_shows_no_gain_from_thinking():
    rows = {"scores": np.tile(np.linspace(0, 1, 6), (60, 1)), "hashes": np.zeros(60, np.int64)}
    gain, _ = VariantGames({}, ["random"], False, False)._gain(rows)
    assert gain == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("high", "fair", "spread", "allowed"),
    [(10, 3, 0.01, 0), (10, 7, 2, 0), (100, 37, 0.01, 0), (100, 71, 10, 3), (10.0, 6.5, 2, 0.5)],
)
def test_the_search_finds_a_planted_fair_value(high, fair, spread, allowed):
    random, played = np.random.default_rng(0), []

    def play(number, candidates, games):
        played.append(games * len(candidates))
        leads = [
            fair - own["komi"] + np.rint(random.normal(0, spread, games)) for own in candidates
        ]
        return [(1 + np.sign(np.column_stack([lead, -lead]))) / 2 for lead in leads]

    for seed in range(3):
        balancer = Balancer((Range("komi", type(high)(0), high),), 10, seed)
        values, trials = balancer.search(play)
        assert abs(values["komi"] - fair) <= allowed
        assert sum(trial.games for trial in trials) == balancer.total_games
    assert sum(played) == 3 * balancer.total_games
