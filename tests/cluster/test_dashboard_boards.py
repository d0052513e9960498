"""The drawn boards and cards, in Chromium."""

import dataclasses
import json
import random

import pytest
from local_runs import EXAMPLES
from playwright.sync_api import expect

from ludogen.cluster import api
from ludogen.cluster.dashboard.boards import board_view, move_view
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
