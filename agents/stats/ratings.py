"""Elo ratings fitted to all of a tournament's games, with 95% intervals.

The fit is Bradley and Terry's, on who came ahead of whom. The intervals come from how much whole
deals varied around it, so they allow for draws, for shared luck, and for tables of three or four.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ludogen.agents.stats.elo import Z_95
from ludogen.agents.stats.tally import Tally
from ludogen.games.core.jit import Array

_ELO = 400 / math.log(10)
_MOST_STEPS = 200


@dataclass(frozen=True)
class Ratings:
    elo: Array  # [player]: the mean is 0
    covariance: Array  # [player, player]

    @property
    def errors(self) -> Array:
        """[player]: the half-width of each interval."""
        return Z_95 * np.sqrt(np.diag(self.covariance))

    def lead_error(self, player: int, rival: int) -> float:
        """The half-width of the interval of the difference between two ratings."""
        both = self.covariance[np.ix_([player, rival], [player, rival])]
        return Z_95 * math.sqrt(both[0, 0] + both[1, 1] - 2 * both[0, 1])


def fit_ratings(tables: Sequence[Sequence[int]], tallies: Sequence[Tally]) -> Ratings:
    """`tables` lists who sits at each, and must link all players. A table may have no games yet."""
    seated = np.array(tables)
    deals = np.array([tally.deals for tally in tallies], float)
    # In these units a deal has 1 point for each two players in it.
    unit = 2 * math.factorial(seated.shape[1])
    duels = np.array([tally.duels for tally in tallies]) / unit
    products = np.array([tally.products for tally in tallies]) / unit**2
    imagined = _imagined_deals(seated)
    won = sum_by_pair(seated, duels) + imagined
    strengths = _most_likely(won)
    chances = _chances(strengths)
    spread = sum_by_pair(seated, _squared_surprises(seated, chances, deals, duels, products))
    spread += _laplacian(imagined * (chances**2 + chances.T**2))
    inverse = _centred_inverse(_information(won, chances))
    # Players with the same results get the same rating, whatever the rounding.
    return Ratings(np.round(_ELO * strengths, 6) + 0.0, _ELO**2 * inverse @ spread @ inverse)


def sum_by_pair(seated: Array, values: Iterable[Array]) -> Array:
    """[player, player], from [table, seat] players and [table, seat, seat] values."""
    total = np.zeros((seated.max() + 1,) * 2)
    np.add.at(total, (seated[:, :, None], seated[:, None, :]), np.array(values))
    return total


def _imagined_deals(seated: Array) -> Array:
    """[player, rival]: deals counted in as won outright, so that every rating is finite.

    Those who have many rivals get a small part of one against each, or the scale would shrink.
    """
    meets = sum_by_pair(seated, np.ones((*seated.shape, seated.shape[1]))) > 0
    np.fill_diagonal(meets, False)
    rivals = meets.sum(axis=1)
    return meets / np.minimum.outer(rivals, rivals) / np.sqrt(np.maximum.outer(rivals, rivals))


def _most_likely(won: Array) -> Array:
    """Newton's method, with short steps while it is far off."""
    strengths = np.zeros(len(won))
    for _ in range(_MOST_STEPS):
        chances = _chances(strengths)
        surprise = (won * chances.T - won.T * chances).sum(axis=1)
        step = _centred_inverse(_information(won, chances)) @ surprise
        strengths += step / max(1, np.ptp(step))
        if np.ptp(step) < 1e-10:
            break
    return strengths


def _squared_surprises(
    seated: Array, chances: Array, deals: Array, duels: Array, products: Array
) -> Array:
    """[table, seat, seat]: summed over deals, the products of points above those expected."""
    expected = chances[seated[:, :, None], seated[:, None, :]].sum(axis=2) - 0.5
    totals, counts = duels.sum(axis=2), np.maximum(deals, 1)[:, None]
    within = products - totals[:, :, None] * (totals / counts)[:, None, :]
    missed = totals / counts - expected
    return within + deals[:, None, None] * missed[:, :, None] * missed[:, None, :]


def _chances(strengths: Array) -> Array:
    """[player, rival]: of coming ahead."""
    return np.exp(-np.logaddexp(0, strengths - strengths[:, None]))


def _information(won: Array, chances: Array) -> Array:
    return _laplacian((won + won.T) * chances * chances.T)


def _laplacian(weights: Array) -> Array:
    return np.diag(weights.sum(axis=1)) - weights


def _centred_inverse(laplacian: Array) -> Array:
    """Only differences are known, so the best-known player is held still, and then the mean."""
    size = len(laplacian)
    free = np.delete(np.arange(size), np.diag(laplacian).argmax())
    inverse = np.zeros_like(laplacian)
    inverse[np.ix_(free, free)] = np.linalg.inv(laplacian[np.ix_(free, free)])
    inverse -= inverse.mean(axis=0)
    return inverse - inverse.mean(axis=1, keepdims=True)
