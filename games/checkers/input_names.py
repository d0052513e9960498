"""What each of the inputs in `features.py` and `facts.py` stands for, in words."""

from ludogen.games.checkers.board import SQUARES
from ludogen.games.checkers.facts import FACTS_PER_SIDE, FIRST_ATTACKED
from ludogen.games.checkers.rules import MAX_PIECES
from ludogen.games.checkers.tactics import MOST_LEAD
from ludogen.games.display.board import FactNames, cells_seen_by, combined, up_to

_SUMMARIES = (
    *("men", "kings", "back-row men", "in the centre", "on the edges"),
    *("steps", "safe steps", "under attack", "rows advanced"),
)
_LEADS = [
    f"{-MOST_LEAD} or less",
    *(f"{lead:+}" for lead in range(1 - MOST_LEAD, MOST_LEAD)),
    f"+{MOST_LEAD} or more",
]
_OPPOSITIONS = ("unequal numbers", "the enemy has the opposition", "it has the opposition")


def of_features(feature_set: str, seat: int) -> list[str]:
    if feature_set == "board":
        return [f"square {at + 1}" for at in cells_seen_by(seat, SQUARES)]
    return [*combined("{} {}", ("own", "enemy"), _SUMMARIES), "lead in pieces", "lead in kings"]


def of_facts() -> FactNames:
    first = FIRST_ATTACKED + SQUARES
    phases = [f"{fewest} to {fewest + 2}" for fewest in range(1, 2 * MAX_PIECES, 3)]
    quiet = [f"{fewest} to {fewest + 4}" for fewest in range(0, 40, 5)]
    of_both = [
        *combined("Lead in pieces: {}, with {} on the board", _LEADS, phases),
        *combined("Lead in kings: {}", _LEADS),
        *combined("{1}; {0}", _OPPOSITIONS, ("The enemy is to move", "It is to move")),
        *combined("Moves each toward the 40-move draw: {}", quiet),
    ]
    return {
        "Own side": dict(enumerate(_of_side("Own"), first)),
        "Enemy side": dict(enumerate(_of_side("Enemy"), FACTS_PER_SIDE + first)),
        "Lead and tempo": dict(enumerate(of_both, 2 * FACTS_PER_SIDE)),
    }


def _of_side(owner: str) -> list[str]:
    back_rows = ["".join("○●"[row >> at & 1] for at in range(4)) for row in range(16)]
    return [
        *combined(f"{owner} {{}}: {{}}", ("men", "kings"), range(MAX_PIECES + 1)),
        *combined(f"{owner} safe steps: {{}}", up_to(11)),
        *combined(f"{owner} back row: {{}}", back_rows),
        *combined(f"{owner} king's distance to its nearest rival: {{}}", range(8)),
    ]
