"""The network viewer shows what the networks really compute."""

import random
import re
import shutil
from pathlib import Path

import local_runs
import numpy as np
import pytest
from browsing import ask, visit
from playwright.sync_api import expect
from tiny_runs import TINY

from ludogen.agents.networks.sparse import reference as sparse_reference
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, best_facts
from ludogen.agents.networks.sparse.genome import Layers
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.genome import SHIFT, WEIGHT, Shape, split
from ludogen.agents.players.champion_file import Champion
from ludogen.cluster import api
from ludogen.cluster.dashboard.boards import board_view
from ludogen.games import BASIC_FACTS
from ludogen.games.display.board import display_of
from ludogen.games.position import Position
from ludogen.games.registry import load_game

POSITION = "ab.../de.c./f...A/..BC./..DEF w 3"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    local_runs.evolve(root / "classic", generations=2)
    # Enough to beat the untrained network, whose output is 0 everywhere.
    trained = TINY["learn"] | {"play.positions": 40_000}
    for name, hidden, second in (("one-layer", 32, 0), ("two-layers", 128, 32)):
        settings = trained | {"network.hidden": hidden, "network.second": second}
        local_runs.locally(api.evolve, out=root / name, settings=settings, generations=2)
    local_runs.evolve(root / "policy", settings={"network.output": "policy"}, generations=1)
    return root


@pytest.fixture(scope="module")
def url(runs):
    with api.dashboard(runs, port=0) as served:
        yield served.url


def champion_of(folder):
    return Champion.from_bytes((folder / "champion.json").read_bytes(), load_game("ewn"), "it")


def look_at_position(page, url, folder):
    """The features of the position after the move that the champion really plays there."""
    visit(page, url, "run", run=folder, tab="network")
    page.locator("output").first.wait_for()
    page.get_by_label("Position").fill(POSITION)
    page.get_by_label("Position").press("Enter")
    move = api.Engine(str(folder)).move(POSITION)
    expect(page.locator(".choice.picked span").first).to_have_text(move)
    position = Position.parse(load_game("ewn"), POSITION)
    position.play(position.parse_move(move))
    return (
        champion_of(folder).architecture.features(position.state[None], np.array([0]))[0].tolist()
    )


def expect_output(page, value):
    expect(page.locator("output")).to_have_attribute("data-value", str(value))


def test_a_slider_moves_the_true_output(page, url, runs):
    genome = champion_of(runs / "classic").genome
    inputs = look_at_position(page, url, runs / "classic")
    outputs = reference.evaluate(genome, inputs)
    expect_output(page, outputs[0])

    slider, field = (page.get_by_role(role, name="cell c3") for role in ("slider", "spinbutton"))
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2, steps=5)
    page.mouse.up()
    inputs[12] = int(field.input_value())
    assert inputs[12] > 5000
    outputs += reference.evaluate(genome, inputs)
    expect_output(page, outputs[-1])

    field.fill("-9000")
    inputs[12] = -9000
    outputs += reference.evaluate(genome, inputs)
    expect_output(page, outputs[-1])
    expect(slider).to_have_value("-9000")
    assert len(set(outputs)) == 3
    field.fill("10001")
    expect(page.get_by_role("alert")).to_contain_text("-10,000 to 10,000, so 10001 is not used")
    expect(page.locator("#scale")).to_contain_text("no chance of winning")

    links, _ = split(genome, Shape.of(genome))
    for shape, gene in (("rect.shift", SHIFT), ("circle.weight", WEIGHT)):
        expect(page.locator(f"{shape}.negative")).to_have_count(int((links[:, gene] < 0).sum()))
        expect(page.locator(f"{shape}.positive")).to_have_count(int((links[:, gene] >= 0).sum()))


def test_a_heat_map_tells_what_each_fact_adds(page, url, runs):
    genome = champion_of(runs / "one-layer").genome
    count, *facts = look_at_position(page, url, runs / "one-layer")
    active = facts[:count]
    before = sparse_reference.evaluate(genome, active)
    expect_output(page, before)
    expect(page.locator(".heat .on")).to_have_count(len(set(active)))

    cell = page.locator("figure", has_text="Own, stone 1").locator("[data-fact]").nth(6)
    active.append(int(cell.get_attribute("data-fact")))
    after = sparse_reference.evaluate(genome, active)
    assert after != before
    for output in (after, before):
        expect(cell.locator("title")).to_contain_text(f"{abs(after - before)}")
        expect(cell.locator(".negative")).to_have_count(int(after < before))
        cell.click()
        expect_output(page, output)


def test_both_layers_of_a_network_are_drawn(page, url, runs):
    champion = champion_of(runs / "two-layers")
    genome, units = champion.genome, champion.architecture.second
    count, *facts = look_at_position(page, url, runs / "two-layers")
    output = sparse_reference.evaluate(genome, facts[:count], units)
    expect_output(page, output)
    expect(page.locator(".outputs")).to_contain_text(f"a score of {50 + output / 200:.1f}%")

    def shown(layer, word):
        titles = page.locator(f".{layer} .unit").evaluate_all("all => all.map(one => one.title)")
        texts = (re.search(f"{word} ([^ ]+)", title)[1] for title in titles)
        return [int(text.replace(",", "").replace("\u2212", "-")) for text in texts]

    first, second = sparse_reference.hidden_layers(genome, facts[:count], units)
    assert (shown("first", "value"), shown("second", "value")) == (first, second)
    assert any(second)
    assert shown("first", "weight") == Layers.of(genome, units).direct.tolist()
    page.locator(".second .unit").nth(3).click()
    assert shown("first", "weight") == Layers.of(genome, units).links[:, 3].tolist()

    page.locator(".group [data-fact]").nth(8).click()
    named = "Own stone at distance 0 from its goal; faces that move it: 1; that take it: 1"
    expect(page.locator(".true-facts").first).to_contain_text(named)


def test_a_link_to_a_network_outlasts_its_generation(page, tmp_path):
    def visit_midway(report):
        if report.generation == 2:
            visit(page, served.url, "run", run=tmp_path / "run", tab="population")
            link = page.locator("tr", has_text="discarded").first.get_by_text("network")
            links.append(link.get_attribute("href"))
            page.goto("about:blank")

    links = []
    with api.dashboard(tmp_path, port=0) as served:
        local_runs.evolve(tmp_path / "run", generations=5, on_generation=visit_midway)
        page.goto(served.url + links[0])
        expect(page.locator("output")).to_be_visible()
    with api.dashboard(tmp_path, port=0) as restarted:
        page.goto(restarted.url + links[0])
        expect(page.get_by_role("alert")).to_contain_text("no longer kept")
        page.get_by_text("Show the present champion").click()
        expect(page.locator(".viewer-head .badge")).to_have_text("champion")


def test_a_policy_networks_favourite_is_the_move_that_it_plays(url, runs):
    key = ask(url, "/api/network", {"run": runs / "policy"}).json["key"]
    seen = ask(url, "/api/network/position", body={"network": key, "position": POSITION}).json
    assert seen["moves"][0]["text"] == api.Engine(str(runs / "policy")).move(POSITION)
    answer = ask(url, "/api/network/outputs", body={"network": key, "inputs": seen["inputs"]}).json
    genome = champion_of(runs / "policy").genome
    assert answer["outputs"] == reference.evaluate(genome, seen["inputs"])


@pytest.mark.parametrize(
    ("run", "path", "body"),
    [
        ("classic", "outputs", {"inputs": [0]}),
        ("classic", "outputs", {"inputs": [10_001] * 26}),
        ("one-layer", "outputs", {"inputs": [10**6]}),
        ("one-layer", "outputs", {"inputs": [0] * 500}),
        ("one-layer", "outputs", {"inputs": [], "unit": 32}),
        ("one-layer", "outputs", {"inputs": [], "network": "forgotten"}),
        ("one-layer", "position", {"position": "nonsense"}),
        ("one-layer", "position", {"position": "A..../...../..a../...../..... b -"}),
        ("one-layer", "position", {"position": POSITION, "move": "a1-a2"}),
    ],
)
def test_inputs_that_do_not_fit_are_refused(url, runs, run, path, body):
    key = ask(url, "/api/network", {"run": runs / run}).json["key"]
    assert ask(url, f"/api/network/{path}", body={"network": key, **body}).status == 400


@pytest.mark.parametrize("spec", ["ewn", "checkers", "crusher", "switch"])
@pytest.mark.parametrize("is_basic", [False, True])
def test_true_facts_lie_where_their_pieces_stand(spec, is_basic):
    game, luck = load_game(spec), random.Random(2)
    fact_set = BASIC_FACTS if is_basic else best_facts(game)
    position, encoding = Position.start(game, 2), SparseArchitecture(game, fact_set)
    display = display_of(game).for_fact_set(fact_set)
    for _ in range(16):
        position.play(luck.choice(position.legal()))
        view = board_view(position)
        for seat in range(2):
            count, *facts = encoding.features(position.state[None], np.array([seat]))[0].tolist()
            maps = display.fact_maps(position, seat)
            groups = [*maps.values(), *display.fact_groups(maps, encoding.inputs).values()]
            assert sorted(np.concatenate(groups)) == list(range(encoding.inputs))
            for owner, side in (("Own", seat), ("Enemy", 1 - seat)) if maps else ():
                true = [np.isin(maps[name], facts[:count]) for name in maps if owner in name]
                colours = [(cell["piece"] or {}).get("colour") for cell in view["cells"]]
                stands = [colour == view["seats"][side].lower() for colour in colours]
                assert np.any(true, axis=0).tolist() == stands


def test_a_users_game_runs_only_if_it_is_named(tmp_path):
    file = shutil.copy(local_runs.EXAMPLES / "connect_four.py", tmp_path)
    opponents = {"evaluation.opponents": "random", "strength.opponent": "random"}
    run = local_runs.evolve(tmp_path / "run", game=file, settings=opponents, generations=1).folder
    with api.dashboard(run, port=0) as served:
        assert ask(served.url, "/api/curve", {"run": run}).status == 200
        assert "--game FILE.py" in ask(served.url, "/api/network", {"run": run}).json["error"]
    with api.dashboard(run, port=0, game_files=[file]) as served:
        Path(file).write_text("raise SystemExit")
        key = ask(served.url, "/api/network", {"run": run}).json["key"]
        seen = ask(served.url, "/api/network/position", body={"network": key, "seed": 1}).json
        assert seen["board"]["kind"] == "squares" and seen["moves"]


def test_a_sample_is_judged_alike_when_it_is_asked_about_again(tmp_path):
    """A network for Crusher reads the game's past, which a position's text lacks."""
    slow_to_capture = "crusher:size=4,rules=classic,max_plies=60"
    local_runs.evolve(tmp_path, "selfplay", TINY["selfplay"], game=slow_to_capture, generations=1)
    with api.dashboard(tmp_path, port=0) as served:
        key = ask(served.url, "/api/network", {"run": tmp_path}).json["key"]

        def look(**given):
            return ask(served.url, "/api/network/position", body={"network": key, **given}).json

        for seed in range(20):
            sample = look(seed=seed)
            assert sample["moves"] and look(position=sample["position"]) == sample
