"""What both kinds of network are told about the table, from one seat's side."""

import numpy as np

from ludogen.games.core.jit import Array, inline
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import ACE, EIGHT, JACK, PENALTY_OF, QUEEN, RANK_OF, SEVEN, TWO
from ludogen.games.switch.rules import SwitchRules, cards_owed
from ludogen.games.switch.state import get, held, seat_after, seats_in, size_of

KINDS = 8
# Ordinary cards, then those with a power under any rules, at a table of three, and in the house.
_KIND = np.select(
    [
        RANK_OF == TWO,
        RANK_OF == EIGHT,
        (RANK_OF == QUEEN) & (PENALTY_OF > 0),
        *(rank == RANK_OF for rank in (QUEEN, JACK, SEVEN, ACE)),
    ],
    range(1, KINDS),
)
_JACKS = 5


@inline
def kind_of(rules: SwitchRules, card: int) -> int:
    """Which power a card has under these rules; 0 for none. Red queens are a kind of their own."""
    kind = _KIND[card]
    idle = (kind == _JACKS and rules.seats == 2) or (kind > _JACKS and not rules.house)
    return 0 if idle else kind


@inline
def opponents_in(state: Array, seat: int) -> int:
    return seats_in(state) - (held(state, seat) != 0)


@inline
def mid_turn(state: Array) -> bool:
    return get(state, layout.PHASE) == layout.RUN or get(state, layout.PHASE) == layout.SHED


@inline
def next_to_choose(state: Array) -> int:
    """The seat that moves next, once chance has dealt."""
    mover = get(state, layout.MOVER)
    if get(state, layout.PHASE) != layout.DEAL:
        return mover
    following = seat_after(state, mover)
    return seat_after(state, following) if get(state, layout.SITS_OUT + following) else following


@inline
def burden(state: Array, seat: int) -> int:
    """A seat's cards, with those that it is about to draw unless it can answer."""
    mover = get(state, layout.MOVER)
    drawer = seat_after(state, mover) if mid_turn(state) else mover
    return size_of(state, seat) + cards_owed(state) * (seat == drawer)
