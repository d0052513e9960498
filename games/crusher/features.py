"""Crusher as a network sees it: the viewer's side first, and for Black the board turned round."""

from ludogen.games import interface
from ludogen.games.core.bits import count_bits
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.crusher.board import (
    HALF_TURN,
    HEIGHTS,
    IMAGES,
    POINTS,
    RINGS,
    ROOM,
    SLOTS,
    SYMMETRIES,
    TARGETS,
    WAYS,
    table_row,
)
from ludogen.games.crusher.freshness import Cells, write_freshness
from ludogen.games.crusher.moves import empty_targets, jumps_from
from ludogen.games.crusher.state import (
    CrusherRules,
    count_pieces,
    count_words,
    first_piece,
    pieces_in,
)
from ludogen.games.interface import FULL_SCALE

_BOARD = 0
_HISTORY = 0
_PIECES, _ATTACKED, _HANGING, _GUARDED, _MOBILITY, _CENTRE, _SUMMARIES = range(7)
_IS_ATTACKED, _IS_GUARDED = 1, 2
# For each side and cell: a piece, and a piece in each of the four kinds of safety.
FACTS_PER_CELL = 5


def feature_sizes(rules: CrusherRules) -> dict[str, int]:
    return {"board": rules.cells, "derived": 2 * _SUMMARIES + 1}


@inline
def count_facts(rules: CrusherRules) -> int:
    return 2 * rules.cells * FACTS_PER_CELL + (rules.pieces + 1) ** 2


def most_facts(rules: CrusherRules) -> int:
    return 4 * rules.pieces + 1


@inline
def _as_seen_by(rules: CrusherRules, seat: int, cell: int) -> int:
    return rules.cells - 1 - cell if seat else cell


@kernel
def _reach(rules: CrusherRules, state: Array, side: int) -> Cells:
    """The cells on which a side could capture."""
    low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
    reach_low = reach_high = 0
    while low | high:
        cell, low, high = first_piece(low, high)
        reach_low |= jumps_from(rules, state, side, cell, 0)
        reach_high |= jumps_from(rules, state, side, cell, 1)
    return reach_low, reach_high


@inline
def _safety(cell: int, friends: Cells, enemies: Cells) -> int:
    """Whether an enemy could take a piece on `cell`, and whether a friend could jump there."""
    attacked = (enemies[0] if cell < 64 else enemies[1]) >> (cell & 63) & 1
    guarded = (friends[0] if cell < 64 else friends[1]) >> (cell & 63) & 1
    return _IS_ATTACKED * attacked + _IS_GUARDED * guarded


@interface.write_features.register(CrusherRules)
def _write_features(
    rules: CrusherRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    if feature_set == _BOARD:
        _write_board(rules, state, seat, out)
    else:
        _write_derived(rules, state, seat, out)


@inline
def _write_board(rules: CrusherRules, state: Array, seat: int, out: Array) -> None:
    for side in range(2):
        low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
        while low | high:
            cell, low, high = first_piece(low, high)
            out[_as_seen_by(rules, seat, cell)] = FULL_SCALE if side == seat else -FULL_SCALE


@kernel
def _write_derived(rules: CrusherRules, state: Array, seat: int, out: Array) -> None:
    own, enemy = _reach(rules, state, seat), _reach(rules, state, 1 - seat)
    _summarise(rules, state, seat, own, enemy, out)
    _summarise(rules, state, 1 - seat, enemy, own, out[_SUMMARIES:])
    out[2 * _SUMMARIES] = out[_PIECES] - out[_SUMMARIES + _PIECES]


@kernel
def _summarise(
    rules: CrusherRules,
    state: Array,
    side: int,
    friends: Cells,
    enemies: Cells,
    out: Array,
) -> None:
    """Each piece adds up to its share of the full scale to each summary."""
    share = FULL_SCALE // rules.pieces
    low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
    while low | high:
        cell, low, high = first_piece(low, high)
        safety = _safety(cell, friends, enemies)
        out[_PIECES] += share
        out[_ATTACKED] += share * (safety & _IS_ATTACKED != 0)
        out[_HANGING] += share * (safety == _IS_ATTACKED)
        out[_GUARDED] += share * (safety & _IS_GUARDED != 0)
        out[_CENTRE] += share // (rules.size - 1) * RINGS[table_row(rules.size, cell)]
        for word in range(count_words(rules)):
            targets = empty_targets(rules, state, side, cell, word)
            out[_MOBILITY] += share // WAYS * count_bits(targets)


@interface.list_active.register(CrusherRules)
def _list_active(rules: CrusherRules, state: Array, seat: int, out: Array) -> int:
    """The two numbers of pieces together; then each piece's cell, alone and with its safety."""
    reaches = _reach(rules, state, seat), _reach(rules, state, 1 - seat)
    return _list_board(rules, state, seat, reaches, HALF_TURN * seat, True, out)


@interface.list_facts.register(CrusherRules)
def _list_facts(rules: CrusherRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    """The set "history" sets the board upright, so that a position's images teach each other."""
    if fact_set != _HISTORY:
        return interface.list_active(rules, state, seat, out)
    reaches = _reach(rules, state, seat), _reach(rules, state, 1 - seat)
    count = _list_board(rules, state, seat, reaches, upright(rules, state, seat), False, out)
    return count + write_freshness(rules, state, seat, reaches, count_facts(rules), out[count:])


@inline
def _list_board(
    rules: CrusherRules,
    state: Array,
    seat: int,
    reaches: tuple[Cells, Cells],
    symmetry: int,
    with_plain: bool,
    out: Array,
) -> int:
    material = count_pieces(state, seat) * (rules.pieces + 1) + count_pieces(state, 1 - seat)
    out[0], count = 2 * rules.cells * FACTS_PER_CELL + material, 1
    friends, enemies = reaches
    for side in range(2):
        low, high = pieces_in(state, seat ^ side, 0), pieces_in(state, seat ^ side, 1)
        while low | high:
            cell, low, high = first_piece(low, high)
            image = IMAGES[table_row(rules.size, cell), symmetry]
            out[count] = first = (side * rules.cells + image) * FACTS_PER_CELL
            out[count + with_plain] = first + 1 + _safety(cell, friends, enemies)
            count += 1 + with_plain
        friends, enemies = enemies, friends
    return count


@inline
def upright(rules: CrusherRules, state: Array, seat: int) -> int:
    """The symmetry that sets the seat's pieces highest above the enemy's."""
    rows = columns = 0
    for side in range(2):
        low, high = pieces_in(state, seat ^ side, 0), pieces_in(state, seat ^ side, 1)
        while low | high:
            cell, low, high = first_piece(low, high)
            point = POINTS[table_row(rules.size, cell)]
            rows, columns = rows + (1 - 2 * side) * point[0], columns + (1 - 2 * side) * point[1]
    best = 0
    for symmetry in range(SYMMETRIES):
        height = rows * HEIGHTS[symmetry, 0] + columns * HEIGHTS[symmetry, 1]
        best = max(best, height << 4 | symmetry)
    return best & 15


@interface.estimate.register(CrusherRules)
def _estimate(rules: CrusherRules, state: Array, seat: int) -> int:
    return count_pieces(state, seat) - count_pieces(state, 1 - seat)


@interface.move_slot.register(CrusherRules)
def _move_slot(rules: CrusherRules, state: Array, move: int) -> int:
    mover = interface.turn(rules, state)
    row = table_row(rules.size, _as_seen_by(rules, mover, move // ROOM))
    target, way = _as_seen_by(rules, mover, move % ROOM), 0
    while way < WAYS - 1 and TARGETS[row, way] != target:
        way += 1
    return SLOTS[row, way]
