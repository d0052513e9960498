"""The drawn boards and cards, in Chromium."""

import dataclasses
import json
import random
import re

import pytest
from grid_games import Heaps, March, Sticks
from local_runs import EXAMPLES
from playwright.sync_api import expect

from ludogen.cluster import api
from ludogen.cluster.dashboard.boards import MoveView, _told_apart, board_view, move_view
from ludogen.games.display.board import display_of
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.switch.cards import CARD_NAMES

_DRAW = """async (board) => {
  const { drawBoard } = await import("/static/boards/board.js");
  window.picked = [];
  const drawn = drawBoard(board, { onMove: (text) => picked.push(text) });
  document.querySelector("main").replaceChildren(drawn);
}"""


def as_json(view):
    return json.dumps(view, default=dataclasses.asdict)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with api.dashboard(tmp_path_factory.mktemp("runs"), port=0) as served:
        yield served.url


@pytest.fixture
def draw(page, url):
    page.goto(url)
    page.locator("h1").wait_for()
    return lambda view: page.evaluate(_DRAW, json.loads(as_json(view)))


def after_some_moves(spec, count):
    position, last, luck = Position.start(load_game(spec), 1), None, random.Random(1)
    while count > 0 or position.turn < 0:
        move = luck.choice(position.legal())
        if position.turn >= 0:
            last, count = move_view(position, move), count - 1
        position.play(move)
    return position, last


@pytest.mark.parametrize(
    "spec", ["ewn", "checkers", "crusher", "switch", str(EXAMPLES / "connect_four.py")]
)
def test_legal_moves_can_be_clicked_and_the_last_is_marked(page, draw, spec):
    position, last = after_some_moves(spec, 6)
    view = board_view(position, position.turn, last, clickable=True)
    draw(view)
    moves = view["moves"][:3]
    for move in moves:
        for selector in [f'[data-cell="{id}"]' for id in move.path] or [
            f'[data-move="{move.text}"]'
        ]:
            page.click(selector)
    assert page.evaluate("picked") == [move.text for move in moves] != []
    marked = page.locator(".cell.last").evaluate_all("all => all.map(one => one.dataset.cell)")
    assert set(marked) == set(last.path)


@pytest.mark.parametrize(
    ("spec", "cells_of"),
    [
        (March, lambda move, seat: re.findall(r"([pqrs])(\d)", move)),
        (Heaps, lambda move, seat: [(move, f"Seat {seat + 1}")]),
        ("openspiel:hex,board_size=4", lambda move, seat: [(move[0], move[1])]),
        ("openspiel:othello", lambda move, seat: re.findall(r"^([a-h])(\d)", move)),
        ("openspiel:go,board_size=4", lambda move, seat: re.findall(r"_([a-h])(\d)", move)),
    ],
)
def test_any_move_is_clicked_on_the_cells_that_its_name_tells(page, draw, spec, cells_of):
    game, luck, tried = load_game(spec), random.Random(2), 0
    position = Position.start(game)
    while legal := position.legal():
        view = board_view(position, position.turn, clickable=True)
        names = {cell["id"]: cell["name"] for cell in view["cells"]}
        for move in view["moves"]:
            wanted = [f"column {x}, row {y}" for x, y in cells_of(move.text, position.turn)]
            assert [names[id] for id in move.path] == wanted, move.text
        if (tried := tried + 1) == 4:
            draw(view)
            for id in view["moves"][0].path:
                page.click(f'[data-cell="{id}"]')
            assert page.evaluate("picked") == [view["moves"][0].text]
        position.play(luck.choice(legal))
    expect(page.locator(".hexagons polygon.ground")).to_have_count(16 * ("hex" in game.spec))
    assert tried > 4


def test_pieces_take_the_colours_that_they_are_named_for_and_other_moves_get_buttons(page, draw):
    position = Position.start(load_game(March))
    draw(board_view(position, 0, clickable=True))
    expect(page.locator(".movable .piece.white")).to_have_text(["W"] * 4)
    page.get_by_role("button", name="wait a turn").click()
    assert page.evaluate("picked") == ["wait_a_turn"]
    assert display_of(position.game).introduce(0) == "You are Seat 1, with the white pieces."


def test_moves_that_share_their_cells_get_buttons():
    moves = [MoveView("a", ["1", "2"]), MoveView("b", ["1", "2"]), MoveView("c", ["3"])]
    moves += [MoveView("d", ["3", "4"]), MoveView("e", ["5"])]
    assert [move.text for move in _told_apart(moves) if move.path] == ["d", "e"]


def test_a_game_without_a_grid_is_readable_and_tells_its_final_score(page, draw):
    position = Position.start(load_game(Sticks))
    position.play(position.parse_move("take two"))
    draw(board_view(position, 1, clickable=True))
    facts = ["sticks left7", "last wordtwo", "taken2, 0", "plies1"]
    expect(page.locator(".facts > div")).to_have_text(facts)
    expect(page.locator(".moves button")).to_have_text(["take one", "take two"])
    for _ in range(2):
        position.play(position.parse_move("take one"))
    commentary = display_of(position.game).commentary(["Left", "Right"], 1)
    assert commentary.of_end(position) == "The final score is 3 for Left and 1 for you."


def test_captures_with_the_same_ends_are_told_apart_by_their_way(page, draw):
    position = Position.parse(load_game("checkers"), "B:W6,7,14,15,K32:B2")
    draw(board_view(position, clickable=True))
    expect(page.locator(".piece.white")).to_have_count(5)
    expect(page.locator('[data-cell="32"] .crown')).to_be_visible()
    for cell in (2, 18):
        page.click(f'[data-cell="{cell}"]')
    assert page.evaluate("picked") == []
    page.locator('[data-cell="11"]').press("Enter")
    assert page.evaluate("picked") == ["2x11x18"]


def test_a_view_holds_no_hidden_card():
    position, _ = after_some_moves("switch:players=3", 5)
    sent = as_json(board_view(position, viewer=1))
    hands, top, *_ = position.text(1).split()
    assert {name for name in CARD_NAMES if f'"{name}"' in sent} == {
        top,
        *hands.split("/")[1].split(","),
    }
