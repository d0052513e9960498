"""A tuning: rounds of candidates against the opponents, and then a test on fresh games."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from ludogen.agents.arena.outcomes import PARTS_PER_POINT
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.stakes import is_shared, payoff_span
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.stats.elo import student_95
from ludogen.agents.stats.payoffs import PAYOFF_PARTS
from ludogen.agents.stats.seatings import games_in_deal
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.match import Match, facing
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.tuning.population import FittedPopulation, TuningRound, founders
from ludogen.agents.tuning.ranges import Range, Values, with_values
from ludogen.agents.workers import Job, Work, Workers
from ludogen.games.core.jit import Array
from ludogen.games.rng import Stream, key_for

# The rounds get at most this share of the games, and the final test gets the rest.
_SEARCH_PERCENT = 85
_FEWEST_CANDIDATES, _CANDIDATES_AN_OPTION = 16, 4
_FEWEST_BLOCKS, _MOST_BLOCKS = 8, 64


@dataclass(frozen=True)
class TrialResult:
    """The points that a candidate took in some trials, and any forfeits in them."""

    points: int = 0
    """In parts of a point or a payoff, and without their luck if there is a judge."""

    most_points: int = 0
    """The points for winning every game. With payoffs, those for a mean payoff of 1."""

    forfeits: int = 0
    """The games forfeited by anyone at the table."""

    first_forfeit: str | None = None

    @classmethod
    def of(cls, match: Match, tally: Tally) -> "TrialResult":
        """Return the result of a match's first player."""
        if sums := tally.adjusted_payoffs or tally.payoffs:
            points, most = sums.totals[0], PAYOFF_PARTS
        else:
            counts = tally.deal_points[0].tolist()
            plain = PARTS_PER_POINT * sum(points * count for points, count in enumerate(counts))
            points = int(tally.adjusted.points[0]) if tally.adjusted else plain
            most = PARTS_PER_POINT * (len(counts) - 1)
        reasons = (f"{match.entrants[row.player].name} {row.reason}" for row in tally.forfeits)
        forfeits = sum(row.games for row in tally.forfeits)
        return cls(points, most * tally.deals, forfeits, next(reasons, None))

    def __add__(self, other: "TrialResult") -> "TrialResult":
        points = self.points + other.points, self.most_points + other.most_points
        first = self.first_forfeit or other.first_forfeit
        return TrialResult(*points, self.forfeits + other.forfeits, first)

    @property
    def score(self) -> float:
        """The share of the points, from 0 to 1, or the mean payoff."""
        return self.points / self.most_points


class Block(NamedTuple):
    """Some deals of the final test, played with the best values and with the middle ones."""

    best: TrialResult
    middle: TrialResult
    deals: int


class Gain(NamedTuple):
    """What the best values score above the middle of the ranges, on the same deals."""

    best_score: float
    middle_score: float
    gain: float
    gain_error: float
    """The half-width of the gain's 95% interval."""


def gain_of(blocks: Sequence[Block], width: float = 1) -> Gain:
    """Estimate the gain from three blocks or more. A deal's scores span about this `width`."""
    best = sum((block.best for block in blocks), TrialResult())
    middle = sum((block.middle for block in blocks), TrialResult())
    gain, deals = best.score - middle.score, sum(block.deals for block in blocks)
    gaps = [block.deals * (block.best.score - block.middle.score - gain) for block in blocks]
    # One more deal is taken to have gone wholly one way, since unseen is not impossible.
    squares = width * width + math.fsum(gap * gap for gap in gaps) * len(blocks) / (len(blocks) - 1)
    error = student_95(len(blocks) - 1) * math.sqrt(squares) / deals
    return Gain(best.score, middle.score, gain, error)


def no_gain(blocks: Sequence[Block]) -> Gain:
    """Return the gain of best values that are the middle ones. Only luck parts their scores."""
    score = sum((block.best + block.middle for block in blocks), TrialResult()).score
    return Gain(score, score, 0.0, 0.0)


@dataclass(frozen=True)
class Tuner:
    """Plans a tuning within its budget of games, and plays its rounds and its final test."""

    field: Tournament
    """Its entrants are the player at the middle of its ranges, and then the opponents."""

    ranges: tuple[Range, ...]
    games: int
    """The budget, for the rounds and the test together."""

    @property
    def candidates(self) -> int:
        """The number of candidates in a round."""
        return max(_FEWEST_CANDIDATES, _CANDIDATES_AN_OPTION * len(self.ranges))

    @property
    def games_a_deal(self) -> int:
        """The games that a candidate plays in one deal against every opponent."""
        game = self.field.game
        games = 1 if is_shared(game) else games_in_deal(game.seats, False)
        return games * (len(self.field.entrants) - 1)

    @property
    def fewest_games(self) -> int:
        """The smallest budget that allows one round and the test."""
        return (self.candidates + 2 * _FEWEST_BLOCKS) * self.games_a_deal

    @cached_property
    def round_deals(self) -> list[int]:
        """Each round's number of deals. A larger budget only adds rounds, so a tuning can go on."""
        budget, played, deals = self.games // self.games_a_deal, 0, []
        most = min(budget * _SEARCH_PERCENT // 100, budget - 2 * _FEWEST_BLOCKS) // self.candidates
        # Early rounds are short, to narrow the search soon; later ones grow, to be few.
        while played + (more := max(min(1 + played // 6, 32), played // 50)) <= most:
            deals.append(more)
            played += more
        return deals

    @cached_property
    def test_blocks(self) -> list[range]:
        """The final test's deals, in blocks: as many as the rounds leave games for."""
        deals = (self.games // self.games_a_deal - self.candidates * sum(self.round_deals)) // 2
        count = min(deals, _MOST_BLOCKS)
        return [range(*ends) for ends in pairwise(deals * at // count for at in range(count + 1))]

    def values_at(self, position: Array) -> Values:
        """Return the options' values at a position, whose coordinates go from 0 to 1."""
        shares = zip(self.ranges, position.tolist(), strict=True)
        return {option.name: option.at(share) for option, share in shares}

    def play_round(
        self, index: int, population: FittedPopulation | None, workers: Workers
    ) -> tuple[TuningRound, TrialResult]:
        """Breed round `index` from `population`, or start afresh without one, and play it.

        Returns the round, and the sum of its candidates' results.
        """
        stream, deals = Stream(self.field.seed, "breeding", index), self.round_deals[index]
        if population is None:
            positions = founders(self.candidates, len(self.ranges), stream)
        else:
            positions = population.offspring(stream)
        trials = [
            _Trial(candidate, match, range(deals))
            for candidate, position in enumerate(positions)
            for match in self._matches(self._entrant(self.values_at(position)), "round", index)
        ]
        results = _play_trials(trials, workers)
        low, width = payoff_span(self.field.game)
        scores = (np.array([result.score for result in results]) - low) / width
        return TuningRound(positions, scores, deals), sum(results, TrialResult())

    def play_test(self, best: Values, blocks: Sequence[range], workers: Workers) -> list[Block]:
        """Play these blocks of fresh deals with the `best` values, and with the middle ones."""
        trials = [
            _Trial(2 * block + side, match, deals)
            for block, deals in enumerate(blocks)
            for side, entrant in enumerate([self._entrant(best), self.field.entrants[0]])
            for match in self._matches(entrant, "test", len(self.round_deals))
        ]
        results = _play_trials(trials, workers)
        return list(map(Block, results[::2], results[1::2], map(len, blocks)))

    def warm_up(self) -> None:
        """Compile or load the kernels of every match."""
        for match in self._matches(self.field.entrants[0], "warm-up", 0):
            match.warm_up()

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """Return a copy in which `change` has been applied to every player."""
        return replace(self, field=self.field.with_entrants(change))

    def _entrant(self, values: Values) -> Entrant:
        middle = self.field.entrants[0]
        return replace(middle, spec=with_values(middle.spec, values))

    def _matches(self, entrant: Entrant, purpose: str, number: int) -> list[Match]:
        """Return a match against each opponent, who fills any seats that the entrant leaves."""
        field, book = self.field, self.field.openings
        # Each round goes on in the book from where the last one stopped, and so does the test.
        used = sum(self.round_deals[:number]) % len(book) if book else 0
        openings = book[used:] + book[:used]
        return [
            Match(
                field.game,
                (entrant,) if is_shared(field.game) else facing(field.game, entrant, opponent),
                key_for(field.seed, "tuning", purpose, number, index),
                field.opening_plies,
                openings,
                draw_after=field.draw_after,
                judge=field.judge,
                score_rules=field.score_rules,
            )
            for index, opponent in enumerate(field.entrants[1:])
        ]


class _Trial(NamedTuple):
    """Some deals of a match, whose first player is a candidate."""

    candidate: int
    """The index of the result that these deals add to."""

    match: Match
    deals: range


def _play_trials(trials: Sequence[_Trial], workers: Workers) -> list[TrialResult]:
    """Play all the trials as one piece of work, and return each candidate's result."""
    starts = [0, *accumulate(len(trial.deals) for trial in trials)]

    def parts_in(units: range) -> Iterator[_Trial]:
        for index in range(bisect_right(starts, units.start) - 1, bisect_right(starts, units[-1])):
            trial, start = trials[index], starts[index]
            deals = trial.deals[max(0, units.start - start) : units.stop - start]
            yield trial._replace(match=trial.match.for_deals(deals), deals=deals)

    def job_for(units: range) -> Job[list[tuple[int, TrialResult]]]:
        return partial(_play, [*parts_in(units)])

    results = [TrialResult()] * (1 + max(trial.candidate for trial in trials))
    cores = max(trial.match.cores for trial in trials)
    for played in workers.map(
        Work("deal of a trial", range(starts[-1]), job_for, cores=cores, needs_cores=True)
    ):
        for candidate, result in played:
            results[candidate] += result
    return results


def _play(trials: Sequence[_Trial], context: Context) -> list[tuple[int, TrialResult]]:
    return [
        (candidate, TrialResult.of(match, match.play(deals, context)))
        for candidate, match, deals in trials
    ]
