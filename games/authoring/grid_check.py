"""Checking a game's grid and the symmetries that it lists, and saying what they are."""

from collections import Counter
from typing import Any

import numpy as np

from ludogen.games.core.errors import InputError
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.grid import Grid, Symmetry
from ludogen.games.interface import MAX_PLIES, Game, list_facts
from ludogen.games.position import Position
from ludogen.games.symmetry import Mismatch, Trial, random_games, with_products

# The facts are compared in every so many positions. It is odd, so that both seats come up.
_STRIDE = 7
# The plies that test a symmetry, and one that is a product of others.
_PLIES, _PLIES_OF_PRODUCT = 2000, 20
_NO_FACTS = np.empty(0, np.int64)


def describe_board(game: Game) -> dict[str, Any]:
    """Return the `grid`, or `None`, and the names of the `symmetries`, as JSON."""
    symmetries = [*game.symmetries]
    if (grid := game.grid) is None:
        return {"grid": None, "symmetries": symmetries}
    sizes = {"rows": grid.rows, "columns": grid.columns, "cells": len(grid.cells)}
    return {"grid": {**sizes, "tiles": grid.tiles}, "symmetries": symmetries}


def board_sentence(game: Game) -> str:
    """Return what `describe_board` does, for a person."""
    if (grid := game.grid) is None:
        return "It has no grid."
    board = f"Its grid has {len(grid.cells)} {grid.tiles} in {grid.rows} rows"
    names = "; ".join(game.symmetries)
    return f"{board}. Its symmetries are: {names}." if names else f"{board}, and no symmetry."


def grid_problem(game: Game) -> str | None:
    """Return a message if what a game declares of its board is wrong, or else `None`."""
    try:
        if isinstance(game, ForeignGame):
            if game.board_finder.is_declared:
                describe_board(game)  # Finding the symmetries tests them.
        elif not isinstance(game.grid, Grid | None):
            raise InputError("grid should be a Grid or None. Give anything else another name.")
        elif game.grid:
            _check_tables(game, game.grid)
            _check_symmetries(game, game.grid)
        elif game.symmetries:
            raise InputError("it lists symmetries, which need a grid.")
    except InputError as error:
        return f"The board is not as the game declares: {error}"
    return None


def _check_tables(game: Game, grid: Grid) -> None:
    cells = len(grid.cells)
    if len(grid.numbers) < cells or len(game.cell_contents(Position.start(game).state, 0)) != cells:
        raise InputError(f"cell_contents should list {cells} cells, and the grid each one once.")
    for name, size in game.fact_sets.items():
        for kind in game.cell_facts(name):
            is_in_range = all(-1 <= fact < size for fact in kind.facts)
            if len(kind.facts) != cells or not is_in_range or kind.view not in range(game.seats):
                raise InputError(
                    f"the cell_facts of {kind.content!r} should have a seat for their view, and "
                    f"for each of {cells} cells a fact below {size}, or -1."
                )


class _Rules:
    """A compiled game as the `Rules` that a `Trial` plays."""

    legal, label = staticmethod(Position.legal), staticmethod(Position.format_move)

    def turn(self, position: Position) -> int:
        return position.turn

    def after(self, position: Position, move: int) -> Position:
        (child := position.copy()).play(move)
        return child

    def result(self, position: Position) -> list[Any]:
        return [*zip(position.places(), np.round(position.payoffs(), 9), strict=True)]


def _check_symmetries(game: Game, grid: Grid) -> None:
    if not game.symmetries:
        return
    games = random_games(_Rules(), lambda key: Position.start(game, key), MAX_PLIES, _PLIES)
    trial = Trial(_Rules(), games, lambda position: game.cell_contents(position.state, None))
    held = {grid.identity: _NO_FACTS}
    for name in game.symmetries:
        symmetry = grid.symmetry(name)
        # A product of symmetries is one too, so only its tables are still in doubt.
        is_implied, held = symmetry in held, with_products(held | {symmetry: _NO_FACTS})
        try:
            if symmetry.swaps_seats and game.seats != 2:
                raise InputError("only two seats can be swapped")
            _check_symmetry(game, trial, name, symmetry, _PLIES_OF_PRODUCT if is_implied else None)
        except (Mismatch, InputError) as error:
            raise InputError(f"its symmetry {name!r} does not hold: {error}.") from None


def _check_symmetry(
    game: Game, trial: Trial, name: str, symmetry: Symmetry, opening: int | None
) -> None:
    images = trial.images(
        symmetry, lambda start: Position(game, game.image_of(start.state, name)), opening=opening
    )
    pairs = [
        (step.position, image)
        for steps, row in zip(trial.games, images, strict=False)
        for step, image in zip(steps[:-1], row, strict=False)
    ]
    for number, (fact_set, size) in enumerate(game.fact_sets.items()):
        if (table := game.fact_images(fact_set, name)) is None:
            continue
        if np.shape(table) != (size,) or not all(-1 <= image < size for image in table):
            raise InputError(f"fact_images should give {size} facts below {size}, or -1")
        for position, image in pairs[::_STRIDE]:
            for seat in range(game.seats):
                moved = Counter(int(table[fact]) for fact in _facts(position, seat, number))
                if -1 not in moved and moved != Counter(_facts(image, symmetry.seat(seat), number)):
                    raise InputError(
                        f"fact_images does not turn the facts {fact_set!r} of {position.text()} "
                        f"into those of {image.text()}"
                    )


def _facts(position: Position, seat: int, fact_set: int) -> list[int]:
    facts = np.zeros(position.game.max_active, np.int64)
    return facts[: list_facts(position.game.rules, position.state, seat, fact_set, facts)].tolist()
