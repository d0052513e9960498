"""EWN as a person is shown and told it."""

from collections.abc import Mapping
from typing import ClassVar

from ludogen.games.display.board import Display, FactMaps, View, cell, cells_seen_by
from ludogen.games.display.commentary import Commentary
from ludogen.games.ewn import features
from ludogen.games.ewn.rules import STONES
from ludogen.games.interface import CHANCE
from ludogen.games.position import Position


class _Commentary(Commentary):
    def opening(self, position: Position) -> list[str]:
        return [f"Race a stone to {('a5', 'e1')[self._viewer]}, or capture all the others."]

    def prompt(self, position: Position) -> str:
        return f"You rolled {position.text().split()[-1]}."

    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        if before.turn == CHANCE:
            return []
        board, _, die = before.text().split()
        lost = sorted(set(board) - set(after.text().split()[0]))
        stones = " and ".join(map(_stone, lost))
        deed = f"roll~ {die} and play~ {before.format_move(move)}"
        return [self.says(before.turn, f"{deed}, removing {stones}" if lost else deed)]


def _stone(letter: str) -> str:
    return f"{'White' if letter.isupper() else 'Black'}'s {'abcdef'.index(letter.lower()) + 1}"


class EwnDisplay(Display):
    colours = ("White", "Black")
    legend = "White's stones 1 to 6 are A to F, and Black's a to f."
    commentary = _Commentary
    default_opponents = ("champion",)
    variants: ClassVar[Mapping[str, str]] = {
        "ewn": "Standard",
        "ewn:variant=black-hole": "Black hole",
        "ewn:variant=backward-capture": "Backward capture",
    }

    @property
    def opponents(self) -> list[str]:
        races = (f"race:depth={depth}" for depth in (1, 3, 5))
        return ["champion", "simple", *races, "mc:rollouts=100", "mc:rollouts=1000"]

    def board(self, position: Position, viewer: int | None) -> View:
        rows, _, die = position.text().split()
        marks = {(0, 0): "goal", (4, 4): "goal", (2, 2): self.game.rules.black_hole and "hole"}
        cells = [
            cell(f"{'abcde'[x]}{5 - y}", x, y, _piece(letter), marks.get((x, y)) or None)
            for y, row in enumerate(rows.split("/"))
            for x, letter in enumerate(row)
        ]
        return {"kind": "squares", "size": 5, "cells": cells, "die": 0 if die == "-" else int(die)}

    def path(self, position: Position, move: int) -> list[str]:
        return position.format_move(move).split("-")

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        own, enemy = position.state[seat], position.state[1 - seat]
        mirror = features.MIRRORS[int(features.lean_of(own) < features.lean_of(enemy))].tolist()
        kinds = [f"stone {number + 1}" for number in range(STONES)]
        kinds += [f"on {faces} face{'s' * (faces > 1)}" for faces in range(1, 7)]
        return {
            f"{owner}, {kind}": [
                (25 * side + mirror[spot]) * features.FACTS_PER_CELL + offset
                for spot in cells_seen_by(seat ^ side, 25)
            ]
            for side, owner in enumerate(("Own", "Enemy"))
            for offset, kind in enumerate(kinds)
        }


def _piece(letter: str) -> View | None:
    if letter == ".":
        return None
    number = "abcdef".index(letter.lower()) + 1
    return {"colour": "white" if letter.isupper() else "black", "number": number}
