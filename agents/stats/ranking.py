"""How far a ranking can be trusted."""

import math

import numpy as np

from ludogen.games.core.jit import Array


def stability(points: Array) -> float:
    """Spearman's correlation between the rankings by the even deals and by the odd ones.

    `points` is [candidate, deal]. 1 means that both halves agree, and 0 that the ranking is noise.
    The sums are whole numbers, so every processor gives the same result.
    """
    even, odd = (_centred_ranks(points[:, half::2].sum(axis=1)) for half in range(2))
    spread = int(even @ even) * int(odd @ odd)
    return int(even @ odd) / math.sqrt(spread) if spread else 0.0


def _centred_ranks(totals: Array) -> Array:
    """Twice each rank's distance from the middle. Ties share their mean rank."""
    ordered = np.sort(totals)
    below, through = ordered.searchsorted(totals, "left"), ordered.searchsorted(totals, "right")
    return below + through - len(totals)
