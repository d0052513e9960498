"""A board for any game with a grid: its pieces, its coordinates, and the cells of each move.

A game says only what is on each cell. The rest is worked out from how its moves change the cells,
in some seeded random games.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from string import ascii_lowercase
from typing import Any, NamedTuple

from ludogen.games.interface import Game
from ludogen.games.position import Position, let_chance_act
from ludogen.games.rng import Stream

_COLOURS = ("black", "white", "red", "green", "blue", "yellow")
_SAMPLED_MOVES, _NAME_PARTS = 600, 4
_ROW, _COLUMN = 0, 1


class _Change(NamedTuple):
    """A seat's move, with what is on each cell before it and after it."""

    seat: int
    name: str
    before: Sequence[str]
    after: Sequence[str]

    def cells(self) -> list[int]:
        return [cell for cell, content in enumerate(self.before) if content != self.after[cell]]


class GridBoard:
    """Draws a game from its grid. A cell's id is its number there."""

    def __init__(self, game: Game) -> None:
        assert game.grid is not None
        self._game, self._grid, self._owners = game, game.grid, game.grid.owners

    def view(self, position: Position, viewer: int | None, seats: Sequence[str]) -> dict[str, Any]:
        """Return the board as `Display.board` does. `seats` are the seats' names."""
        game, grid = self._game, self._grid
        contents = game.cell_contents(position.state, viewer if game.has_secrets else None)
        rows = [name if isinstance(name, str) else seats[name] for name in self._names[_ROW]]
        columns = [name if isinstance(name, str) else seats[name] for name in self._names[_COLUMN]]
        cells = [
            {
                "id": str(number),
                "name": f"column {columns[column]}, row {rows[row]}",
                "x": column + row * grid.shift / 2,
                "y": row,
                "row": row,
                "column": column,
                "piece": self._piece(content),
            }
            for number, ((row, column), content) in enumerate(
                zip(grid.cells, contents, strict=True)
            )
        ]
        return {
            "kind": grid.tiles,
            "cells": cells,
            "coordinates": {"rows": rows, "columns": columns, "slant": grid.shift / 2},
            "colours": self.colours,
            "drops": self._has_gravity,
            # Only the game's own text shows stores, hands and dice, or names its kinds of piece.
            "needs_text": len(self._owners) != game.seats or game.has_chance or game.has_secrets,
        }

    def path(self, position: Position, move: int) -> list[str]:
        """Return the cell of a move, or the two that its piece goes between; or none that fit."""
        # What a move would change on the board could give away what is hidden.
        if self._game.has_secrets:
            return []
        return [*map(str, self._cells_of(self._change(position, move)))]

    @cached_property
    def colours(self) -> Sequence[str]:
        """Each seat's colour, or none if no piece is known to be any seat's.

        Pieces that are called "W" and "B", or "red" and "yellow", get those colours.
        """
        if not self._owners:
            return ()
        usual = _COLOURS[: self._game.seats]
        words = (self._usual_pieces.get(seat, "?").lower() for seat in range(len(usual)))
        named = [next((name for name in _COLOURS if name.startswith(word)), "") for word in words]
        return named if len({*named} - {""}) == len(usual) else usual

    @cached_property
    def _usual_pieces(self) -> dict[int, str]:
        """The commonest content of each seat's cells."""
        counts = Counter(content for change in self._sample for content in change.after)
        return {
            self._owners[content]: content
            for content in sorted(self._owners, key=counts.__getitem__)
        }

    def _piece(self, content: str) -> dict[str, Any] | None:
        """A piece bears its content as a label, unless that is a number which only names a seat."""
        if not content.strip():
            return None
        label = content.split()[-1]
        if (owner := self._owners.get(content)) is None:
            return {"colour": "neutral", "number": label}
        is_plain = content == self._usual_pieces[owner] and not (
            len(label) == 1 and label.isalpha()
        )
        return {"colour": self.colours[owner], "number": None if is_plain else label}

    def _change(self, position: Position, move: int) -> _Change:
        after = position.copy()
        after.play(move)
        contents = (self._game.cell_contents(at.state, None) for at in (position, after))
        return _Change(position.turn, position.format_move(move), *contents)

    def _cells_of(self, change: _Change) -> list[int]:
        if len(changed := change.cells()) == 1:
            return changed
        if self._holds_counts:
            return self._emptied_pit(change)
        before, after = change.before, change.after

        def may_be_own(content: str) -> bool:
            return bool(content) and self._owners.get(content, change.seat) == change.seat

        left = [cell for cell in changed if may_be_own(before[cell]) and not after[cell]]
        reached = [cell for cell in changed if may_be_own(after[cell])]
        # Where a move also turns pieces over, the piece itself lands on the cell that was empty.
        if len(reached) > 1:
            reached = [cell for cell in reached if not before[cell]]
        return [*left, *reached] if len(left) <= 1 and len(reached) == 1 else []

    def _emptied_pit(self, change: _Change) -> list[int]:
        """Return the cell whose count falls. A capture lowers several: then it is the mover's."""
        lowered = _lowered(change)
        if len(lowered) > 1:
            lowered = [cell for cell in lowered if (change.seat, cell) in self._own_pits]
        return lowered if len(lowered) == 1 else []

    @cached_property
    def _own_pits(self) -> set[tuple[int, int]]:
        """Each seat, with each cell whose count has been seen to fall alone in one of its moves."""
        lowered = ((change.seat, _lowered(change)) for change in self._sample)
        return {(seat, cells[0]) for seat, cells in lowered if len(cells) == 1}

    @cached_property
    def _holds_counts(self) -> bool:
        contents = {content for change in self._sample for content in change.after if content}
        return not self._owners and all(content.isdecimal() for content in contents)

    @cached_property
    def _paths(self) -> list[tuple[_Change, list[int]]]:
        return [(change, path) for change in self._sample if (path := self._cells_of(change))]

    @cached_property
    def _has_gravity(self) -> bool:
        """Whether every piece is dropped onto the lowest empty cell of its column."""
        places = self._grid.cells

        def is_dropped(change: _Change, path: list[int]) -> bool:
            column = places[path[0]][_COLUMN]
            empty = [
                at
                for at, place in enumerate(places)
                if place[_COLUMN] == column and not change.before[at]
            ]
            return [max(empty, key=places.__getitem__, default=None)] == path

        return bool(self._paths) and all(is_dropped(*sample) for sample in self._paths)

    @cached_property
    def _names(self) -> tuple[Sequence[str | int], Sequence[str | int]]:
        """The names of the rows and columns. An integer stands for the seat that plays there."""
        rows, columns = self._grid.rows, self._grid.columns
        letters = ascii_lowercase if columns <= len(ascii_lowercase) else range(1, columns + 1)
        return (
            self._learned_names(_ROW, rows) or [*map(str, range(rows, 0, -1))],
            self._learned_names(_COLUMN, columns) or [*map(str, letters[:columns])],
        )

    def _learned_names(self, axis: int, count: int) -> list[str | int] | None:
        """Find the letter or number in the moves' names that tells each line along an axis."""
        lines = [self._grid.cells[path[-1]][axis] for _, path in self._paths]
        # For each move: the parts of its name from the last, and then its seat.
        clues: list[list[str | int]] = [
            [*_last_parts(change.name), change.seat] for change, _ in self._paths
        ]
        for clue in zip(*clues, strict=True):
            pairs = set(zip(lines, clue, strict=True))
            names = dict(pairs)
            if len(pairs) == len(names) == len({*names.values()} - {""}) == count:
                return [names[line] for line in range(count)]
        return None

    @cached_property
    def _sample(self) -> list[_Change]:
        return [] if self._game.has_secrets else [*self._random_changes()]

    def _random_changes(self) -> Iterator[_Change]:
        luck, position = Stream("sampled board"), Position.start(self._game)
        for number in range(_SAMPLED_MOVES):
            let_chance_act(position, luck.integer)
            if legal := position.legal():
                move = legal[luck.integer(len(legal))]
                yield self._change(position, move)
                position.play(move)
            else:
                position = Position.start(self._game, number)


def _lowered(change: _Change) -> list[int]:
    def count(content: str) -> int:
        return int(content) if content.isdecimal() else 0

    return [
        cell for cell in change.cells() if count(change.after[cell]) < count(change.before[cell])
    ]


def _last_parts(name: str) -> list[str]:
    """Return the last few letters and numbers of a move's name, from the end, padded with ""."""
    parts = re.findall(r"[^\W\d_]|\d+", name)
    return [*reversed(parts), *[""] * _NAME_PARTS][:_NAME_PARTS]


@lru_cache(maxsize=16)
def grid_board(game: Game) -> GridBoard:
    """Return the board of a game that has a grid. Equal games share one."""
    return GridBoard(game)
