"""How a position is packed: twelve words of bytes, a set of cards for each pile, and the ply.

The piles are the four hands and the pack. Their order matters, so each is also a ring of links,
from its anchor through its cards and back. Equal positions have equal words.
"""

from ludogen.games.core.bits import count_bits
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.rng import below
from ludogen.games.switch.cards import CARDS, SUITS, nth_card

MAX_SEATS = 4
PACK = MAX_SEATS

# The bytes. Those below `_LAST` say what follows each card and each anchor.
_ANCHOR = CARDS  # [pile]
_LAST = _ANCHOR + PACK + 1  # [pile]: its last card, or its anchor
MOVER = 64
TOP = 65
SUIT = 66  # to follow: the top card's, unless an ace named another
REVERSED = 67
PENALTY = 68  # not yet served: turns to miss if the top card is an 8, otherwise cards to draw
PHASE = 69
PLACE = 72  # [seat]: how many went out before it, once it is out
SITS_OUT = 76  # [seat]: turns that it has still to miss
_LACKS = 80  # [seat, suit]: see `lack_of`

# The words after the bytes.
_HELD = 12  # [pile]
PLY = _HELD + PACK + 1
STATE_SIZE = PLY + 1

# The phases: the mover starts a turn, may add to a run, may shed a 7's suit, or is dealt cards.
START, RUN, SHED, DEAL = range(4)

MAX_SITS_OUT = 9
MAX_LACK = 5


@inline
def get(state: Array, byte: int) -> int:
    """Return one byte of a state."""
    return state[byte >> 3] >> 8 * (byte & 7) & 0xFF


@inline
def put(state: Array, byte: int, value: int) -> None:
    """Set one byte of a state."""
    shift = 8 * (byte & 7)
    state[byte >> 3] = state[byte >> 3] & ~(0xFF << shift) | value << shift


@inline
def lack_of(state: Array, seat: int, suit: int) -> int:
    """Return 1 + the most cards of a suit that the seat can hold, or 0 if nobody can tell.

    A seat that fails to follow a suit has none, and then at most as many as it has drawn since.
    """
    return get(state, _LACKS + SUITS * seat + suit)


@inline
def set_lack(state: Array, seat: int, suit: int, lack: int) -> None:
    """Set what `lack_of` returns. A lack above `MAX_LACK` is forgotten."""
    put(state, _LACKS + SUITS * seat + suit, lack if lack <= MAX_LACK else 0)


@inline
def held(state: Array, pile: int) -> int:
    """Return the set of the cards in a pile: a seat's hand, or `PACK`."""
    return state[_HELD + pile]


@inline
def size_of(state: Array, pile: int) -> int:
    """Return how many cards a pile has."""
    return count_bits(held(state, pile))


@inline
def first_among(state: Array, pile: int, wanted: int) -> int:
    """Return the pile's first card that is in the set `wanted`. There must be one."""
    card = get(state, _ANCHOR + pile)
    while not wanted >> card & 1:
        card = get(state, card)
    return card


@kernel
def clear(state: Array, pile: int) -> None:
    """Empty a pile."""
    put(state, _ANCHOR + pile, _ANCHOR + pile)
    put(state, _LAST + pile, _ANCHOR + pile)
    state[_HELD + pile] = 0


@kernel
def append(state: Array, pile: int, card: int) -> None:
    """Put a card at the end of a pile."""
    put(state, get(state, _LAST + pile), card)
    put(state, card, _ANCHOR + pile)
    put(state, _LAST + pile, card)
    state[_HELD + pile] |= 1 << card


@kernel
def remove(state: Array, pile: int, card: int) -> None:
    """Take a card out of a pile that holds it."""
    before = _ANCHOR + pile
    while get(state, before) != card:
        before = get(state, before)
    put(state, before, get(state, card))
    put(state, card, 0)
    if get(state, _LAST + pile) == card:
        put(state, _LAST + pile, before)
    state[_HELD + pile] &= ~(1 << card)


@kernel
def fill(state: Array, pile: int, count: int, loose: int, key: int) -> int:
    """Make the pile `count` random cards of the set `loose`, and return the rest."""
    clear(state, pile)
    for _ in range(count):
        left = count_bits(loose)
        card = nth_card(loose, below(key, left, left))
        append(state, pile, card)
        loose ^= 1 << card
    return loose


@inline
def seats_in(state: Array) -> int:
    """Return how many seats still hold cards."""
    count = 0
    for seat in range(MAX_SEATS):
        count += held(state, seat) != 0
    return count


@inline
def seat_after(state: Array, seat: int) -> int:
    """Return the next seat that holds cards, in the direction of play."""
    step = 1 - 2 * get(state, REVERSED)
    seat = (seat + step) & MAX_SEATS - 1
    while not held(state, seat):
        seat = (seat + step) & MAX_SEATS - 1
    return seat


def cards_in(state: Array, pile: int) -> list[int]:
    """Return a pile's cards in their order."""
    links, cards = state.astype("<i8").tobytes(), [_ANCHOR + pile]
    while links[cards[-1]] < CARDS:
        cards.append(links[cards[-1]])
    return cards[1:]
