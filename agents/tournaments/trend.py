"""What a tournament of a run's champions shows about the run.

The trend of their ratings tells whether the run still gains. Champions that beat each other in a
circle tell that it only seems to, since no ratings can describe a circle.
"""

import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple, Self

import numpy as np

from ludogen.agents.stats.elo import Z_95, student_95
from ludogen.agents.stats.evidence import Evidence
from ludogen.agents.stats.ratings import Ratings
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.tournament import Table
from ludogen.games.core.jit import Array

DOUBLINGS = 3
FEWEST_POINTS = 4
# Among hundreds of pairs, leads that are only 95% sure would close a circle by luck.
_Z_99 = 2.575829

Direction = Literal["gaining", "levelling", "flat", "falling", "unknown"]


class Slope(NamedTuple):
    """The Elo that a run gains each time its generations double, with the 95% error of that."""

    elo: float
    error: float
    since: int
    """The first generation in the fit."""

    is_open: bool = False
    """Whether some champions took no point from the others, so that the gain has no bound."""


@dataclass(frozen=True)
class Trend:
    """A run's gain in the long term and lately. Each is None with too few champions to fit."""

    overall: Slope | None
    """The gain over the last `DOUBLINGS` doublings, or over as many as the run has had."""

    latest: Slope | None
    """The gain over the last doubling alone."""

    @classmethod
    def of(cls, champions: Mapping[int, int], ratings: Ratings) -> Self:
        """Fit the trend. `champions` maps generations to their champions' numbers in `ratings`."""
        return cls(_gain(champions, ratings, DOUBLINGS), _gain(champions, ratings, 1))

    @property
    def direction(self) -> Direction:
        """The trend in a word. The latest doubling decides, where it is clear."""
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


def _gain(champions: Mapping[int, int], ratings: Ratings, doublings: int) -> Slope | None:
    """Fit a line by least squares. Its error is that of the games or of the scatter, if larger."""
    last = max(champions)
    numbers = [number for number in sorted(champions) if number and number << doublings >= last]
    if len(numbers) < FEWEST_POINTS:
        return None
    players = [champions[number] for number in numbers]
    if len(set(players)) == 1:
        return Slope(0.0, 0.0, numbers[0])
    across, elo = np.log2(numbers) - np.log2(numbers).mean(), ratings.elo[players]
    weights = across / (across @ across)
    slope = weights @ elo
    of_games = Z_95 * math.sqrt(weights @ ratings.covariance[np.ix_(players, players)] @ weights)
    misses, freedom = elo - elo.mean() - slope * across, len(numbers) - 2
    of_scatter = student_95(freedom) * math.sqrt(misses @ misses / freedom / (across @ across))
    is_open = any(ratings.unbounded(player, players[-1]) for player in players)
    return Slope(float(slope), max(of_games, of_scatter), numbers[0], is_open)


def find_circles(
    tables: Sequence[Table], tallies: Sequence[Tally], players: int
) -> list[tuple[int, ...]]:
    """Return circles among the first `players`, in which each clearly beat the next.

    The last of a circle beat its first. Every player who is in any circle is in one of these.
    """
    beats, circles = _clear_leads(tables, tallies)[:players, :players], list[tuple[int, ...]]()
    for player in range(players):
        is_new = not any(player in circle for circle in circles)
        if is_new and (circle := _shortest_circle(beats, player)):
            circles.append(circle)
    return circles


def _clear_leads(tables: Sequence[Table], tallies: Sequence[Tally]) -> Array:
    """Return [player, rival]: whether the player beat the rival with 99% confidence."""
    meetings = defaultdict[tuple[int, int], list[tuple[Tally, int, int]]](list)
    for table, tally in zip(tables, tallies, strict=True):
        for own, rival in combinations(range(len(table)), 2):
            meetings[table[own], table[rival]].append((tally, own, rival))
    beats = np.zeros((np.max(tables) + 1,) * 2, np.bool_)
    for (player, rival), met in meetings.items():
        lead, doubt = _lead(met)
        beats[player, rival], beats[rival, player] = lead > doubt, -lead > doubt
    return beats


def _lead(met: Sequence[tuple[Tally, int, int]]) -> tuple[float, float]:
    """Return a player's score against a rival less a half, and the error of that at 99%."""
    evidence = Evidence([(tally, own) for tally, own, _ in met])
    found = evidence.estimate_against([rival for *_, rival in met])
    score = found.score if found.adjusted_score is None else found.adjusted_score
    return score - 0.5, (found.adjusted_error or found.score_error) * _Z_99 / Z_95


def _shortest_circle(beats: Array, first: int) -> tuple[int, ...] | None:
    """Search breadth first for a chain of wins that leads from `first` back to it."""
    chains, seen = deque[tuple[int, ...]]([(first,)]), {first}
    while chains:
        chain = chains.popleft()
        if beats[chain[-1], first]:
            return chain
        beaten = sorted(set(np.flatnonzero(beats[chain[-1]]).tolist()) - seen)
        seen.update(beaten)
        chains.extend((*chain, rival) for rival in beaten)
    return None
