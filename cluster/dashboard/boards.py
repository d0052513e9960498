"""A position as `static/boards/board.js` draws it: as cells, cards, or a game's own text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ludogen.games import CHANCE, Position
from ludogen.games.display.board import View, display_of


@dataclass(frozen=True)
class MoveView:
    """A move as the page shows it."""

    text: str
    path: list[str]
    """The cells on which the piece stands, from first to last; none in a game without cells."""

    effect: str | None = None
    """What the move does that its name does not tell, such as "captures a man"."""


def move_view(position: Position, move: int, viewer: int | None = None) -> MoveView:
    """Describe a legal move of `position`. With a `viewer`, tell only what that seat learns."""
    display, text = display_of(position.game), position.format_move(move)
    seen = text if viewer is None else position.game.format_seen_move(position.state, move, viewer)
    if position.turn == CHANCE or seen != text:
        return MoveView(seen, [])
    return MoveView(text, display.path(position, move), display.effect(position, move))


def board_view(
    position: Position,
    viewer: int | None = None,
    last: MoveView | None = None,
    clickable: bool = False,
) -> View:
    """Describe what the seat `viewer` can see of a position, or with `None` all of it.

    `last` is the move that led to it. With `clickable`, the legal moves are listed.
    """
    game, legal = position.game, position.legal()
    return {
        **display_of(game).board(position, viewer),
        "game": game.name,
        "seats": display_of(game).seat_names,
        "viewer": viewer,
        "turn": position.turn if legal and position.turn != CHANCE else None,
        "last": last,
        "moves": _told_apart([move_view(position, move) for move in legal]) if clickable else [],
    }


def _told_apart(moves: list[MoveView]) -> list[MoveView]:
    """Give a button, in place of its cells, to each move that clicks alone would not single out."""
    paths = Counter(tuple(move.path) for move in moves)
    origins = {path[:1] for path in paths if len(path) > 1}
    return [
        replace(move, path=[])
        if paths[tuple(move.path)] > 1 or tuple(move.path) in origins
        else move
        for move in moves
    ]


def after_forfeits(board: View, places: Sequence[int] | None) -> View:
    """Give a board the `places` of a game with forfeits, or hide them until they are known.

    A seat that forfeits comes last, so the places that the position itself shows would be wrong.
    """
    known = [place + 1 for place in places] if places else [None] * len(board["seats"])
    return board | {"places": known}
