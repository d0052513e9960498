"""Where the yes-or-no inputs of a sparse network lie on its game's board."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from ludogen.games.checkers import Checkers
from ludogen.games.checkers import facts as checkers
from ludogen.games.checkers.board import SQUARES
from ludogen.games.crusher import Crusher
from ludogen.games.crusher import features as crusher
from ludogen.games.ewn import Ewn
from ludogen.games.ewn import features as ewn
from ludogen.games.ewn.rules import STONES
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.switch import Switch
from ludogen.games.switch import facts as switch

Maps = dict[str, Sequence[int]]
_SIDES = ("Own", "Enemy")


def board_maps(position: Position, seat: int) -> Maps:
    """For each kind of fact that `seat` sees, its number on each of `board_view`'s cells."""
    lay_out = _LAYOUTS.get(type(position.game))
    return lay_out(position, seat) if lay_out else {}


def other_groups(game: Game, on_board: Maps) -> Maps:
    """The facts that belong to no cell."""
    if isinstance(game, Switch):
        names = ["Cards held", "Top card", "Penalty", "Standing", "Hand sizes", "Turns to miss"]
        starts = [
            switch.FIRST_CARD,
            switch.FIRST_TOP,
            switch.FIRST_PENALTY,
            switch.FIRST_STANDING,
            switch.FIRST_SIZE,
        ]
        spans = pairwise([*starts, switch.FIRST_WAIT, switch.FIRST_LACK, game.sparse_inputs])
        names.append("Suits that opponents lack")
        return {name: list(range(*span)) for name, span in zip(names, spans, strict=True)}
    rest = sorted(set(range(game.sparse_inputs)).difference(*on_board.values()))
    return {"Other facts" if on_board else "All facts": rest}


def _as_seen_by(seat: int, cells: int) -> range:
    """The second seat turns the board round."""
    return range(cells)[:: -1 if seat else 1]


def _ewn(position: Position, seat: int) -> Maps:
    own, enemy = position.state[seat], position.state[1 - seat]
    mirror = ewn.MIRRORS[int(ewn.lean_of(own) < ewn.lean_of(enemy))].tolist()
    kinds = [f"stone {number + 1}" for number in range(STONES)]
    kinds += [f"on {faces} face{'s' * (faces > 1)}" for faces in range(1, 7)]
    return {
        f"{owner}, {kind}": [
            (25 * side + mirror[cell]) * ewn.FACTS_PER_CELL + offset
            for cell in _as_seen_by(seat ^ side, 25)
        ]
        for side, owner in enumerate(_SIDES)
        for offset, kind in enumerate(kinds)
    }


def _checkers(position: Position, seat: int) -> Maps:
    kinds = {
        "man": checkers.FIRST_MAN,
        "king": checkers.FIRST_KING,
        "attacked": checkers.FIRST_ATTACKED,
    }
    return {
        f"{owner}, {kind}": [
            side * checkers.FACTS_PER_SIDE + first + cell
            for cell in _as_seen_by(seat ^ side, SQUARES)
        ]
        for side, owner in enumerate(_SIDES)
        for kind, first in kinds.items()
    }


def _crusher(position: Position, seat: int) -> Maps:
    cells, kinds = position.game.rules.cells, ["piece", "alone", "hanging", "guarded", "contested"]
    return {
        f"{owner}, {kind}": [
            (side * cells + cell) * crusher.FACTS_PER_CELL + offset
            for cell in _as_seen_by(seat, cells)
        ]
        for side, owner in enumerate(_SIDES)
        for offset, kind in enumerate(kinds)
    }


_LAYOUTS: dict[type[Game], Callable[[Position, int], Maps]] = {
    Ewn: _ewn,
    Checkers: _checkers,
    Crusher: _crusher,
}
