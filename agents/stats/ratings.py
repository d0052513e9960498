"""Elo ratings fitted to all of a tournament's games, with 95% intervals.

The fit is Bradley and Terry's, on who came ahead of whom. The intervals come from how much whole
deals varied around it, so they allow for draws, for shared luck, and for tables of more than two.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.outcomes import PARTS_PER_POINT
from ludogen.agents.stats.elo import Z_95, open_end
from ludogen.agents.stats.seatings import seatings_for
from ludogen.agents.stats.tally import Tally
from ludogen.games.core.jit import Array

_ELO = 400 / math.log(10)
_MOST_STEPS = 200


@dataclass(frozen=True)
class Ratings:
    """The fitted ratings of a tournament's players, and how uncertain they are."""

    elo: Array  # [player]: the mean of those with games is 0
    covariance: Array  # [player, player]
    has_played: Array  # [player]
    reaches: Array  # [player, rival]: a chain of points won leads from the player to the rival

    @property
    def errors(self) -> Array:
        """The half-width of each player's interval."""
        return Z_95 * np.sqrt(np.diag(self.covariance))

    def lead_error(self, player: int, rival: int) -> float:
        """Return the half-width of the interval of the difference between two ratings."""
        both = self.covariance[np.ix_([player, rival], [player, rival])]
        return Z_95 * math.sqrt(both[0, 0] + both[1, 1] - 2 * both[0, 1])

    def unbounded(self, player: int, rival: int | None = None) -> str | None:
        """Name the open ends of the interval of a player's lead over `rival`, or over the mean.

        Nothing limits how far a group is ahead of players from whom it took every point.
        """
        if not self.has_played[player]:
            return open_end(True, True)
        rivals = self.has_played if rival is None else [rival]
        reached, reaching = self.reaches[rivals, player], self.reaches[player, rivals]
        return open_end(not reached.all(), not reaching.all())


class _Sums(NamedTuple):
    """Sums over each table's deals, scaled so that any two players share 1 point in a deal."""

    deals: Array  # [table]
    duels: Array  # [table, seat, seat]
    products: Array  # [table, seat, seat]

    @property
    def within(self) -> Array:
        """[table, seat, seat]: `products`, taken about the table's own means."""
        totals = self.duels.sum(axis=2)
        return self.products - totals[:, :, None] * self.means[:, None, :]

    @property
    def means(self) -> Array:
        return self.duels.sum(axis=2) / np.maximum(self.deals, 1)[:, None]


def fit_ratings(tables: Sequence[Sequence[int]], tallies: Sequence[Tally]) -> Ratings:
    """Fit ratings to one tally for each table. A table may have no games yet.

    `tables` lists the players at each table, and must link them all. Repeated deals count once,
    and any luck that a judge measured is left out.
    """
    seated, plain = np.array(tables), _plain_sums(tallies)
    sums = _without_luck(plain, tallies) if any(tally.adjusted for tally in tallies) else plain
    prior, taken = _prior_deals(seated), sum_by_pair(seated, plain.duels)
    # Without luck a share can leave its range, and then no finite ratings would fit.
    won = sum_by_pair(seated, sums.duels).clip(0, taken + taken.T) + prior
    strengths = _most_likely(won)

    # The covariance is a sandwich estimate: the residuals' spread between two inverse Hessians.
    chances = _chances(strengths)
    spread = sum_by_pair(seated, _squared_residuals(seated, chances, sums))
    spread += _noise_left(sums, plain) * _laplacian(prior * (chances**2 + chances.T**2))
    has_played = (taken + taken.T).sum(axis=1) > 0
    centring = np.eye(len(won)) - has_played / max(1, has_played.sum())
    inverse = centring @ _centred_inverse(_information(won, chances))
    # Players with the same results get the same rating, whatever the rounding.
    elo = np.round(_ELO * centring @ strengths, 6) + 0.0
    return Ratings(elo, _ELO**2 * inverse @ spread @ inverse.T, has_played, _closure(taken > 0))


def _unit(seats: int) -> int:
    """Return the points that any two players share in a deal."""
    return 2 * len(seatings_for(seats))


def _plain_sums(tallies: Sequence[Tally]) -> _Sums:
    deals, unit = np.array([tally.deals for tally in tallies], float), _unit(len(tallies[0].duels))
    weights = deals / [max(1, tally.squared_weights) for tally in tallies]
    duels = np.array([tally.duels for tally in tallies]) / unit
    products = np.array([tally.products for tally in tallies]) / unit**2
    return _Sums(deals * weights, *(weights[:, None, None] * sums for sums in (duels, products)))


def _without_luck(plain: _Sums, tallies: Sequence[Tally]) -> _Sums:
    """Take each player's luck evenly off its duels, since the fit reads only its total."""
    seats = plain.duels.shape[1]
    unit, luck, products = (
        PARTS_PER_POINT * _unit(seats),
        plain.duels.sum(axis=2),
        plain.products.copy(),
    )
    for table, tally in enumerate(tallies):
        if tally.adjusted:
            luck[table] -= tally.adjusted.points / unit
            products[table] = tally.adjusted.products / unit**2
    duels = plain.duels - (luck[:, :, None] - luck[:, None, :]) / seats
    return _Sums(plain.deals, duels, products)


def _noise_left(sums: _Sums, plain: _Sums) -> float:
    """Return the share of the variance that is left without luck. The prior is scaled by it too."""
    left, whole = (1 + np.trace(part.within, axis1=1, axis2=2).sum() for part in (sums, plain))
    return min(1.0, left / whole)


def _closure(links: Array) -> Array:
    """Return the transitive closure of `links`, which is [player, rival]."""
    reaches = links | np.eye(len(links), dtype=np.bool_)
    for through in range(len(links)):
        reaches |= reaches[:, [through]] & reaches[through]
    return reaches


def sum_by_pair(seated: Array, values: Iterable[Array]) -> Array:
    """Add values[table, seat, seat] up into [player, player], given players seated[table, seat]."""
    total = np.zeros((seated.max() + 1,) * 2)
    np.add.at(total, (seated[:, :, None], seated[:, None, :]), np.array(values))
    return total


def _prior_deals(seated: Array) -> Array:
    """Return [player, rival]: made-up deals won outright, which keep every rating finite.

    A player with many rivals gets only a small part of one against each, or the scale would shrink.
    """
    meets = sum_by_pair(seated, np.ones((*seated.shape, seated.shape[1]))) > 0
    np.fill_diagonal(meets, False)
    rivals = meets.sum(axis=1)
    return meets / np.minimum.outer(rivals, rivals) / np.sqrt(np.maximum.outer(rivals, rivals))


def _most_likely(won: Array) -> Array:
    """Maximise the likelihood by Newton's method, with shortened steps while it is far off."""
    strengths = np.zeros(len(won))
    for _ in range(_MOST_STEPS):
        chances = _chances(strengths)
        gradient = (won * chances.T - won.T * chances).sum(axis=1)
        step = _centred_inverse(_information(won, chances)) @ gradient
        strengths += step / max(1, np.ptp(step))
        if np.ptp(step) < 1e-10:
            break
    return strengths


def _squared_residuals(seated: Array, chances: Array, sums: _Sums) -> Array:
    """Return [table, seat, seat]: the products of points above expectation, summed over deals."""
    expected = chances[seated[:, :, None], seated[:, None, :]].sum(axis=2) - 0.5
    missed = sums.means - expected
    return sums.within + sums.deals[:, None, None] * missed[:, :, None] * missed[:, None, :]


def _chances(strengths: Array) -> Array:
    """Return [player, rival]: the chance that the player comes ahead of the rival."""
    return np.exp(-np.logaddexp(0, strengths - strengths[:, None]))


def _information(won: Array, chances: Array) -> Array:
    return _laplacian((won + won.T) * chances * chances.T)


def _laplacian(weights: Array) -> Array:
    return np.diag(weights.sum(axis=1)) - weights


def _centred_inverse(laplacian: Array) -> Array:
    """Invert a matrix that fixes only differences: pin the best-known player, then centre."""
    size = len(laplacian)
    free = np.delete(np.arange(size), np.diag(laplacian).argmax())
    inverse = np.zeros_like(laplacian)
    inverse[np.ix_(free, free)] = np.linalg.inv(laplacian[np.ix_(free, free)])
    inverse -= inverse.mean(axis=0)
    return inverse - inverse.mean(axis=1, keepdims=True)
