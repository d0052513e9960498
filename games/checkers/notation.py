"""Positions as FEN and moves as numbered squares, the way PDN writes them."""

import re
from collections.abc import Sequence

import numpy as np

from ludogen.games.checkers.board import (
    BLACK,
    CROWN_ROWS,
    SQUARES,
    WHITE,
    captured_by,
    mask_of,
    path_of,
    squares_of,
)
from ludogen.games.checkers.rules import KINGS, MAX_PIECES, MOVER, STATE_SIZE
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.jit import Array

COLOURS = ("Black", "White")
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212-"
SEPARATOR = f"[xX\u00d7:{DASHES}]"
"""A pattern for what stands between the squares of a move."""

_LETTERS = ("B", "W")
_PIECES = re.compile(f"(K?)([0-9]{{1,3}})(?:[{DASHES}]K?([0-9]{{1,3}}))?")
_MOVE = re.compile(rf"[0-9]{{1,2}}(?:(?:\s*{SEPARATOR}\s*|\s+)[0-9]{{1,2}})+")


def format_fen(state: Array) -> str:
    """Return a state as FEN: the mover, White's squares, then Black's."""
    kings = set(squares_of(state[KINGS]))
    sides = (
        _LETTERS[side] + ",".join(f"{'K' * (at in kings)}{at}" for at in squares_of(state[side]))
        for side in (WHITE, BLACK)
    )
    return ":".join([_LETTERS[state[MOVER]], *sides])


def parse_fen(text: str) -> Array:
    """Return the state for a FEN, or for a whole FEN tag. Raises `InputError`."""
    bare = "".join(text.upper().split()).removeprefix("[FEN").strip('[]"').removesuffix(".")
    # Some programs add move counters, as in `:H0:F1`.
    mover, *sides = re.sub("(:[HF][0-9]+){1,2}$", "", bare).split(":")
    if mover not in _LETTERS or sorted(side[:1] for side in sides) != list(_LETTERS):
        raise InputError("write the mover, then each side's squares: 'B:W21-32:B1-11,K12'.")
    state = np.zeros(STATE_SIZE, np.int64)
    state[MOVER] = _LETTERS.index(mover)
    for side in sides:
        for item in filter(None, side[1:].split(",")):
            _place_pieces(state, _LETTERS.index(side[0]), item)
    _check_sides(state)
    return state


def _place_pieces(state: Array, side: int, item: str) -> None:
    found = _PIECES.fullmatch(item)
    if not found:
        raise InputError(f"{shown(item)} is no square: write 5, K5 for a king, or a range, 5-8.")
    first, last = int(found[2]), int(found[3] or found[2])
    if not 1 <= first <= last <= SQUARES:
        raise InputError(f"{item} does not fit: the squares run from 1 up to {SQUARES}.")
    pieces = mask_of(*range(first, last + 1))
    if taken := squares_of(pieces & (state[BLACK] | state[WHITE])):
        raise InputError(f"square {taken[0]} is given twice.")
    state[side] |= pieces
    state[KINGS] |= pieces if found[1] else 0


def _check_sides(state: Array) -> None:
    if not state[BLACK] | state[WHITE]:
        raise InputError("the board is empty.")
    for side, colour in enumerate(COLOURS):
        if int(state[side]).bit_count() > MAX_PIECES:
            raise InputError(f"{colour} has more than {MAX_PIECES} pieces.")
        if men := squares_of(state[side] & ~state[KINGS] & CROWN_ROWS[side]):
            raise InputError(f"{colour}'s man on {men[0]} would be a king: write K{men[0]}.")


def format_move(move: int, legal: Sequence[int]) -> str:
    """Return a move's first and last squares, or all if another legal move has the same ends."""
    path = path_of(move)
    ends = [path[0], path[-1]]
    if not captured_by(move):
        return f"{ends[0]}-{ends[1]}"
    is_alone = sum(_fits(ends, path_of(other)) for other in legal) == 1
    return "x".join(map(str, ends if is_alone else path))


def routes_for(text: str, legal: Sequence[int]) -> list[int]:
    """Return the legal moves that `text` may mean, going by its squares alone.

    Routes that take the same pieces lead to the same position, so the first stands for them all.
    """
    word = text.strip().rstrip("!?")
    squares = tuple(map(int, re.findall("[0-9]+", word))) if _MOVE.fullmatch(word) else ()
    paths = {move: path_of(move) for move in legal if squares}
    found = [move for move, path in paths.items() if path == squares] or [
        move for move, path in paths.items() if _fits(squares, path)
    ]
    return [*{captured_by(move): move for move in reversed(found)}.values()]


def parse_move(text: str, legal: Sequence[int]) -> int:
    """Return the one legal move that `text` means. Raises `InputError` for none or several."""
    found = routes_for(text, legal)
    if len(found) == 1:
        return found[0]
    names = [format_move(move, legal) for move in sorted(found or legal, key=path_of)]
    if found:
        raise InputError(f"{shown(text)} is ambiguous. Write {' or '.join(names)}.")
    choices = "You must capture, and jump to the end" if captured_by(legal[0]) else "The moves are"
    raise InputError(f"{shown(text)} is not legal here. {choices}: {', '.join(names)}.")


def _fits(squares: Sequence[int], path: Sequence[int]) -> bool:
    """Whether `squares` are the ends of `path`, with any of its other squares in their order."""
    between = iter(path[1:-1])
    same_ends = squares[0] == path[0] and squares[-1] == path[-1]
    return same_ends and all(square in between for square in squares[1:-1])
