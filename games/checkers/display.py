"""Checkers as a person is shown and told it."""

from collections.abc import Mapping
from typing import ClassVar

from ludogen.games.checkers import facts
from ludogen.games.checkers.board import SQUARES, path_of, row_and_column
from ludogen.games.checkers.notation import COLOURS
from ludogen.games.display.board import Display, FactMaps, View, cell, cells_seen_by
from ludogen.games.display.commentary import Commentary
from ludogen.games.position import Position


class _Commentary(Commentary):
    def prompt(self, position: Position) -> str:
        must_capture = "x" in position.format_move(position.legal()[0])
        return "You must capture." if must_capture else "Your move."


class CheckersDisplay(Display):
    colours = COLOURS
    legend = "Capitals are kings. The squares' numbers are on the right."
    commentary = _Commentary
    default_opponents = ("ladder",)
    variants: ClassVar[Mapping[str, str]] = {"checkers": "English draughts"}

    @property
    def opponents(self) -> list[str]:
        levels = (f"level:n={level}" for level in range(1, 9))
        others = ["search:depth=6", "mc:rollouts=100", "mc:rollouts=1000"]
        return ["ladder", "champion", *levels, *others]

    def board(self, position: Position, viewer: int | None) -> View:
        _, *sides = position.text().split(":")
        pieces = {
            int(item.removeprefix("K")): {"colour": colour, "king": item.startswith("K")}
            for colour, side in zip(("white", "black"), sides, strict=True)
            for item in filter(None, side[1:].split(","))
        }
        cells = [
            cell(square, column, row, pieces.get(square), "dark")
            for square, (row, column) in enumerate(map(row_and_column, range(1, SQUARES + 1)), 1)
        ]
        return {"kind": "squares", "size": 8, "cells": cells}

    def path(self, position: Position, move: int) -> list[str]:
        return [str(square) for square in path_of(move)]

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        kinds = {
            "man": facts.FIRST_MAN,
            "king": facts.FIRST_KING,
            "attacked": facts.FIRST_ATTACKED,
        }
        return {
            f"{owner}, {kind}": [
                side * facts.FACTS_PER_SIDE + first + spot
                for spot in cells_seen_by(seat ^ side, SQUARES)
            ]
            for side, owner in enumerate(("Own", "Enemy"))
            for kind, first in kinds.items()
        }
