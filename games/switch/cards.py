"""The pack. A card is `13 * suit + rank`, and a set of cards is a word with a bit for each."""

import numpy as np

from ludogen.games.core.bits import count_bits
from ludogen.games.core.jit import inline

CARDS, RANKS, SUITS = 52, 13, 4
# Suits of one colour differ in the lowest bit, so `suit ^ other` keeps the colours together.
SUIT_NAMES = ("clubs", "spades", "diamonds", "hearts")
SUIT_LETTERS = tuple(name[0].upper() for name in SUIT_NAMES)
RANK_NAMES = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
CARD_NAMES = tuple(rank + suit for suit in SUIT_LETTERS for rank in RANK_NAMES)
ACE, TWO, SEVEN, EIGHT, JACK, QUEEN = map(RANK_NAMES.index, ("A", "2", "7", "8", "J", "Q"))

EVERY_CARD = (1 << CARDS) - 1
_CLUBS = (1 << RANKS) - 1
_ACES = EVERY_CARD // _CLUBS
TWOS, EIGHTS = _ACES << TWO, _ACES << EIGHT
BLACK_QUEENS = 1 << QUEEN | 1 << RANKS + QUEEN

RANK_OF = np.arange(CARDS) % RANKS
SUIT_OF = np.arange(CARDS) // RANKS
# [card]: what it adds to the penalty, in cards to draw or, for an 8, in turns to miss.
PENALTY_OF = np.select([RANK_OF == TWO, RANK_OF == EIGHT, RANK_OF == QUEEN], [2, 1, 5])
PENALTY_OF[(RANK_OF == QUEEN) & (SUIT_OF >= 2)] *= -1


@inline
def of_suit(suit: int) -> int:
    """Return the set of the cards of a suit."""
    return _CLUBS << RANKS * suit


@inline
def of_same_rank(card: int) -> int:
    """Return the set of the four cards with this card's rank."""
    return _ACES << RANK_OF[card]


@inline
def suit_length(cards: int, suit: int) -> int:
    """Return how many of a set of cards are of a suit."""
    return count_bits(cards & of_suit(suit))


@inline
def nth_card(cards: int, index: int) -> int:
    """Return the card of a set that has `index` lower ones."""
    card = 0
    for width in (32, 16, 8, 4, 2, 1):
        lower = count_bits(cards >> card & (1 << width) - 1)
        beyond = index >= lower
        card += width * beyond
        index -= lower * beyond
    return card
