"""Crusher as a person is shown and told it."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from ludogen.games.crusher import inputs
from ludogen.games.crusher.board import IMAGES, row_lengths, table_row
from ludogen.games.crusher.rules import count_pieces
from ludogen.games.display.board import Display, FactMaps, FactNames, View, cell, cells_seen_by
from ludogen.games.display.commentary import Commentary
from ludogen.games.interface import BASIC_FACTS, is_capture
from ludogen.games.position import Position


class _Commentary(Commentary):
    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        captures = is_capture(before.game.rules, before.state, move)
        deed = f"play~ {before.format_move(move)}"
        return [self.says(before.turn, f"{deed}, a capture" if captures else deed)]

    def of_end(self, position: Position) -> str:
        rules, places = position.game.rules, position.places()
        if not any(places):
            return f"The game has reached its limit of {rules.max_plies:,} moves."
        loser = places.index(1)
        if count_pieces(position.state, loser) >= rules.fewest:
            return self.says(loser, "run~ out of legal moves")
        deed = f"fall~ below {rules.fewest} pieces" if rules.classic else "run~ out of pieces"
        return self.says(loser, deed)


class CrusherDisplay(Display):
    """Draws the hexagon, and maps the facts of each piece onto it."""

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

    @property
    def how_to_play(self) -> list[str]:
        rules = self.game.rules
        aim = f"fewer than {rules.fewest} pieces" if rules.classic else "no pieces"
        over = "one of your own pieces" if rules.classic else "any cell"
        return [
            f"Leave the other side with {aim}, or with no move. White begins.",
            "A piece slides to an empty cell next to it, or jumps two cells along a line, over "
            f"{over}. A jump that lands on an enemy captures it; the piece passed over stays.",
            "No move may bring back a board that the game has had. "
            f"After {rules.max_plies:,} moves it is a draw.",
        ]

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

    def effect(self, position: Position, move: int) -> str | None:
        return "captures" if is_capture(self.game.rules, position.state, move) else None

    def input_names(self, feature_set: str, seat: int) -> list[str]:
        return inputs.feature_names(self.game.rules, feature_set, seat)

    def fact_names(self) -> FactNames:
        return inputs.fact_table(self.game.rules, self.fact_set).names

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        cells, kinds = self.game.rules.cells, ["piece", "alone", "hanging", "guarded", "contested"]
        return {
            f"{owner}, {kind}": [
                (side * cells + spot) * inputs.FACTS_PER_CELL + offset
                for spot in self._cells_as_seen(position, seat)
            ]
            for side, owner in enumerate(("Own", "Enemy"))
            for offset, kind in enumerate(kinds)
        }

    def _cells_as_seen(self, position: Position, seat: int) -> Sequence[int]:
        rules = self.game.rules
        if self.fact_set == BASIC_FACTS:
            return cells_seen_by(seat, rules.cells)
        symmetry = inputs.upright(rules, position.state, seat)
        return [int(IMAGES[table_row(rules.size, spot), symmetry]) for spot in range(rules.cells)]
