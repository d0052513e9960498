"""What tallies show about one player: its score, its Elo and a sequential test's ratio.

Deals that repeat each other count once. If a judge measured the luck, Elo and tests leave it out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.outcomes import PARTS_PER_POINT
from ludogen.agents.stats.elo import Shares, estimate_elo, estimate_score, open_end_of
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.stats.tally import Tally


class Estimate(NamedTuple):
    """A player's share of the points and its Elo. Errors are the half-widths of 95% intervals."""

    score: float
    score_error: float
    adjusted_score: float | None
    """The score without its luck, if there was a judge."""
    adjusted_error: float | None
    elo: float
    elo_error: float
    unbounded: str | None
    """Which ends of the Elo interval are open: see `elo.open_end`."""


@dataclass(frozen=True)
class Evidence:
    """One player's deals, at any number of tables."""

    seated: Sequence[tuple[Tally, int]]
    """Each tally, with the player's number in it."""

    def estimate(self) -> Estimate:
        """Return the player's results against all the others."""
        counts, adjusted = self._counts(), self._adjusted()
        if len(counts) == 1:
            # A lone player has nobody to take points from.
            return Estimate(0.5, 0.5, None, None, 0.0, 0.0, open_end_of(counts))
        # Before any game, the score may be anything from 0 to 1.
        score = estimate_score(counts) if any(counts) else (0.5, 0.5)
        luckless, luckless_error = adjusted.score() if adjusted else (None, None)
        elo = adjusted.elo() if adjusted else estimate_elo(counts)
        return Estimate(*score, luckless, luckless_error, *elo, open_end_of(counts))

    def estimate_against(self, rivals: Sequence[int]) -> Estimate:
        """Return the results against one rival, whose number in each tally `rivals` gives.

        At least one game must have been played.
        """
        first = self.seated[0][0]
        if len(first.duels) == 2:
            return self.estimate()
        duels = [
            (tally, own, rival) for (tally, own), rival in zip(self.seated, rivals, strict=True)
        ]
        points = sum(int(tally.duels[own, rival]) for tally, own, rival in duels)
        squares = sum(int(tally.duel_squares[own, rival]) for tally, own, rival in duels)
        deals, most = self._deals(), 2 * first.games_a_deal
        shares = Shares.of(deals, points, squares, most, (0, 1)).weighed(*self._weigh(1))
        unbounded = open_end_of([deals * most - points, points])
        return Estimate(*shares.score(), None, None, *shares.elo(), unbounded)

    def llr(self, test: Sprt) -> float:
        """Return the log-likelihood ratio of `test` for the player's games."""
        counts, adjusted = self._counts(), self._adjusted()
        return test.llr_without_luck(counts, adjusted) if adjusted else test.llr(counts)

    def _deals(self) -> int:
        return sum(tally.deals for tally, _ in self.seated)

    def _weigh(self, *counts: int) -> list[float]:
        """Scale counts down to Kish's effective number of deals, which leaves the mean alone."""
        deals, squared = self._deals(), sum(tally.squared_weights for tally, _ in self.seated)
        return [count * deals / max(1, squared) for count in counts]

    def _counts(self) -> list[float]:
        total = np.sum([tally.deal_points[own] for tally, own in self.seated], axis=0)
        return self._weigh(*total.tolist())

    def _adjusted(self) -> Shares | None:
        """These need no weighing, since judged games have rolls and so never repeat."""
        judged = [(tally.adjusted, own) for tally, own in self.seated if tally.adjusted]
        if not judged:
            return None
        points = sum(int(sums.points[own]) for sums, own in judged)
        squares = sum(int(sums.products[own, own]) for sums, own in judged)
        counts = self._counts()
        unseen = tuple(end for end in (0, 1) if not counts[-end])
        return Shares.of(
            self._deals(), points, squares, PARTS_PER_POINT * (len(counts) - 1), unseen
        )


def seat_scores(tally: Tally) -> list[tuple[float, float]]:
    """Return each seat's score and the half-width of its interval, whoever sat there.

    The list is empty unless all the games were counted by seat, which older versions did not do.
    """
    by_seat, squares, deals = tally.by_seat, tally.seat_squares, tally.deals
    if by_seat is None or squares is None or not 0 < by_seat[:, 0, :3].sum() == tally.games:
        return []
    most, weight = 2 * (len(squares) - 1) * tally.games_a_deal, deals / tally.squared_weights
    sums = zip(by_seat[:, :, 3].sum(axis=0).tolist(), squares.tolist(), strict=True)
    return [Shares.of(deals, *seat, most, (0, 1)).weighed(weight).score() for seat in sums]


def evidence_of_first(tally: Tally) -> Evidence:
    """Return the evidence about the first player of one match."""
    return Evidence([(tally, 0)])
