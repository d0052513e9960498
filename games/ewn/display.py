"""EWN as a person is shown and told it."""

from collections.abc import Mapping
from typing import ClassVar

from ludogen.games.display.board import Display, FactMaps, FactNames, View, cell, cells_seen_by
from ludogen.games.display.commentary import Commentary
from ludogen.games.ewn import inputs
from ludogen.games.ewn.rules import DIE, STONES, WINNER
from ludogen.games.interface import CHANCE
from ludogen.games.position import Position

_GOALS = ("a5", "e1")
_RULES = (
    "Be the first to bring a stone to the far corner, a5 for White and e1 for Black, or take all "
    "of the other side's stones.",
    "The die says which stone moves. If that one is gone, choose the next higher or the next "
    "lower that you still have.",
    "A stone goes one step toward its goal, straight or diagonally. It takes any stone that it "
    "lands on, even your own. That can pay: the fewer you have, the more often each one moves.",
)
_BLACK_HOLE = "A stone that steps onto the black hole, c3, is lost."
_BACKWARD = "A stone may also step sideways or back, but only to take a stone of either colour."


class _Commentary(Commentary):
    def opening(self, position: Position) -> list[str]:
        return [f"Race a stone to {_GOALS[self._viewer]}, or capture all the others."]

    def prompt(self, position: Position) -> str:
        die = position.state[DIE]
        stones = sorted({(move >> 3) + 1 for move in position.legal()})
        if stones == [die]:
            return f"You rolled {die}."
        return f"You rolled {die}, which is gone: move stone {' or '.join(map(str, stones))}."

    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        if before.turn == CHANCE:
            return []
        deed = f"roll~ {before.state[DIE]} and play~ {before.format_move(move)}"
        lost = _lost_by(before, move)
        return [self.says(before.turn, f"{deed}, removing {lost}" if lost else deed)]

    def of_end(self, position: Position) -> str:
        winner, board = int(position.state[WINNER]), position.text().split()[0]
        if board.isupper() or board.islower():
            return self.says(1 - winner, "run~ out of stones")
        return self.says(winner, f"reach~es {_GOALS[winner]}")


def _lost_by(position: Position, move: int) -> str:
    after = position.copy()
    after.play(move)
    lost = set(position.text().split()[0]) - set(after.text().split()[0])
    return " and ".join(map(_stone, sorted(lost)))


def _stone(letter: str) -> str:
    return f"{'White' if letter.isupper() else 'Black'}'s {'abcdef'.index(letter.lower()) + 1}"


class EwnDisplay(Display):
    """Draws EWN's board with its die, and maps the facts of each stone onto it."""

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

    @property
    def how_to_play(self) -> list[str]:
        rules = self.game.rules
        if rules.black_hole:
            return [*_RULES, _BLACK_HOLE]
        return [*_RULES, _BACKWARD] if rules.backward_capture else [*_RULES]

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

    def effect(self, position: Position, move: int) -> str | None:
        return f"removes {lost}" if (lost := _lost_by(position, move)) else None

    def input_names(self, feature_set: str, seat: int) -> list[str]:
        return inputs.feature_names(feature_set, seat, self.game.move_slots // STONES)

    def fact_names(self) -> FactNames:
        return inputs.FACTS.names

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        own, enemy = position.state[seat], position.state[1 - seat]
        mirror = inputs.MIRRORS[int(inputs.lean_of(own) < inputs.lean_of(enemy))].tolist()
        kinds = [f"stone {number + 1}" for number in range(STONES)]
        kinds += [f"on {faces} face{'s' * (faces > 1)}" for faces in range(1, 7)]
        return {
            f"{owner}, {kind}": [
                (25 * side + mirror[spot]) * inputs.FACTS_PER_CELL + offset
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
