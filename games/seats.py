"""What people call the seats of a game."""

from ludogen.games.interface import Game

_COLOURS = {
    "ewn": ["White", "Black"],
    "checkers": ["Black", "White"],
    "crusher": ["White", "Black"],
}


def seat_names(game: Game) -> list[str]:
    return _COLOURS.get(game.name) or [f"Seat {seat + 1}" for seat in range(game.seats)]
