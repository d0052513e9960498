"""The features and facts of Crusher, and their names: see docs/games/crusher.md.

The viewer's side comes first, and for Black the board is turned round.
"""

import math

from ludogen.games import interface
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.crusher import board
from ludogen.games.crusher.board import WAYS, table_row
from ludogen.games.crusher.rules import (
    HASH,
    QUIET_PLIES,
    CrusherRules,
    count_pieces,
    count_words,
    empty_targets,
    first_piece,
    is_duel,
    jumps_from,
    may_have_seen,
    piece_key,
    pieces_in,
)
from ludogen.games.display.board import FactTable, cells_seen_by, combined, up_to
from ludogen.games.grid import CellFacts
from ludogen.games.interface import BASIC_FACTS, FULL_SCALE

_BOARD_FEATURES = 0
_SUMMARY_NAMES = ("pieces", "attacked", "hanging", "guarded", "free moves", "centrality")
_PIECES, _ATTACKED, _HANGING, _GUARDED, _MOBILITY, _CENTRE, _SUMMARIES = range(7)

FACT_SETS = ("history", BASIC_FACTS)
_BASIC = FACT_SETS.index(BASIC_FACTS)
_IS_ATTACKED, _IS_GUARDED = 1, 2
# For each side and cell: a piece, and a piece in each of the four kinds of safety.
FACTS_PER_CELL = 5
# How many values of a count of fresh moves are told apart. The last stands for all higher ones.
COUNTS = 16
# The kinds of count. All but the first are the viewer's, and then the enemy's.
_STALENESS, _MOVES, _DUEL_MOVES, _DUEL_CELLS = 0, 1, 3, 5

Cells = tuple[int, int]


def feature_names(rules: CrusherRules, feature_set: str, seat: int) -> list[str]:
    """Return the names of a set's features, as `seat` sees the board."""
    if feature_set == "board":
        return [f"cell {at + 1}" for at in cells_seen_by(seat, rules.cells)]
    return [*combined("{} {}", ("own", "enemy"), _SUMMARY_NAMES), "lead in pieces"]


def fact_table(rules: CrusherRules, fact_set: str) -> FactTable:
    """Return the size of a set of facts, and the names of those that belong to no cell."""
    table, pieces = FactTable(2 * rules.cells * FACTS_PER_CELL), range(rules.pieces + 1)
    table.add("Material", "Pieces: {} own, {} of the enemy's", pieces, pieces)
    if fact_set != BASIC_FACTS:
        group, plies = "What is still fresh", [4 * count**2 for count in range(COUNTS)]
        kinds = "fresh moves", "fresh moves in a duel", "fresh cells in a duel"
        table.add(group, "Plies since a capture: from {}", plies)
        table.add(group, "{1} {0}: {2}", kinds, ("Own", "Enemy"), up_to(COUNTS - 1))
    return table


def cell_facts(rules: CrusherRules) -> list[CellFacts]:
    """Return the facts of the pieces, on the board as a set of facts turns it."""
    spots = range(0, rules.cells * FACTS_PER_CELL, FACTS_PER_CELL)
    return [
        CellFacts([side * spots.stop + spot + kind for spot in spots], owner, side)
        for side, owner in enumerate(("own", "enemy"))
        for kind in range(FACTS_PER_CELL)
    ]


@inline
def _as_seen_by(rules: CrusherRules, seat: int, cell: int) -> int:
    return rules.cells - 1 - cell if seat else cell


@kernel
def _reach(rules: CrusherRules, state: Array, side: int) -> Cells:
    """Return the cells on which a side could capture."""
    low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
    reach_low = reach_high = 0
    while low | high:
        cell, low, high = first_piece(low, high)
        reach_low |= jumps_from(rules, state, side, cell, 0)
        reach_high |= jumps_from(rules, state, side, cell, 1)
    return reach_low, reach_high


@inline
def _safety(cell: int, friends: Cells, enemies: Cells) -> int:
    """Return a bit for whether an enemy could jump to `cell`, and one for a friend."""
    attacked = (enemies[0] if cell < 64 else enemies[1]) >> (cell & 63) & 1
    guarded = (friends[0] if cell < 64 else friends[1]) >> (cell & 63) & 1
    return _IS_ATTACKED * attacked + _IS_GUARDED * guarded


@interface.write_features.register(CrusherRules)
def _write_features(
    rules: CrusherRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    if feature_set == _BOARD_FEATURES:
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
    rules: CrusherRules, state: Array, side: int, friends: Cells, enemies: Cells, out: Array
) -> None:
    """Write a side's summaries. Each piece adds at most its share of the full scale to each."""
    share = FULL_SCALE // rules.pieces
    low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
    while low | high:
        cell, low, high = first_piece(low, high)
        safety = _safety(cell, friends, enemies)
        out[_PIECES] += share
        out[_ATTACKED] += share * (safety & _IS_ATTACKED != 0)
        out[_HANGING] += share * (safety == _IS_ATTACKED)
        out[_GUARDED] += share * (safety & _IS_GUARDED != 0)
        out[_CENTRE] += share // (rules.size - 1) * board.RINGS[table_row(rules.size, cell)]
        for word in range(count_words(rules)):
            targets = empty_targets(rules, state, side, cell, word)
            out[_MOBILITY] += share // WAYS * count_bits(targets)


@interface.list_active.register(CrusherRules)
def _list_active(rules: CrusherRules, state: Array, seat: int, out: Array) -> int:
    """The two numbers of pieces together; then each piece's cell, alone and with its safety."""
    reaches = _reach(rules, state, seat), _reach(rules, state, 1 - seat)
    return _list_board(rules, state, seat, reaches, board.HALF_TURN * seat, True, out)


@interface.list_facts.register(CrusherRules)
def _list_facts(rules: CrusherRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    """The set "history" sets the board upright, so that a position's images teach each other."""
    if fact_set == _BASIC:
        return interface.list_active(rules, state, seat, out)
    reaches = _reach(rules, state, seat), _reach(rules, state, 1 - seat)
    count = _list_board(rules, state, seat, reaches, upright(rules, state, seat), False, out)
    return count + _list_freshness(rules, state, seat, reaches, out[count:])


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
            image = board.IMAGES[table_row(rules.size, cell), symmetry]
            out[count] = first = (side * rules.cells + image) * FACTS_PER_CELL
            out[count + with_plain] = first + 1 + _safety(cell, friends, enemies)
            count += 1 + with_plain
        friends, enemies = enemies, friends
    return count


@inline
def upright(rules: CrusherRules, state: Array, seat: int) -> int:
    """Return the symmetry that sets the seat's pieces highest above the enemy's."""
    rows = columns = 0
    for side in range(2):
        low, high = pieces_in(state, seat ^ side, 0), pieces_in(state, seat ^ side, 1)
        while low | high:
            cell, low, high = first_piece(low, high)
            point = board.POINTS[table_row(rules.size, cell)]
            rows, columns = rows + (1 - 2 * side) * point[0], columns + (1 - 2 * side) * point[1]
    best = 0
    for symmetry in range(board.SYMMETRIES):
        height = rows * board.HEIGHTS[symmetry, 0] + columns * board.HEIGHTS[symmetry, 1]
        best = max(best, height << 4 | symmetry)
    return best & 15


@inline
def _list_freshness(
    rules: CrusherRules, state: Array, seat: int, reaches: tuple[Cells, Cells], out: Array
) -> int:
    """Count the moves and cells by which a piece would neither be attacked nor repeat a board.

    Long games go to the side that does not use these up, and the board alone says little of that.
    `reaches` has the cells that the viewer attacks, and those that its enemy does.
    """
    first = 2 * rules.cells * FACTS_PER_CELL + (rules.pieces + 1) ** 2
    out[0], count = _fact(first, _STALENESS, int(math.sqrt(state[QUIET_PLIES])) // 2), 1
    for side in range(2):
        attacked = reaches[0] if side else reaches[1]
        moves = _count_fresh_moves(rules, state, seat ^ side, attacked)
        out[count] = _fact(first, (_DUEL_MOVES if is_duel(state) else _MOVES) + side, moves)
        count += 1
        if is_duel(state):
            cells = _count_fresh_cells(rules, state, seat ^ side, attacked)
            out[count] = _fact(first, _DUEL_CELLS + side, cells)
            count += 1
    return count


@inline
def _fact(first: int, kind: int, count: int) -> int:
    return first + kind * COUNTS + min(count, COUNTS - 1)


@inline
def _count_fresh_moves(rules: CrusherRules, state: Array, side: int, attacked: Cells) -> int:
    low, high, fresh = pieces_in(state, side, 0), pieces_in(state, side, 1), 0
    while low | high:
        origin, low, high = first_piece(low, high)
        for word in range(count_words(rules)):
            safe = empty_targets(rules, state, side, origin, word) & ~_word(attacked, word)
            fresh += _count_unseen(state, side, origin, word, safe)
    return fresh


@inline
def _count_fresh_cells(rules: CrusherRules, state: Array, side: int, attacked: Cells) -> int:
    """Count the fresh cells for a side's last piece, however far away they are."""
    origin, fresh = first_piece(pieces_in(state, side, 0), pieces_in(state, side, 1))[0], 0
    for word in range(count_words(rules)):
        beyond = rules.cells - 64 * word
        board = (1 << beyond) - 1 if beyond < 64 else -1
        safe = board & ~(_word(attacked, word) | pieces_in(state, 1 - side, word))
        fresh += _count_unseen(state, side, origin, word, safe)
    return fresh


@inline
def _word(cells: Cells, word: int) -> int:
    return cells[1] if word else cells[0]


@inline
def _count_unseen(state: Array, side: int, origin: int, word: int, targets: int) -> int:
    lifted, unseen = state[HASH] ^ piece_key(side, origin), count_bits(targets)
    while targets:
        unseen -= may_have_seen(state, lifted ^ piece_key(side, 64 * word + lowest_bit(targets)))
        targets &= targets - 1
    return unseen


@interface.estimate.register(CrusherRules)
def _estimate(rules: CrusherRules, state: Array, seat: int) -> int:
    return count_pieces(state, seat) - count_pieces(state, 1 - seat)


@interface.move_slot.register(CrusherRules)
def _move_slot(rules: CrusherRules, state: Array, move: int) -> int:
    mover = interface.turn(rules, state)
    row = table_row(rules.size, _as_seen_by(rules, mover, move // board.ROOM))
    target, way = _as_seen_by(rules, mover, move % board.ROOM), 0
    while way < WAYS - 1 and board.TARGETS[row, way] != target:
        way += 1
    return board.SLOTS[row, way]
