from dataclasses import replace

import numpy as np
import pytest
from playing import match_of, records_of, tally_of

from ludogen.agents.arena.play import Context
from ludogen.agents.stats.evidence import seat_scores
from ludogen.cluster import api


def test_a_match_gives_the_results_by_seat_and_the_length_of_its_recorded_games():
    match = match_of("ewn", "simple", "random")
    records, tally = records_of(match, 100), tally_of(match, 100)
    for seat, (score, error) in enumerate(seat_scores(tally)):
        assert score == pytest.approx(np.mean([own.places[seat] == 0 for own in records]))
        assert 0.01 < error < 0.07
        wins = sum(own.places[seat] == 0 for own in records[seat::2])
        assert tally.by_seat[0, seat].tolist() == [wins, 0, 100 - wins, 2 * wins]

    result = api.match(["simple", "random"], games=200, workers=0)
    assert [(own.player, own.seat) for own in result.by_seat[:2]] == [("simple", 0), ("simple", 1)]
    assert sum(own.wins for own in result.by_seat[:2]) == result.players[0].wins
    assert result.seat_scores[0] == pytest.approx(
        np.mean([own.score for own in result.by_seat[::2]])
    )
    assert result.mean_length == pytest.approx(tally.plies / 200, rel=0.1)


def test_games_that_were_not_counted_by_seat_leave_the_seats_unknown():
    match = match_of("ewn", "simple", "random")
    old = replace(tally_of(match, 10), by_seat=None, seat_squares=None)
    assert seat_scores(old) == seat_scores(old + match.play(range(10, 20), Context())) == []
