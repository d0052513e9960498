"""The search within a limit of nodes or time."""

import signal
from dataclasses import replace

import local_runs
import numpy as np
import pytest
from in_process import answer, printed, refusal
from minimax import EXACT, after, move_values, samples, turns_of
from playing import first_players_score, match_of, records_of, tally_of

from ludogen.agents.arena.play import Context
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN, EstimateLeaf, leaf_value
from ludogen.agents.search.options import Limit, Tuning
from ludogen.agents.search.player import DeepeningPlayer
from ludogen.games.position import Position
from ludogen.games.registry import load_game

START = [Position.start(load_game("checkers"))]
UNEXTENDED = ("captures",)


def thought(player, positions, margin=0):
    told = []
    turns = replace(turns_of(positions), on_thoughts=lambda games, thoughts: told.append(thoughts))
    return player.values(turns, margin), told[0]


def to_depth(depth, *without):
    return DeepeningPlayer(EstimateLeaf(), Limit(depth=depth), Tuning(without=UNEXTENDED + without))


def minimax(position, depth):
    def leaf(state, seat):
        return leaf_value(EstimateLeaf(), position.game.rules, state, seat)

    return np.array(move_values(position, depth, leaf))


@pytest.mark.parametrize("without", [(), ("table",), ("scout", "probe"), ("history",)])
@pytest.mark.parametrize(("spec", "depth"), [("ewn", 3), ("checkers", 3), ("crusher:size=2", 2)])
def test_without_extensions_or_pruning_it_equals_expectiminimax(spec, depth, without):
    """The two count a win's distance differently, which shows in the last digits of a mean."""
    positions, player = samples(spec), to_depth(depth, *without)
    every, best = (thought(player, positions, margin)[0] for margin in (EXACT, 0))
    for position, found, bounds in zip(positions, every, best, strict=True):
        expected = minimax(position, depth)
        assert found[: len(expected)] == pytest.approx(expected, abs=100)
        assert expected[bounds[: len(expected)].argmax()] == pytest.approx(expected.max(), abs=100)


@pytest.mark.parametrize(
    ("spec", "depth", "idea"),
    [
        ("checkers", 9, "table"),
        ("checkers", 9, "history"),
        ("ewn", 5, "table"),
        ("ewn", 5, "probe"),
    ],
)
def test_an_idea_that_changes_no_value_saves_nodes(spec, depth, idea):
    middles = samples(spec)[::4]
    nodes = [thought(to_depth(depth, *off), middles)[1].nodes.sum() for off in ((), (idea,))]
    assert nodes[0] < nodes[1]


def test_captures_are_played_out_beyond_the_horizon():
    position = Position.parse(load_game("checkers"), "B:W23,26,30:B10,14,1")
    blunder = position.legal().index(position.parse_move("14-18"))
    careful = DeepeningPlayer(EstimateLeaf(), Limit(depth=1), Tuning())
    seen, unseen = (thought(player, [position], EXACT)[0][0] for player in (careful, to_depth(1)))
    assert seen[blunder] + PARTS_PER_LEAF_UNIT // 2 < unseen[blunder] == pytest.approx(0, abs=1)


def test_it_knows_a_draw_by_repetition_and_the_quickest_win():
    game, player = load_game("checkers"), DeepeningPlayer(EstimateLeaf(), Limit(3000), Tuning())
    repeated = after(Position.parse(game, "B:WK32:BK1,K2,K3"), "1-5 32-28 5-1 28-32 1-5 32-28")
    values = thought(player, [repeated], EXACT)[0][0, : len(repeated.legal())]
    assert values[repeated.legal().index(repeated.parse_move("5-1"))] == 0 < values.max()

    won = Position.parse(game, "B:W29:BK18,21")
    values, thoughts = thought(player, [won])
    length, *line = thoughts.lines[0].tolist()
    for move in line[:length]:
        won.play(move)
    assert (values[0, 0:4].max() > WIN, length, won.places()) == (True, 3, [0, 1])


@pytest.mark.parametrize("spec", ["ewn", "checkers"])
def test_a_limit_of_nodes_holds_and_games_do_not_depend_on_their_batch(spec):
    match, apart = match_of(spec, "search:nodes=300", "search:nodes=100,reduction=90"), []
    for deal in range(3):
        match.play(range(deal, deal + 1), Context(), apart)
    assert [game.moves for game in apart] == [game.moves for game in records_of(match, 3)]
    assert thought(match.players()[0], samples(spec))[1].nodes.max() == 300


def test_more_nodes_play_better():
    match = match_of("checkers", "search:nodes=3000", "search:nodes=60")
    assert first_players_score(tally_of(match, 10)) > 0.75


def test_every_kind_of_leaf_and_a_users_game(tmp_path):
    tree = local_runs.evolve(tmp_path / "run", generations=1).champion
    own_game = local_runs.EXAMPLES / "connect_four.py"
    for words in [(f"{tree}:nodes=30",), ("--game", own_game, "search:nodes=300")]:
        searching, plain = answer("match", *words, "random", "--games", 20)["players"]
        assert searching["nodes_per_move"] > 10 and plain["nodes_per_move"] is None
    assert searching["score"] > 0.8


def test_a_timed_match_says_that_it_cannot_be_repeated():
    words = ("match", "search:time=0.002", "search:nodes=50", "--games", 2)
    played = answer(*words)
    assert played["is_reproducible"] is False and "for a set time" in printed(*words)
    assert all(player["seconds_per_move"] > 0 for player in played["players"])
    assert answer("match", "search:nodes=50", "random", "--games", 2)["is_reproducible"] is True


def test_analyse_shows_the_search():
    found = answer("analyse", "--game", "checkers", "search:nodes=20000")
    assert found["nodes"] == 20000 and found["nodes_per_second"] > 0
    assert found["line"][0] == found["move"] and len(found["line"]) > 1 and found["depth"] > 3
    after(Position.start(load_game("checkers")), " ".join(found["line"]))


@pytest.mark.parametrize(
    "player", ["search:time=9999", "search:depth=32", "mcts:time=9999", "mc:rollouts=1000000000"]
)
def test_ctrl_c_interrupts_a_search(player):
    thinker, turns = match_of("checkers", player, "random").players()[0], turns_of(START)
    thinker.lightest().choose(turns)
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            thinker.choose(turns)
    finally:
        signal.signal(signal.SIGALRM, usual)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("analyse search:nodes=0", "nodes should be greater"),
        ("analyse search:time=0", "time should be greater"),
        ("analyse search:time=1e9", "time should be less"),
        ("analyse champion:nodes=99999999999999999999", "nodes should be less"),
        ("analyse search:futility=5", "needs a limit"),
        ("analyse --game switch search:nodes=9", "hidden"),
        ("analyse --game checkers --position W:W5:B1 search:nodes=9", "game is over"),
        ("analyse mcts:simulations=0", "simulations should be greater"),
        ("analyse mcts:net=simple", "should name a network"),
        ("analyse mcts:policy=race", "too slow for rollouts"),
        ("evolve --set strength.opponent=search:time=1", "cannot have the opponent"),
    ],
)
def test_bad_input_is_named(words, cause):
    assert cause in refusal(*words.split())
