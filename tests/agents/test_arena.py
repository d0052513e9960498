from collections import Counter
from itertools import pairwise, permutations

import numpy as np
import pytest
from playing import match_of, moves_of, records_of, tally_of

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.schedule import Opening
from ludogen.agents.stats.tally import EXACT_DISTINCT, Tally
from ludogen.agents.tournaments import match as matches
from ludogen.games.ewn import Ewn
from ludogen.games.position import Position
from ludogen.games.rng import draw_many

EWN = ("ewn", "simple", "random")
CHECKERS = ("checkers", "random:name=A", "random:name=B")
SWITCH = ("switch:players=3", "random:name=A", "random:name=B", "random:name=C")


def summary(tally):
    counts = (tally.deal_points, tally.duels, tally.products, tally.game_hashes)
    return tally.digest, [column.tolist() for column in counts]


@pytest.mark.parametrize("table", [EWN, CHECKERS], ids=lambda table: table[0])
def test_whole_games_in_one_kernel_equal_lockstep_play(table):
    match = match_of(*table)
    # Recording needs every move, so it plays in lockstep.
    in_lockstep = match.play(range(50), Context(), records=[])
    assert summary(tally_of(match, 50)) == summary(in_lockstep)


@pytest.mark.parametrize(
    "table", [EWN, CHECKERS, ("ewn", "mc:rollouts=2", "simple")], ids=["ewn", "checkers", "mc"]
)
def test_results_do_not_depend_on_how_deals_are_cut(table, monkeypatch):
    match = match_of(*table)
    whole = summary(tally_of(match, 40))
    parts = [match.play(range(*ends), Context()) for ends in pairwise([0, 1, 8, 33, 40])]
    assert summary(sum(reversed(parts), Tally.empty(2))) == whole
    monkeypatch.setattr(matches, "batch_size", lambda game: 6)
    assert summary(tally_of(match, 40)) == whole
    apart = match.play_apart([range(*ends) for ends in pairwise([0, 1, 8, 33, 40])], Context())
    assert list(map(summary, apart)) == list(map(summary, parts))
    assert tally_of(match_of(*table, key=2), 40).digest != whole[0]


def test_both_games_of_a_pair_meet_the_same_stones_and_dice():
    records = records_of(match_of(*EWN), 20)
    for first, second in zip(records[::2], records[1::2], strict=True):
        assert first.players == second.players[::-1] == ("simple", "random")
        assert first.start.text() == second.start.text()
        dice = zip(moves_of(first, by_chance=True), moves_of(second, by_chance=True), strict=False)
        assert all(roll == other for roll, other in dice)
        assert first.moves != second.moves
    assert len({moves_of(record, by_chance=True)[:8] for record in records[::2]}) == 20


def test_without_chance_both_games_of_a_pair_share_a_random_opening():
    match = match_of(*CHECKERS)
    openings = [record.moves[: match.opening_plies] for record in records_of(match, 20)]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) > 15


def test_every_seating_is_played_equally_often_on_the_same_deal():
    records = records_of(match_of(*SWITCH), 4)
    games = Counter((record.start.text(), record.players) for record in records)
    starts = {start for start, _ in games}
    assert len(starts) == 4
    assert games == {(start, seating): 1 for start in starts for seating in permutations("ABC")}


@pytest.mark.parametrize("table", [EWN, CHECKERS, SWITCH], ids=lambda table: table[0])
def test_recorded_games_replay_to_the_results_that_were_tallied(table):
    match, records = match_of(*table), []
    tally = match.play(range(8), Context(), records)
    results = {entrant.name: [0, 0, 0] for entrant in match.entrants}
    for record in records:
        position = record.start.copy()
        for move in record.moves:
            assert move in position.legal()
            position.play(move)
        assert (position.legal(), tuple(position.places())) == ([], record.places)
        for name, place in zip(record.players, record.places, strict=True):
            results[name][2 if place else record.places.count(0) > 1] += 1
    assert tally.results.tolist() == list(results.values())
    assert tally.plies == sum(len(moves_of(record, by_chance=False)) for record in records)


def test_a_tally_knows_who_came_ahead_of_whom():
    match, records = match_of(*SWITCH), []
    tally = match.play(range(8), Context(), records)
    places = np.array(
        [[game.places[game.players.index(name)] for name in "ABC"] for game in records]
    )
    duels = 1 + np.sign(places[:, None, :] - places[:, :, None]) - np.eye(3, dtype=int)
    assert tally.duels.tolist() == duels.sum(axis=0).tolist()
    points = duels.sum(axis=2).reshape(8, 6, 3).sum(axis=1)
    assert tally.products.tolist() == (points.T @ points).tolist()


def test_points_count_the_seats_behind_and_half_of_those_level():
    places = np.array([[0, 1, 2], [0, 0, 0], [1, 0, 1], [0, 2, 0]])
    points = Outcomes(places, np.zeros(4), np.zeros(4)).points()
    assert points.tolist() == [[4, 2, 0], [2, 2, 2], [1, 4, 1], [3, 0, 3]]


def test_distinct_games_are_counted():
    ending = Position.parse(Ewn(), "...../..A../...../..a../..... w -")
    match = match_of(*EWN, openings=(Opening(tuple(ending.state.tolist())),))
    distinct = {moves_of(record, by_chance=False) for record in records_of(match, 100)}
    tally = tally_of(match, 100)
    assert tally.distinct_is_exact
    assert 3 < tally.distinct_games == len(distinct) < 100


def test_distinct_games_are_estimated_past_the_limit():
    def tally(games):
        game_hashes = draw_many(1, np.arange(games.start, games.stop) % (2 * EXACT_DISTINCT))
        outcomes = Outcomes(
            np.tile([0, 1], (len(games), 1)), np.ones_like(game_hashes), game_hashes
        )
        return Tally.of(games.start, np.array([[0, 1], [1, 0]]), outcomes)

    cuts = [0, 1000, EXACT_DISTINCT + 1000, 3 * EXACT_DISTINCT]
    total = sum((tally(range(*ends)) for ends in pairwise(cuts)), Tally.empty(2))
    assert not total.distinct_is_exact
    assert total.distinct_games == pytest.approx(2 * EXACT_DISTINCT, rel=0.006)
    assert total.distinct_games == tally(range(cuts[-1])).distinct_games
