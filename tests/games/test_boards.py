"""The grids and symmetries of games: found in play, declared, and checked."""

import inspect

import board_games
import numpy as np
import pytest
from board_games import Bridges, Drop, Noughts, PaidDrop, Ring, Slides, Turnover

from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.games import InputError, Position, load_game
from ludogen.games.authoring.checking import check_game
from ludogen.games.authoring.grid_check import board_sentence, describe_board, grid_problem
from ludogen.games.checkers import Checkers
from ludogen.games.crusher import Crusher
from ludogen.games.foreign import board_finder
from ludogen.games.foreign.board_finder import BoardFinder
from ludogen.games.grid import CellFacts, Grid
from ludogen.games.registry import spec_for

FLIP, SWAP, BOTH = "flip left-right", "swap seats", "flip left-right, swap seats"


def game_of(kind, options=""):
    return load_game(spec_for(kind) + (options and f":{options}"))


def edited(tmp_path, kind, *lines):
    """Load a game from a file, with some more lines at the end of its class."""
    tables = inspect.getsource(board_games).partition("class ")[0]
    head = tables + inspect.getsource(kind)
    (tmp_path / "edited.py").write_text(head + "".join(f"\n    {line}" for line in lines))
    return load_game(tmp_path / "edited.py")


def drawn(game, text):
    grid, contents = game.grid, game.cell_contents(Position.parse(game, text).state, 0)
    rows = [[" "] * grid.columns for _ in range(grid.rows)]
    for (row, column), content in zip(grid.cells, contents, strict=True):
        rows[row][column] = content[-1:] or "."
    return "/".join(map("".join, rows))


def facts_at(game, text, seat):
    states = Position.parse(game, text).state[None]
    count, *facts = SparseArchitecture(game).features(states, np.array([seat]))[0].tolist()
    return sorted(facts[:count])


@pytest.mark.parametrize(("shift", "count"), [(0, 8), (1, 12), (-1, 12)])
def test_the_flips_and_turns_form_a_group_that_keeps_neighbours(shift, count):
    span = range(5)
    cells = tuple((y, x) for y in span for x in span if abs(y - 2 + shift * (x - 2)) < 3)
    grid = Grid(cells, shift)
    group = {grid.identity, *grid.possible_symmetries.values()}
    assert len(group) == 2 * count
    assert {first.then(second) for first in group for second in group} == group
    links = {
        frozenset([number, grid.numbers[y + dy, x + dx]])
        for (y, x), number in grid.numbers.items()
        for dy, dx in grid.directions
        if (y + dy, x + dx) in grid.numbers
    }
    for symmetry in group:
        assert {frozenset(symmetry.targets[cell] for cell in link) for link in links} == links
    turn = grid.symmetry("turn 60" if shift else "turn 90")
    assert cells[turn.targets[grid.numbers[2, 4]]][0] == 4, "east turns clockwise, to the south"


@pytest.mark.parametrize(
    ("kind", "options", "moves", "picture", "shift"),
    [
        (Drop, "", "1 1 2", "..../2.../11..", 0),
        (Turnover, "", "0,1", ".X../.XX./.XO./....", 0),
        (Bridges, "", "0,1 3,3", ".R../..../..../...B", 1),
        (Bridges, "slant=-1", "0,1", ".R../..../..../....", -1),
        (Ring, "", "0,1 2,0", ".1 /.../ 2.", -1),
        (Noughts, "", "1 4", ".X../O.../....", 0),
    ],
)
def test_a_grid_is_found_and_stood_upright(kind, options, moves, picture, shift):
    game = game_of(kind, options)
    assert (drawn(game, f"start {moves}"), game.grid.shift) == (picture, shift)
    assert sorted(game.grid.owners.values()) == [*range(game.seats)]


@pytest.mark.parametrize(
    ("kind", "options", "symmetries"),
    [
        (Drop, "", [FLIP, SWAP, BOTH]),
        (Drop, "flaw=diagonal", [SWAP]),
        (Drop, "flaw=draws", [FLIP]),
        (PaidDrop, "", [SWAP]),
        (Turnover, "", [*Grid.rectangle(4, 4).possible_symmetries]),
        (Bridges, "", ["turn 180", "flip diagonal, swap seats", "flip antidiagonal, swap seats"]),
        # The facts do not show the wall, so an image with the wall elsewhere would be false.
        (Noughts, "wall=0", [SWAP]),
        (Slides, "", [FLIP]),
        (Ring, "", [FLIP, "flip top-bottom", "turn 180"]),
    ],
)
def test_just_the_true_symmetries_are_found(kind, options, symmetries):
    assert game_of(kind, options).symmetries == symmetries


@pytest.mark.parametrize(
    ("kind", "symmetry", "moves", "image", "seat"),
    [
        (Drop, FLIP, "1 1 2 1", "4 4 3 4", 0),
        (Turnover, "flip diagonal", "0,1 0,2", "1,0 2,0", 0),
        (Turnover, "turn 180", "0,1", "3,2", 0),
        (Noughts, "flip top-bottom", "0 5", "8 5", 0),
        # One seat's view of a game is the other's view of the game with the colours exchanged.
        (Noughts, BOTH, "0 5", "6 3", 1),
        (Bridges, "turn 180", "0,1 2,2", "3,2 1,1", 0),
    ],
)
def test_the_images_of_facts_are_the_facts_of_the_image(kind, symmetry, moves, image, seat):
    game = game_of(kind)
    images = game.fact_images("basic", symmetry)[facts_at(game, f"start {moves}", 0)]
    assert sorted(images) == facts_at(game, f"start {image}", seat)


def test_a_fact_that_stands_for_many_has_no_image():
    game = game_of(Drop)
    unknown = {
        game.fact_names()[fact] for fact in np.flatnonzero(game.fact_images("basic", BOTH) < 0)
    }
    assert unknown == {name for name in game.fact_names() if name.startswith("any other")}


def test_what_was_found_is_remembered_and_a_damaged_memory_is_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(board_finder, "kernel_folder", lambda: tmp_path)
    host, games, play = game_of(Noughts).host, [], board_finder.random_games
    monkeypatch.setattr(board_finder, "random_games", lambda *args: games.append(1) or play(*args))
    first, second = (BoardFinder(host, "source", "spec") for _ in range(2))
    assert (first.images, first.layout, len(games)) == (second.images, second.layout, 1)
    assert BoardFinder(host, "edited", "spec").layout == first.layout and len(games) == 2
    for file in tmp_path.iterdir():
        file.write_text("[1,")
    assert BoardFinder(host, "source", "spec").layout == first.layout


def test_a_class_may_list_symmetries_name_its_tiles_or_have_no_grid(tmp_path):
    assert edited(tmp_path, Drop, f"symmetries = [{BOTH!r}]").symmetries == [BOTH]
    game = edited(tmp_path, Noughts, "grid_tiles, symmetries = 'hexagons', []")
    grid = {"rows": 3, "columns": 4, "cells": 12, "tiles": "hexagons"}
    assert describe_board(game) == {"grid": grid, "symmetries": []}
    assert board_sentence(edited(tmp_path, Drop, "grid_attribute = None")) == "It has no grid."


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("symmetries = ['flip top-bottom']", "'flip top-bottom' does not hold: no game on"),
        ("symmetries = ['turn 90']", "turn 90"),
        ("grid_attribute = 'bord'", "its grid_attribute is 'bord'"),
        ("grid_attribute = 'heights'", "heights holds no grid"),
        ("grid_attribute, grid_shape = 'board', 12", "its grid_shape is 12"),
        ("grid_attribute, grid_tiles = 'board', 'hex'", "its grid_tiles are 'hex'"),
        ("grid_attribute, symmetries = None, ['turn 180']", "need a grid"),
    ],
)
def test_a_wrong_declaration_is_a_problem_and_is_never_used(tmp_path, line, problem):
    game = edited(tmp_path, Drop, line)
    assert problem in grid_problem(game)
    with pytest.raises(InputError, match=problem):
        describe_board(game)


def test_a_hidden_attribute_is_never_the_board(tmp_path):
    assert edited(tmp_path, Turnover, "hidden = {'rows': None}").grid is None
    game = edited(tmp_path, Drop, "hidden = {'last': None}")
    assert (len(game.grid.cells), game.symmetries) == (12, [])


@pytest.mark.parametrize(
    ("spec", "tiles", "cells", "symmetries"),
    [("hex,board_size=4", "hexagons", 16, 1), ("y,board_size=4", "hexagons", 10, 5)],
)
def test_a_tensor_gives_a_grid(spec, tiles, cells, symmetries):
    pytest.importorskip("pyspiel")
    game = load_game(f"openspiel:{spec}")
    assert (game.grid.tiles, len(game.grid.cells), len(game.symmetries)) == (
        tiles,
        cells,
        symmetries,
    )
    assert not any(game.cell_contents(Position.start(game).state, 0))
    assert {kind.side for kind in game.cell_facts("basic")} == {0, 1}


def test_the_check_refutes_what_a_compiled_game_claims_falsely(monkeypatch):
    monkeypatch.setattr(Crusher, "symmetries", [FLIP])
    monkeypatch.setattr(Crusher, "fact_images", lambda game, *_: np.arange(game.sparse_inputs))
    assert "fact_images" in grid_problem(load_game("crusher:max_plies=4"))
    monkeypatch.setattr(Checkers, "symmetries", ["flip diagonal"])
    assert "the image of the start has other" in check_game(load_game("checkers"), games=1)[0]
    monkeypatch.setattr(Checkers, "cell_facts", lambda *_: [CellFacts([9999] * 32, "man")])
    assert "a fact below" in grid_problem(load_game("checkers"))


@pytest.mark.parametrize("spec", ["checkers", "ewn", "crusher:size=4"])
def test_the_facts_of_a_built_in_game_lie_on_the_cells_of_its_pieces(spec):
    game = load_game(spec)
    position = Position.start(game)
    for _ in range(9):
        position.play(position.legal()[-1])
    facts, sides = facts_at(game, position.text(), 0), [None] * len(game.grid.cells)
    for kind in game.cell_facts("basic"):
        for cell in np.flatnonzero(np.isin(kind.facts, facts)):
            sides[cell] = kind.side
    owners = [*map(game.grid.owners.get, game.cell_contents(position.state, 0))]
    mirrored = game.grid.symmetry("flip diagonal").moved(owners) if spec == "ewn" else None
    assert sides in (owners, mirrored)
