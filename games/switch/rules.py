"""The rules of Switch.

Two to four players get seven cards each, and one card is turned up. The mover must play a card
of the top card's suit or rank, and with none draws one, which ends the turn. Covered cards go
under the pack, unshuffled. Players take their places as they run out of cards; those still in
after `max_plies` moves share the next place.

A 2 makes the next player draw two and a black queen five, in place of a turn. An 8 skips the
next player, and a jack reverses the direction. The upturned card acts on the first player.

Under house rules a turn goes on until the mover ends it. Cards of the top card's rank may be
added, and each has its effect. After a 7, so may cards of its suit, whose effects lapse when the
next of that suit covers them. A turn that ends on an ace names the suit to follow. A player who
faces a penalty must answer with a card of the same rank, which passes it on: larger, or less
one black queen if the answer is a red one. A player with no answer serves all of it.

No move uncovers a card: whatever is to be drawn, chance deals in a turn of its own. Nor does the
order of turns depend on what a hand holds, so even a turn with nothing to add needs its `END`.
"""

from typing import NamedTuple

from ludogen.games import interface
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.rng import below, draw
from ludogen.games.switch.cards import (
    ACE,
    CARDS,
    EIGHT,
    EVERY_CARD,
    JACK,
    PENALTY_OF,
    RANK_OF,
    SEVEN,
    SUIT_OF,
    SUITS,
    of_same_rank,
    of_suit,
)
from ludogen.games.switch.state import (
    DEAL,
    MAX_SEATS,
    MAX_SITS_OUT,
    MOVER,
    PACK,
    PENALTY,
    PHASE,
    PLACE,
    PLY,
    REVERSED,
    RUN,
    SHED,
    SITS_OUT,
    START,
    STATE_SIZE,
    SUIT,
    TOP,
    append,
    fill,
    first_among,
    get,
    held,
    lack_of,
    put,
    remove,
    seat_after,
    seats_in,
    set_lack,
    size_of,
)


class SwitchRules(NamedTuple):
    """The options: how many play, whether by house rules, and for how long at most."""

    seats: int
    house: bool
    max_plies: int


HAND_SIZE = 7
# The moves after the cards. `NOMINATE + suit` ends a turn on an ace; `DEAL_CARDS` is chance's.
DRAW, END, NOMINATE = CARDS, CARDS + 1, CARDS + 2
DEAL_CARDS = NOMINATE + SUITS
MAX_MOVES = 12 + 3 + SUITS


@interface.setup.register(SwitchRules)
def _setup(rules: SwitchRules, state: Array, key: int) -> None:
    top = below(key, CARDS, CARDS)
    loose = EVERY_CARD ^ 1 << top
    for seat in range(MAX_SEATS):
        loose = fill(state, seat, HAND_SIZE * (seat < rules.seats), loose, key)
    fill(state, PACK, count_bits(loose), loose, key)
    _turn_up(rules, state, top)
    _give_turn(rules, state, 0)


@interface.redeal.register(SwitchRules)
def _redeal(rules: SwitchRules, state: Array, seat: int, key: int) -> None:
    unseen = EVERY_CARD ^ held(state, seat) ^ 1 << get(state, TOP)
    for pile in range(PACK + 1):
        if pile != seat:
            unseen = fill(state, pile, size_of(state, pile), unseen, key)


@interface.turn.register(SwitchRules)
def _turn(rules: SwitchRules, state: Array) -> int:
    return interface.CHANCE if get(state, PHASE) == DEAL else get(state, MOVER)


@interface.is_over.register(SwitchRules)
def _is_over(rules: SwitchRules, state: Array, history: Array, moves: Array) -> bool:
    return seats_in(state) < 2 or state[PLY] >= rules.max_plies


@interface.place.register(SwitchRules)
def _place(rules: SwitchRules, state: Array, history: Array, seat: int) -> int:
    return rules.seats - seats_in(state) if held(state, seat) else get(state, PLACE + seat)


@interface.state_hash.register(SwitchRules)
def _state_hash(rules: SwitchRules, state: Array) -> int:
    mixed = 0
    for word in range(STATE_SIZE):
        mixed = draw(mixed, state[word])
    return mixed


@inline
def playable(state: Array) -> int:
    """Return the set of the mover's cards that may be played now."""
    phase, allowed = get(state, PHASE), of_same_rank(get(state, TOP))
    if phase == SHED or (phase == START and not get(state, PENALTY)):
        allowed |= of_suit(get(state, SUIT))
    return allowed & held(state, get(state, MOVER))


@interface.list_moves.register(SwitchRules)
def _list_moves(rules: SwitchRules, state: Array, history: Array, moves: Array) -> int:
    if _is_over(rules, state, history, moves):
        return 0
    phase, top_rank = get(state, PHASE), RANK_OF[get(state, TOP)]
    if phase == DEAL:
        moves[0] = DEAL_CARDS
        return 1
    cards = playable(state)
    count = count_bits(cards)
    for index in range(count):
        moves[index] = lowest_bit(cards)
        cards &= cards - 1
    if phase == START:
        moves[count] = END if top_rank == EIGHT and get(state, PENALTY) else DRAW
        return max(count, 1)
    if top_rank != ACE:
        moves[count] = END
        return count + 1
    for suit in range(SUITS):
        moves[count + suit] = NOMINATE + suit
    return count + SUITS


@interface.play.register(SwitchRules)
def _play(rules: SwitchRules, state: Array, move: int) -> None:
    _make_move(rules, state, move)


@kernel
def _make_move(rules: SwitchRules, state: Array, move: int) -> None:
    mover = get(state, MOVER)
    state[PLY] += move != DEAL_CARDS
    if move == DRAW:
        if not get(state, PENALTY):
            set_lack(state, mover, get(state, SUIT), 1)
        put(state, PHASE, DEAL)
        return
    if move < CARDS:
        _play_card(rules, state, mover, move)
        if rules.house and held(state, mover):
            return
    elif move == DEAL_CARDS:
        _deal(state, mover)
    elif move >= NOMINATE:
        put(state, SUIT, move - NOMINATE)
    elif get(state, PHASE) == START:
        # With no answer to the 8s, this is the first of the turns to be missed.
        missed = get(state, SITS_OUT + mover) + get(state, PENALTY) - 1
        put(state, SITS_OUT + mover, min(missed, MAX_SITS_OUT))
        put(state, PENALTY, 0)
    _give_turn(rules, state, seat_after(state, mover))


@inline
def _play_card(rules: SwitchRules, state: Array, mover: int, card: int) -> None:
    covered, suit = get(state, TOP), SUIT_OF[card]
    sheds = get(state, PHASE) == SHED and suit == SUIT_OF[covered]
    if sheds:
        put(state, PENALTY, 0)
        _reverse_if_jack(rules, state, covered)
    remove(state, mover, card)
    append(state, PACK, covered)
    _turn_up(rules, state, card)
    put(state, PHASE, SHED if sheds or RANK_OF[card] == SEVEN else RUN)
    if lack_of(state, mover, suit) > 1:
        set_lack(state, mover, suit, lack_of(state, mover, suit) - 1)
    if not held(state, mover):
        put(state, PLACE + mover, rules.seats - seats_in(state) - 1)


@inline
def _turn_up(rules: SwitchRules, state: Array, card: int) -> None:
    put(state, TOP, card)
    put(state, SUIT, SUIT_OF[card])
    put(state, PENALTY, max(0, get(state, PENALTY) + PENALTY_OF[card]))
    _reverse_if_jack(rules, state, card)


@inline
def _reverse_if_jack(rules: SwitchRules, state: Array, card: int) -> None:
    if rules.seats > 2 and RANK_OF[card] == JACK:
        put(state, REVERSED, 1 - get(state, REVERSED))


@inline
def cards_owed(state: Array) -> int:
    """Return how many cards the penalty, or the draw under way, will take from the pack."""
    penalty = 0 if RANK_OF[get(state, TOP)] == EIGHT else get(state, PENALTY)
    return min(max(penalty, get(state, PHASE) == DEAL), size_of(state, PACK))


@inline
def _deal(state: Array, mover: int) -> None:
    count = cards_owed(state)
    for _ in range(count):
        card = first_among(state, PACK, EVERY_CARD)
        remove(state, PACK, card)
        append(state, mover, card)
    for suit in range(SUITS):
        lack = lack_of(state, mover, suit)
        set_lack(state, mover, suit, lack + count * (lack > 0))
    put(state, PENALTY, 0)


@inline
def _give_turn(rules: SwitchRules, state: Array, seat: int) -> None:
    phase = START
    if not get(state, PENALTY):
        while get(state, SITS_OUT + seat):
            put(state, SITS_OUT + seat, get(state, SITS_OUT + seat) - 1)
            seat = seat_after(state, seat)
    elif not rules.house and RANK_OF[get(state, TOP)] == EIGHT:
        put(state, PENALTY, 0)
        seat = seat_after(state, seat)
    elif not rules.house:
        phase = DEAL
    put(state, MOVER, seat)
    put(state, PHASE, phase)
