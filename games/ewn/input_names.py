"""What each of the inputs in `features.py` stands for, in words."""

from ludogen.games.display.board import FactNames, cells_seen_by, combined, numbered
from ludogen.games.ewn.features import FIRST_DANGER
from ludogen.games.ewn.rules import STONES

_SIDES, _NUMBERS = ("own", "enemy"), range(1, STONES + 1)
# For White, in the order of a move's directions.
_ARROWS = "↖↑←↗↙→↓↘"
_TURNED = str.maketrans(_ARROWS, "↘↓→↙↗←↑↖")
_SUMMARIES = ("stones", "leader's progress", "threat", "threat at risk", "winning faces")


def of_features(feature_set: str, seat: int, directions: int) -> list[str]:
    if feature_set == "board":
        return [*(f"cell {'abcde'[at % 5]}{5 - at // 5}" for at in cells_seen_by(seat, 25)), "die"]
    if feature_set == "positions":
        return [*combined("{} {}: {} advanced", _SIDES, _NUMBERS, ("rows", "columns")), "die"]
    if feature_set == "moves":
        arrows = _ARROWS.translate(_TURNED) if seat else _ARROWS
        return combined("stone {} may go {}", _NUMBERS, arrows[:directions])
    of_stones = combined("{}: {}", _NUMBERS, ("faces", "progress", "risk"))
    return combined("{} {}", _SIDES, [*_SUMMARIES, *of_stones])


def of_facts() -> FactNames:
    counts = range(5), range(7), range(7)
    about = "stone at distance {} from its goal; faces that move it: {}; that take it: {}"
    names = {}
    for side, owner in enumerate(("Own", "Enemy")):
        first = FIRST_DANGER + side * 5 * 7 * 7
        names[f"{owner} stones in danger"] = numbered(first, f"{owner} {about}", *counts)
    return names
