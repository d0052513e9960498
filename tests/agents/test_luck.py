import numpy as np
import pytest
from local_runs import EXAMPLES
from minimax import after
from playing import first_players_score, match_of, records_of, tally_of

from ludogen.agents.arena.outcomes import PARTS_PER_POINT
from ludogen.agents.arena.play import Context
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.luck import Judge, play_judged
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import random_sparse_genome
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.players.registry import champion_file_of
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.stats.evidence import evidence_of_first
from ludogen.agents.stats.ranking import lead_in_errors
from ludogen.agents.stats.tally import Tally
from ludogen.agents.workers import LocalWorkers
from ludogen.games.interface import CHANCE
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

EWN = load_game("ewn")
SHIPPED = Champion.from_bytes(champion_file_of("ewn").read_bytes(), EWN, "champion")
NETWORKS, GOOD = SHIPPED.architecture, SHIPPED.genome
# It is as sure of itself as the champion, but takes each fact for another.
BAD = np.concatenate([GOOD[: NETWORKS.inputs][::-1], GOOD[NETWORKS.inputs :]])
SCORING = Scoring(NETWORKS, 1, 0, (resolve_player("simple", EWN),), key=5)


def judge_of(genome):
    return Judge.of(EWN, NetworkPlayer.of(NETWORKS, [genome], 1))


def rolls_in(record):
    steps = zip(record.positions(), record.moves, strict=False)
    return [(position.copy(), move) for position, move in steps if position.turn == CHANCE]


@pytest.mark.parametrize("genome", [GOOD, BAD], ids=["good", "bad"])
def test_the_luck_of_a_roll_adds_up_to_nothing_over_its_outcomes(genome):
    judge, largest = judge_of(genome), 0
    for position, _ in rolls_in(records_of(match_of("ewn", "simple", "random"), 1)[0]):
        luck = np.array([judge.luck_of_roll(position, face) for face in position.legal()])
        parts = np.rint(PARTS_PER_POINT * luck).astype(int)
        assert not parts.sum(axis=0).any()
        assert not parts.sum(axis=1).any()
        largest = max(largest, parts.max())
    assert largest > PARTS_PER_POINT // 20


def test_a_games_luck_is_that_of_the_rolls_in_its_record():
    match, judge = match_of("ewn", "simple", "random"), judge_of(GOOD)
    outcomes = play_judged(EWN, match.players(), match.schedule(range(2)), Context(), judge)
    for record, luck in zip(records_of(match, 2), outcomes.luck, strict=True):
        by_roll = [judge.luck_of_roll(*roll) for roll in rolls_in(record)]
        assert np.sum(by_roll, axis=0) == pytest.approx(luck / PARTS_PER_POINT)


def test_rolls_that_can_follow_each_other_without_end_are_judged_without_bias():
    """In Pig a 7 passes the dice to the other seat, which must roll and may get a 7 too."""
    game = load_game(f"{EXAMPLES / 'pig.py'}:goal=12")
    judge = Judge.of(game, resolve_player("mc:rollouts=1", game).player(game))
    rolling = after(Position.parse(game, "start 4"), "roll")
    assert rolling.turn == CHANCE
    luck = np.array([judge.luck_of_roll(rolling, outcome) for outcome in rolling.legal()])
    assert luck.any() and luck.mean(axis=0) == pytest.approx([0, 0], abs=1 / PARTS_PER_POINT)


def shares(scoring, deals):
    return scoring.play([GOOD], range(deals), LocalWorkers())[0, 0] / scoring.most_points


def test_a_good_judge_leaves_the_mean_score_and_little_of_its_noise():
    plain, adjusted = shares(SCORING, 600), shares(SCORING.without_luck(GOOD), 600)
    assert adjusted.var() < plain.var() / 5
    assert adjusted.mean() == pytest.approx(plain.mean(), abs=3 * plain.std() / 600**0.5)


def test_a_bad_judge_adds_noise_but_no_bias():
    luck = shares(SCORING, 2000) - shares(SCORING.without_luck(BAD), 2000)
    assert luck.std() > 0.1
    assert abs(luck.mean()) < 3 * luck.std() / 2000**0.5


def test_points_without_luck_are_integers_that_no_cut_changes():
    scoring = SCORING.without_luck(resolve_player("champion", EWN))
    workers = LocalWorkers()
    together = scoring.play([BAD, GOOD], range(30), workers)
    apart = [scoring.play([GOOD], deals, workers)[0] for deals in (range(7), range(7, 30))]
    assert together.dtype == np.int64
    assert np.array_equal(together[1], np.concatenate(apart, axis=1))
    assert np.array_equal(
        together, SCORING.without_luck(GOOD).play([BAD, GOOD], range(30), workers)
    )


def test_a_title_match_without_luck_promotes_only_the_better_network():
    def wins_title(challenger, holder):
        scoring = SCORING.against([holder]).without_luck(GOOD)
        points = scoring.play([challenger], range(40), LocalWorkers())[0, 0]
        return lead_in_errors(points - scoring.most_points // 2) >= 3

    assert wins_title(GOOD, BAD)
    assert not wins_title(BAD, GOOD)
    assert not wins_title(GOOD, GOOD)


@pytest.mark.parametrize("name", ["checkers", "switch"])
def test_scoring_stays_plain_where_no_roll_has_other_outcomes(name):
    game = load_game(name)
    scoring = Scoring(SparseArchitecture(game), 1, 0, (), key=5)
    assert scoring.without_luck(random_sparse_genome(game.sparse_inputs, 32, Stream())) is scoring


@pytest.mark.parametrize("genome", [GOOD, BAD], ids=["good", "bad"])
def test_intervals_without_luck_hold_the_true_score_95_times_in_100(genome):
    match, size = match_of("ewn", "simple", "simple:keep=6", key=2), 20
    truth = first_players_score(tally_of(match_of("ewn", "simple", "simple:keep=6"), 50_000))
    schedule = match.schedule(range(200 * size))
    outcomes = play_judged(EWN, match.players(), schedule, Context(), judge_of(genome))
    parts = (outcomes[start : start + 2 * size] for start in range(0, len(schedule.luck), 2 * size))
    estimates = [evidence_of_first(Tally.of(0, match.seatings, part)).estimate() for part in parts]
    scores = np.array([found.adjusted_score for found in estimates])
    assert scores.mean() == pytest.approx(truth, abs=3 * scores.std() / 200**0.5 + 0.003)
    errors = [found.adjusted_error for found in estimates]
    assert 0.92 <= np.mean(abs(scores - truth) <= errors) <= 0.985
