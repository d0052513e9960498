"""Checkers as a person is shown and told it."""

from collections.abc import Mapping
from typing import ClassVar

from ludogen.games.checkers import inputs
from ludogen.games.checkers.board import (
    BIT_OF,
    CROWN_ROWS,
    SQUARES,
    captured_by,
    path_of,
    row_and_column,
)
from ludogen.games.checkers.notation import COLOURS
from ludogen.games.checkers.rules import KINGS, QUIET, QUIET_LIMIT
from ludogen.games.display.board import Display, FactMaps, FactNames, View, cell, cells_seen_by
from ludogen.games.display.commentary import Commentary, counted
from ludogen.games.position import Position

_RULES = (
    "Take all of the other side's pieces, or leave them no move. Black begins.",
    "A man steps diagonally forward. On the far row it is crowned, and as a king may also go back.",
    "Capture by jumping over a piece onto the empty square behind it. If you can capture you must, "
    "and the piece jumps on while it can. Any capture will do, not only the longest.",
    "It is a draw when a position comes up for the third time, or after 40 moves each without a "
    "capture or a man's move.",
)


class _Commentary(Commentary):
    def prompt(self, position: Position) -> str:
        must_capture = "x" in position.format_move(position.legal()[0])
        return "You must capture." if must_capture else "Your move."

    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        deed, effect = f"play~ {before.format_move(move)}", _effect(before, move)
        return [self.says(before.turn, f"{deed}, which {effect}" if effect else deed)]

    def of_end(self, position: Position) -> str:
        if any(position.places()):
            lack = "moves" if position.state[position.turn] else "pieces"
            return self.says(position.turn, f"run~ out of {lack}")
        if position.state[QUIET] >= QUIET_LIMIT:
            return f"Each side has made {QUIET_LIMIT // 2} moves without a capture or a man's move."
        return "The same position has come up for the third time."


def _effect(position: Position, move: int) -> str | None:
    kings, taken = int(position.state[KINGS]), captured_by(move)
    origin, *_, target = (1 << BIT_OF[square] for square in path_of(move))
    victims = [(taken & ~kings, "man", "men"), (taken & kings, "king", "kings")]
    prey = [counted(bits.bit_count(), *nouns) for bits, *nouns in victims if bits]
    deeds = [f"captures {' and '.join(prey)}"] if prey else []
    if not origin & kings and target & CROWN_ROWS[position.turn]:
        deeds.append("crowns a king")
    return " and ".join(deeds) or None


class CheckersDisplay(Display):
    """Draws the 32 dark squares, and maps the facts of men and kings onto them."""

    colours = COLOURS
    legend = "Capitals are kings. The squares' numbers are on the right."
    commentary = _Commentary
    how_to_play = _RULES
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

    def effect(self, position: Position, move: int) -> str | None:
        return _effect(position, move)

    def input_names(self, feature_set: str, seat: int) -> list[str]:
        return inputs.feature_names(feature_set, seat)

    def fact_names(self) -> FactNames:
        return inputs.FACTS.names

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        kinds = {
            "man": inputs.FIRST_MAN,
            "king": inputs.FIRST_KING,
            "attacked": inputs.FIRST_ATTACKED,
        }
        return {
            f"{owner}, {kind}": [
                side * inputs.FACTS_PER_SIDE + first + spot
                for spot in cells_seen_by(seat ^ side, SQUARES)
            ]
            for side, owner in enumerate(("Own", "Enemy"))
            for kind, first in kinds.items()
        }
