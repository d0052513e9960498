"""Mean payoffs, and differences between them, with 95% intervals.

The games of one deal share their luck, so the deal is the independent observation. Sums are of
Python's integers, which are exact, so it does not matter how the games were cut into jobs.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from ludogen.agents.stats.elo import student_95
from ludogen.games import Array

PAYOFF_PARTS = 10**6
"""A payoff is counted in this many parts of its unit."""

_exactly = np.frompyfunc(round, 1, 1)


@dataclass(frozen=True)
class PayoffSums:
    """Sums over a table's deals of the players' payoffs, and of those payoffs' products."""

    totals: Array  # [player]
    products: Array  # [player, player]

    @classmethod
    def of(cls, by_deal: Array) -> Self:
        """Sum up floats [deal, player]: each player's mean payoff over its games of each deal."""
        parts = _exactly(by_deal * PAYOFF_PARTS)
        return cls(parts.sum(axis=0), parts.T @ parts)

    @classmethod
    def total(cls, parts: Sequence[Self | None]) -> Self | None:
        """Add up the sums of several parts of one match, or return `None` if none has any."""
        if not (given := [part for part in parts if part]):
            return None
        totals, products = [part.totals for part in given], [part.products for part in given]
        return cls(np.sum(totals, axis=0), np.sum(products, axis=0))

    @classmethod
    def from_text(cls, rows: Sequence[Sequence[str]]) -> Self:
        """Return the sums for which `as_text` gave these rows."""
        numbers = np.array([[int(text) for text in row] for row in rows], object)
        return cls(numbers[0], numbers[1:])

    def as_text(self) -> list[list[str]]:
        """Return the sums as rows of decimal numbers, for a store whose integers are too short."""
        return [[str(number) for number in row] for row in (self.totals, *self.products)]


class TablePayoffs(NamedTuple):
    """What one table has shown about payoffs."""

    players: Sequence[int]
    """The number of each of its players in the whole contest."""

    sums: PayoffSums
    deals: int
    squared_weights: int
    """See `Tally.squared_weights`."""


class Mean(NamedTuple):
    """A mean payoff, or a difference of two, and the half-width of its 95% interval."""

    value: float
    error: float | None
    """`None` while some table has played only one deal, which shows no spread."""


def mean_payoff(
    tables: Sequence[TablePayoffs], player: int, rival: int | None = None
) -> Mean | None:
    """Return a player's mean payoff, less that of any `rival`, or `None` if either has not played.

    Where the two sat at one table, their deals are paired, so luck that they shared cancels.
    """
    signs = {player: 1} if rival is None else {player: 1, rival: -1}
    tables, deals = [table for table in tables if signs.keys() & table.players], Counter[int]()
    for table in tables:
        deals.update(dict.fromkeys(signs.keys() & table.players, table.deals))
    if len(deals) < len(signs):
        return None
    weights = {own: Fraction(sign, deals[own] * PAYOFF_PARTS) for own, sign in signs.items()}
    totals, squares = zip(*(_weighted(table, weights) for table in tables), strict=True)
    if any(table.deals < 2 for table in tables):
        return Mean(float(sum(totals)), None)
    variance = sum(
        (square - total * total / table.deals) / (table.deals - 1) * table.squared_weights
        for table, total, square in zip(tables, totals, squares, strict=True)
    )
    freedom = sum(table.deals - 1 for table in tables)
    return Mean(float(sum(totals)), student_95(freedom) * math.sqrt(variance))


def _weighted(table: TablePayoffs, weights: Mapping[int, Fraction]) -> tuple[Fraction, Fraction]:
    """Return the sums over a table's deals of a weighted sum of payoffs, and of its square."""
    seated = [(table.players.index(own), weights[own]) for own in weights if own in table.players]
    totals, products = table.sums.totals, table.sums.products
    total = sum(weight * totals[at] for at, weight in seated)
    square = sum(a * b * products[row, column] for row, a in seated for column, b in seated)
    return Fraction(total), Fraction(square)


def mean_of(by_deal: Array) -> Mean:
    """Return the mean of one player's payoffs, given one for each deal."""
    table = TablePayoffs([0], PayoffSums.of(by_deal[:, None]), len(by_deal), len(by_deal))
    mean = mean_payoff([table], 0)
    assert mean is not None
    return mean
