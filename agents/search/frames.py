"""The arithmetic of one node of the search: its window, and what its children's values do to it.

Values are the root mover's. It maximises, every other seat minimises, and chance takes the mean,
rounded down. Chance nodes are cut off by Ballard's Star1 bounds.
"""

from ludogen.agents.search.leaves import WIN
from ludogen.games.core.jit import Array, inline

MAX_DEPTH = 32
BOUND = WIN + MAX_DEPTH + 2
"""Above every value."""

MAXIMISE, MINIMISE, AVERAGE = range(3)

# The fields of a frame. BEST is a running sum at a chance node; KILLER outlives the node.
KIND, MOVES, NEXT, DEPTH, HISTORY, ALPHA, BETA, BEST, KILLER = range(9)
FIELDS = 9


@inline
def open_frame(frame: Array, kind: int, moves: int, depth: int, history: int) -> None:
    frame[KIND], frame[MOVES], frame[NEXT] = kind, moves, 0
    frame[DEPTH], frame[HISTORY] = depth, history
    frame[BEST] = 0 if kind == AVERAGE else -BOUND if kind == MAXIMISE else BOUND


@inline
def child_window(frame: Array) -> tuple[int, int]:
    """The values of the child just entered that would settle this node, from below and above."""
    if frame[KIND] != AVERAGE:
        return frame[ALPHA], frame[BETA]
    count, rest = frame[MOVES], BOUND * (frame[MOVES] - frame[NEXT])
    alpha = count * frame[ALPHA] + count - 1 - frame[BEST] - rest
    beta = count * frame[BETA] - frame[BEST] + rest
    return max(alpha, -BOUND), min(beta, BOUND)


@inline
def absorb(frame: Array, value: int, move: int, margin: int) -> None:
    """Take in the value of `move`. A margin keeps the window open below the best so far."""
    if frame[KIND] == AVERAGE:
        _absorb_outcome(frame, value)
        return
    if frame[KIND] == MAXIMISE:
        frame[BEST] = max(frame[BEST], value)
        frame[ALPHA] = max(frame[ALPHA], value - margin)
    else:
        frame[BEST] = min(frame[BEST], value)
        frame[BETA] = min(frame[BETA], value)
    if frame[ALPHA] >= frame[BETA]:
        frame[NEXT], frame[KILLER] = frame[MOVES], move


@inline
def _absorb_outcome(frame: Array, value: int) -> None:
    alpha, beta = child_window(frame)
    if value <= alpha:
        frame[BEST], frame[NEXT] = frame[ALPHA], frame[MOVES]
    elif value >= beta:
        frame[BEST], frame[NEXT] = frame[BETA], frame[MOVES]
    elif frame[NEXT] == frame[MOVES]:
        frame[BEST] = (frame[BEST] + value) // frame[MOVES]
    else:
        frame[BEST] += value
