"""What the tuned player gains over the middle of its ranges, when both meet the same deals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ludogen.agents.stats.elo import student_95
from ludogen.agents.tuning.trials import Result


class Block(NamedTuple):
    """Some deals of the final test."""

    best: Result
    middle: Result
    deals: int


class Gain(NamedTuple):
    best_score: float
    middle_score: float
    gain: float
    gain_error: float
    """The half-width of its 95% interval."""


def gain_of(blocks: Sequence[Block]) -> Gain:
    """From three blocks or more, which may differ in size."""
    best = sum((block.best for block in blocks), Result())
    middle = sum((block.middle for block in blocks), Result())
    gain, deals = best.score - middle.score, sum(block.deals for block in blocks)
    gaps = [one.deals * (one.best.score - one.middle.score - gain) for one in blocks]
    # As if one more deal had gone wholly one way: unseen is not impossible.
    squares = 1 + math.fsum(gap * gap for gap in gaps) * len(blocks) / (len(blocks) - 1)
    error = student_95(len(blocks) - 1) * math.sqrt(squares) / deals
    return Gain(best.score, middle.score, gain, error)
