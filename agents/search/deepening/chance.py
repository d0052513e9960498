"""A node at which chance acts, and its cut-offs: Ballard's Star1 and Star2.

It is seen from the side that moves next, for whom any one move after an outcome is a lower bound.
So a first pass probes one move for each. While the node is open, BEST is the sum of those bounds.
"""

from ludogen.agents.search.deepening.workspace import (
    ALPHA,
    BEST,
    BETA,
    BOUND,
    COUNT,
    DONE_SUM,
    IS_PROBE,
    NEXT,
    Plan,
)
from ludogen.games.core.jit import Array, inline


@inline
def open_outcomes(plan: Plan, frame: Array, least: Array) -> None:
    least[: frame[COUNT]] = -BOUND
    frame[BEST], frame[DONE_SUM] = -BOUND * frame[COUNT], 0
    frame[IS_PROBE] = plan.probe and frame[BETA] < BOUND


@inline
def outcome_window(frame: Array, least: Array) -> tuple[int, int]:
    """The values of the latest outcome that would settle the mean, whatever the rest are."""
    count = frame[COUNT]
    high = count * frame[BETA] - frame[BEST] + least[frame[NEXT] - 1]
    low = count * frame[ALPHA] + count - 1 - frame[DONE_SUM] - BOUND * (count - frame[NEXT])
    return -BOUND if frame[IS_PROBE] else max(low, -BOUND), min(high, BOUND)


@inline
def take_outcome(frame: Array, least: Array, value: int) -> None:
    count, index = frame[COUNT], frame[NEXT] - 1
    if not frame[IS_PROBE] and value <= outcome_window(frame, least)[0]:
        _close(frame, frame[DONE_SUM] + value + BOUND * (count - frame[NEXT]))
        return
    frame[BEST], least[index] = frame[BEST] + value - least[index], value
    frame[DONE_SUM] += value * (not frame[IS_PROBE])
    if frame[BEST] >= count * frame[BETA] or (frame[NEXT] == count and not frame[IS_PROBE]):
        _close(frame, frame[BEST])
    elif frame[NEXT] == count:
        frame[NEXT], frame[IS_PROBE] = 0, False


@inline
def _close(frame: Array, total: int) -> None:
    frame[BEST], frame[NEXT], frame[IS_PROBE] = total // frame[COUNT], frame[COUNT], False
