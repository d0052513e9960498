"""Comparing two players on the same deals, in whole numbers so that every processor agrees."""

import math

import numpy as np

from ludogen.games.core.jit import Array


def lead_in_errors(differences: Array) -> float:
    """How many standard errors the mean of the paired differences lies above zero.

    The spread is taken about zero, as it is when the players are equal, so that a few deals that
    all went one way prove little.
    """
    exact = differences.astype(np.int64)
    squares = int(exact @ exact)
    return int(exact.sum()) / math.sqrt(squares) if squares else 0.0
