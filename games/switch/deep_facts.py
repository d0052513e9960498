"""Switch as a deep network sees it: the sparse facts, and how the hand's suits hang together.

The suits are put in order: the one to follow, then the best held first. A card's fact names its
suit by that order, and the other suits to which its rank can lead.
"""

from itertools import accumulate

from ludogen.games import interface
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import (
    BLACK_QUEENS,
    EIGHTS,
    RANK_OF,
    SUIT_OF,
    SUITS,
    TWOS,
    of_same_rank,
    of_suit,
    suit_length,
)
from ludogen.games.switch.facts import SPARSE_INPUTS
from ludogen.games.switch.observations import KINDS, kind_of, next_to_choose, opponents_in
from ludogen.games.switch.rules import SwitchRules
from ludogen.games.switch.state import get, held, lack_of, seat_after

LENGTHS, _LACKS, _TWINS = 8, layout.MAX_LACK + 1, 1 << SUITS - 1
FIRST_LINK, FIRST_LENGTH, FIRST_SUIT_LACK, _EXTENDED_INPUTS = accumulate(
    [2 * SUITS * KINDS * _TWINS * 2, 2 * SUITS * LENGTHS, 2 * SUITS * _LACKS * 2],
    initial=SPARSE_INPUTS,
)
FACT_SETS = {"extended": _EXTENDED_INPUTS, interface.BASIC_FACTS: SPARSE_INPUTS}
_BASIC = [*FACT_SETS].index(interface.BASIC_FACTS)


@interface.list_facts.register(SwitchRules)
def _list_facts(rules: SwitchRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    count = interface.list_active(rules, state, seat, out)
    if fact_set == _BASIC or not opponents_in(state, seat):
        return count
    return _add_hand(rules, state, seat, out, count)


@kernel
def _add_hand(rules: SwitchRules, state: Array, seat: int, out: Array, count: int) -> int:
    """A hand of over half the pack has more facts than there is room for, and loses the last."""
    hand = left = held(state, seat)
    following, first = seat_after(state, seat), SUITS * (next_to_choose(state) == seat)
    orders = _suit_orders(state, hand, following)
    for suit in range(SUITS if count + 2 * SUITS <= len(out) else 0):
        role, lack = first + _order_of(orders, suit), lack_of(state, following, suit)
        out[count] = FIRST_LENGTH + role * LENGTHS + min(suit_length(hand, suit), LENGTHS - 1)
        out[count + 1] = FIRST_SUIT_LACK + (role * _LACKS + lack) * 2 + (suit < 2)
        count += 2
    while left and count < len(out):
        card = lowest_bit(left)
        role = (first + _order_of(orders, SUIT_OF[card])) * KINDS + kind_of(rules, card)
        matches = RANK_OF[card] == RANK_OF[get(state, layout.TOP)]
        out[count] = FIRST_LINK + (role * _TWINS + _twins(hand, orders, card)) * 2 + matches
        left, count = left & left - 1, count + 1
    return count


@inline
def _suit_orders(state: Array, hand: int, following: int) -> int:
    """Each suit's place in the order, in two bits."""
    worths = (
        _worth(state, hand, following, 0),
        _worth(state, hand, following, 1),
        _worth(state, hand, following, 2),
        _worth(state, hand, following, 3),
    )
    orders = 0
    for suit in range(SUITS):
        for worth in worths:
            orders += (worth > worths[suit]) << 2 * suit
    return orders


@inline
def _worth(state: Array, hand: int, following: int, suit: int) -> int:
    cards, lack = hand & of_suit(suit), lack_of(state, following, suit)
    powers = 4 * (cards & BLACK_QUEENS != 0) + 2 * (cards & TWOS != 0) + (cards & EIGHTS != 0)
    length = count_bits(cards) + 16 * (suit == get(state, layout.SUIT))
    return ((8 * length + powers) * _LACKS + (_LACKS - lack) % _LACKS) * SUITS + suit


@inline
def _order_of(orders: int, suit: int) -> int:
    return orders >> 2 * suit & 3


@inline
def _twins(hand: int, orders: int, card: int) -> int:
    """A bit for each of the other suits, in their order: whether it holds this rank there too."""
    twins, own, bits = hand & of_same_rank(card) ^ 1 << card, _order_of(orders, SUIT_OF[card]), 0
    while twins:
        order = _order_of(orders, SUIT_OF[lowest_bit(twins)])
        bits |= 1 << order - (order > own)
        twins &= twins - 1
    return bits
