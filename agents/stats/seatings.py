"""The seatings in which a table plays each of its deals."""

from functools import cache
from itertools import permutations

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
"""What reports call the seats."""

_MOST_SEATS_IN_EVERY_ORDER = 4


@cache
def seatings_for(seats: int) -> tuple[tuple[int, ...], ...]:
    """Return the player in each seat, for each game of a deal between so many rivals.

    Up to four play in every order. More play in a Williams design, in which each player has each
    seat, and follows each other player, equally often: 10 games for five, and 6 for six.
    """
    if seats <= _MOST_SEATS_IN_EVERY_ORDER:
        return tuple(permutations(range(seats)))
    first = [(seat + 1) // 2 if seat % 2 else -seat // 2 for seat in range(seats)]
    rows = [tuple((player + turn) % seats for player in first) for turn in range(seats)]
    return (*rows, *(row[::-1] for row in rows if seats % 2))


def games_in_deal(players: int, is_apart: bool) -> int:
    """Return a deal's games at a table of so many players. Those who play apart have one each."""
    return players if is_apart else len(seatings_for(players))
