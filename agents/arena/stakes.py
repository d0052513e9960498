"""What a finished game is worth to each seat: its place, or its payoff if the game has payoffs.

Every search and network works with *values*, on which `WIN` stands for 1. By places, coming first
alone is 1 and coming last is -1. By payoffs, a value is linear in the payoff, and is 0 in the
middle of the game's range. The range fills only a part of the scale, since good play often earns
more than random games showed, and a network cannot put out more than 1.
"""

from typing import Any, NamedTuple

from ludogen.games.core.jit import Array, inline
from ludogen.games.interface import FULL_SCALE, Game, Interests, payoff, place

PARTS_PER_LEAF_UNIT = 1000
"""A search counts in this many parts of one unit of a network's output or a game's estimate.

The finer scale keeps averages over dice from losing anything to rounding.
"""

WIN = FULL_SCALE * PARTS_PER_LEAF_UNIT
"""The highest value that a leaf can have. Only a finished game can be worth more."""

MOST_VALUE = 1 << 39
"""No payoff counts for more than this, so that products with `WIN` fit in 64 bits."""

OPPOSITE, UNRELATED, SAME = -1, 0, 1
# Between two opponents, one's skill cancels the other's, so their payoffs need less room.
_ROOM, _ROOM_OF_OPPOSITES = 4, 2
_FEWEST_POINTS = 20_000


class TableStakes(NamedTuple):
    """What the seats of one game play for, in a form that kernels take."""

    seats: int
    link: int
    """What one seat's value says of the others': they are `OPPOSITE`, the `SAME` or `UNRELATED`."""

    top: int
    """The `worth` of a result whose value is 1."""

    has_payoffs: bool = False
    middle: float = 0.0
    """The payoff whose value is 0."""

    per_unit: float = float(WIN)
    """The value of one unit of payoff."""

    room: int = 1
    """How many times the game's range of payoffs fits into the scale of values."""

    needs_every_view: bool = False
    """Whether a position must be valued for each seat apart, since their payoffs are unrelated."""

    @property
    def reach(self) -> float:
        """Half the width of the game's range of payoffs, or 1 if it has none."""
        return WIN / self.room / self.per_unit

    def shown(self, value: float) -> float:
        """Return a value, for which 1 is a win, as people see it: a payoff, or from -1 to 1."""
        if self.has_payoffs:
            return self.middle + value * WIN / self.per_unit
        return max(-1.0, min(1.0, value))


def stakes_of(game: Game) -> TableStakes:
    """Return what the seats of `game` play for."""
    seats, span = game.seats, game.payoff_range
    if span is None:
        return TableStakes(seats, OPPOSITE if seats == 2 else UNRELATED, seats - 1)
    is_duel = seats == 2 and game.interests == "opposed"
    link = SAME if is_shared(game) else OPPOSITE if is_duel else UNRELATED
    (low, high), room = map(float, span), _ROOM_OF_OPPOSITES if is_duel else _ROOM
    scale = (low + high) / 2, 2 * WIN / room / (high - low), room
    return TableStakes(seats, link, WIN, True, *scale, needs_every_view=link == UNRELATED)


def interests_of(game: Game) -> Interests | None:
    """Return how the seats' payoffs relate, or `None` if the game has no payoffs."""
    return None if not game.has_payoffs else "shared" if game.seats == 1 else game.interests


def is_shared(game: Game) -> bool:
    """Return whether all seats get the same payoff, as in solitaire or a cooperative game."""
    return interests_of(game) == "shared"


def payoff_span(game: Game) -> tuple[float, float]:
    """Return the lowest score and the width of the scores: those of the payoffs, or 0 and 1."""
    low, high = game.payoff_range or (0, 1)
    return low, high - low


def points_per_payoff(game: Game) -> int:
    """Return the power of ten by which payoffs become whole points that are fine enough to rank."""
    points, width = 1, payoff_span(game)[1]
    while points * width < _FEWEST_POINTS:
        points *= 10
    return points


@inline
def worth(rules: Any, stakes: TableStakes, state: Array, history: Array, seat: int) -> int:
    """Return what a finished game is worth to `seat`: its value, in units of `1 / stakes.top`.

    By places, that is how many seats came behind it, less those that came ahead.
    """
    if stakes.has_payoffs:
        value = (payoff(rules, state, history, seat) - stakes.middle) * stakes.per_unit
        return round(max(-MOST_VALUE, min(value, MOST_VALUE)))
    own, total = place(rules, state, history, seat), 0
    for other in range(stakes.seats):
        total += place(rules, state, history, other) > own
    return total - own
