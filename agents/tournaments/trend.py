"""Whether a run still gains: a line through its champions' ratings, over doublings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from ludogen.agents.stats.elo import Z_95, student_95
from ludogen.agents.stats.ratings import Ratings

DOUBLINGS = 3
FEWEST_POINTS = 4

Direction = Literal["gaining", "levelling", "flat", "falling", "unknown"]


class Gain(NamedTuple):
    """In Elo for each doubling of the generations."""

    elo: float
    error: float
    since: int
    """The first generation that it rests on."""

    is_open: bool = False
    """Whether some of its champions took no point from the others, so that it has no bound."""


@dataclass(frozen=True)
class Trend:
    overall: Gain | None
    """Over the last `DOUBLINGS`, or as much of them as there is."""

    latest: Gain | None
    """Over the last doubling alone."""

    @classmethod
    def of(cls, champions: Mapping[int, int], ratings: Ratings) -> Self:
        """`champions` gives some generations' players. One that reigned long is there often."""
        return cls(_gain(champions, ratings, DOUBLINGS), _gain(champions, ratings, 1))

    @property
    def direction(self) -> Direction:
        overall, latest = self.overall, self.latest
        if overall is None:
            return "unknown"
        if latest and abs(latest.elo) > latest.error:
            return "gaining" if latest.elo > 0 else "falling"
        if abs(overall.elo) <= overall.error:
            return "flat"
        if overall.elo < 0:
            return "falling"
        return "levelling" if latest and latest.elo + latest.error < overall.elo else "gaining"


def _gain(champions: Mapping[int, int], ratings: Ratings, doublings: int) -> Gain | None:
    """By least squares. Its error is that of the games, or of the points' scatter if more."""
    last = max(champions)
    numbers = [number for number in sorted(champions) if number and number << doublings >= last]
    if len(numbers) < FEWEST_POINTS:
        return None
    players = [champions[number] for number in numbers]
    if len(set(players)) == 1:
        return Gain(0.0, 0.0, numbers[0])
    across, elo = np.log2(numbers) - np.log2(numbers).mean(), ratings.elo[players]
    weights = across / (across @ across)
    slope = weights @ elo
    of_games = Z_95 * math.sqrt(weights @ ratings.covariance[np.ix_(players, players)] @ weights)
    misses, freedom = elo - elo.mean() - slope * across, len(numbers) - 2
    of_scatter = student_95(freedom) * math.sqrt(misses @ misses / freedom / (across @ across))
    is_open = any(ratings.unbounded(player, players[-1]) for player in players)
    return Gain(float(slope), max(of_games, of_scatter), numbers[0], is_open)
