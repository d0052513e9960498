"""What a review has found, in the sentences that open it in the terminal and on the dashboard."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ludogen.cluster.store.wording import describe_score

if TYPE_CHECKING:
    from ludogen.agents.analysis.review import ReviewedMove

_LEAST_LOSS = 0.001
"""A smaller loss would be written as 0.0 points."""


def costliest_moves(
    moves: Sequence["ReviewedMove"],
    names: Sequence[str],
    has_payoffs: bool,
    first: int | None = None,
) -> list[str]:
    """Name each seat's costliest move, even if it is no blunder. `names` has one for each seat.

    The sentence about the seat `first` comes first. The others follow from the greatest loss down.
    """
    by_seat = ([move for move in moves if move.seat == seat] for seat in range(len(names)))
    worst = [max(own, key=lambda move: move.loss) for own in by_seat if own]
    worst.sort(key=lambda move: (move.seat != first, -move.loss))
    return [_verdict(move, names[move.seat], has_payoffs) for move in worst]


def _verdict(move: "ReviewedMove", name: str, has_payoffs: bool) -> str:
    if move.loss < _LEAST_LOSS:
        return f"The reviewer found no fault with any move of {name}."
    loss = (
        f"{describe_score(move.loss)} in payoff" if has_payoffs else f"{50 * move.loss:.1f} points"
    )
    kind = "a blunder" if move.blunder else "no blunder"
    return (
        f"Move {move.ply} was the costliest for {name}: playing {move.move} rather than "
        f"{move.best} lost {loss}, which is {kind}."
    )
