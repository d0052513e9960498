"""The dashboard's views of tournaments, matches and the cluster."""

import re
import time

import local_runs
import pytest
from browsing import BROKEN_WORDS, PHONE, ask, open_page, plotted, visit
from playwright.sync_api import expect

from ludogen.cluster import api
from ludogen.cluster.dashboard import replays
from ludogen.cluster.play.hints import adviser_for
from ludogen.cluster.store.figures import ClusterFigures, NodeFigures, write_figures
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.wording import percent
from ludogen.games.registry import load_game

PLAYERS = ["random", "simple:name=<i>plain</i>", "simple:keep=1"]
_STONES = """all => Object.fromEntries(all.map((one) => {
  const [cell, colour, number] = one.ariaLabel.split(",");
  return [cell, colour === "white" ? "ABCDEF"[number - 1] : "abcdef"[number - 1]];
}))"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    api.tournament(PLAYERS, games=40, out=root / "league", record=root / "games.jsonl")
    api.match(["simple", "random"], sprt=(0, 20), out=root / "test")
    return root


@pytest.fixture(scope="module")
def url(runs):
    with api.dashboard(runs, port=0) as served:
        yield served.url


def stones_in(text_board):
    rows = [line.split() for line in text_board.splitlines()[:5]]
    cells = {f"{file}{row[0]}": s for row in rows for file, s in zip("abcde", row[1:], strict=True)}
    return {cell: stone for cell, stone in cells.items() if stone != "."}


def test_standings_cross_table_and_a_replay(page, url, runs):
    result = api.status(runs / "league")
    names = [player.name for player in result.players]
    page.goto(url)
    page.get_by_role("link", name="league").click()
    expect(page.locator("td.name button")).to_have_text(names)
    assert "<i>plain</i>" in names
    expect(page.locator("tr", has_text="random").first).to_contain_text(
        f"\u2212{-result.players[-1].elo:.0f} ± {result.players[-1].elo_error:.0f}"
    )
    scores = [100 * score for row in result.cross_table for score in row if score is not None]
    shown = [float(text) for text in page.locator(".cross button").all_inner_texts()]
    assert shown == pytest.approx(scores, abs=0.051)

    page.get_by_title("simple:keep=1 against random").click()
    expect(page.locator(".seat > span:not(.badge)")).to_have_text(["random", "simple:keep=1"])
    recorded = api.replay(runs / "games.jsonl", boards=True)
    game = next(one for one in recorded if one.players == ("random", "simple:keep=1"))
    for button, ply, board in (("Next move", 1, 2), ("Last position", game.plies, -1)):
        page.get_by_label(button).click()
        expect(page.locator(".caption")).to_contain_text(f"Move {ply} of {game.plies}")
        drawn = page.locator(".cell:has(.piece)").evaluate_all(_STONES)
        assert drawn == stones_in(game.boards[board])
        face = page.locator(".die").get_attribute("data-face")
        expect(page.locator(".caption small")).to_contain_text(f"rolls {face} and plays")
    expect(page.locator(".caption b")).to_have_text(game.moves[-1])


def test_a_picked_table_is_kept_until_all_are_asked_for(page, url, runs):
    visit(page, url, "tournament", run=runs / "league")
    tables = page.get_by_label("Table").locator("option")
    page.get_by_title("simple:keep=1 against random").click()
    expect(tables).to_have_count(1)
    page.get_by_label("Game", exact=True).select_option("1")
    page.reload()
    expect(page.locator(".seat > span:not(.badge)")).to_have_text(["simple:keep=1", "random"])
    page.get_by_text("All tables").click()
    expect(tables).to_have_count(3)


def test_a_game_is_reviewed_as_the_command_reviews_it(page, url, runs, monkeypatch):
    monkeypatch.setattr(replays, "REVIEW_SECONDS", 0)
    # So strict that any champion finds fault with a random player.
    monkeypatch.setattr(replays, "BLUNDER", 0.01)
    first = (runs / "games.jsonl").read_text().splitlines()[0]
    (runs / "first.jsonl").write_text(first)
    adviser = adviser_for(load_game("ewn")).spec
    expected = api.review(runs / "first.jsonl", player=adviser, blunder=0.01, workers=0)
    blunders = [move for move in expected.moves if move.blunder]
    assert blunders

    visit(page, url, "tournament", run=runs / "league")
    page.get_by_text("Review this game").click()
    expect(page.locator("#losses tbody tr")).to_have_count(len(expected.moves))
    expect(page.locator("#losses .tinted button")).to_have_text([f"{m.ply}" for m in blunders])
    losses = [f"{50 * move.loss:.1f}" if move.loss else "" for move in expected.moves]
    expect(page.locator("#losses td.score")).to_have_text(losses)
    worst = max(expected.moves, key=lambda move: move.loss)
    expect(page.locator(".conclusion p").first).to_contain_text(
        f"playing {worst.move} rather than {worst.best} lost {50 * worst.loss:.1f} percentage"
    )
    expect(page.locator(".caption")).to_contain_text(f"Move {worst.ply} of")
    chances = [(1 + (-move.value if move.seat else move.value)) / 2 for move in expected.moves]
    assert plotted(page, "chances") == [pytest.approx(chances)]
    assert plotted(page, "blunders") == [pytest.approx([chances[m.ply - 1] for m in blunders])]
    page.locator("#losses .tinted button").first.click()
    page.reload()
    expect(page.locator(".caption b")).to_have_text(blunders[0].move)
    expect(page.locator("#verdict")).to_contain_text(f"blunder: {blunders[0].best} was worth")
    expect(page.locator(".better")).to_be_visible()
    for key, ply in (("ArrowRight", blunders[0].ply + 1), ("ArrowLeft", blunders[0].ply)):
        page.keyboard.press(key)
        expect(page.locator(".caption")).to_contain_text(f"Move {ply} of")
        expect(page.locator("#losses .picked")).to_have_attribute("data-ply", str(ply))


def test_a_phone_shows_a_reviews_board_with_its_verdict(browser, url, runs):
    with open_page(browser, **PHONE) as page:
        visit(page, url, "review", run=runs / "league", table=0)
        page.locator(".conclusion").wait_for()
        page.get_by_role("button", name="Move 2", exact=True).tap()
        expect(page.locator("#verdict")).to_contain_text("could expect")
        for part in (".cells", "#verdict", ".steps"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate(BROKEN_WORDS) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_replays_die_shows_the_roll_that_its_caption_tells_of(url, runs):
    start, *frames = ask(url, "/api/game", {"run": runs / "league", "table": 0}).json["frames"]
    rolls = [int(re.search(r"rolls (\d)", frame["told"][0])[1]) for frame in frames]
    assert [frame["die"] for frame in frames] == rolls and len(set(rolls)) > 1
    assert (start["die"], start["told"]) == (0, [])


def test_a_long_game_is_sent_in_parts(url, runs, monkeypatch):
    def frames(start):
        query = {"run": runs / "league", "table": 0, "start": start}
        return ask(url, "/api/game", query).json["frames"]

    whole = frames(0)
    monkeypatch.setattr(replays, "FRAMES_PER_REQUEST", 3)
    assert len(whole) > 6 and frames(3) == whole[3:6]


def test_the_sequential_tests_progress(page, url, runs):
    result = api.status(runs / "test")
    visit(page, url, "tournament", run=runs / "test")
    expect(page.get_by_text("H1 accepted")).to_be_visible()
    (ratios,) = plotted(page, "LLR")
    assert ratios[-1] == pytest.approx(result.llr) and len(ratios) > 2
    assert plotted(page, "bound") == [[result.sprt.upper] * 2, [result.sprt.lower] * 2]


def test_luck_a_gauntlet_warnings_and_a_player_without_games(page, url, runs):
    result = api.tournament(PLAYERS, games=20, gauntlet=True, remove_luck=True, out=runs / "judged")
    visit(page, url, "tournament", run=runs / "judged")
    rows = page.locator("section", has_text="Gauntlet").locator("tbody tr")
    expect(rows).to_contain_text(
        [percent(row.adjusted_score, row.adjusted_error) for row in result.gauntlet]
    )

    fixed = {"game": "checkers", "games": 4, "openings": runs / "book"}
    fixed["openings"].write_text("B:W14:B10\n")
    api.match(["random", "random"], out=runs / "repeats", **fixed)
    visit(page, url, "tournament", run=runs / "repeats")
    expect(page.get_by_role("alert")).to_contain_text("2 of the 4 games only repeat")

    local_runs.stopped_tournament(PLAYERS, runs / "early")
    visit(page, url, "tournament", run=runs / "early")
    cells = page.locator("tr", has=page.locator("td.name", has_text=PLAYERS[2])).locator("td")
    expect(cells).to_have_text(["3", PLAYERS[2], "\u2013", "", "\u2013", "0", "0", "0"])


def test_a_clusters_devices_restarts_and_shards(page, url, runs):
    device = {"device": "<b>Card</b>", "launches_per_second": 12, "batch_size": 4100}
    rates = dict.fromkeys(["games_per_second", "jobs_per_second", "job_seconds", "busy"], 0.5)
    figures = ClusterFigures(
        time=time.time(),
        nodes=[NodeFigures(name="big", state="ready", cores=8, workers=7, **device)],
        restarts={"game_actors": 3},
        services={"brain-0": {"boards": 1234}},
        ray_dashboard="http://127.0.0.1:8265",
        **rates | {"workers": 7, "cores_wanted": 0, "coordinator_load": 0.1, "late_jobs": 0},
    )
    write_figures(RunFolder(runs / "test"), figures)
    page.goto(f"{url}#/cluster")
    rows = ["bigready7 of 8<b>Card</b>124.1K", "brain-01,234", "Game actors3"]
    expect(page.locator("tbody tr")).to_have_text(rows)
    expect(page.get_by_text("Ray's dashboard")).to_have_attribute("href", figures.ray_dashboard)
