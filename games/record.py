"""A game as it was played."""

from collections.abc import Iterator
from dataclasses import dataclass

from ludogen.games.position import Position


@dataclass(frozen=True)
class Record:
    start: Position
    moves: tuple[int, ...]
    """Legal moves from the start, the outcomes of chance among them."""

    players: tuple[str, ...]
    """A name for each seat."""

    places: tuple[int, ...] | None
    """How many seats came ahead of each, if the game has a result."""

    def positions(self) -> Iterator[Position]:
        """The position before each move, then the last. One object is changed in place."""
        position = self.start.copy()
        for move in self.moves:
            yield position
            position.play(move)
        yield position
