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
    return state[byte >> 3] >> 8 * (byte & 7) & 0xFF


@inline
def put(state: Array, byte: int, value: int) -> None:
    shift = 8 * (byte & 7)
    state[byte >> 3] = state[byte >> 3] & ~(0xFF << shift) | value << shift


@inline
def lack_of(state: Array, seat: int, suit: int) -> int:
    """One more than the most cards of a suit that the seat can hold; 0 if the table cannot tell.

    A seat that fails to follow a suit has none, and then at most as many as it has drawn since.
    """
    return get(state, _LACKS + SUITS * seat + suit)


@inline
def set_lack(state: Array, seat: int, suit: int, lack: int) -> None:
    put(state, _LACKS + SUITS * seat + suit, lack if lack <= MAX_LACK else 0)


@inline
def held(state: Array, pile: int) -> int:
    return state[_HELD + pile]


@inline
def size_of(state: Array, pile: int) -> int:
    return count_bits(held(state, pile))


@inline
def first_among(state: Array, pile: int, wanted: int) -> int:
    """The pile's first card that is in `wanted`. There must be one."""
    card = get(state, _ANCHOR + pile)
    while not wanted >> card & 1:
        card = get(state, card)
    return card


@kernel
def clear(state: Array, pile: int) -> None:
    put(state, _ANCHOR + pile, _ANCHOR + pile)
    put(state, _LAST + pile, _ANCHOR + pile)
    state[_HELD + pile] = 0


@kernel
def append(state: Array, pile: int, card: int) -> None:
    put(state, get(state, _LAST + pile), card)
    put(state, card, _ANCHOR + pile)
    put(state, _LAST + pile, card)
    state[_HELD + pile] |= 1 << card


@kernel
def remove(state: Array, pile: int, card: int) -> None:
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
    count = 0
    for seat in range(MAX_SEATS):
        count += held(state, seat) != 0
    return count


@inline
def seat_after(state: Array, seat: int) -> int:
    """The next seat that holds cards, in the direction of play. A seat not in use holds none."""
    step = 1 - 2 * get(state, REVERSED)
    seat = (seat + step) & MAX_SEATS - 1
    while not held(state, seat):
        seat = (seat + step) & MAX_SEATS - 1
    return seat


def cards_in(state: Array, pile: int) -> list[int]:
    """A pile's cards in order."""
    links, cards = state.astype("<i8").tobytes(), [_ANCHOR + pile]
    while links[cards[-1]] < CARDS:
        cards.append(links[cards[-1]])
    return cards[1:]
