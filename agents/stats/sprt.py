"""The sequential probability ratio test on pairs of games, with bounds in normalised Elo.

Normalised Elo is the lead over an even score in standard deviations of a game, times 800 / ln 10.
Each hypothesis is the likeliest distribution of pairs that has its normalised Elo, as in fishtest.
The test decides which games count, so it uses only operations that every processor rounds alike.
"""

import decimal
import math
from collections.abc import Iterator, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from ludogen.agents.stats.elo import Shares, deviation_of
from ludogen.games.core.options import Options

Verdict = Literal["H0", "H1", "undecided"]

_LEADS = (-0.5, -0.25, 0.0, 0.25, 0.5)
# The standard deviation of a pair's score is that of one game, divided by the root of 2.
_DEVIATIONS_PER_ELO = math.sqrt(2) * 2.302585092994046 / 800
# The count that stands in for an outcome which no pair has had.
_UNSEEN = 1e-3
# The squared leads of one made-up pair lost and one won, so that a few even pairs prove little.
_PRIOR_SQUARES = 0.5
_LEAST_STEP, _STEP_DIVISOR = 8, 32
_MOST_ROUNDS = 200
_DIGITS = decimal.Context(prec=18)


class Sprt(Options):
    """A test between H0, that the first player leads by `elo0`, and H1, that it leads by `elo1`."""

    elo0: float = Field(ge=-1000, le=1000)
    elo1: float = Field(ge=-1000, le=1000)
    alpha: float = Field(0.05, ge=1e-12, lt=0.5, description="The chance of accepting a false H1.")
    beta: float = Field(0.05, ge=1e-12, lt=0.5, description="The chance of accepting a false H0.")

    @classmethod
    def given(cls, elo0: float, elo1: float, alpha: float | None, beta: float | None) -> Self:
        """Build a test from a user's values, of which None means the default, and check them."""
        values = {"elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta}
        given = {key: value for key, value in values.items() if value is not None}
        return cls.checked(given, "Bad test")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.elo0 >= self.elo1:
            raise ValueError(f"elo0 should be below elo1 (got {self.elo0:g} and {self.elo1:g}).")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which H0 and H1 are accepted."""
        return _log(self.beta / (1 - self.alpha)), _log((1 - self.beta) / self.alpha)

    def llr(self, pairs: Sequence[float]) -> float:
        """Return the log-likelihood ratio of H1 to H0, from the pentanomial counts of pairs."""
        if not any(pairs):
            return 0.0
        counts = [count or _UNSEEN for count in pairs]
        total = math.fsum(counts)
        seen = [count / total for count in counts]
        h0, h1 = (_likeliest(seen, elo * _DEVIATIONS_PER_ELO) for elo in (self.elo0, self.elo1))
        return math.fsum(n * _log(p1 / p0) for n, p0, p1 in zip(counts, h0, h1, strict=True))

    def llr_without_luck(self, pairs: Sequence[float], adjusted: Shares) -> float:
        """Return the ratio from shares adjusted for luck, taken as normal with unknown variance.

        The plain pairs still set the scale, so the hypotheses mean what they do with luck left in.
        """
        scale = deviation_of(pairs) * _DEVIATIONS_PER_ELO
        variance = (adjusted.squares + _PRIOR_SQUARES) / adjusted.deals
        h0, h1 = (adjusted.mean - 0.5 - elo * scale for elo in (self.elo0, self.elo1))
        return adjusted.deals / 2 * _log((variance + h0 * h0) / (variance + h1 * h1))

    def verdict(self, llr: float) -> Verdict:
        """Return the hypothesis that this log-likelihood ratio accepts, if any."""
        lower, upper = self.bounds
        return "H0" if llr <= lower else "H1" if llr >= upper else "undecided"


def checkpoints(limit: int) -> Iterator[int]:
    """Yield the numbers of pairs, up to `limit`, at which a test is judged: under a thousand."""
    pairs = 0
    while pairs < limit:
        pairs += max(_LEAST_STEP, pairs // _STEP_DIVISOR)
        yield min(pairs, limit)


def _likeliest(seen: list[float], deviations: float) -> list[float]:
    """Return the distribution that best explains `seen`, of those that lead by `deviations`.

    That constraint is not linear, so each round solves its tangent at the last round's answer.
    """
    chances, favoured = [0.2] * 5, 4 if deviations > 0 else 0
    while not min(slopes := _tangent(chances, deviations)) < 0 < max(slopes):
        chances = [(chance + (index == favoured)) / 2 for index, chance in enumerate(chances)]
    for _ in range(_MOST_ROUNDS):
        before, chances = chances, _likeliest_on(seen, _tangent(chances, deviations))
        if max(abs(old - new) for old, new in zip(before, chances, strict=True)) < 1e-9:
            break
    return chances


def _tangent(chances: list[float], deviations: float) -> list[float]:
    """Linearise the constraint near `chances`: it holds where these numbers have a mean of 0."""
    mean = math.fsum(chance * lead for chance, lead in zip(chances, _LEADS, strict=True))
    squares = [(lead - mean) * (lead - mean) for lead in _LEADS]
    spread = math.sqrt(math.fsum(p * square for p, square in zip(chances, squares, strict=True)))
    return [
        lead - deviations * (spread + square / spread) / 2
        for lead, square in zip(_LEADS, squares, strict=True)
    ]


def _likeliest_on(seen: list[float], slopes: list[float]) -> list[float]:
    """Return the likeliest distribution under which `slopes` has a mean of 0.

    It is `seen / (1 + x * slopes)` for some Lagrange multiplier x, which Newton's method finds.
    """
    terms = list(zip(seen, slopes, strict=True))
    # No chance can pass 1, which brackets x. A step that would leave the bracket bisects it.
    low = max((share - 1) / slope for share, slope in terms if slope > 0)
    high = min((share - 1) / slope for share, slope in terms if slope < 0)
    x = 0.0
    for _ in range(_MOST_ROUNDS):
        mean = fall = 0.0
        for share, slope in terms:
            tilted = slope / max(1 + x * slope, share)
            mean, fall = mean + share * tilted, fall + share * tilted * tilted
        low, high = (x, high) if mean > 0 else (low, x)
        if abs(mean) < 1e-14 or high - low < 1e-14:
            break
        x = x + mean / fall if low < x + mean / fall < high else (low + high) / 2
    chances = [share / max(1 + x * slope, share) for share, slope in terms]
    # Rounding hits hardest where the divisor is least, so that chance is what the others leave.
    shakiest = min(range(5), key=lambda index: x * slopes[index])
    others = math.fsum(chances[:shakiest] + chances[shakiest + 1 :])
    chances[shakiest] = max(1 - others, seen[shakiest])
    return chances


def _log(value: float) -> float:
    """Return a correctly rounded logarithm. The maths library's differs between machines."""
    return float(_DIGITS.ln(_DIGITS.create_decimal_from_float(value)))
