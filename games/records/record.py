"""A game as it was played."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ludogen.games.position import Position


@dataclass(frozen=True)
class Forfeit:
    """A seat, from 0, that lost by failing to play, and why."""

    seat: int
    reason: str


def places_after(forfeits: Sequence[Forfeit], places: Sequence[int]) -> list[int]:
    """Return `places` with the seats that forfeited moved to the end, the earliest last of all."""
    lapses = {forfeit.seat: len(forfeits) - index for index, forfeit in enumerate(forfeits)}
    ranks = [(lapses.get(seat, 0), place) for seat, place in enumerate(places)]
    return [sum(other < own for other in ranks) for own in ranks]


@dataclass(frozen=True)
class BadGame:
    """A game of a file that cannot be read."""

    number: int
    """Its place in the file, from 1."""

    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


@dataclass(frozen=True)
class Record:
    """One game: where it started, what was played, by whom, and how it ended."""

    start: Position
    moves: tuple[int, ...]
    """Legal moves from the start, the outcomes of chance among them."""

    players: tuple[str, ...]
    """A name for each seat."""

    places: tuple[int, ...] | None
    """How many seats came ahead of each, if the game has a result."""

    forfeits: tuple[Forfeit, ...] = ()
    """In the order in which they happened."""

    def positions(self) -> Iterator[Position]:
        """Yield the position before each move, then the last, as one object changed in place."""
        position = self.start.copy()
        for move in self.moves:
            yield position
            position.play(move)
        yield position
