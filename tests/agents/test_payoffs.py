"""Searches in games with payoffs, against brute force and OpenSpiel, and the figures on payoffs."""

import copy
import itertools
import statistics
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from payoff_tree import CHANCE, Tree

from ludogen.agents.analysis.opinion import Thinker
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.referee import payoffs_after
from ludogen.agents.learning.replay_buffer import TRACED
from ludogen.agents.learning.self_play import Style, lone_schedule, play_self
from ludogen.agents.luck import Judge
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.stats.payoffs import PayoffSums, TablePayoffs, mean_payoff
from ludogen.agents.stats.seatings import seatings_for
from ludogen.agents.tournaments.match import Match
from ludogen.games import Position, load_game
from ludogen.games.core.spec import format_spec
from ludogen.games.position import let_chance_act
from ludogen.games.records.record import Forfeit
from ludogen.games.rng import Stream, dice

TREE = Path(__file__).parents[1] / "support" / "payoff_tree.py"
KINDS = [(1, "shared"), (2, "shared"), (2, "opposed"), (2, "mixed"), (3, "opposed")]


def tree(seats, kind, **more):
    options = {"seats": seats, "kind": kind, **more}
    return load_game(format_spec(str(TREE), options)), Tree(**options)


def after(own, move):
    following = copy.deepcopy(own)
    following.play(move)
    return following


def expected(own, is_random=False):
    """Each seat's payoff under the best play of all, or under random play."""
    if not own.moves():
        return np.array(own.payoffs())
    options = [expected(after(own, move), is_random) for move in own.moves()]
    if is_random or own.turn() == CHANCE:
        return np.mean(options, axis=0)
    return max(options, key=lambda payoffs: payoffs[own.turn()])


def values(spec, position):
    found = Thinker().opinion(resolve_player(spec, position.game), position, 0)
    return {position.format_move(move): value for move, value in found.values}


def exact_values(own, is_random=False):
    return {str(move): expected(after(own, move), is_random)[own.turn()] for move in own.moves()}


@pytest.mark.parametrize("seats, kind", KINDS)
@pytest.mark.parametrize("jackpot", [0, 900])
def test_a_search_finds_the_exact_payoffs_even_far_beyond_the_range(seats, kind, jackpot):
    game, own = tree(seats, kind, jackpot=jackpot)
    for text, mover in [("start", own), ("start 0", after(own, 0))]:
        for spec in ("search:depth=4", "search:nodes=2000"):
            found = values(spec, Position.parse(game, text))
            assert found == pytest.approx(exact_values(mover), abs=0.002)


@pytest.mark.parametrize("seats, kind", KINDS)
def test_rollouts_give_the_mean_payoff_and_a_tree_search_the_best(seats, kind):
    game, own = tree(seats, kind, picks=3)
    start, best = Position.start(game), exact_values(own)
    assert values("mc:rollouts=1000", start) == pytest.approx(exact_values(own, True), abs=0.7)
    move, value = next(iter(values("mcts:simulations=4000,exploration=1", start).items()))
    assert move == max(best, key=best.get) and value == pytest.approx(best[move], abs=1)


@pytest.mark.parametrize("seats, kind", [(2, "shared"), (2, "opposed")])
def test_a_perfect_judge_finds_each_seats_luck_in_payoffs(seats, kind):
    game, own = tree(seats, kind)
    judge = Judge.of(game, resolve_player("search:depth=4", game).player(game))
    own, position = after(after(own, 1), 2), Position.parse(game, "start 1 2")
    luck = expected(after(own, 0)) - expected(own)
    assert judge.luck_of_roll(position, 0) == pytest.approx(luck, abs=0.002)


@pytest.mark.parametrize("seats, kind", KINDS)
def test_a_tally_of_payoffs_does_not_depend_on_the_jobs(seats, kind):
    game, own = tree(seats, kind)
    players = (resolve_player("random", game),) * max(2, seats)
    match = Match(game, players, 5, 0)
    whole = match.play(range(300), Context())
    cut = match.play(range(7), Context()) + match.play(range(7, 300), Context())
    assert (cut.digest, cut.payoffs.as_text()) == (whole.digest, whole.payoffs.as_text())
    mean = mean_payoff([TablePayoffs(range(len(players)), whole.payoffs, 300, 300)], 0)
    assert mean.value == pytest.approx(expected(own, True).mean(), abs=2 * mean.error)


def test_in_kuhn_poker_folding_the_lowest_card_pays():
    game = load_game("openspiel:kuhn_poker")
    for card, call in [(0, -2), (2, 2)]:
        position = Position.parse(game, f"start Deal:1 Deal:{card} Bet")
        let_chance_act(position, dice(0))
        assert values("mc:rollouts=20", position) == {"Pass": -1, "Bet": call}


def test_a_gammon_counts_double():
    game, records = load_game("openspiel:backgammon,scoring_type=enable_gammons"), []
    tally = Match(game, (resolve_player("random", game),) * 2, 1, 0).play(
        range(5), Context(), records
    )
    ends = [game.host.positions.of([*record.positions()][-1].state) for record in records]
    won = [end.returns()[number % 2] for number, end in enumerate(ends)]
    assert {abs(points) for points in won} == {1, 2}
    mean = mean_payoff([TablePayoffs((0, 1), tally.payoffs, 5, 5)], 0)
    assert mean.value == pytest.approx(statistics.mean(won))


def test_intervals_of_means_and_of_paired_leads_hold_the_truth():
    noise, held = np.random.default_rng(1), Counter()
    truths = {(0, None): 1.5, (0, 1): 1.5 - 0.5}
    for _ in range(400):
        tables = []
        for players in itertools.combinations(range(3), 2):
            skills = np.array([1.5, 0.5, -1])[list(players)]
            payoffs = skills + noise.normal(0, 5, (10, 1)) + noise.normal(0, 1, (10, 2))
            tables.append(TablePayoffs(players, PayoffSums.of(payoffs), 10, 10))
        for pair, truth in truths.items():
            mean, error = mean_payoff(tables, *pair)
            held[pair] += abs(mean - truth) <= error
    assert all(368 <= count <= 392 for count in held.values()), held


def test_one_table_gives_students_interval_of_the_paired_differences():
    payoffs = np.array([[3, 1], [10, 9], [-4, -7], [0.5, 0.5]])
    table = TablePayoffs((0, 1), PayoffSums.of(payoffs), 4, 4)
    error = 3.182 * statistics.stdev([2, 1, 3, 0]) / 2
    assert mean_payoff([table], 0, 1) == pytest.approx((1.5, error), rel=0.01)
    assert mean_payoff([table], 2) is None


@pytest.mark.parametrize("seats, games", [(2, 2), (4, 24), (5, 10), (6, 6)])
def test_seatings_give_everyone_each_seat_and_each_neighbour_equally(seats, games):
    seatings = seatings_for(seats)
    sitting = Counter(pair for row in seatings for pair in enumerate(row))
    following = Counter(pair for row in seatings for pair in itertools.pairwise(row))
    assert len(seatings) == games
    assert (len(sitting), len(following)) == (seats * seats, seats * (seats - 1))
    assert {*sitting.values(), *following.values()} == {games // seats}


def test_the_examples_of_fewer_games_are_a_prefix_even_with_two_views_of_each_position():
    architecture = SparseArchitecture(tree(2, "mixed")[0])
    player = NetworkPlayer.of(architecture, [architecture.random_genome(32, Stream())], 1)

    def targets(games):
        schedule = lone_schedule(architecture.game, games, 0, 1)
        return play_self(architecture, player, Style(0.1, 1, 1), schedule, Context())[:, TRACED]

    few, many = targets(5).tolist(), targets(10).tolist()
    assert few == many[: len(few)] and len(set(few)) > 2


def test_a_forfeit_pays_the_low_end_of_the_range():
    lapse = [Forfeit(1, "crashed")]
    assert payoffs_after(tree(2, "opposed")[0], lapse, None) == [10, -10]
    assert payoffs_after(tree(2, "shared")[0], lapse, None) == [-10, -10]
    assert payoffs_after(tree(3, "opposed")[0], lapse, [-3, 4, -1]) == [-3, -10, -1]
