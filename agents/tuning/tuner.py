"""A tuning: rounds of candidates against the opponents, and then a test on fresh games."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ludogen.agents.players.entrant import Entrant
from ludogen.agents.tournaments.match import Match
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.tuning.gain import Block
from ludogen.agents.tuning.population import Population, Round, founders
from ludogen.agents.tuning.ranges import Range, Values, with_values
from ludogen.agents.tuning.trials import Result, Trial, play_trials
from ludogen.agents.workers import Workers
from ludogen.games.core.jit import Array
from ludogen.games.rng import Stream, key_for

_SEARCH_PERCENT = 85
_FEWEST_CANDIDATES, _CANDIDATES_AN_OPTION = 16, 4
_FEWEST_BLOCKS, _MOST_BLOCKS = 8, 64


@dataclass(frozen=True)
class Tuner:
    field: Tournament
    """The player at the middle of its ranges, and then its opponents. Its tables go unused."""

    ranges: tuple[Range, ...]
    games: int
    """In all."""

    @property
    def candidates(self) -> int:
        return max(_FEWEST_CANDIDATES, _CANDIDATES_AN_OPTION * len(self.ranges))

    @property
    def games_a_deal(self) -> int:
        """A deal is played against each opponent."""
        return math.factorial(self.field.game.seats) * (len(self.field.entrants) - 1)

    @property
    def fewest_games(self) -> int:
        return (self.candidates + 2 * _FEWEST_BLOCKS) * self.games_a_deal

    @cached_property
    def round_deals(self) -> list[int]:
        """Each candidate's, by round. A larger budget only adds rounds, so it can be extended."""
        budget, played, deals = self.games // self.games_a_deal, 0, []
        most = min(budget * _SEARCH_PERCENT // 100, budget - 2 * _FEWEST_BLOCKS) // self.candidates
        # Early rounds are short, to narrow the search soon; later ones grow, to be few.
        while played + (more := max(min(1 + played // 6, 32), played // 50)) <= most:
            deals.append(more)
            played += more
        return deals

    @cached_property
    def test_blocks(self) -> list[range]:
        """The deals for which the rounds leave games."""
        deals = (self.games // self.games_a_deal - self.candidates * sum(self.round_deals)) // 2
        count = min(deals, _MOST_BLOCKS)
        return [range(*ends) for ends in pairwise(deals * at // count for at in range(count + 1))]

    def values_at(self, position: Array) -> Values:
        shares = zip(self.ranges, position.tolist(), strict=True)
        return {one.name: one.at(share) for one, share in shares}

    def play_round(
        self, index: int, population: Population | None, workers: Workers
    ) -> tuple[Round, Result]:
        """The round, and its results' sum."""
        stream, deals = Stream(self.field.seed, "breeding", index), self.round_deals[index]
        if population is None:
            positions = founders(self.candidates, len(self.ranges), stream)
        else:
            positions = population.offspring(stream)
        trials = [
            Trial(candidate, match, range(deals))
            for candidate, position in enumerate(positions)
            for match in self._matches(self._entrant(self.values_at(position)), "round", index)
        ]
        results = play_trials(trials, workers)
        scores = np.array([one.score for one in results])
        return Round(positions, scores, deals), sum(results, Result())

    def play_test(self, best: Values, blocks: Sequence[range], workers: Workers) -> list[Block]:
        trials = [
            Trial(2 * block + side, match, deals)
            for block, deals in enumerate(blocks)
            for side, entrant in enumerate([self._entrant(best), self.field.entrants[0]])
            for match in self._matches(entrant, "test", len(self.round_deals))
        ]
        results = play_trials(trials, workers)
        return list(map(Block, results[::2], results[1::2], map(len, blocks)))

    def warm_up(self) -> None:
        for match in self._matches(self.field.entrants[0], "warm-up", 0):
            match.warm_up()

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        return replace(self, field=self.field.with_entrants(change))

    def _entrant(self, values: Values) -> Entrant:
        middle = self.field.entrants[0]
        return replace(middle, spec=with_values(middle.spec, values))

    def _matches(self, entrant: Entrant, purpose: str, number: int) -> list[Match]:
        """One opponent fills all the other seats."""
        field = self.field
        return [
            Match(
                field.game,
                (entrant, *[opponent] * (field.game.seats - 1)),
                key_for(field.seed, "tuning", purpose, number, index),
                field.opening_plies,
                draw_after=field.draw_after,
                judge=field.judge,
            )
            for index, opponent in enumerate(field.entrants[1:])
        ]
