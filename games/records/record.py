"""A game as it was played."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from ludogen.games.position import Position

OUT_OF_TIME = "ran out of time"
"""How the reason for a loss on time begins."""

MATE_SCORE = 100_000
"""The score for a mate, less one for each move until it comes."""

FILE_SEPARATOR = "\x1c"
"""Where a folder's SGF files are joined, each follows a line with this character and its name."""

RulingKind = Literal["resignation", "adjudication", "count"]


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
class Ruling:
    """The result of a game for two that the rules alone did not give, and why it stands."""

    places: tuple[int, ...]
    kind: RulingKind
    reason: str
    margin: float | None = None
    """The first seat's lead in points, if they were counted."""

    @classmethod
    def loss(cls, seat: int, kind: RulingKind, reason: str) -> Self:
        """Return the ruling that `seat` has lost."""
        return cls((1 - seat, seat), kind, reason)


class Annotation(NamedTuple):
    """What is known of how a player found one move."""

    seconds: float
    score: int | None = None
    """In centipawns, from the mover's side."""

    depth: int | None = None
    nodes: int | None = None
    clock: float | None = None
    """The seconds that were left after the move."""

    @property
    def mate(self) -> int | None:
        """The moves until mate, if the score is one. They are negative if the mover is mated."""
        if self.score is None or abs(self.score) < MATE_SCORE // 2:
            return None
        return MATE_SCORE - self.score if self.score > 0 else -MATE_SCORE - self.score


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

    ruling: Ruling | None = None
    annotations: tuple[Annotation | None, ...] = ()
    """One for each of the seats' moves, if the game had a referee."""

    time_controls: tuple[str | None, ...] = ()
    """One for each seat, such as `10+0.1`, if the game had a referee."""

    def positions(self) -> Iterator[Position]:
        """Yield the position before each move, then the last, as one object changed in place."""
        position = self.start.copy()
        for move in self.moves:
            yield position
            position.play(move)
        yield position
