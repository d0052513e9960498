"""What each of the inputs in `features.py` and `facts.py` stands for, in words."""

from ludogen.games.display.board import FactNames, combined, numbered, up_to
from ludogen.games.switch import deep_facts, facts
from ludogen.games.switch.cards import RANK_NAMES
from ludogen.games.switch.state import MAX_LACK, MAX_SEATS

_KINDS = ("plain card", "2", "8", "black queen", "red queen", "jack", "7", "ace")
_SUITS = ("suit to follow", "its twin suit", "third suit", "fourth suit")
_RIVALS = [f"opponent {order}" for order in range(1, MAX_SEATS)]
_WHO_NEXT = ("another moves next", "it moves next")


def of_features(feature_set: str) -> list[str]:
    table = [
        "own cards",
        *combined("cards of {}", _RIVALS),
        *("moves next", "in mid-turn", "penalty", "next one's turns to miss"),
    ]
    suits = combined("{} {}", ("length of", "next one lacks"), _SUITS)
    if feature_set == "matches":
        ranks = combined("{} of suit to follow", RANK_NAMES)
        return [*table, *ranks, *combined("top rank in {}", _SUITS[1:]), *suits]
    if feature_set == "cards":
        cards = combined("{1} of {0}", _SUITS, RANK_NAMES)
        return [*table, *cards, *combined("top card is {}", RANK_NAMES)]
    kinds = combined("{1} {0}s", _KINDS, ("unmatched", "matching"))
    return [*table, *kinds, *suits, "paired cards", "longest suit", "suits held"]


def of_facts() -> FactNames:
    seats = ["Itself", *map(str.capitalize, _RIVALS)]
    matches = ("no match", "matches the suit", "matches the rank")
    phases = ("a turn begins", "a run is open", "a suit is open", "cards are due")
    standings = combined("Opponents still in: {}", range(MAX_SEATS))
    standings += combined("Out, in place {}", range(1, MAX_SEATS + 1))
    return {
        "Cards held": numbered(
            facts.FIRST_CARD,
            "Holds {1}: {2}, {3} in its suit, {4}; {0}",
            *(_WHO_NEXT, _KINDS, matches, up_to(4, 1), ("single", "paired")),
        ),
        "Top card": numbered(facts.FIRST_TOP, "Top card: {2}; {1}; {0}", _WHO_NEXT, phases, _KINDS),
        "Penalty": numbered(facts.FIRST_PENALTY, "Penalty: {1}; {0}", _WHO_NEXT, up_to(10)),
        "Standing": dict(enumerate(standings, facts.FIRST_STANDING)),
        "Hand sizes": numbered(
            facts.FIRST_SIZE, "{}{}: {} held or due", seats, ("", ", who moves next"), up_to(15)
        ),
        "Turns to miss": numbered(facts.FIRST_WAIT, "{}: {} to miss", seats, up_to(3, 1)),
        "Suits that opponents lack": numbered(
            facts.FIRST_LACK,
            "{} has at most {} of {}; the network holds {}",
            *(seats[1:], range(MAX_LACK), ("another suit", "the suit to follow"), up_to(3)),
        ),
    }


def of_deep_facts() -> FactNames:
    suits = ("the suit to follow", "its best other suit", "its next best suit", "its last suit")
    twins = ("none", "1", "2", "1 and 2", "3", "1 and 3", "2 and 3", "all")
    lacks = ("any number", *combined("at most {}", range(MAX_LACK)))
    return of_facts() | {
        "Cards by suit": numbered(
            deep_facts.FIRST_LINK,
            "Holds {2} in {1}{4}; its rank in the other suits: {3}; {0}",
            *(_WHO_NEXT, suits, _KINDS, twins, ("", ", of the top rank")),
        ),
        "Lengths of suits": numbered(
            deep_facts.FIRST_LENGTH,
            "Holds {2} of {1}; {0}",
            *(_WHO_NEXT, suits, up_to(deep_facts.LENGTHS - 1)),
        ),
        "Suits of the next opponent": numbered(
            deep_facts.FIRST_SUIT_LACK,
            "The next opponent has {2} of {1}, which is {3}; {0}",
            *(_WHO_NEXT, suits, lacks, ("red", "black")),
        ),
    }
