import numpy as np
import pytest
from in_process import answer
from minimax import samples
from playing import first_players_score, match_of, records_of, tally_of, turn_in

from ludogen.agents.arena.play import Context
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.search.leaves import WIN
from ludogen.games.interface import redeal
from ludogen.games.position import Position


def player_of(spec, player):
    return match_of(spec, player, "random").players()[0]


@pytest.mark.parametrize(
    ("spec", "player", "deals", "least"),
    [
        ("ewn", "mcts:simulations=100", 100, 0.75),
        ("ewn", "mcts:simulations=30,policy=simple", 100, 0.75),
        ("checkers", "mcts:simulations=100", 5, 0.85),
    ],
)
def test_it_beats_chance(spec, player, deals, least):
    assert first_players_score(tally_of(match_of(spec, player, "random"), deals)) > least


@pytest.mark.parametrize("seats", [3, 4])
def test_it_plays_among_more_seats_and_the_batch_changes_no_move(seats):
    match = match_of(f"switch:players={seats}", "mcts:simulations=10", *["random"] * (seats - 1))
    alone, among_others = records_of(match, 1), records_of(match, 2)
    assert alone and [game.moves for game in alone] == [
        game.moves for game in among_others[: len(alone)]
    ]


def test_it_proves_a_win_and_stops():
    found = answer("analyse", "--game", "checkers", "--position", "B:W29:BK18,21", "mcts")
    assert (found["move"], found["moves"][0]["value"]) == ("18-22", 1) and found["nodes"] < 100


def test_values_near_the_end_are_the_odds_of_the_dice():
    position = "...../.A.../...../..ba./..... w 1"
    assert answer("analyse", "mcts", "--position", position)["move"] == "b4-a5"
    position = "...../...../..A../.b.a./..... w 1"
    found = answer("analyse", "mcts:simulations=30000,exploration=4", "--position", position)
    exact = answer("analyse", "search:depth=8", "--position", position)
    assert found["moves"][0]["value"] == pytest.approx(exact["moves"][0]["value"], abs=0.08)


def test_it_cannot_see_hidden_cards():
    player, compared = player_of("switch", "mcts:simulations=50"), 0
    for position in samples("switch"):
        other = position.copy()
        redeal(position.game.rules, other.state, position.turn, 1)
        compared += other.state.tolist() != position.state.tolist()
        count = len(position.legal())
        ours, theirs = (player.values(turn_in(deal), 0)[0, :count] for deal in (position, other))
        assert ours.tolist() == theirs.tolist()
    assert compared


class Counting(CpuEvaluator):
    def __init__(self):
        self.sizes = []

    def evaluate(self, bank, networks, features):
        self.sizes.append(len(networks))
        return super().evaluate(bank, networks, features)


def test_the_leaves_of_many_games_go_in_one_batch_and_change_no_move():
    match = match_of("ewn", "mcts:simulations=12,net=champion", "random")
    evaluator, gathered = Counting(), []
    match.play(range(150), Context(evaluator), gathered)
    assert max(evaluator.sizes) > 100
    assert [game.moves for game in gathered[:20]] == [game.moves for game in records_of(match, 10)]


def test_trees_share_the_simulations():
    player = player_of("checkers", "mcts:simulations=100,trees=3")
    turns = turn_in(Position.start(samples("checkers")[0].game))
    whole = player.totals(turns, range(3))
    parts = player.totals(turns, range(1)) + player.totals(turns, range(1, 3))
    assert whole.counts[0].sum() == 100 and np.array_equal(whole.counts, parts.counts)
    assert abs(player.values_from(turns, whole)[0, :7]).max() <= WIN


def test_a_time_limit_is_not_cut_into_more_trees_than_it_can_grow():
    player = player_of("checkers", "mcts:time=0.01,trees=100000")
    assert player.samples == 10
    turns = turn_in(Position.start(samples("checkers")[0].game))
    # Trees whose time has passed are left out, but the first always runs a simulation.
    hurried = player.timed(1e-9)
    assert hurried.totals(turns, range(1000)).counts[0].sum() == 1
