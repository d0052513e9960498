"""What the search is asked to do, and the memory that it works in."""

from typing import NamedTuple, Self

import numpy as np

from ludogen.agents.search.leaves import WIN
from ludogen.agents.search.limit import Limit
from ludogen.games.core.jit import Array
from ludogen.games.history import SEARCH_ROOM
from ludogen.games.interface import Game

MAX_PLY = SEARCH_ROOM - 4
BOUND = WIN + 2 * MAX_PLY + 2
"""Above every value."""
HISTORY_SLOTS = 2048

# The fields of a frame. Values in it are as its mover sees them, and SIGN times the root's.
SIGN, IS_CHANCE, KEY, PLY, LENGTH, DEPTH, COUNT, NEXT = range(8)
ALPHA, BETA, FIRST_ALPHA, BEST, BEST_MOVE = range(8, 13)
# How the latest move is being searched, and the best move of this node's last sibling.
REDUCTION, IS_SCOUTED, MUST_REPEAT, KILLER = range(13, 17)
# IS_PROBE: only first moves are searched, of this node or, for chance, after each outcome.
IS_PROBE, DONE_SUM = range(17, 19)
_FIELDS = 19

# The registers of one decision. HURRIED is set if the limit comes before any move is valued.
SEAT, SALT, NODES, DEADLINE, HURRIED = range(5)

_FEWEST_BITS, _BITS_A_PLY, _MOST_BITS = 8, 3, 21
_FASTEST_NODES_A_SECOND = 3_000_000


class Plan(NamedTuple):
    nodes: int
    nanoseconds: int
    depth: int
    margin: int
    """How far below the best the root's values are exact."""
    seats: int
    table: bool
    scout: bool
    history: bool
    captures: bool
    probe: bool
    reduction: int
    futility: int


class Workspace(NamedTuple):
    states: Array  # [level, state_size]
    moves: Array  # [level, max_moves]
    scores: Array  # [level, max_moves]: by which moves are tried, or an outcome's least value
    frames: Array  # [level, field]
    lines: Array  # [level, 1 + MAX_PLY]: a length, then the best moves from there
    history: Array  # [HISTORY_SLOTS]: how well each side's moves have done, by their hash
    table: Array  # [entry, 4]: see table.py
    leaves: Array  # [entry, 2]
    root_values: Array  # [max_moves]: of the iteration under way
    registers: Array

    @classmethod
    def for_game(cls, game: Game, limit: Limit) -> Self:
        """Under a limit of nodes, the table's size follows from that alone."""
        levels = MAX_PLY * (1 + game.max_chance_run * game.has_chance) + 2
        widths = (game.state_size, game.max_moves, game.max_moves, _FIELDS, 1 + MAX_PLY)
        wanted = limit.most_nodes(_FASTEST_NODES_A_SECOND)
        # A table that is larger than the search only misses the processor's caches.
        bits = min(wanted.bit_length() - 1, _BITS_A_PLY * (limit.depth or MAX_PLY), _MOST_BITS)
        entries = 1 << max(_FEWEST_BITS, bits)
        shapes = [(HISTORY_SLOTS,), (entries // 2, 4), (entries, 2), (game.max_moves,), (5,)]
        stacks = (np.empty((levels, width), np.int64) for width in widths)
        return cls(*stacks, *(np.zeros(shape, np.int64) for shape in shapes))
