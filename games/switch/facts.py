"""Switch as a sparse network sees it.

No fact names a suit or an ordinary rank: a card counts for how it stands to the top card and to
the rest of the hand, so what is learned of one deal holds for all that are like it. Opponents
are numbered from the viewer in the direction of play, without those who are out.
"""

from itertools import accumulate

from ludogen.games import interface
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import CARDS, RANK_OF, SUIT_OF, SUITS, of_same_rank, suit_length
from ludogen.games.switch.observations import KINDS, burden, kind_of, next_to_choose, opponents_in
from ludogen.games.switch.rules import SwitchRules
from ludogen.games.switch.state import get, held, lack_of, seat_after

# How many values of each count are told apart. The last stands for all higher ones.
_LENGTHS, _SIZES, _PENALTIES, _WAITS = 4, 16, 11, 3
_MATCHES, _PHASES = 3, 4

(
    FIRST_CARD,
    FIRST_TOP,
    FIRST_PENALTY,
    FIRST_STANDING,
    FIRST_SIZE,
    FIRST_WAIT,
    FIRST_LACK,
    SPARSE_INPUTS,
) = accumulate(
    [
        2 * KINDS * _MATCHES * _LENGTHS * 2,
        2 * _PHASES * KINDS,
        2 * _PENALTIES,
        2 * layout.MAX_SEATS,
        layout.MAX_SEATS * 2 * _SIZES,
        layout.MAX_SEATS * _WAITS,
        (layout.MAX_SEATS - 1) * layout.MAX_LACK * 2 * _LENGTHS,
    ],
    initial=0,
)
MAX_ACTIVE = CARDS - 1 + 3 + 2 * layout.MAX_SEATS + SUITS * (layout.MAX_SEATS - 1)


@interface.list_active.register(SwitchRules)
def _list_active(rules: SwitchRules, state: Array, seat: int, out: Array) -> int:
    return _list_facts(rules, state, seat, out)


@kernel
def _list_facts(rules: SwitchRules, state: Array, seat: int, out: Array) -> int:
    chooser, opponents = next_to_choose(state), opponents_in(state, seat)
    again = chooser == seat
    out[0] = (
        FIRST_TOP
        + (again * _PHASES + get(state, layout.PHASE)) * KINDS
        + kind_of(rules, get(state, layout.TOP))
    )
    out[1] = FIRST_STANDING + (
        opponents if held(state, seat) else layout.MAX_SEATS + get(state, layout.PLACE + seat)
    )
    out[2] = FIRST_PENALTY + again * _PENALTIES + min(get(state, layout.PENALTY), _PENALTIES - 1)
    count = _add_cards(rules, state, held(state, seat), again, out, 3)
    count = _add_seat(state, seat, 0, chooser, out, count)
    other = seat
    for order in range(opponents):
        other = seat_after(state, other)
        count = _add_seat(state, other, 1 + order, chooser, out, count)
        count = _add_lacks(state, other, order, held(state, seat), out, count)
    return count


@inline
def _add_cards(
    rules: SwitchRules, state: Array, hand: int, again: bool, out: Array, count: int
) -> int:
    """Each card's kind, how it matches, its suit's length and whether it is paired."""
    suit, rank, left = get(state, layout.SUIT), RANK_OF[get(state, layout.TOP)], hand
    while left:
        card = lowest_bit(left)
        left &= left - 1
        match = 2 if RANK_OF[card] == rank else int(SUIT_OF[card] == suit)
        length = min(suit_length(hand, SUIT_OF[card]), _LENGTHS) - 1
        paired = count_bits(hand & of_same_rank(card)) > 1
        role = (again * KINDS + kind_of(rules, card)) * _MATCHES + match
        out[count] = FIRST_CARD + (role * _LENGTHS + length) * 2 + paired
        count += 1
    return count


@inline
def _add_seat(state: Array, seat: int, order: int, chooser: int, out: Array, count: int) -> int:
    """The size of its hand with whether it moves next, and any turns that it has to miss."""
    size = min(burden(state, seat), _SIZES - 1)
    waits = min(get(state, layout.SITS_OUT + seat), _WAITS)
    out[count] = FIRST_SIZE + (2 * order + (seat == chooser)) * _SIZES + size
    if waits:
        out[count + 1] = FIRST_WAIT + order * _WAITS + waits - 1
    return count + 1 + (waits > 0)


@inline
def _add_lacks(state: Array, other: int, order: int, hand: int, out: Array, count: int) -> int:
    """Each suit that it failed to follow: whether it is to be followed now, and its length here."""
    for suit in range(SUITS):
        lack = lack_of(state, other, suit)
        if lack:
            role = (order * layout.MAX_LACK + lack - 1) * 2 + (suit == get(state, layout.SUIT))
            out[count] = FIRST_LACK + role * _LENGTHS + min(suit_length(hand, suit), _LENGTHS - 1)
            count += 1
    return count
