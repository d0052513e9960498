"""What the opponents make of the person's moves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ludogen.agents.analysis.opinion import Opinion
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.games import FULL_SCALE, Position

STAND_IN = "mc:rollouts=100"
"""Values the moves when no opponent does."""


@dataclass(frozen=True)
class HintedMove:
    move: str
    value: float
    """From -1 for coming last to 1 for coming first alone."""

    label: str
    """The value as a person is shown it."""


@dataclass(frozen=True)
class Hint:
    moves: tuple[HintedMove, ...]
    """Best first."""

    choice: str
    """What the opponent would play in the person's place."""

    text: str
    """Says whose values these are, and how to read them."""


def hint_for(
    position: Position, opponents: Iterable[Entrant], ask: Callable[[Entrant], Opinion]
) -> Hint:
    """From the first opponent that values moves, if any does."""
    opinions = {entrant: ask(entrant) for entrant in dict.fromkeys(opponents)}
    rival = max(opinions, key=lambda entrant: opinions[entrant].has_values)
    valued, choice = opinions[rival], position.format_move(opinions[rival].move)
    sentences = [f"In your place, {rival.name} would play {choice}."]
    if not valued.has_values:
        valued = ask(resolve_player(STAND_IN, position.game))
        sentences.append(f"It gives no values, so these are from {STAND_IN}.")
    if rival.spec.partition(":")[0] == "search":
        label, scale = _as_estimate, "Values are the lead that it expects for you."
    else:
        label, scale = "{:+.3f}".format, "Values run from -1 (you lose) to +1 (you win)."
    moves = (HintedMove(position.format_move(m), value, label(value)) for m, value in valued.values)
    return Hint(tuple(moves), choice, " ".join([*sentences, scale]))


def _as_estimate(value: float) -> str:
    """In the game's own units, since a piece in Crusher is a ten-thousandth of a win."""
    return {1.0: "won", 0.0: "0", -1.0: "lost"}.get(value) or f"{round(value * FULL_SCALE, 1):+g}"
