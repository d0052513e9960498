"""How far a ranking or a lead can be trusted. Sums are of integers, so every processor agrees."""

import math

import numpy as np

from ludogen.games.core.jit import Array


def lead_in_errors(differences: Array) -> float:
    """Return how many standard errors the mean of some paired differences lies above zero.

    The spread is measured about zero, as it would be for equal players, so that a few deals which
    all went one way prove little.
    """
    exact = differences.astype(object)
    squares = int(exact @ exact)
    return int(exact.sum()) / math.sqrt(squares) if squares else 0.0


def stability(points: Array) -> float:
    """Return Spearman's correlation between the rankings by the even deals and by the odd ones.

    `points` is [candidate, deal]. 1 means that both halves agree, and 0 that the ranking is noise.
    """
    even, odd = (centred_ranks(points[:, half::2].sum(axis=1)) for half in range(2))
    spread = int(even @ even) * int(odd @ odd)
    return int(even @ odd) / math.sqrt(spread) if spread else 0.0


def centred_ranks(totals: Array) -> Array:
    """Return twice each total's rank, counted from the middle. Ties share their mean rank."""
    ordered = np.sort(totals)
    below, through = ordered.searchsorted(totals, "left"), ordered.searchsorted(totals, "right")
    return below + through - len(totals)
