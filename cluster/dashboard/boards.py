"""A position as `static/boards/board.js` draws it: cells, cards, or a game's own text."""

from dataclasses import dataclass

from ludogen.games import CHANCE, Position
from ludogen.games.display.board import View, display_of


@dataclass(frozen=True)
class MoveView:
    text: str
    path: list[str]
    """The cells on which the piece stands, from first to last; none in a game without cells."""


def move_view(position: Position, move: int) -> MoveView:
    """Of a legal move, before it is made."""
    path = [] if position.turn == CHANCE else display_of(position.game).path(position, move)
    return MoveView(position.format_move(move), path)


def board_view(
    position: Position,
    viewer: int | None = None,
    last: MoveView | None = None,
    clickable: bool = False,
) -> View:
    """What `viewer` can see, or everything. With `clickable`, the legal moves are offered."""
    game, legal = position.game, position.legal()
    return {
        **display_of(game).board(position, viewer),
        "game": game.name,
        "seats": display_of(game).seat_names,
        "viewer": viewer,
        "turn": position.turn if legal and position.turn != CHANCE else None,
        "last": last,
        "moves": [move_view(position, move) for move in legal] if clickable else [],
    }
