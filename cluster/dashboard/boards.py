"""A position as `static/boards/board.js` draws it: cells, cards, or a game's own text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ludogen.games.checkers import Checkers
from ludogen.games.checkers.board import SQUARES, path_of, row_and_column
from ludogen.games.crusher import Crusher
from ludogen.games.crusher.board import row_lengths
from ludogen.games.ewn import Ewn
from ludogen.games.interface import CHANCE, Game
from ludogen.games.position import Position
from ludogen.games.seats import seat_names
from ludogen.games.switch import Switch
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import CARD_NAMES, EIGHT, RANK_OF, SUIT_LETTERS

View = dict[str, Any]


@dataclass(frozen=True)
class MoveView:
    text: str
    path: list[str]
    """The cells on which the piece stands, from first to last; none in a game without cells."""


def move_view(position: Position, move: int) -> MoveView:
    """Of a legal move, before it is made."""
    text, kind = position.format_move(move), type(position.game)
    if kind is Checkers:
        return MoveView(text, [str(square) for square in path_of(move)])
    has_cells = kind in (Ewn, Crusher) and position.turn != CHANCE
    return MoveView(text, text.split("-") if has_cells else [])


def board_view(
    position: Position,
    viewer: int | None = None,
    last: MoveView | None = None,
    clickable: bool = False,
) -> View:
    """What `viewer` can see, or everything. With `clickable`, the legal moves are offered."""
    game, legal = position.game, position.legal()
    return {
        **_DRAWERS.get(type(game), _text)(position, viewer),
        "game": game.name,
        "seats": seat_names(game),
        "viewer": viewer,
        "turn": position.turn if legal and position.turn != CHANCE else None,
        "last": last,
        "moves": [move_view(position, move) for move in legal] if clickable else [],
    }


def _cell(id: object, x: float, y: float, piece: View | None, mark: str | None = None) -> View:
    return {"id": str(id), "x": x, "y": y, "piece": piece, "mark": mark}


def _ewn(position: Position, viewer: int | None) -> View:
    rows, _, die = position.text().split()
    marks = {(0, 0): "goal", (4, 4): "goal", (2, 2): position.game.rules.black_hole and "hole"}
    cells = [
        _cell(f"{'abcde'[x]}{5 - y}", x, y, _ewn_stone(letter), marks.get((x, y)) or None)
        for y, row in enumerate(rows.split("/"))
        for x, letter in enumerate(row)
    ]
    return {"kind": "squares", "size": 5, "cells": cells, "die": 0 if die == "-" else int(die)}


def _ewn_stone(letter: str) -> View | None:
    if letter == ".":
        return None
    number = "abcdef".index(letter.lower()) + 1
    return {"colour": "white" if letter.isupper() else "black", "number": number}


def _checkers(position: Position, viewer: int | None) -> View:
    _, *sides = position.text().split(":")
    pieces = {
        int(item.removeprefix("K")): {"colour": colour, "king": item.startswith("K")}
        for colour, side in zip(("white", "black"), sides, strict=True)
        for item in filter(None, side[1:].split(","))
    }
    cells = [
        _cell(square, column, row, pieces.get(square), "dark")
        for square, (row, column) in enumerate(map(row_and_column, range(1, SQUARES + 1)), 1)
    ]
    return {"kind": "squares", "size": 8, "cells": cells}


def _crusher(position: Position, viewer: int | None) -> View:
    lengths = row_lengths(position.game.rules.size)
    places = [
        (column + (len(lengths) - length) / 2, row)
        for row, length in enumerate(lengths)
        for column in range(length)
    ]
    pieces = {"W": {"colour": "white"}, "B": {"colour": "black"}}
    letters = position.text().split()[0]
    cells = [
        _cell(number, x, y, pieces.get(letter))
        for number, ((x, y), letter) in enumerate(zip(places, letters, strict=True), 1)
    ]
    return {"kind": "hexagons", "size": len(lengths), "cells": cells}


def _switch(position: Position, viewer: int | None) -> View:
    state, seats = position.state, range(position.game.seats)
    top = layout.get(state, layout.TOP)
    return {
        "kind": "cards",
        "hands": [_hand(position, seat, viewer in (None, seat)) for seat in seats],
        "top": CARD_NAMES[top],
        "suit": SUIT_LETTERS[layout.get(state, layout.SUIT)],
        "penalty": layout.get(state, layout.PENALTY),
        "penalty_unit": "turn" if RANK_OF[top] == EIGHT else "card",
        "pack": layout.size_of(state, layout.PACK),
        "reversed": bool(layout.get(state, layout.REVERSED)),
    }


def _hand(position: Position, seat: int, is_visible: bool) -> View:
    cards = [CARD_NAMES[card] for card in layout.cards_in(position.state, seat)]
    return {
        "cards": cards if is_visible else [None] * len(cards),
        "place": None if cards else layout.get(position.state, layout.PLACE + seat) + 1,
        "misses": layout.get(position.state, layout.SITS_OUT + seat),
    }


def _text(position: Position, viewer: int | None) -> View:
    return {"kind": "text", "text": position.game.draw_board(position.state, viewer)}


_DRAWERS: dict[type[Game], Callable[[Position, int | None], View]] = {
    Ewn: _ewn,
    Checkers: _checkers,
    Crusher: _crusher,
    Switch: _switch,
}
