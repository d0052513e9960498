"""The features and facts of EWN, and their names: see docs/games/ewn.md.

Everything is relative to the viewing seat, with its own side first.
"""

import numpy as np

from ludogen.games import interface
from ludogen.games.core.jit import Array, inline
from ludogen.games.display.board import FactTable, cells_seen_by, combined
from ludogen.games.ewn.rules import (
    ALL_DIRECTIONS,
    DIE,
    DISTANCE,
    FORWARD_DIRECTIONS,
    GONE,
    HOME,
    MOVABLE,
    MOVER,
    OFF_BOARD,
    STEP,
    STONES,
    EwnRules,
    alive_mask,
    can_step,
    cell_of,
    slot_of,
    stones_left,
)
from ludogen.games.grid import CellFacts
from ludogen.games.interface import FULL_SCALE

FACTS_PER_CELL = 12
FIRST_DANGER = 2 * 25 * FACTS_PER_CELL
FACTS = FactTable(FIRST_DANGER)
for _owner in ("Own", "Enemy"):
    FACTS.add(
        f"{_owner} stones in danger",
        _owner + " stone at distance {} from its goal; faces that move it: {}; that take it: {}",
        *(range(5), range(7), range(7)),
    )
MAX_ACTIVE = 6 * STONES

BOARD, POSITIONS, MOVES = range(3)
_SIXTH = FULL_SCALE // 6
_SIDES, _NUMBERS = ("own", "enemy"), range(1, STONES + 1)
# For White, in the order of a move's directions.
_ARROWS = "↖↑←↗↙→↓↘"
_TURNED = str.maketrans(_ARROWS, "↘↓→↙↗←↑↖")
_SUMMARY_NAMES = ("stones", "leader's progress", "threat", "threat at risk", "winning faces")
SUMMARIES = len(_SUMMARY_NAMES)
DERIVED_PER_SIDE = SUMMARIES + 3 * STONES

# [alive mask, stone]: the die faces that may move the stone, as bits and as a number.
_FACE_BITS = (MOVABLE[..., None] == np.arange(STONES)).any(axis=2).transpose(0, 2, 1)
FACES = (_FACE_BITS << np.arange(6)).sum(axis=2).astype(np.int8)
FACE_COUNT = _FACE_BITS.sum(axis=2).astype(np.int8)
# [cell]: a bit for each cell that a stone there attacks, as the other side numbers them.
ATTACKS = np.array(
    [
        sum(1 << HOME - int(target) for target in steps[:FORWARD_DIRECTIONS] if target != OFF_BOARD)
        for steps in STEP
    ]
)
_BIT_COUNT = np.array([faces.bit_count() for faces in range(64)], np.int8)
# [distance]: each step nearer the goal doubles a stone's threat.
URGENCY = np.array([8, 8, 4, 2, 1])
# [is mirrored, cell]: the cell itself, or its image about the long diagonal.
MIRRORS = np.array([range(25), [cell % 5 * 5 + cell // 5 for cell in range(25)]], np.int8)
# [cell]: what a stone there adds to `lean_of`.
LEAN = np.array([(cell // 5 - cell % 5) * (9 - cell // 5 - cell % 5) for cell in range(25)])


def cell_facts() -> list[CellFacts]:
    """Return the facts of each stone, on the board as the viewer sees it."""
    return [
        CellFacts(
            [(25 * side + spot) * FACTS_PER_CELL + stone for spot in cells_seen_by(side, 25)],
            f"{owner} {stone + 1}",
            side,
        )
        for side, owner in enumerate(_SIDES)
        for stone in range(STONES)
    ]


def feature_sizes(move_slots: int) -> dict[str, int]:
    """Return the name and size of each set of features."""
    return {
        "board": 26,
        "positions": 4 * STONES + 1,
        "moves": move_slots,
        "derived": 2 * DERIVED_PER_SIDE,
    }


@interface.write_features.register(EwnRules)
def _write_features(rules: EwnRules, state: Array, seat: int, feature_set: int, out: Array) -> None:
    own, enemy = state[seat], state[1 - seat]
    if feature_set == BOARD:
        _write_board(own, enemy, out)
        out[25] = state[DIE] * _SIXTH
    elif feature_set == POSITIONS:
        _write_positions(own, out)
        _write_positions(enemy, out[2 * STONES :])
        out[4 * STONES] = state[DIE] * _SIXTH
    elif feature_set == MOVES:
        _write_moves(rules, state, seat, out)
    else:
        _write_derived(own, enemy, out)
        _write_derived(enemy, own, out[DERIVED_PER_SIDE:])


@inline
def _write_board(own: int, enemy: int, out: Array) -> None:
    """A cell holds its stone's number, raised so that a 1 is far from empty; negative if enemy."""
    for stone in range(STONES):
        # A stone that is gone writes to the die's input, which is set afterwards.
        mine, theirs = cell_of(own, stone), cell_of(enemy, stone)
        out[25 if mine == GONE else mine] = (stone + 5) * 1000
        out[25 if theirs == GONE else HOME - theirs] = (stone + 5) * -1000


@inline
def _write_positions(stones: int, out: Array) -> None:
    """The rows and columns that each stone has advanced; the lowest value if it is gone."""
    for stone in range(STONES):
        cell = cell_of(stones, stone)
        out[2 * stone] = -FULL_SCALE if cell == GONE else (4 - cell // 5) * 2500
        out[2 * stone + 1] = -FULL_SCALE if cell == GONE else (4 - cell % 5) * 2500


@inline
def _write_moves(rules: EwnRules, state: Array, seat: int, out: Array) -> None:
    """The legal moves; before the seat's roll, those that some roll would allow."""
    own, enemy = state[seat], state[1 - seat]
    rolled = state[DIE] != 0 and state[MOVER] == seat
    faces = 1 << state[DIE] - 1 if rolled else 0x3F
    for stone in range(STONES):
        if FACES[alive_mask(own), stone] & faces:
            for move in range(8 * stone, 8 * stone + ALL_DIRECTIONS):
                if can_step(rules, own, enemy, move):
                    out[slot_of(rules, state, move)] = FULL_SCALE


@inline
def _write_derived(own: int, enemy: int, out: Array) -> None:
    """Five summaries of a side, then each stone's chance to move, progress and risk."""
    alive, attackers = alive_mask(own), _attacks(enemy)
    nearest, threat, threat_at_risk, winning_faces = 4, 0, 0, 0
    for stone in range(STONES):
        cell = cell_of(own, stone)
        if cell == GONE:
            continue
        distance, faces = DISTANCE[cell], FACE_COUNT[alive, stone]
        risk = _faces_onto(attackers, cell)
        nearest = min(nearest, distance)
        threat += faces * URGENCY[distance]
        threat_at_risk += faces * URGENCY[distance] * risk
        winning_faces |= FACES[alive, stone] if distance <= 1 else 0
        out[SUMMARIES + 3 * stone] = faces * _SIXTH
        out[SUMMARIES + 3 * stone + 1] = (5 - distance) * 2000
        out[SUMMARIES + 3 * stone + 2] = risk * _SIXTH
    out[0] = stones_left(own) * _SIXTH
    out[1] = (4 - nearest) * 2500
    out[2] = min(threat * 200, FULL_SCALE)
    out[3] = min(threat_at_risk * 50, FULL_SCALE)
    out[4] = _BIT_COUNT[winning_faces] * _SIXTH


@interface.list_active.register(EwnRules)
def _list_active(rules: EwnRules, state: Array, seat: int, out: Array) -> int:
    """For each stone: its cell with its number, and with the faces that move it; and its danger.

    The rules are symmetric about the diagonal, so a position and its mirror image give one list.
    """
    cells = MIRRORS[int(lean_of(state[seat]) < lean_of(state[1 - seat]))]
    count = 0
    for side in range(2):
        stones, enemy = state[seat ^ side], state[seat ^ side ^ 1]
        alive, attackers = alive_mask(stones), _attacks(enemy)
        for stone in range(STONES):
            cell, faces = cell_of(stones, stone), FACE_COUNT[alive, stone]
            first = (25 * side + cells[cell & 0x1F]) * FACTS_PER_CELL
            out[count], out[count + 1] = first + stone, first + 5 + faces
            count += 2 * (cell != GONE)
            risk = _faces_onto(attackers, cell & 0x1F)
            out[count] = FIRST_DANGER + ((side * 5 + DISTANCE[cell & 0x1F]) * 7 + faces) * 7 + risk
            count += (cell != GONE) & (risk != 0)
    return count


@inline
def lean_of(stones: int) -> int:
    """How far a side stands to one side of the diagonal, its advanced stones counting most."""
    lean = 0
    for stone in range(STONES):
        lean += LEAN[cell_of(stones, stone) & 0x1F] * (16 + stone)
    return lean


@inline
def _attacks(stones: int) -> tuple[int, int, int]:
    """How many faces attack each cell, as the other side numbers them, in three bit planes."""
    ones = twos = fours = 0
    alive = alive_mask(stones)
    for face in range(6):
        low, high = MOVABLE[alive, face, 0], MOVABLE[alive, face, 1]
        cells = ATTACKS[cell_of(stones, low) & 0x1F] | ATTACKS[cell_of(stones, high) & 0x1F]
        fours |= twos & ones & cells
        twos ^= ones & cells
        ones ^= cells
    return ones, twos, fours


@inline
def _faces_onto(attacks: tuple[int, int, int], cell: int) -> int:
    return (attacks[0] >> cell & 1) + 2 * (attacks[1] >> cell & 1) + 4 * (attacks[2] >> cell & 1)


@inline
def _threat(stones: int) -> int:
    alive, threat = alive_mask(stones), 0
    for stone in range(STONES):
        threat += FACE_COUNT[alive, stone] * URGENCY[DISTANCE[cell_of(stones, stone) & 0x1F]]
    return threat


@interface.estimate.register(EwnRules)
def _estimate(rules: EwnRules, state: Array, seat: int) -> int:
    """Stones count for how near the goal they are and how often the die lets them move."""
    return 100 * (_threat(state[seat]) - _threat(state[1 - seat]))


def feature_names(feature_set: str, seat: int, directions: int) -> list[str]:
    """Return the names of a set's features. A stone can step in so many `directions`."""
    if feature_set == "board":
        return [*(f"cell {'abcde'[at % 5]}{5 - at // 5}" for at in cells_seen_by(seat, 25)), "die"]
    if feature_set == "positions":
        return [*combined("{} {}: {} advanced", _SIDES, _NUMBERS, ("rows", "columns")), "die"]
    if feature_set == "moves":
        arrows = _ARROWS.translate(_TURNED) if seat else _ARROWS
        return combined("stone {} may go {}", _NUMBERS, arrows[:directions])
    of_stones = combined("{}: {}", _NUMBERS, ("faces", "progress", "risk"))
    return combined("{} {}", _SIDES, [*_SUMMARY_NAMES, *of_stones])
