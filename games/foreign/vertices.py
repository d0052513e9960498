"""A game's moves as the *vertices* of the Go Text Protocol, such as `d3` and `pass`.

A user's game may name its moves so itself. Otherwise they must be cells, as `row,column` or as one
number. Trial moves then show whether the game is Othello or Hex, and which way up its board is.
"""

import math
import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from ludogen.games.core.errors import InputError, shown
from ludogen.games.foreign.go import COLUMNS, PASS, Go
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.rng import dice, key_for

_TRIAL_GAMES = 12
_VERTEX = re.compile(r"[a-z](\d{1,2})", re.ASCII | re.IGNORECASE)
_CELL = re.compile(r"\(?(\d{1,3})(?:,_?(\d{1,3}))?\)?", re.ASCII)
_OTHELLOS_FIRST_MOVES = {"c4", "d3", "e6", "f5"}


@dataclass(frozen=True)
class Vertices:
    """The size of a game's board, and the vertex for each move's name that is not one already."""

    size: int
    by_name: Mapping[str, str]

    def vertex(self, name: str) -> str:
        """Return the vertex for a move's name, in lower case."""
        return self.by_name.get(name, name).lower()

    def on_offer(self, position: Position) -> dict[str, int]:
        """Return the legal moves of a position, by their vertices."""
        return {self.vertex(position.format_move(move)): move for move in position.legal()}


@lru_cache(maxsize=16)
def vertices_of(game: Game) -> Vertices:
    """Return how GTP writes the game's moves. Raises `InputError` if they are not on a board."""
    if isinstance(game, Go):
        return Vertices(game.size, {})
    choices, forced = _names_in_trials(game)
    if rows := [int(found[1]) for name in choices if (found := _VERTEX.fullmatch(name))]:
        return Vertices(max(rows), {})
    if not (cells := _cells(choices - {PASS})):
        raise InputError(
            f"GTP needs moves on a square board, and {game.name} has moves such as "
            f"{shown(min(choices | forced))}. Name them like d3 and {PASS}, or as (row, column)."
        )
    size = 1 + max(map(max, cells.values()))
    # A move that is never one of several can only be a pass.
    passes = dict.fromkeys(forced - choices, PASS)
    for turned in _orientations(cells, size):
        vertices = Vertices(size, _named(turned, string.ascii_lowercase) | passes)
        if _is_othello(game, vertices) or _is_hex(game, vertices):
            return vertices
    return Vertices(size, _named(cells, COLUMNS) | passes)


def _names_in_trials(game: Game) -> tuple[set[str], set[str]]:
    """Return the names of moves in random games: those among several, and those offered alone."""
    choices, forced = set[str](), set[str]()
    for number in range(_TRIAL_GAMES):
        position, roll = Position.start(game), dice(key_for("vertices", number))
        while legal := position.legal():
            (choices if len(legal) > 1 else forced).update(map(position.format_move, legal))
            position.play(legal[roll(len(legal))])
    return choices, forced


def _cells(names: set[str]) -> dict[str, tuple[int, int]]:
    """Return the row and column, from 0, of each name that is a cell."""
    found = {name: match for name in names if (match := _CELL.fullmatch(name))}
    if not found:
        return {}
    first = min(int(match[1]) for match in found.values())
    if all(match[2] for match in found.values()):
        cells = {name: (int(at[1]) - first, int(at[2]) - first) for name, at in found.items()}
    else:
        count = 1 + max(int(match[1]) for match in found.values()) - first
        if (size := math.isqrt(count)) ** 2 != count:
            return {}
        cells = {name: divmod(int(match[1]) - first, size) for name, match in found.items()}
    rows, columns = (sorted(set(axis)) for axis in zip(*cells.values(), strict=True))
    return cells if rows == columns and rows[-1] < len(COLUMNS) else {}


def _orientations(
    cells: Mapping[str, tuple[int, int]], size: int
) -> Iterator[dict[str, tuple[int, int]]]:
    """Yield the cells as they are, transposed, mirrored, and both."""
    for is_mirrored, is_transposed in product((False, True), repeat=2):
        pairs = {name: cell[::-1] if is_transposed else cell for name, cell in cells.items()}
        yield {
            name: (row, size - 1 - column if is_mirrored else column)
            for name, (row, column) in pairs.items()
        }


def _named(cells: Mapping[str, tuple[int, int]], letters: str) -> dict[str, str]:
    return {name: f"{letters[column]}{row + 1}" for name, (row, column) in cells.items()}


def _is_othello(game: Game, vertices: Vertices) -> bool:
    return set(vertices.on_offer(Position.start(game))) == _OTHELLOS_FIRST_MOVES


def _is_hex(game: Game, vertices: Vertices) -> bool:
    """Whether the first seat wins along the first column, and along the short diagonal."""
    letters = string.ascii_lowercase[: vertices.size]
    column = [f"a{row}" for row in range(1, vertices.size + 1)]
    diagonal = [f"{letter}{row}" for row, letter in enumerate(reversed(letters), 1)]
    return _wins_with(game, vertices, column) and _wins_with(game, vertices, diagonal)


def _wins_with(game: Game, vertices: Vertices, chain: list[str]) -> bool:
    """Whether the first seat wins by taking `chain`, while the second plays elsewhere."""
    position, left = Position.start(game), list(chain)
    while left and (offered := vertices.on_offer(position)):
        elsewhere = [vertex for vertex in offered if _VERTEX.fullmatch(vertex)]
        elsewhere = [vertex for vertex in elsewhere if vertex not in chain]
        wanted = left.pop() if position.turn == 0 else min(elsewhere, default="")
        if wanted not in offered:
            return False
        position.play(offered[wanted])
    return not position.legal() and position.places() == [0, 1]
