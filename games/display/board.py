"""What a game may tell of itself, so that the terminal and the dashboard need not know it."""

import inspect
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, ClassVar

from ludogen.games.display.commentary import Commentary
from ludogen.games.interface import Game
from ludogen.games.position import Position

View = dict[str, Any]
"""A JSON object for the dashboard's page."""
FactMaps = dict[str, Sequence[int]]
"""Numbers of a sparse network's facts, under a name for each kind."""
FactNames = dict[str, dict[int, str]]
"""What each fact says, by its number, under a name for each kind."""


class Display:
    """The defaults suit any game. A game's own subclass is its `display_class`."""

    colours: ClassVar[Sequence[str]] = ()
    """What the seats are called, if not by number."""
    legend: ClassVar[str] = ""
    """How to read `draw_board`."""
    commentary: ClassVar[type[Commentary]] = Commentary
    variants: ClassVar[Mapping[str, str]] = {}
    """The specs that the dashboard offers of a built-in game, with their titles."""
    always_ranks: ClassVar[bool] = False
    """Whether even a game of two ends with a list of places."""

    def __init__(self, game: Game) -> None:
        self.game = game

    @property
    def seat_names(self) -> list[str]:
        return [*self.colours] or [f"Seat {seat + 1}" for seat in range(self.game.seats)]

    @property
    def opponents(self) -> Sequence[str]:
        """Those that the dashboard offers besides `random`. Each may think for about a second."""
        depths = () if self.game.has_secrets else (1, 2, 3)
        return [*(f"search:depth={depth}" for depth in depths), "mc:rollouts=100"]

    @property
    def default_opponents(self) -> Sequence[str]:
        """For a person who names none: one for all the other seats, or one for each."""
        return [self.game.benchmark]

    @property
    def how_to_play(self) -> Sequence[str]:
        """The rules in short, a paragraph each: the docstring of the game, or else of its file."""
        kind = type(self.game)
        text = kind.__doc__ or getattr(inspect.getmodule(kind), "__doc__", None) or ""
        return [" ".join(part.split()) for part in inspect.cleandoc(text).split("\n\n") if part]

    def board(self, position: Position, viewer: int | None) -> View:
        """What a seat can see, or everything. Its `kind` is text, squares, hexagons or cards."""
        return {"kind": "text", "text": self.game.draw_board(position.state, viewer)}

    def path(self, position: Position, move: int) -> list[str]:
        """The ids of the cells on which a seat's move has its piece, from first to last."""
        return []

    def effect(self, position: Position, move: int) -> str | None:
        """What a seat's legal move does that its name does not tell, as in "captures a man"."""
        return None

    def input_names(self, feature_set: str, seat: int) -> Sequence[str]:
        """What each input of a tree network stands for, when it plays `seat`."""
        return [f"{feature_set} {at + 1}" for at in range(self.game.feature_sets[feature_set])]

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        """For each kind of fact that `seat` sees, its number on each of the board's cells."""
        return {}

    def fact_names(self) -> FactNames:
        """Of the facts that belong to no cell."""
        return {}

    def for_fact_set(self, name: str) -> "Display":
        """Return the display whose `fact_maps` and `fact_names` describe that set of facts.

        `name` is one of `Game.fact_sets`. Override this if the sets need other maps or names.
        """
        return self

    def fact_groups(self, on_board: FactMaps, inputs: int) -> FactMaps:
        """The facts that belong to no cell, named or not: out of so many in all."""
        named: FactMaps = {kind: [*names] for kind, names in self.fact_names().items()}
        known = [*on_board.values(), *named.values()]
        rest = sorted(set(range(inputs)).difference(*known))
        return named | ({"Other facts" if known else "All facts": rest} if rest else {})


def display_of(game: Game) -> Display:
    return (game.display_class or Display)(game)


def cell(id: object, x: float, y: float, piece: View | None, mark: str | None = None) -> View:
    return {"id": str(id), "x": x, "y": y, "piece": piece, "mark": mark}


def cells_seen_by(seat: int, cells: int) -> range:
    """The second seat turns the board round."""
    return range(cells)[:: -1 if seat else 1]


def combined(pattern: str, *choices: Sequence[object]) -> list[str]:
    """The pattern with every combination of the choices, the last changing fastest."""
    return [pattern.format(*one) for one in product(*choices)]


def numbered(first: int, pattern: str, *choices: Sequence[object]) -> dict[int, str]:
    return dict(enumerate(combined(pattern, *choices), first))


def up_to(most: int, least: int = 0) -> list[str]:
    """The values of a count whose last stands for all higher ones."""
    return [*map(str, range(least, most)), f"{most} or more"]
