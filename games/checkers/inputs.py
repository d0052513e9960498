"""The features and facts of checkers, and their names: see docs/games/checkers.md.

The viewer's side comes first. Each side's squares are counted from its own back row, so one
network plays either colour.
"""

import numpy as np

from ludogen.games import interface
from ludogen.games.checkers import board
from ludogen.games.checkers.board import BIT_OF, CROWN_ROWS, SEEN, SQUARES, mask_of, row_and_column
from ludogen.games.checkers.rules import (
    KINGS,
    MAX_MOVES,
    MAX_PIECES,
    MOVER,
    QUIET,
    QUIET_LIMIT,
    CheckersRules,
    Side,
    after_move,
    jumpers,
    next_jumps,
    side_in,
    side_of,
    step_masks,
    victims,
)
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.display.board import FactTable, cells_seen_by, combined, up_to
from ludogen.games.grid import CellFacts
from ludogen.games.interface import BASIC_FACTS, FULL_SCALE, scaled_count

# Exchanges and mobility, which both features and facts tell of.

MOST_LEAD = 4
"""Networks do not tell larger leads apart."""

# [colour, a bit for each direction]: the first of them, as that colour sees the board.
_FIRST_WAY = np.array(
    [[(ways & -ways).bit_length() - 1, ways.bit_length() - 1] for ways in range(16)], np.int8
).T.copy()


@inline
def _long_capture(side: Side, colour: int) -> int:
    """Return the longest of a side's captures, if each piece takes the first way at every fork."""
    best, pieces = 0, jumpers(side)
    while pieces:
        move = board.standing_at(lowest_bit(pieces))
        while next_jumps(side, move):
            move = board.with_jump(move, _FIRST_WAY[colour, next_jumps(side, move)])
        # Of equals, each colour takes the one nearest its own back row.
        if count_bits(board.captured_by(move)) + colour > count_bits(board.captured_by(best)):
            best = move
        pieces &= pieces - 1
    return best


@kernel
def settled_leads(state: Array, seat: int) -> tuple[int, int]:
    """Return the seat's leads in pieces and in kings, once the captures that are due are made.

    A search stops at a fixed depth, often in the middle of an exchange.
    """
    mover, kings = state[MOVER], state[KINGS]
    own, enemy = state[mover], state[1 - mover]
    side = side_of(own, enemy, kings, mover)
    while jumpers(side):
        enemy, own, kings = after_move(own, enemy, kings, mover, _long_capture(side, mover))
        mover = 1 - mover
        side = side_of(own, enemy, kings, mover)
    sign = 1 if mover == seat else -1
    return sign * lead_of(own, enemy), sign * lead_of(own & kings, enemy & kings)


@inline
def lead_of(own: int, enemy: int) -> int:
    """Return how many more pieces `own` has than `enemy`."""
    return count_bits(own) - count_bits(enemy)


@inline
def safe_steps(own: Side, other: Side) -> int:
    """Return how many steps end on a square where the enemy could not jump the piece at once."""
    safe = 0
    for shift in (4, 5):
        # Along the line of the step, the square just left is open for the jump to land on.
        across = 9 - shift
        exposed = (other.down << across & own.empty >> across) | (
            other.up >> across & own.empty << across
        )
        free = own.empty & ~exposed
        safe += count_bits(own.down << shift & free & ~(other.up >> shift))
        safe += count_bits(own.up >> shift & free & ~(other.down << shift))
    return safe


# The features, for tree networks.

_SUMMARIES = (
    *("men", "kings", "back-row men", "in the centre", "on the edges"),
    *("steps", "safe steps", "under attack", "rows advanced"),
)
_DERIVED_PER_SIDE = len(_SUMMARIES)
FEATURE_SIZES = {"board": SQUARES, "derived": 2 * _DERIVED_PER_SIDE + 2}
_FIRST_STEPS = 4 * SQUARES
MOVE_SLOTS = _FIRST_STEPS + MAX_MOVES - 1

_CENTRE = mask_of(10, 11, 14, 15, 18, 19, 22, 23)
_EDGES = mask_of(4, 5, 12, 13, 20, 21, 28, 29)


def feature_names(feature_set: str, seat: int) -> list[str]:
    """Return the names of a set's features, as `seat` sees the board."""
    if feature_set == "board":
        return [f"square {at + 1}" for at in cells_seen_by(seat, SQUARES)]
    return [*combined("{} {}", ("own", "enemy"), _SUMMARIES), "lead in pieces", "lead in kings"]


@interface.write_features.register(CheckersRules)
def _write_features(
    rules: CheckersRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    if feature_set == 0:
        _write_pieces(state[seat], state[KINGS], seat, FULL_SCALE // 2, out)
        _write_pieces(state[1 - seat], state[KINGS], seat, -FULL_SCALE // 2, out)
    else:
        _write_derived(state, seat, out)
        _write_derived(state, 1 - seat, out[_DERIVED_PER_SIDE:])
        for index, lead in enumerate(settled_leads(state, seat)):
            out[2 * _DERIVED_PER_SIDE + index] = scaled_count(lead, MOST_LEAD)


@inline
def _write_pieces(pieces: int, kings: int, seat: int, man: int, out: Array) -> None:
    while pieces:
        bit = lowest_bit(pieces)
        out[SEEN[seat, bit]] = man * (1 + (kings >> bit & 1))
        pieces &= pieces - 1


@kernel
def _write_derived(state: Array, colour: int, out: Array) -> None:
    own, other, pieces = side_in(state, colour), side_in(state, 1 - colour), state[colour]
    men, (down, up) = pieces & ~state[KINGS], step_masks(own)
    out[0] = scaled_count(count_bits(men), MAX_PIECES)
    out[1] = scaled_count(count_bits(pieces & state[KINGS]), MAX_PIECES)
    out[2] = scaled_count(count_bits(men & CROWN_ROWS[1 - colour]), 4)
    out[3] = scaled_count(count_bits(pieces & _CENTRE), 8)
    out[4] = scaled_count(count_bits(pieces & _EDGES), 8)
    out[5] = scaled_count(count_bits(down) + count_bits(up), 16)
    out[6] = scaled_count(safe_steps(own, other), 16)
    out[7] = scaled_count(count_bits(victims(other)), 4)
    rows = 0
    while men:
        rows += SEEN[colour, lowest_bit(men)] // 4
        men &= men - 1
    out[8] = scaled_count(rows, 40)


@interface.estimate.register(CheckersRules)
def _estimate(rules: CheckersRules, state: Array, seat: int) -> int:
    """Material, with a king worth a man and a half."""
    own, enemy, kings = state[seat], state[1 - seat], state[KINGS]
    return 500 * lead_of(own, enemy) + 250 * lead_of(own & kings, enemy & kings)


@interface.move_slot.register(CheckersRules)
def _move_slot(rules: CheckersRules, state: Array, move: int) -> int:
    """A slot for each square and first direction. Captures that fork later have spare slots."""
    if board.branch_of(move):
        return _FIRST_STEPS + board.branch_of(move) - 1
    mover = state[MOVER]
    return 4 * SEEN[mover, board.origin_of(move)] + (board.first_direction(move) ^ 3 * mover)


# The facts, for sparse networks: the viewer's, then the enemy's, then those of both.

_MOST_STEPS, _FARTHEST = 11, 7
_PHASES, _QUIET_BANDS = 8, 8
_LEADS = [
    f"{-MOST_LEAD} or less",
    *(f"{lead:+}" for lead in range(1 - MOST_LEAD, MOST_LEAD)),
    f"+{MOST_LEAD} or more",
]
_OPPOSITIONS = ("unequal numbers", "the enemy has the opposition", "it has the opposition")
_PHASE_NAMES = [f"{fewest} to {fewest + 2}" for fewest in range(1, 2 * MAX_PIECES, 3)]
_QUIET_NAMES = [f"{fewest} to {fewest + 4}" for fewest in range(0, QUIET_LIMIT // 2, 5)]
FACTS = FactTable()


def _number_side(owner: str) -> list[int]:
    """Add one side's facts to the table, and return where each kind of them begins."""
    group, counts = f"{owner} side", range(MAX_PIECES + 1)
    back_rows = ["".join("○●"[row >> at & 1] for at in range(4)) for row in range(16)]
    return [
        *(FACTS.reserve(SQUARES) for _ in ("men", "kings", "attacked")),
        FACTS.add(group, owner + " men: {}", counts),
        FACTS.add(group, owner + " kings: {}", counts),
        FACTS.add(group, owner + " safe steps: {}", up_to(_MOST_STEPS)),
        FACTS.add(group, owner + " back row: {}", back_rows),
        FACTS.add(group, owner + " king's distance to its nearest rival: {}", range(_FARTHEST + 1)),
    ]


FIRST_MAN, FIRST_KING, FIRST_ATTACKED, _MAN_COUNT, _KING_COUNT, _SAFE_STEPS, _GUARDS, _CHASE = (
    _number_side("Own")
)
FACTS_PER_SIDE = _number_side("Enemy")[0]
_BOTH = "Lead and tempo"
_LEAD = FACTS.add(_BOTH, "Lead in pieces: {}, with {} on the board", _LEADS, _PHASE_NAMES)
_KING_LEAD = FACTS.add(_BOTH, "Lead in kings: {}", _LEADS)
_TEMPO = FACTS.add(_BOTH, "{1}; {0}", _OPPOSITIONS, ("The enemy is to move", "It is to move"))
_QUIET = FACTS.add(_BOTH, "Moves each toward the 40-move draw: {}", _QUIET_NAMES)
FACT_SETS = {"pieces": FACTS.size, BASIC_FACTS: FACTS.size}
_BASIC = [*FACT_SETS].index(BASIC_FACTS)
MAX_ACTIVE = 2 * (3 * MAX_PIECES + 4) + 4


def cell_facts() -> list[CellFacts]:
    """Return the facts of men and kings, on the board as the viewer sees it."""
    return [
        CellFacts(
            [side * FACTS_PER_SIDE + first + spot for spot in cells_seen_by(side, SQUARES)],
            f"{owner} {piece}",
            side,
        )
        for side, owner in enumerate(("own", "enemy"))
        for piece, first in (("man", FIRST_MAN), ("king", FIRST_KING))
    ]


def _within(distance: int, centre: int) -> int:
    places = np.array([row_and_column(square) for square in BIT_OF])
    near = np.abs(places - places[centre - 1]).max(axis=1) <= distance
    return mask_of(*(np.flatnonzero(near) + 1).tolist())


# [bit, distance]: the squares that a king there could reach in so many steps.
_NEAR = np.array([[_within(steps, square) for steps in range(8)] for square in board.SQUARE_AT])
# [side, the four bits of its back row]: the same, as that side sees them.
_BACK_ROW = np.array([range(16), [int(f"{row:04b}"[::-1], 2) for row in range(16)]], np.int8)
_EVEN_ROWS = mask_of(*(square for square in BIT_OF if row_and_column(square)[0] % 2 == 0))


@inline
def _distance(bit: int, targets: int) -> int:
    """Return the steps from a square's bit to the nearest of `targets`."""
    steps = 0
    for distance in range(_FARTHEST):
        steps += _NEAR[bit, distance] & targets == 0
    return steps


@inline
def _opposition(state: Array, seat: int) -> int:
    """Return 1 or 2 for the side that must give way if the pieces meet; 0 if one has more."""
    parity = (count_bits((state[0] | state[1]) & _EVEN_ROWS) ^ state[MOVER] ^ seat) & 1
    return 0 if lead_of(state[0], state[1]) else 1 + parity


@inline
def _add_squares(pieces: int, seat: int, first: int, out: Array, count: int) -> int:
    while pieces:
        out[count] = first + SEEN[seat, lowest_bit(pieces)]
        pieces &= pieces - 1
        count += 1
    return count


@inline
def _add_pieces(state: Array, colour: int, first: int, out: Array, count: int) -> int:
    count = _add_squares(state[colour] & ~state[KINGS], colour, first + FIRST_MAN, out, count)
    return _add_squares(state[colour] & state[KINGS], colour, first + FIRST_KING, out, count)


@kernel
def _add_side(state: Array, colour: int, first: int, out: Array, count: int) -> int:
    own, other = side_in(state, colour), side_in(state, 1 - colour)
    men, kings = state[colour] & ~state[KINGS], state[colour] & state[KINGS]
    count = _add_pieces(state, colour, first, out, count)
    count = _add_squares(victims(other), colour, first + FIRST_ATTACKED, out, count)
    guards = (men & CROWN_ROWS[1 - colour]) >> (board.BITS - 4) * colour
    out[count] = first + _MAN_COUNT + count_bits(men)
    out[count + 1] = first + _KING_COUNT + count_bits(kings)
    out[count + 2] = first + _SAFE_STEPS + min(safe_steps(own, other), _MOST_STEPS)
    out[count + 3] = first + _GUARDS + _BACK_ROW[colour, guards]
    count += 4
    while kings:
        out[count] = first + _CHASE + _distance(lowest_bit(kings), own.enemy)
        kings &= kings - 1
        count += 1
    return count


@inline
def _lead_band(lead: int) -> int:
    return max(-MOST_LEAD, min(lead, MOST_LEAD)) + MOST_LEAD


@inline
def _lead_fact(state: Array, lead: int) -> int:
    phase = (count_bits(state[0] | state[1]) - 1) * _PHASES // (2 * MAX_PIECES)
    return _LEAD + _PHASES * _lead_band(lead) + phase


@inline
def _tempo_fact(state: Array, seat: int) -> int:
    return _TEMPO + 2 * _opposition(state, seat) + (state[MOVER] == seat)


@interface.list_active.register(CheckersRules)
def _list_active(rules: CheckersRules, state: Array, seat: int, out: Array) -> int:
    count = _add_side(state, 1 - seat, FACTS_PER_SIDE, out, _add_side(state, seat, 0, out, 0))
    lead, king_lead = settled_leads(state, seat)
    out[count], out[count + 1] = _lead_fact(state, lead), _KING_LEAD + _lead_band(king_lead)
    out[count + 2] = _tempo_fact(state, seat)
    out[count + 3] = _QUIET + min(state[QUIET] * _QUIET_BANDS // QUIET_LIMIT, _QUIET_BANDS - 1)
    return count + 4


@interface.list_facts.register(CheckersRules)
def _list_facts(rules: CheckersRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    """The set "pieces" has the pieces, the seat's attacked ones, the plain lead and the tempo."""
    if fact_set == _BASIC:
        return interface.list_active(rules, state, seat, out)
    count = _add_pieces(state, 1 - seat, FACTS_PER_SIDE, out, _add_pieces(state, seat, 0, out, 0))
    count = _add_squares(victims(side_in(state, 1 - seat)), seat, FIRST_ATTACKED, out, count)
    out[count] = _lead_fact(state, lead_of(state[seat], state[1 - seat]))
    out[count + 1] = _tempo_fact(state, seat)
    return count + 2
