"""A run's own Elo curve. Each champion is rated by fresh games against an earlier one, the anchor.

The anchor is replaced on a fixed schedule. If a good score replaced it, luck would add up along
the curve.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ludogen.agents.stats.elo import Shares
from ludogen.agents.stats.payoffs import mean_of
from ludogen.games import Array

Trend = Literal["gaining", "levelled", "unclear"]

# The anchor is replaced whenever the run has grown this much longer.
_ANCHOR_GROWTH = 1.4
# A run has levelled off if it surely gained less than this in its second half. With payoffs, the
# same lead is a share of the way from the middle of their range to its end.
_LITTLE_ELO, _LITTLE_PAYOFF = 30, 0.04
# The first champions of a run may all be equally helpless.
_FEWEST_ANCHORS = 4


@dataclass(frozen=True)
class Rating:
    """A champion's place on the curve: in Elo or, in a game with payoffs, in mean payoff."""

    generation: int
    value: float
    """Its lead over the run's first champion."""
    error: float
    """The half-width of the 95% interval of its lead over the anchor."""
    since: int
    """A generation about half as far into the run."""
    gain: float
    """Its lead over the champion of generation `since`."""
    gain_error: float
    trend: Trend

    def in_words(self, has_payoffs: bool) -> str:
        """Say in a sentence whether the run still gains."""
        if not self.gain_error:
            return f"The champion has not changed since generation {self.since}."
        verdict = {
            "gaining": "The run is still gaining",
            "levelled": "The run has levelled off",
            "unclear": "It is too early to tell whether the run still gains",
        }[self.trend]
        lead = f"{self.gain:+.0f} ± {self.gain_error:.0f} Elo"
        if has_payoffs:
            lead = f"{self.gain:+.3g} ± {self.gain_error:.2g} in mean payoff"
        return f"{verdict}: {lead} since generation {self.since}."


@dataclass(frozen=True)
class Curve:
    """The ratings of the anchors so far, oldest first, each as its generation, value and error."""

    anchors: list[tuple[int, float, float]]
    half_span: float | None = None
    """Half the range of the game's payoffs, if it has payoffs."""

    @property
    def pace(self) -> float:
        """The gain of about the run's second half, as a multiple of a gain that counts as level."""
        return (self.anchors[-1][1] - self.anchors[-3:][0][1]) / self._little

    @property
    def _little(self) -> float:
        return _LITTLE_ELO if self.half_span is None else _LITTLE_PAYOFF * self.half_span

    def needs_anchor(self, generation: int) -> bool:
        """Return whether the champion of this generation becomes the anchor."""
        return generation >= _ANCHOR_GROWTH * self.anchors[-1][0]

    def rating(self, generation: int, leads: Array, most_points: int) -> Rating:
        """Rate a champion by `leads`, its points in each deal beyond an equal of the anchor."""
        lead, error = self._lead(leads, most_points)
        value = self.anchors[-1][1] + lead
        earlier = [anchor for anchor in self.anchors if 2 * anchor[0] <= generation]
        since, base, _ = (earlier or self.anchors[:1])[-1]
        errors = [error, *(link for number, _, link in self.anchors if number > since)]
        gain, gain_error = value - base, float(np.linalg.norm(errors))
        trend: Trend = "gaining" if gain > gain_error else "unclear"
        if gain + gain_error < self._little and len(self.anchors) >= _FEWEST_ANCHORS:
            trend = "levelled"
        return Rating(generation, value, error, since, gain, gain_error, trend)

    def _lead(self, leads: Array, most_points: int) -> tuple[float, float]:
        if not len(leads):
            return 0.0, 0.0
        if self.half_span is not None:
            mean, error = mean_of(leads / most_points)
            return mean, self.half_span if error is None else error
        points = [lead + most_points // 2 for lead in leads.tolist()]
        squares = sum(point * point for point in points)
        return Shares.of(len(points), sum(points), squares, most_points, (0, 1)).elo()
