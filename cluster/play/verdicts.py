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
    """Name each seat's costliest move, even if it is no blunder. `names` has one for each seat."""
    return [_verdict(move, names[move.seat], has_payoffs) for move in _worst_moves(moves, first)]


def costliest_ply(moves: Sequence["ReviewedMove"], first: int | None) -> int | None:
    """Return the number of the first move that `costliest_moves` names, if it names any."""
    return next((move.ply for move in _worst_moves(moves, first) if move.loss >= _LEAST_LOSS), None)


def _worst_moves(moves: Sequence["ReviewedMove"], first: int | None) -> list["ReviewedMove"]:
    """Return each seat's worst move: that of the seat `first`, and then the greatest loss first."""
    seats = sorted({move.seat for move in moves})
    by_seat = ([move for move in moves if move.seat == seat] for seat in seats)
    worst = [max(own, key=lambda move: move.loss) for own in by_seat]
    return sorted(worst, key=lambda move: (move.seat != first, -move.loss))


def _verdict(move: "ReviewedMove", name: str, has_payoffs: bool) -> str:
    if move.loss < _LEAST_LOSS:
        return f"The reviewer found no fault with any move of {name}."
    if has_payoffs:
        loss = f"{describe_score(move.loss)} in payoff"
    else:
        loss = f"{50 * move.loss:.1f} percentage points"
    kind = "a blunder" if move.blunder else "no blunder"
    return (
        f"Move {move.ply} was the costliest for {name}: playing {move.move} rather than "
        f"{move.best} lost {loss}, which is {kind}."
    )
