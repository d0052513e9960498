"""The features and facts of Switch, and their names: see docs/games/switch.md.

Opponents are numbered from the viewer in the direction of play, without those who are out. The
sizes are the same under all options, so a network can sit at any table.
"""

import numpy as np

from ludogen.games import interface
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.display.board import FactTable, combined, up_to
from ludogen.games.interface import BASIC_FACTS, FULL_SCALE, scaled_count
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import (
    ACE,
    BLACK_QUEENS,
    CARDS,
    EIGHT,
    EIGHTS,
    JACK,
    PENALTY_OF,
    QUEEN,
    RANK_NAMES,
    RANK_OF,
    RANKS,
    SEVEN,
    SUIT_OF,
    SUITS,
    TWO,
    TWOS,
    of_same_rank,
    of_suit,
    suit_length,
)
from ludogen.games.switch.rules import DRAW, NOMINATE, SwitchRules, cards_owed
from ludogen.games.switch.state import (
    MAX_LACK,
    MAX_SEATS,
    get,
    held,
    lack_of,
    seat_after,
    seats_in,
    size_of,
)

# What both features and facts tell of the table.

_KIND_NAMES = ("plain card", "2", "8", "black queen", "red queen", "jack", "7", "ace")
_KINDS = len(_KIND_NAMES)
# [card]: its kind. Jacks have a power only with three or more seats; 7s and aces under house rules.
_KIND = np.select(
    [
        RANK_OF == TWO,
        RANK_OF == EIGHT,
        (RANK_OF == QUEEN) & (PENALTY_OF > 0),
        *(rank == RANK_OF for rank in (QUEEN, JACK, SEVEN, ACE)),
    ],
    range(1, _KINDS),
)
_JACKS = 5


@inline
def _kind_of(rules: SwitchRules, card: int) -> int:
    """Return which power a card has under these rules, or 0 if it has none."""
    kind = _KIND[card]
    idle = (kind == _JACKS and rules.seats == 2) or (kind > _JACKS and not rules.house)
    return 0 if idle else kind


@inline
def _opponents_in(state: Array, seat: int) -> int:
    return seats_in(state) - (held(state, seat) != 0)


@inline
def _mid_turn(state: Array) -> bool:
    return get(state, layout.PHASE) == layout.RUN or get(state, layout.PHASE) == layout.SHED


@inline
def _next_to_choose(state: Array) -> int:
    """Return the seat that moves next, once chance has dealt."""
    mover = get(state, layout.MOVER)
    if get(state, layout.PHASE) != layout.DEAL:
        return mover
    following = seat_after(state, mover)
    return seat_after(state, following) if get(state, layout.SITS_OUT + following) else following


@inline
def _burden(state: Array, seat: int) -> int:
    """Count a seat's cards, with those that it is about to draw unless it can answer."""
    mover = get(state, layout.MOVER)
    drawer = seat_after(state, mover) if _mid_turn(state) else mover
    return size_of(state, seat) + cards_owed(state) * (seat == drawer)


# The features, for tree networks. Suits are numbered from the one to follow: itself, the other of
# its colour, then the other two.

_SUIT_NAMES = ("suit to follow", "its twin suit", "third suit", "fourth suit")
_RIVALS = [f"opponent {order}" for order in range(1, MAX_SEATS)]
_MATCHING = RANKS + SUITS - 1
_TABLE = MAX_SEATS + 4
MOVE_SLOTS = _MATCHING + 2 + SUITS
FEATURE_SETS = {
    "matches": _TABLE + _MATCHING + 2 * SUITS,
    "cards": _TABLE + CARDS + RANKS,
    "derived": _TABLE + 2 * _KINDS + 2 * SUITS + 3,
}
_MATCHES_SET, _CARDS_SET = range(2)


def feature_names(feature_set: str) -> list[str]:
    """Return the names of a set's features."""
    table = [
        "own cards",
        *combined("cards of {}", _RIVALS),
        *("moves next", "in mid-turn", "penalty", "next one's turns to miss"),
    ]
    suits = combined("{} {}", ("length of", "next one lacks"), _SUIT_NAMES)
    if feature_set == "matches":
        ranks = combined("{} of suit to follow", RANK_NAMES)
        return [*table, *ranks, *combined("top rank in {}", _SUIT_NAMES[1:]), *suits]
    if feature_set == "cards":
        cards = combined("{1} of {0}", _SUIT_NAMES, RANK_NAMES)
        return [*table, *cards, *combined("top card is {}", RANK_NAMES)]
    kinds = combined("{1} {0}s", _KIND_NAMES, ("unmatched", "matching"))
    return [*table, *kinds, *suits, "paired cards", "longest suit", "suits held"]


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
    lead = -rules.seats * _burden(state, seat)
    for other in range(rules.seats):
        lead += _burden(state, other)
    return max(-FULL_SCALE, min(FULL_SCALE, 500 * lead // (rules.seats - 1)))


@interface.write_features.register(SwitchRules)
def _write_features(
    rules: SwitchRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    _write_table(state, seat, out)
    if feature_set == _MATCHES_SET:
        _write_matches(state, seat, out[_TABLE:])
    elif feature_set == _CARDS_SET:
        _write_cards(state, held(state, seat), out[_TABLE:])
    else:
        _write_derived(rules, state, seat, out[_TABLE:])


@inline
def _matching(state: Array) -> int:
    return of_suit(get(state, layout.SUIT)) | of_same_rank(get(state, layout.TOP))


@kernel
def _write_table(state: Array, seat: int, out: Array) -> None:
    """The hands' sizes in order of play, and what is about to happen."""
    other = seat
    for order in range(1 + _opponents_in(state, seat)):
        out[order] = scaled_count(_burden(state, other), 20)
        other = seat_after(state, other)
    out[MAX_SEATS] = FULL_SCALE * (_next_to_choose(state) == seat)
    out[MAX_SEATS + 1] = FULL_SCALE * _mid_turn(state)
    out[MAX_SEATS + 2] = scaled_count(get(state, layout.PENALTY), 10)
    out[MAX_SEATS + 3] = scaled_count(get(state, layout.SITS_OUT + seat_after(state, seat)), 4)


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
        out[order] = scaled_count(suit_length(held(state, seat), suit), 8)
        out[SUITS + order] = scaled_count(MAX_LACK + 1 - lack, MAX_LACK) if lack else 0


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
        slot = 2 * _kind_of(rules, card) + (matching >> card & 1)
        out[slot] = min(out[slot] + FULL_SCALE // 8, FULL_SCALE)
        paired += count_bits(hand & of_same_rank(card)) > 1
    for suit in range(SUITS):
        longest = max(longest, suit_length(hand, suit))
        suits += suit_length(hand, suit) > 0
    _write_suits(state, seat, out[2 * _KINDS :])
    out[-3], out[-2], out[-1] = (
        scaled_count(paired, 8),
        scaled_count(longest, 8),
        scaled_count(suits, SUITS),
    )


# The basic facts, for sparse networks. None names a suit or an ordinary rank. A card counts for
# how it stands to the top card and to the rest of the hand, so like deals teach each other.

# How many values of each count are told apart. The last stands for all higher ones.
_LENGTHS, _SIZES, _PENALTIES, _WAITS = 4, 16, 11, 3
_MATCH_NAMES = ("no match", "matches the suit", "matches the rank")
_PHASE_NAMES = ("a turn begins", "a run is open", "a suit is open", "cards are due")
_MATCHES, _PHASES = len(_MATCH_NAMES), len(_PHASE_NAMES)
_WHO_NEXT = ("another moves next", "it moves next")
_SEATS = ["Itself", *map(str.capitalize, _RIVALS)]

BASIC = FactTable()
FIRST_CARD = BASIC.add(
    "Cards held",
    "Holds {1}: {2}, {3} in its suit, {4}; {0}",
    *(_WHO_NEXT, _KIND_NAMES, _MATCH_NAMES, up_to(_LENGTHS, 1), ("single", "paired")),
)
FIRST_TOP = BASIC.add("Top card", "Top card: {2}; {1}; {0}", _WHO_NEXT, _PHASE_NAMES, _KIND_NAMES)
FIRST_PENALTY = BASIC.add("Penalty", "Penalty: {1}; {0}", _WHO_NEXT, up_to(_PENALTIES - 1))
FIRST_STANDING = BASIC.add("Standing", "Opponents still in: {}", range(MAX_SEATS))
BASIC.add("Standing", "Out, in place {}", range(1, MAX_SEATS + 1))
FIRST_SIZE = BASIC.add(
    "Hand sizes", "{}{}: {} held or due", _SEATS, ("", ", who moves next"), up_to(_SIZES - 1)
)
FIRST_WAIT = BASIC.add("Turns to miss", "{}: {} to miss", _SEATS, up_to(_WAITS, 1))
FIRST_LACK = BASIC.add(
    "Suits that opponents lack",
    "{} has at most {} of {}; the network holds {}",
    *(_SEATS[1:], range(MAX_LACK), ("another suit", "the suit to follow"), up_to(_LENGTHS - 1)),
)
MAX_ACTIVE = CARDS - 1 + 3 + 2 * MAX_SEATS + SUITS * (MAX_SEATS - 1)


@interface.list_active.register(SwitchRules)
def _list_active(rules: SwitchRules, state: Array, seat: int, out: Array) -> int:
    return _list_basic(rules, state, seat, out)


@kernel
def _list_basic(rules: SwitchRules, state: Array, seat: int, out: Array) -> int:
    chooser, opponents = _next_to_choose(state), _opponents_in(state, seat)
    again = chooser == seat
    out[0] = (
        FIRST_TOP
        + (again * _PHASES + get(state, layout.PHASE)) * _KINDS
        + _kind_of(rules, get(state, layout.TOP))
    )
    out[1] = FIRST_STANDING + (
        opponents if held(state, seat) else MAX_SEATS + get(state, layout.PLACE + seat)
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
        role = (again * _KINDS + _kind_of(rules, card)) * _MATCHES + match
        out[count] = FIRST_CARD + (role * _LENGTHS + length) * 2 + paired
        count += 1
    return count


@inline
def _add_seat(state: Array, seat: int, order: int, chooser: int, out: Array, count: int) -> int:
    """The size of its hand with whether it moves next, and any turns that it has to miss."""
    size = min(_burden(state, seat), _SIZES - 1)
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
            role = (order * MAX_LACK + lack - 1) * 2 + (suit == get(state, layout.SUIT))
            out[count] = FIRST_LACK + role * _LENGTHS + min(suit_length(hand, suit), _LENGTHS - 1)
            count += 1
    return count


# The extended facts add how the hand's suits hang together. The suits are put in order: the one to
# follow, then the best held first. A card's fact names its suit by that order, and the other suits
# to which its rank can lead.

_LONG_LENGTHS, _LACKS, _TWINS = 8, MAX_LACK + 1, 1 << SUITS - 1
_ORDER_NAMES = ("the suit to follow", "its best other suit", "its next best suit", "its last suit")
_TWIN_NAMES = ("none", "1", "2", "1 and 2", "3", "1 and 3", "2 and 3", "all")
_LACK_NAMES = ("any number", *combined("at most {}", range(MAX_LACK)))

EXTENDED = FactTable(BASIC.size)
FIRST_LINK = EXTENDED.add(
    "Cards by suit",
    "Holds {2} in {1}{4}; its rank in the other suits: {3}; {0}",
    *(_WHO_NEXT, _ORDER_NAMES, _KIND_NAMES, _TWIN_NAMES, ("", ", of the top rank")),
)
FIRST_LENGTH = EXTENDED.add(
    "Lengths of suits", "Holds {2} of {1}; {0}", _WHO_NEXT, _ORDER_NAMES, up_to(_LONG_LENGTHS - 1)
)
FIRST_SUIT_LACK = EXTENDED.add(
    "Suits of the next opponent",
    "The next opponent has {2} of {1}, which is {3}; {0}",
    *(_WHO_NEXT, _ORDER_NAMES, _LACK_NAMES, ("red", "black")),
)
FACT_SETS = {"extended": EXTENDED.size, BASIC_FACTS: BASIC.size}
_BASIC_SET = [*FACT_SETS].index(BASIC_FACTS)


@interface.list_facts.register(SwitchRules)
def _list_facts(rules: SwitchRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    count = interface.list_active(rules, state, seat, out)
    if fact_set == _BASIC_SET or not _opponents_in(state, seat):
        return count
    return _add_hand(rules, state, seat, out, count)


@kernel
def _add_hand(rules: SwitchRules, state: Array, seat: int, out: Array, count: int) -> int:
    """Add the extended facts. A hand of over half the pack has too many, and loses the last."""
    hand = left = held(state, seat)
    following, first = seat_after(state, seat), SUITS * (_next_to_choose(state) == seat)
    orders = _suit_orders(state, hand, following)
    for suit in range(SUITS if count + 2 * SUITS <= len(out) else 0):
        role, lack = first + _order_of(orders, suit), lack_of(state, following, suit)
        out[count] = (
            FIRST_LENGTH + role * _LONG_LENGTHS + min(suit_length(hand, suit), _LONG_LENGTHS - 1)
        )
        out[count + 1] = FIRST_SUIT_LACK + (role * _LACKS + lack) * 2 + (suit < 2)
        count += 2
    while left and count < len(out):
        card = lowest_bit(left)
        role = (first + _order_of(orders, SUIT_OF[card])) * _KINDS + _kind_of(rules, card)
        matches = RANK_OF[card] == RANK_OF[get(state, layout.TOP)]
        out[count] = FIRST_LINK + (role * _TWINS + _twins(hand, orders, card)) * 2 + matches
        left, count = left & left - 1, count + 1
    return count


@inline
def _suit_orders(state: Array, hand: int, following: int) -> int:
    """Return each suit's place in the order, in two bits for each."""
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
    """Return a key that sorts suits: the one to follow, then by length, powers and lacks."""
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
