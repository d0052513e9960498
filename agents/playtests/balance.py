"""Evolving the values of a game's options at which its seats do equally well."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ludogen.agents.tuning.population import FittedPopulation, TuningRound, founders
from ludogen.agents.tuning.ranges import Range, Values
from ludogen.games import Array
from ludogen.games.rng import Stream

PlayCandidates = Callable[[int, Sequence[Values], int], list[Array]]
"""Is given a round's number, its candidates and the games for each. It returns each candidate's
results [game, seat], which are scores or payoffs."""

_ROUNDS, _FEWEST_CANDIDATES, _CANDIDATES_AN_OPTION = 6, 12, 4
# The two rounds of the final have so many finalists, who play so many times a candidate's games.
_FINALS = ((5, 6), (3, 16))
# A candidate's fairness is taken from this many of the nearest candidates, itself included.
_NEIGHBOURS = 4
# Every set of values is a game to load, so a range of reals is tried in only so many steps.
_STEPS_OF_REALS = 40
# Positions are rounded to integers on this scale, so that every machine finds the same neighbours.
_POSITION_SCALE = 1 << 20


@dataclass(frozen=True)
class Trial:
    """All the games that the search played with one set of values."""

    values: Values
    games: int
    seat_means: tuple[float, ...]
    """Each seat's score, or its mean payoff in a game with payoffs."""

    def added(self, results: Array) -> Self:
        """Return the trial with more results [game, seat]."""
        games = self.games + len(results)
        totals = self.games * np.array(self.seat_means) + results.cumsum(axis=0)[-1]
        return type(self)(self.values, games, tuple((totals / games).tolist()))

    @property
    def gap(self) -> float:
        """By how much the best seat leads the worst."""
        return max(self.seat_means) - min(self.seat_means)


@dataclass(frozen=True)
class Balancer:
    """Breeds values with the tuner's population, and then holds a final between the fairest."""

    ranges: tuple[Range, ...]
    games: int
    """The games of one candidate in one round."""
    seed: int

    @property
    def candidates(self) -> int:
        """The number of candidates in a round."""
        return max(_FEWEST_CANDIDATES, _CANDIDATES_AN_OPTION * len(self.ranges))

    @property
    def total_games(self) -> int:
        """The games of the whole search."""
        return self.games * (_ROUNDS * self.candidates + sum(a * b for a, b in _FINALS))

    def search(self, play: PlayCandidates) -> tuple[Values, list[Trial]]:
        """Return the fairest values, and every set of values that was tried."""
        trials: dict[tuple[int | float, ...], Trial] = {}

        def tried(number: int, candidates: Sequence[Values], games: int) -> list[Array]:
            played = play(number, candidates, games)
            for values, results in zip(candidates, played, strict=True):
                unplayed = Trial(values, 0, (0.0,) * results.shape[1])
                trials[*values.values()] = trials.get((*values.values(),), unplayed).added(results)
            return played

        positions, means = [], []
        population: FittedPopulation | None = None
        for number in range(_ROUNDS):
            stream, size = Stream(self.seed, "balance", number), len(self.ranges)
            offspring = population.offspring(stream) if population else None
            positions.append(
                founders(self.candidates, size, stream) if offspring is None else offspring
            )
            played = tried(number, [*map(self._values_at, positions[-1])], self.games)
            means.append([results.cumsum(axis=0)[-1] / self.games for results in played])
            fairness = _fairness(np.array(positions), np.array(means))
            rounds = map(TuningRound, positions, fairness, [self.games] * len(positions))
            population = FittedPopulation.of([*rounds])
        assert population is not None
        finalists = self._finalists(population, [*trials.values()])
        for number, (count, factor) in enumerate(_FINALS, _ROUNDS):
            # A short list is gone through again, so that the games add up to `total_games`.
            finalists = (count * finalists)[:count]
            tried(number, finalists, factor * self.games)
            distinct = {(*values.values(),): values for values in finalists}
            finalists = [distinct[key] for key in sorted(distinct, key=lambda key: trials[key].gap)]
        return finalists[0], [trials[key] for key in sorted(trials)]

    def _values_at(self, position: Array) -> Values:
        values = {}
        for option, share in zip(self.ranges, position.tolist(), strict=True):
            stepped = round(share * _STEPS_OF_REALS) / _STEPS_OF_REALS
            values[option.name] = option.at(share if isinstance(option.low, int) else stepped)
        return values

    def _finalists(self, population: FittedPopulation, trials: Sequence[Trial]) -> list[Values]:
        """Return the population's centre, its neighbours, and the fairest values so far."""
        centre = population.estimate()[0]
        widths = [own.high - own.low + 1 if isinstance(own.low, int) else 0 for own in self.ranges]
        steps = np.diag([1 / (width or _STEPS_OF_REALS) for width in widths])
        near = [self._values_at(centre + sign * step) for step in steps for sign in (1, -1)]
        # A small gap may be luck, so it counts for less after fewer games.
        widest = max(trial.gap for trial in trials)
        ranked = sorted(trials, key=lambda trial: trial.gap + 2 * widest / np.sqrt(trial.games))
        fairest = [trial.values for trial in ranked]
        listed = [self._values_at(centre), *fairest[:2], *near[:2], *fairest[2:]]
        return [*{(*values.values(),): values for values in listed}.values()]


def _fairness(positions: Array, means: Array) -> Array:
    """Return [round, candidate]: minus the gap between the seats, around each candidate's position.

    Taking the seats' means over neighbours lessens the noise. It also marks the place where the
    advantage changes sides, even if every single candidate is won by one seat.
    """
    points = np.rint(_POSITION_SCALE * positions).astype(np.int64).reshape(-1, positions.shape[-1])
    distances = np.square(points[:, None] - points).sum(axis=2)
    nearest = distances.argsort(axis=1, kind="stable")[:, :_NEIGHBOURS]
    around = means.reshape(len(points), -1)[nearest].cumsum(axis=1)[:, -1] / _NEIGHBOURS
    gaps = np.ptp(around, axis=1).reshape(positions.shape[:2])
    return -gaps / (gaps.max() or 1)
