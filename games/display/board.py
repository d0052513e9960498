"""How a game is shown to a person. The terminal and the dashboard know a game only through this."""

import copy
import inspect
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, ClassVar

from ludogen.games.display.commentary import Commentary
from ludogen.games.display.grid_board import GridBoard, grid_board
from ludogen.games.interface import BASIC_FACTS, Game
from ludogen.games.position import Position

View = dict[str, Any]
"""A JSON object for the dashboard's page."""
FactMaps = dict[str, Sequence[int]]
"""The numbers of some facts, in groups that each have a title."""
FactNames = dict[str, dict[int, str]]
"""What each fact says, by its number, in groups that each have a title."""


class Display:
    """The board, commentary, opponents and names of inputs that a person sees of one game.

    The defaults suit any game. To change some, subclass this and set the game's `display_class`.
    No method may change the position that it is given, or tell a seat what is hidden from it.
    """

    colours: ClassVar[Sequence[str]] = ()
    """What the seats are called, in their order. By default they go by number."""
    legend: ClassVar[str] = ""
    """A sentence on how to read `Game.draw_board`."""
    commentary: ClassVar[type[Commentary]] = Commentary
    """The class that tells the game in words."""
    variants: ClassVar[Mapping[str, str]] = {}
    """The specs that the dashboard offers of a built-in game, each with its title."""
    always_ranks: ClassVar[bool] = False
    """Whether even a game of two ends with a list of places."""
    fact_set: str = BASIC_FACTS
    """The set of facts that `fact_maps` and `fact_names` describe: see `for_fact_set`."""

    def __init__(self, game: Game) -> None:
        self.game = game

    @property
    def seat_names(self) -> list[str]:
        """What each seat is called: its colour, or else its number from 1."""
        return [*self.colours] or [f"Seat {seat + 1}" for seat in range(self.game.seats)]

    @property
    def opponents(self) -> Sequence[str]:
        """The players that the dashboard offers besides `random`. Each may think about a second."""
        depths = () if self.game.has_secrets else (1, 2, 3)
        return [*(f"search:depth={depth}" for depth in depths), "mc:rollouts=100"]

    @property
    def default_opponents(self) -> Sequence[str]:
        """The players whom a person meets by default: one for all other seats, or one for each."""
        return [self.game.benchmark]

    @property
    def how_to_play(self) -> Sequence[str]:
        """The rules in a few paragraphs: by default the game's docstring, or else its file's."""
        kind = type(self.game)
        text = kind.__doc__ or getattr(inspect.getmodule(kind), "__doc__", None) or ""
        return [" ".join(part.split()) for part in inspect.cleandoc(text).split("\n\n") if part]

    @property
    def _grid_board(self) -> GridBoard | None:
        """The board that follows from the game's grid, unless a subclass draws its own."""
        is_drawn = type(self).board is Display.board and self.game.grid
        return grid_board(self.game) if is_drawn else None

    def board(self, position: Position, viewer: int | None) -> View:
        """Return what the dashboard draws for the seat `viewer`, or for `None`, who sees all.

        Its `kind` is "text", "squares", "hexagons" or "cards". Squares and hexagons also have a
        `size`, the width in cells, and a list of `cells`, each as `cell` makes it. By default they
        come from `Game.grid`, if the game has one.
        """
        text = self.game.draw_board(position.state, viewer)
        view = {"kind": "text", "text": text, "facts": _facts_in(text)}
        drawn = self._grid_board
        return view | drawn.view(position, viewer, self.seat_names) if drawn else view

    def introduce(self, seat: int) -> str:
        """Return a sentence that tells a person which side they are."""
        colours = self._grid_board.colours if self._grid_board else ()
        pieces = f", with the {colours[seat]} pieces" if colours else ""
        return f"You are {self.seat_names[seat]}{pieces}."

    def path(self, position: Position, move: int) -> list[str]:
        """Return the ids of the cells that a legal move's piece visits, from first to last.

        A person makes the move by clicking on them. A move without a path gets a button.
        """
        return self._grid_board.path(position, move) if self._grid_board else []

    def effect(self, position: Position, move: int) -> str | None:
        """Return what a legal move does beyond what its name says, such as "captures a man"."""
        return None

    def input_names(self, feature_set: str, seat: int) -> Sequence[str]:
        """Return a name for each feature of a set, as a tree network sees it from `seat`."""
        return [f"{feature_set} {at + 1}" for at in range(self.game.feature_sets[feature_set])]

    def fact_maps(self, position: Position, seat: int) -> FactMaps:
        """Return the facts that belong to cells, as `seat` sees them, for the heat maps.

        Each group is one kind of fact, with its number for each of the cells of `board`, in order.
        A cell without that fact has -1. By default the groups come from `Game.cell_facts`.
        """
        kinds = self.game.cell_facts(self.fact_set) if self._grid_board else ()
        view = seat if any(kind.view for kind in kinds) else 0
        seen = (kind for kind in kinds if kind.view == view)
        return {f"Holds {kind.content or 'nothing'}": kind.facts for kind in seen}

    def fact_names(self) -> FactNames:
        """Return the names of the facts that belong to no cell."""
        return {}

    def for_fact_set(self, name: str) -> "Display":
        """Return a display that describes the set `name` of `Game.fact_sets`.

        By default it is a copy of this one, with `fact_set` changed.
        """
        display = copy.copy(self)
        display.fact_set = name
        return display

    def fact_groups(self, on_board: FactMaps, inputs: int) -> FactMaps:
        """Return in groups those of `inputs` facts that are not in the maps `on_board`."""
        named: FactMaps = {kind: [*names] for kind, names in self.fact_names().items()}
        known = [*on_board.values(), *named.values()]
        rest = sorted(set(range(inputs)).difference(*known))
        return named | ({"Other facts" if known else "All facts": rest} if rest else {})


def display_of(game: Game) -> Display:
    """Return the game's own display, or else the default one."""
    return (game.display_class or Display)(game)


def _facts_in(text: str) -> list[tuple[str, str]] | None:
    """Read a position that is only lines such as `dice = (2, 5)`, as names and values for a table.

    That is how a plain class without `__str__` is written.
    """
    lines = [line.partition(" = ") for line in text.splitlines()]
    if not all(equals for _, equals, _ in lines):
        return None
    return [
        (" ".join(re.findall(r"[^][_.'\s]+", name)), _plainly(value)) for name, _, value in lines
    ]


def _plainly(value: str) -> str:
    """Write a Python value without its quotes and outer brackets. Letters join into a word."""
    if re.fullmatch(r"\(('.', )+'.'\)", value):
        return value[2::5]
    inner = value[1:-1] if value.startswith("(") else value
    return "none" if inner in ("", "None") else inner.replace("'", "")


def cell(id: object, x: float, y: float, piece: View | None, mark: str | None = None) -> View:
    """Return a cell for `Display.board`, in column `x` and row `y` from the top left.

    A piece has a `colour`, and perhaps a `number` or `king`. A mark is "dark", "goal" or "hole".
    """
    return {"id": str(id), "x": x, "y": y, "piece": piece, "mark": mark}


def cells_seen_by(seat: int, cells: int) -> range:
    """Return the cells in the order in which a seat sees them: the second turns the board round."""
    return range(cells)[:: -1 if seat else 1]


def combined(pattern: str, *choices: Sequence[object]) -> list[str]:
    """Return `pattern` filled with each combination of the choices, the last changing fastest."""
    return [pattern.format(*combination) for combination in product(*choices)]


def up_to(most: int, least: int = 0) -> list[str]:
    """Return names for the values of a count, of which the last stands for all higher ones."""
    return [*map(str, range(least, most)), f"{most} or more"]


class FactTable:
    """Numbers a game's facts in the order in which they are added, and keeps their names."""

    def __init__(self, first: int = 0) -> None:
        self.size = first
        self.names: FactNames = {}

    def reserve(self, count: int) -> int:
        """Add facts without names, such as those of cells. Returns the number of the first."""
        self.size += count
        return self.size - count

    def add(self, group: str, pattern: str, *choices: Sequence[object]) -> int:
        """Add a fact for each name that `combined` gives. Returns the number of the first."""
        names = combined(pattern, *choices)
        self.names.setdefault(group, {}).update(enumerate(names, self.size))
        return self.reserve(len(names))
