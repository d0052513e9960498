import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from playing import match_of, records_of

from ludogen.agents.analysis.opinion import opinion
from ludogen.agents.analysis.parallel import Forecast, Question, forecast, spread
from ludogen.agents.arena.play import Context, OpenGames
from ludogen.agents.arena.player import Turns, ValuingPlayer
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.workers import LocalWorkers
from ludogen.games.interface import CHANCE

CHAMPIONS = Path(__file__).parents[2] / "champions"
THINKERS = [
    ("ewn", "mc:rollouts=23,policy=simple"),
    ("switch:players=3", "mc:rollouts=7"),
    ("ewn", "race:depth=3"),
    ("checkers", "level:n=8"),
    ("crusher:max_plies=40", "search:depth=3"),
    ("ewn", f"{CHAMPIONS / 'ewn.json'}:depth=3"),
]


class Shuffling(LocalWorkers):
    """Cuts work anywhere, and has any number of jobs under way at once."""

    def __init__(self):
        super().__init__()
        self.random, self.jobs = np.random.default_rng(1), 0

    def fan_out(self, work):
        units, under_way = work.units, []
        while units or under_way:
            if units and (not under_way or self.random.integers(2)):
                size = int(self.random.integers(1, 4))
                under_way.append(work.job_for(units[:size]))
                units, self.jobs = units[size:], self.jobs + 1
            else:
                yield under_way.pop(0)(Context())


def table(spec, player):
    return match_of(spec, player, *["random"] * (1 + ("players=3" in spec)))


def always_spread(match, workers):
    return spread(match.entrants[0], match.game, lambda asked: asked.answer(workers), 0)


@pytest.mark.parametrize(("spec", "player"), THINKERS, ids=lambda text: text[-20:])
def test_a_spread_player_plays_the_same_games(spec, player):
    match, workers = table(spec, player), Shuffling()
    substitutes = (always_spread(match, workers), *match.players()[1:])
    expected = [record.moves for record in records_of(match, 2)]
    assert [
        game.moves for game in records_of(replace(match, substitutes=substitutes), 2)
    ] == expected
    assert workers.jobs > 20


@pytest.mark.parametrize(("spec", "player"), THINKERS, ids=lambda text: text[-20:])
def test_a_spread_player_has_the_same_opinions(spec, player):
    match, workers = table(spec, player), Shuffling()
    own, deputy = match.players()[0], always_spread(match, workers)
    record = records_of(match, 1)[0]
    for key, (position, _) in enumerate(zip(record.positions(), record.moves[:16], strict=False)):
        if position.turn != CHANCE:
            turns = Turns.of(position, key, CpuEvaluator())
            expected = opinion(own, turns, 10**8)
            assert opinion(deputy, turns, 10**8) == expected
            assert expected.move == expected.values[0][0] == own.choose(turns)[0]
    assert workers.jobs > 5


def test_values_found_first_cut_short_the_search_of_later_moves():
    match = table("ewn", "race:depth=4")
    batch, games = OpenGames.of(match.game, (), match.schedule(range(8))).batch, np.arange(16)
    turns = Turns(match.game, batch, games, 0 * games, CpuEvaluator())
    exact = match.players()[0].values(turns, 10**9)
    found = Question(match.entrants[0], turns, 0, Forecast(100, exact)).answer(LocalWorkers())
    bounds = 0
    for turn in games:
        own, true = (values[turn, : len(turns.legal(turn))] for values in (found, exact))
        assert (own >= true).all() and ((own == own.max()) == (true == true.max())).all()
        bounds += (own > true).sum()
    assert bounds > 0


@dataclass(frozen=True)
class Clocked(ValuingPlayer):
    """Takes three times as long at each level, by a clock of its own."""

    level: int
    clock: list

    def values(self, turns, margin):
        self.clock[0] += 0.001 * 3**self.level

    def lighter(self):
        return replace(self, level=self.level - 1) if self.level else None


@pytest.mark.parametrize("level", [4, 7, 20])
def test_a_forecast_is_right_and_costs_little(level, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "thread_time", lambda: clock[0])
    seconds = forecast(Clocked(level, clock), None, 0, patience=8).seconds
    assert seconds == pytest.approx(0.001 * 3**level)
    assert clock[0] < min(0.6 * seconds, 1.2)
