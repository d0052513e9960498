"""The stack of the alpha-beta search, and the arithmetic of its chance nodes.

The search does not recurse, so that it can pause at a leaf. Each *level* of its stack holds one
node: a state, its moves, and a *frame*, which is a row of integers with the fields named here.
"""

from typing import NamedTuple, Self

import numpy as np

from ludogen.agents.search.leaves import WIN
from ludogen.games.core.jit import Array, inline
from ludogen.games.history import SEARCH_ROOM
from ludogen.games.interface import Game

MAX_PLY = SEARCH_ROOM - 4
BOUND = WIN + 2 * MAX_PLY + 2
"""Higher than every value."""

NO_MOVE = -(1 << 62)

MOST_SEQUENCES = 10_000
"""A line stops once its rolls in a row can fall in more ways than this, which covers five dice.

Rolls use up no depth, and in a game such as Pig they can follow each other without end.
"""

# The fields of a frame. Its values are as the node's own side sees them, as in negamax.
SIGN = 0  # 1 if that side is the root's mover, and -1 if it is against the root's mover
IS_CHANCE = 1
PLY = 2  # the seats' moves since the root
HISTORY_LENGTH = 3  # of the game's stack of hashes, up to this node
DEPTH = 4  # the plies left to search
COUNT = 5  # of the moves to search; a cut-off lowers it
NEXT = 6  # the index of the next move to search
ALPHA, BETA = 7, 8
BEST = 9  # the best value so far; at an open chance node, the sum of its outcomes' lower bounds
DONE_SUM = 10  # at a chance node, the sum over the outcomes that have been searched in full
KILLER = 11  # the last move to cause a cut-off at this level; it outlives the node
IS_PROBE = 12  # whether only one move is searched, here or after each of chance's outcomes
SEQUENCES = 13  # how many ways the rolls in a row that end here can fall; 1 at a seat's node
# Only a deepening search uses the rest.
KEY = 14  # the position's hash
FIRST_ALPHA = 15  # ALPHA as it was when the node was opened
BEST_MOVE = 16
REDUCTION = 17  # the plies by which the latest move's search is shortened
IS_SCOUTED = 18  # whether the latest move is searched with a null window
MUST_REPEAT = 19  # whether the latest move is to be searched again
_FIELDS = 20


class Stack(NamedTuple):
    """The nodes from the root down to the one being searched."""

    states: Array  # [level, state_size]
    moves: Array  # [level, max_moves]
    scores: Array  # [level, max_moves]: a move's priority, or a lower bound on an outcome's value
    frames: Array  # [level, field]

    @classmethod
    def for_searches(cls, game: Game, searches: int, max_ply: int) -> Self:
        """Allocate several stacks in one. Each array has the search's index as its first axis."""
        levels = max_ply * (1 + game.max_chance_run * game.has_chance) + 2
        widths = (game.state_size, game.max_moves, game.max_moves, _FIELDS)
        return cls(*(np.empty((searches, levels, width), np.int64) for width in widths))


@inline
def stack_of(stacks: Stack, search: int) -> Stack:
    """Return one of the stacks that `Stack.for_searches` allocated."""
    states, moves, scores, frames = stacks
    return Stack(states[search], moves[search], scores[search], frames[search])


# A chance node is worth the mean of its outcomes, and has two cut-offs, from Ballard's "The
# *-minimax search procedure for trees containing chance nodes" (1983). Star1 stops once the mean
# must lie outside the window, whatever the other outcomes are worth. Star2 first *probes* one move
# after each outcome. The node's side is the one that moves next, so each probe is a lower bound.


@inline
def open_outcomes(frame: Array, lower_bounds: Array, may_probe: bool) -> None:
    """Prepare a chance node, whose outcomes could all still be worth anything."""
    count = frame[COUNT]
    for index in range(count):
        lower_bounds[index] = -BOUND
    # The mean is rounded down for the root's mover, and so up for the other side.
    rounding = count - 1 if frame[SIGN] < 0 else 0
    frame[BEST], frame[DONE_SUM] = rounding - BOUND * count, rounding
    frame[IS_PROBE] = may_probe and frame[BETA] < BOUND


@inline
def outcome_window(frame: Array, lower_bounds: Array) -> tuple[int, int]:
    """Return the window for the latest outcome. A value outside it settles the chance node."""
    count = frame[COUNT]
    alpha = count * frame[ALPHA] + count - 1 - frame[DONE_SUM] - BOUND * (count - frame[NEXT])
    beta = count * frame[BETA] - frame[BEST] + lower_bounds[frame[NEXT] - 1]
    return -BOUND if frame[IS_PROBE] else max(alpha, -BOUND), min(beta, BOUND)


@inline
def take_outcome(frame: Array, lower_bounds: Array, value: int) -> None:
    """Take in the latest outcome's value, and end the chance node if that settles it."""
    count, index, is_probe = frame[COUNT], frame[NEXT] - 1, frame[IS_PROBE]
    if not is_probe and value <= outcome_window(frame, lower_bounds)[0]:
        _end_with_mean(frame, frame[DONE_SUM] + value + BOUND * (count - frame[NEXT]))
        return
    frame[BEST] += value - lower_bounds[index]
    lower_bounds[index] = value
    if not is_probe:
        frame[DONE_SUM] += value
    if frame[BEST] >= count * frame[BETA] or (frame[NEXT] == count and not is_probe):
        _end_with_mean(frame, frame[BEST])
    elif frame[NEXT] == count:
        # The probes have not settled the node, so its outcomes are now searched in full.
        frame[NEXT], frame[IS_PROBE] = 0, False


@inline
def _end_with_mean(frame: Array, total: int) -> None:
    frame[BEST], frame[NEXT], frame[IS_PROBE] = total // frame[COUNT], frame[COUNT], False
