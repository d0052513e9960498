"""Which games to play: who sits where, and the keys of their luck."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ludogen.agents.arena.openings import Opening
from ludogen.games import Array, Game
from ludogen.games.history import history_size
from ludogen.games.rng import draw_many, key_for

_MOST_GAMES = 8192
# A game that is not compiled keeps only some thousands of positions at hand.
_MOST_SLOW_GAMES = 64
_MOST_BYTES = 64 << 20


class Keys(NamedTuple):
    """Luck has a key apart from the players' choices, so that paired games meet the same dice."""

    luck: int
    choice: int

    @classmethod
    def of(cls, key: int) -> Self:
        return cls(key_for(key, "luck"), key_for(key, "choice"))


@dataclass(frozen=True)
class Schedule:
    """The games to play. Each one's result depends on its own entries alone."""

    seating: Array  # [game, seat]: indices into the players
    members: Array  # [game, seat]: which of that player's networks
    luck: Array  # [game]: keys of the deal, the dice and a random opening
    choice: Array  # [game]: keys of the players' own random choices
    opening_plies: int = 0
    openings: Sequence[Opening] = ()  # one for each game, or none
    draw_after: int = 0  # plies in a row with no lead that end a game as a draw, if any do
    is_measured: bool = False  # whether the players' effort is wanted

    @classmethod
    def of(
        cls,
        keys: Keys,
        deals: Array,
        games: Array,
        seating: Array,
        members: Array | None = None,
        opening_plies: int = 0,
        book: Sequence[Opening] = (),
    ) -> Self:
        """A game's number in `deals` fixes its luck and opening; that in `games`, its choices."""
        members = np.zeros_like(seating) if members is None else members
        openings = [book[deal % len(book)] for deal in deals] if book else []
        luck, choice = draw_many(keys.luck, deals), draw_many(keys.choice, games)
        return cls(seating, members, luck, choice, opening_plies, openings)


def batch_size(game: Game) -> int:
    """How many games to play at once: enough for wide batches, within a bound on memory."""
    row_bytes = 8 * (game.state_size + game.max_moves + history_size(game))
    most = _MOST_GAMES if game.slowness == 1 else _MOST_SLOW_GAMES
    return max(1, min(most, _MOST_BYTES // row_bytes))
