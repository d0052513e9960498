"""Crusher as a person is shown and told it."""

from collections.abc import Mapping
from typing import ClassVar

from ludogen.games.crusher import features
from ludogen.games.crusher.board import row_lengths
from ludogen.games.display.board import Display, FactMaps, View, cell, cells_seen_by
from ludogen.games.display.commentary import Commentary
from ludogen.games.position import Position


class _Commentary(Commentary):
    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        captures = after.text().count("-") > before.text().count("-")
        deed = f"play~ {before.format_move(move)}"
        return [self.says(before.turn, f"{deed}, a capture" if captures else deed)]


class CrusherDisplay(Display):
    colours = ("White", "Black")
    legend = "The cells' numbers are on the right."
    commentary = _Commentary
    default_opponents = ("medium",)
    variants: ClassVar[Mapping[str, str]] = {
        **{f"crusher:size={size}": f"Size {size}" for size in (3, 2, 4, 5)},
        **{f"crusher:size={n},rules=classic": f"Size {n}, classic rules" for n in (3, 4, 5)},
    }

    @property
    def opponents(self) -> list[str]:
        # The shipped champion's inputs are the cells of the usual board.
        champion = [] if self.game.changed_options() else ["champion"]
        return ["easy", "medium", "hard", "expert", *champion, "search:depth=3", "mc:rollouts=100"]

    def board(self, position: Position, viewer: int | None) -> View:
        lengths = row_lengths(self.game.rules.size)
        places = [
            (column + (len(lengths) - length) / 2, row)
            for row, length in enumerate(lengths)
            for column in range(length)
        ]
        pieces = {"W": {"colour": "white"}, "B": {"colour": "black"}}
        letters = position.text().split()[0]
        cells = [
            cell(number, x, y, pieces.get(letter))
            for number, ((x, y), letter) in enumerate(zip(places, letters, strict=True), 1)
        ]
        return {"kind": "hexagons", "size": len(lengths), "cells": cells}

    def path(self, position: Position, move: int) -> list[str]:
        return position.format_move(move).split("-")

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        cells, kinds = self.game.rules.cells, ["piece", "alone", "hanging", "guarded", "contested"]
        return {
            f"{owner}, {kind}": [
                (side * cells + spot) * features.FACTS_PER_CELL + offset
                for spot in cells_seen_by(seat, cells)
            ]
            for side, owner in enumerate(("Own", "Enemy"))
            for offset, kind in enumerate(kinds)
        }
