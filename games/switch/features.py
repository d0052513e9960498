"""Switch as a tree network sees it.

Suits are numbered from the one to follow: itself, the other of its colour, then the other two.
The sizes are the same under all options, so a network can sit at any table.
"""

from ludogen.games import interface
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.interface import FULL_SCALE
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import (
    CARDS,
    RANK_OF,
    RANKS,
    SUIT_OF,
    SUITS,
    of_same_rank,
    of_suit,
    suit_length,
)
from ludogen.games.switch.observations import (
    KINDS,
    burden,
    kind_of,
    mid_turn,
    next_to_choose,
    opponents_in,
)
from ludogen.games.switch.rules import DRAW, NOMINATE, SwitchRules
from ludogen.games.switch.state import get, held, lack_of, seat_after

_MATCHING = RANKS + SUITS - 1
_TABLE = layout.MAX_SEATS + 4
MOVE_SLOTS = _MATCHING + 2 + SUITS
FEATURE_SETS = {
    "matches": _TABLE + _MATCHING + 2 * SUITS,
    "cards": _TABLE + CARDS + RANKS,
    "derived": _TABLE + 2 * KINDS + 2 * SUITS + 3,
}
_MATCHES, _CARDS = range(2)


@interface.move_slot.register(SwitchRules)
def _move_slot(rules: SwitchRules, state: Array, move: int) -> int:
    if move < CARDS:
        return _slot_of_card(state, move)
    if move < NOMINATE:
        return _MATCHING + move - DRAW
    return _MATCHING + 2 + ((move - NOMINATE) ^ get(state, layout.SUIT))


@inline
def _slot_of_card(state: Array, card: int) -> int:
    """Cards of the suit to follow by their rank, then those of the top card's rank by suit."""
    suit = SUIT_OF[card] ^ get(state, layout.SUIT)
    return RANKS + suit - 1 if suit else RANK_OF[card]


@interface.estimate.register(SwitchRules)
def _estimate(rules: SwitchRules, state: Array, seat: int) -> int:
    """How many fewer cards the seat has than each of the others."""
    lead = -rules.seats * burden(state, seat)
    for other in range(rules.seats):
        lead += burden(state, other)
    return max(-FULL_SCALE, min(FULL_SCALE, 500 * lead // (rules.seats - 1)))


@interface.write_features.register(SwitchRules)
def _write_features(
    rules: SwitchRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    _write_table(state, seat, out)
    if feature_set == _MATCHES:
        _write_matches(state, seat, out[_TABLE:])
    elif feature_set == _CARDS:
        _write_cards(state, held(state, seat), out[_TABLE:])
    else:
        _write_derived(rules, state, seat, out[_TABLE:])


@inline
def _level(count: int, most: int) -> int:
    return min(count, most) * (FULL_SCALE // most)


@inline
def _matching(state: Array) -> int:
    return of_suit(get(state, layout.SUIT)) | of_same_rank(get(state, layout.TOP))


@kernel
def _write_table(state: Array, seat: int, out: Array) -> None:
    """The hands' sizes in order of play, and what is about to happen."""
    other = seat
    for order in range(1 + opponents_in(state, seat)):
        out[order] = _level(burden(state, other), 20)
        other = seat_after(state, other)
    out[layout.MAX_SEATS] = FULL_SCALE * (next_to_choose(state) == seat)
    out[layout.MAX_SEATS + 1] = FULL_SCALE * mid_turn(state)
    out[layout.MAX_SEATS + 2] = _level(get(state, layout.PENALTY), 10)
    out[layout.MAX_SEATS + 3] = _level(get(state, layout.SITS_OUT + seat_after(state, seat)), 4)


@kernel
def _write_matches(state: Array, seat: int, out: Array) -> None:
    """The cards that match the top card, each in its move's slot, then the suits."""
    cards = held(state, seat) & _matching(state)
    while cards:
        out[_slot_of_card(state, lowest_bit(cards))] = FULL_SCALE
        cards &= cards - 1
    _write_suits(state, seat, out[_MATCHING:])


@inline
def _write_suits(state: Array, seat: int, out: Array) -> None:
    """Each suit's length, and how surely the next player lacks it."""
    following = seat_after(state, seat)
    for order in range(SUITS):
        suit = order ^ get(state, layout.SUIT)
        lack = lack_of(state, following, suit)
        out[order] = _level(suit_length(held(state, seat), suit), 8)
        out[SUITS + order] = _level(layout.MAX_LACK + 1 - lack, layout.MAX_LACK) if lack else 0


@kernel
def _write_cards(state: Array, hand: int, out: Array) -> None:
    """Every card of the hand, then the top card's rank."""
    while hand:
        card = lowest_bit(hand)
        hand &= hand - 1
        out[RANKS * (SUIT_OF[card] ^ get(state, layout.SUIT)) + RANK_OF[card]] = FULL_SCALE
    out[CARDS + RANK_OF[get(state, layout.TOP)]] = FULL_SCALE


@kernel
def _write_derived(rules: SwitchRules, state: Array, seat: int, out: Array) -> None:
    """The cards of each kind that do not match and that do, the suits, and the hand's shape."""
    hand = left = held(state, seat)
    matching, paired, longest, suits = _matching(state), 0, 0, 0
    while left:
        card = lowest_bit(left)
        left &= left - 1
        slot = 2 * kind_of(rules, card) + (matching >> card & 1)
        out[slot] = min(out[slot] + FULL_SCALE // 8, FULL_SCALE)
        paired += count_bits(hand & of_same_rank(card)) > 1
    for suit in range(SUITS):
        longest = max(longest, suit_length(hand, suit))
        suits += suit_length(hand, suit) > 0
    _write_suits(state, seat, out[2 * KINDS :])
    out[-3], out[-2], out[-1] = _level(paired, 8), _level(longest, 8), _level(suits, SUITS)
