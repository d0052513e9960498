"""Positions as text: the hands, the top card, the pack and the mover, then any details.

    QS,2H,9D/7 9H 41 1 ply=12 lacks=-/H1

A pile that the viewer cannot see is written as its size.
"""

import re
from collections.abc import Callable

import numpy as np

from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.core.jit import Array
from ludogen.games.interface import MAX_PLIES
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import (
    ACE,
    CARD_NAMES,
    CARDS,
    EIGHT,
    PENALTY_OF,
    QUEEN,
    RANK_OF,
    SUIT_LETTERS,
    SUIT_OF,
    SUITS,
)
from ludogen.games.switch.rules import SwitchRules
from ludogen.games.switch.state import DEAL, PACK, START, cards_in, get, held, put

_PHASES = ("start", "run", "shed", "deal")
_DIRECTIONS = ("forward", "reversed")
_DETAILS = ("phase", "penalty", "suit", "direction", "miss", "lacks", "ply")
_SPELLINGS = str.maketrans("♣♠♦♥♧♤♢♡", "CSDH" * 2, "\ufe0f")


def format_position(rules: SwitchRules, state: Array, viewer: int | None) -> str:
    """Return a state as the seat `viewer` knows it, or all of it for `None`."""
    seats, top = range(rules.seats), get(state, layout.TOP)
    hands = [_format_hand(state, seat, viewer in (None, seat)) for seat in seats]
    misses = [get(state, layout.SITS_OUT + seat) for seat in seats]
    lacks = [_format_lacks(state, seat) for seat in seats]
    phase, suit = get(state, layout.PHASE), get(state, layout.SUIT)
    details = {
        "phase": phase != START and _PHASES[phase],
        "penalty": get(state, layout.PENALTY),
        "suit": suit != SUIT_OF[top] and SUIT_LETTERS[suit],
        "direction": get(state, layout.REVERSED) and _DIRECTIONS[1],
        "miss": any(misses) and "/".join(map(str, misses)),
        "lacks": any(lacks) and "/".join(lack or "-" for lack in lacks),
        "ply": state[layout.PLY],
    }
    pack, mover = _format_pile(state, PACK, viewer is None), get(state, layout.MOVER) + 1
    words = [f"{key}={value}" for key, value in details.items() if value]
    return " ".join(["/".join(hands), CARD_NAMES[top], pack, str(mover), *words])


def _format_hand(state: Array, seat: int, visible: bool) -> str:
    if held(state, seat):
        return _format_pile(state, seat, visible)
    return f"#{get(state, layout.PLACE + seat) + 1}"


def _format_pile(state: Array, pile: int, visible: bool) -> str:
    names = [CARD_NAMES[card] for card in cards_in(state, pile)]
    return ",".join(names) if visible and names else str(len(names))


def _format_lacks(state: Array, seat: int) -> str:
    lacks = {letter: layout.lack_of(state, seat, suit) for suit, letter in enumerate(SUIT_LETTERS)}
    return ",".join(f"{letter}{lack - 1}" for letter, lack in lacks.items() if lack)


def card_spelling(text: str) -> str:
    """Return a card as `CARD_NAMES` spells it, given the likes of `th`, `10 h` and `10♥`."""
    return re.sub("^T", "10", "".join(text.upper().translate(_SPELLINGS).split()))


def parse_position(rules: SwitchRules, text: str) -> Array:
    """Return the state for `text`. Unseen cards fill the hidden piles in their usual order."""
    words = re.sub(r" ?([,/=]) ?", r"\1", " ".join(text.split())).split()
    if len(words) < 4:
        raise InputError("write the hands, the top card, the pack and the mover: 'QS,2H/7 9H ? 1'.")
    state, top = np.zeros(layout.STATE_SIZE, np.int64), _card(words[1])
    hands = _for_each_seat(rules, words[0], "hands")
    _read_piles(state, ["0" if hand.startswith("#") else hand for hand in hands], top, words[2])
    _read_places(state, hands)
    mover = _number(words[3], "the mover", 1, rules.seats) - 1
    if not held(state, mover):
        raise InputError(f"seat {mover + 1} is out, so it cannot be the mover.")
    put(state, layout.MOVER, mover)
    put(state, layout.TOP, top)
    put(state, layout.SUIT, int(SUIT_OF[top]))
    for key, value in _details(words[4:]).items():
        _read_detail(rules, state, key, value)
    _check_details(rules, state)
    return state


def _read_piles(state: Array, hands: list[str], top: int, pack: str) -> None:
    texts = [*hands, *["0"] * (PACK - len(hands)), pack]
    known = {
        pile: [_card(name) for name in text.split(",")]
        for pile, text in enumerate(texts)
        if not text.isdecimal() and (pile, text) != (PACK, "?")
    }
    unseen = list(range(CARDS))
    for card in [top, *(card for cards in known.values() for card in cards)]:
        if card not in unseen:
            raise InputError(f"{CARD_NAMES[card]} is there twice.")
        unseen.remove(card)
    sizes = {
        pile: _number(text, "the size of a pile", 0, CARDS - 1)
        for pile, text in enumerate(texts)
        if text.isdecimal()
    }
    if pack == "?":
        sizes[PACK] = max(0, len(unseen) - sum(sizes.values()))
    if (total := CARDS - len(unseen) + sum(sizes.values())) != CARDS:
        raise InputError(f"it has {total} cards, not {CARDS}. A pack of ? holds all the rest.")
    for pile in range(PACK + 1):
        layout.clear(state, pile)
        for card in known.get(pile) or [unseen.pop(0) for _ in range(sizes[pile])]:
            layout.append(state, pile, card)


def _read_places(state: Array, hands: list[str]) -> None:
    out = {seat: hand for seat, hand in enumerate(hands) if not held(state, seat)}
    if len(out) == len(hands):
        raise InputError("the last player keeps some cards, so not every seat can be out.")
    if sorted(out.values()) != [f"#{place + 1}" for place in range(len(out))]:
        raise InputError("write each empty hand as its place: #1, then #2, then #3.")
    for seat, hand in out.items():
        put(state, layout.PLACE + seat, int(hand[1:]) - 1)


def _details(words: list[str]) -> dict[str, str]:
    details: dict[str, str] = {}
    for word in words:
        key, _, value = word.lower().partition("=")
        if key not in _DETAILS:
            raise unknown("detail", key, _DETAILS)
        if key in details:
            raise InputError(f"{key} is given twice. Remove one.")
        details[key] = value
    return details


def _read_detail(rules: SwitchRules, state: Array, key: str, text: str) -> None:
    if key == "phase":
        put(state, layout.PHASE, _choice(text, key, _PHASES))
    elif key == "penalty":
        put(state, layout.PENALTY, _number(text, key, 0, 20))
    elif key == "suit":
        put(state, layout.SUIT, _suit(text))
    elif key == "direction":
        put(state, layout.REVERSED, _choice(text, key, _DIRECTIONS) * (rules.seats > 2))
    elif key == "ply":
        state[layout.PLY] = _number(text, key, 0, MAX_PLIES)
    else:
        read: Callable[[Array, int, str], None] = _read_miss if key == "miss" else _read_lacks
        for seat, part in enumerate(_for_each_seat(rules, text, f"entries in {key}")):
            read(state, seat, part)


def _read_miss(state: Array, seat: int, text: str) -> None:
    put(state, layout.SITS_OUT + seat, _number(text, "miss", 0, layout.MAX_SITS_OUT))


def _read_lacks(state: Array, seat: int, text: str) -> None:
    for lack in text.split(",") if text != "-" else []:
        most = _number(lack[1:], "the number after a suit in lacks", 0, layout.MAX_LACK - 1)
        layout.set_lack(state, seat, _suit(lack[:1]), most + 1)


def _check_details(rules: SwitchRules, state: Array) -> None:
    top, phase, penalty = (get(state, byte) for byte in (layout.TOP, layout.PHASE, layout.PENALTY))
    nominated, between_turns = get(state, layout.SUIT) != SUIT_OF[top], phase in (START, DEAL)
    misses = any(get(state, layout.SITS_OUT + seat) for seat in range(rules.seats))
    if not rules.house and (nominated or misses or not between_turns):
        raise InputError("suit, miss, phase=run and phase=shed need rules=house.")
    if nominated and not (RANK_OF[top] == ACE and between_turns):
        raise InputError("only a turn that has ended on an ace names a suit.")
    if not penalty:
        return
    if phase == DEAL and RANK_OF[top] == EIGHT:
        raise InputError("an 8 makes nobody draw. Remove the penalty or phase=deal.")
    if not rules.house and (phase != DEAL or penalty != PENALTY_OF[top]):
        raise InputError("under basic rules a penalty is one 2 or black queen, with phase=deal.")
    unit = abs(PENALTY_OF[top])
    if not unit or penalty % unit or penalty > unit * (2 if RANK_OF[top] == QUEEN else SUITS):
        raise InputError(f"{CARD_NAMES[top]} cannot carry a penalty of {penalty}.")


def _for_each_seat(rules: SwitchRules, text: str, what: str) -> list[str]:
    parts = text.split("/")
    if len(parts) != rules.seats:
        raise InputError(f"players={rules.seats} needs {rules.seats} {what}, with / between them.")
    return parts


def _card(text: str) -> int:
    if card_spelling(text) not in CARD_NAMES:
        raise InputError(f"{shown(text, 20)} is no card: write a rank and a suit, as in QS or 10H.")
    return CARD_NAMES.index(card_spelling(text))


def _suit(text: str) -> int:
    return _choice(card_spelling(text), "suit", SUIT_LETTERS)


def _choice(text: str, what: str, words: tuple[str, ...]) -> int:
    if text not in words:
        raise unknown(what, text, words)
    return words.index(text)


def _number(text: str, what: str, lowest: int, highest: int) -> int:
    if not (text.isdecimal() and len(text) < 10 and lowest <= int(text) <= highest):
        raise InputError(f"{what} should be from {lowest} to {highest}, not {shown(text, 20)}.")
    return int(text)
