"""The views of runs say what each figure measures, and keep the person's place."""

import shutil

import local_runs
import pytest
from browsing import BROKEN_WORDS, PHONE, ask, open_page, plotted, visit
from playwright.sync_api import expect
from processes import wait_until
from tiny_runs import TINY

from ludogen.agents.brain.files import read_content
from ludogen.cluster import api
from ludogen.cluster.store.evolutions import RunReader, RunWriter
from ludogen.cluster.store.folder import RunFolder

MARKUP = "<b>a&amp;%{x}"
_CONTRAST = """(tone) => {
  const badge = Object.assign(document.createElement("span"), { className: `badge ${tone}` });
  document.body.append(badge);
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  const lightAfter = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((one) => linear(one / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const [page, own] = [document.body, badge].map((one) => getComputedStyle(one));
  const [, ground, ink] = [page.backgroundColor, own.backgroundColor, own.color].map(lightAfter);
  return Math.max(ground / ink, ink / ground);
}"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    local_runs.evolve(root / MARKUP, generations=3, settings={"strength.opponent": "random"})
    local_runs.evolve(root / "classic", generations=4)
    for recipe, opponents in (("learn", ["simple"]), ("selfplay", [])):
        settings = TINY[recipe] | {"selection.opponents": opponents}
        local_runs.locally(
            api.evolve, out=root / recipe, recipe=recipe, settings=settings, generations=3
        )
    return root


@pytest.fixture(scope="module")
def url(runs):
    with api.dashboard(runs, port=0) as served:
        yield served.url


def test_only_like_scores_share_an_axis(page, url, runs):
    ticked = [runs / name for name in ("classic", MARKUP, "selfplay")]
    visit(page, url, "runs", tick=ticked, line=["held out", "best"])
    simple, random = (page.locator(".scores", has_text=f"Against {n}") for n in ("sim", "random"))
    lines = [(0, "held out"), (0, "best"), (1, "best"), (2, "held out")]
    legends = [f"{ticked[at]}: {name}, against simple" for at, name in lines]
    expect(simple.locator(".legend > span")).to_have_text(legends)
    expect(page.locator(".scores")).to_have_count(2)
    expect(page.get_by_text("against its reigning champion")).to_contain_text(str(ticked[2]))
    random.locator(".point").last.hover(force=True)
    expect(random.locator(".hoverlayer")).to_contain_text(f"{ticked[1]}: held out, against random")


def test_ticks_and_their_colours_outlast_back_and_a_reload(page, url, runs):
    def colours():
        expect(page.locator(".legend > span")).to_have_count(4)
        all_of = "all => all.map((one) => [one.textContent, one.firstChild.style.color])"
        return page.locator(".legend > span").evaluate_all(all_of)

    page.goto(url)
    for name in (MARKUP, "learn"):
        page.get_by_label(f"Overlay {runs / name}").uncheck()
    page.get_by_label("Median").check()
    page.get_by_label(f"Overlay {runs / 'selfplay'}").uncheck()
    page.get_by_label(f"Overlay {runs / 'learn'}").check()
    expect(page.locator(".legend", has_text="learn: median")).to_be_visible()
    chosen = colours()
    page.get_by_role("link", name="classic").click()
    page.go_back()
    assert colours() == chosen
    page.reload()
    assert colours() == chosen


def test_a_generation_and_its_lineage_are_kept_and_a_wrong_number_is_named(page, url, runs):
    visit(page, url, "run", run=runs / "classic", tab="population")
    field, history = page.get_by_role("spinbutton"), api.history(runs / "classic")
    last = api.population(runs / "classic", 4)[-1].id
    page.get_by_role("button", name=f"#{last}", exact=True).click()
    page.reload()
    expect(page.get_by_text(f"Lineage of #{last}")).to_be_visible()
    field.fill("1")
    expect(page.get_by_text(f"Lineage of #{history[0].champion}")).to_be_visible()
    page.get_by_role("link", name="Progress").click()
    page.go_back()
    expect(page.locator("#ranked")).to_contain_text("Generation 1:")
    field.fill("9")
    expect(page.get_by_role("alert")).to_contain_text("from 1 to 4, so 9 is not used")


def test_learns_scores_are_explained_where_they_stand(page, url, runs):
    visit(page, url, "run", run=runs / "learn", tab="population")
    about, best = page.locator("#about-scores"), api.history(runs / "learn")[-1].best
    expect(about).to_contain_text("Scores are against its reigning champion.")
    expect(about).to_contain_text(f"against simple alone: there the best has {int(100 * best)}.")


def test_selfplays_stages_idle_cores_and_loss(page, url, runs):
    with RunReader(RunFolder(runs / "selfplay")) as reader:
        efforts = [*reader.efforts_at([1, 2, 3]).values()]
    ends = [0, *(report.seconds for report in api.history(runs / "selfplay"))]
    visit(page, url, "run", run=runs / "selfplay")
    assert plotted(page, "loss") == [[effort.loss for effort in efforts]]
    (training,) = plotted(page, "training")
    assert training[2] == pytest.approx(efforts[2].stages["training"] / (ends[3] - ends[2]))
    layers = [plotted(page, name)[0] for name in ("playing", "training", "testing", "idle")]
    assert [sum(cores) for cores in zip(*layers, strict=True)] == pytest.approx([1, 1, 1])
    expect(page.locator(".scores h3")).to_contain_text(["simple", "its reigning champion"])
    expect(page.get_by_text("These are the learners' scores")).to_be_visible()
    visit(page, url, "run", run=runs / "classic")
    expect(page.locator(".scores h3")).to_have_text(["Against simple, in ewn"])
    expect(page.locator("#stages")).to_be_hidden()


def test_a_run_opens_with_its_conclusions_its_elo_and_its_designs(page, url, runs):
    folder = runs / "selfplay"
    status, designs = api.status(folder), RunReader.apply(RunFolder(folder), RunReader.designs)
    visit(page, url, "run", run=folder)
    assert status.conclusions and len(designs) > 1
    expect(page.locator(".conclusion p")).to_have_text([*status.conclusions])
    assert plotted(page, "elo") == [[at.elo for at in api.history(folder) if at.elo is not None]]
    rows = page.locator("#designs tbody tr")
    (winner,) = (design for design in designs if design.is_winner)
    expect(rows.first).to_contain_text(f"#{winner.id} winner")
    expect(rows.first).to_contain_text(winner.words)
    expect(rows.get_by_text("dropped")).to_have_count(sum(bool(each.ended) for each in designs))
    expect(page.locator(".family .life")).to_have_count(len(designs))
    expect(page.locator(".family .parent")).to_have_count(
        sum(bool(each.parents) for each in designs)
    )


def test_a_deleted_run_stays_deleted_and_its_successor_has_its_own_curve(page, tmp_path):
    folder = tmp_path / "run"
    local_runs.evolve(folder, generations=2)
    with api.dashboard(tmp_path, port=0) as served:
        visit(page, served.url, "run", run=folder)
        (before,) = plotted(page, "median")
        shutil.rmtree(folder)
        expect(page.locator("#trouble")).to_be_visible()
        assert not folder.exists()
        local_runs.evolve(folder, generations=4, seed=1)
        after = [report.median for report in api.history(folder)]
        assert after[0] != before[0]
        wait_until(lambda: plotted(page, "median") == [after], "the new run is drawn")


def test_watching_leaves_no_trace_in_an_ended_or_a_killed_run(runs, tmp_path):
    def files():
        paths = (path for path in tmp_path.rglob("*") if not path.name.endswith("-shm"))
        return {path: path.stat().st_mtime_ns for path in paths}

    ended = RunFolder(shutil.copytree(runs / "classic", tmp_path / "ended"))
    with RunWriter(ended) as writer:
        writer.set_state("running")
        shutil.copytree(ended.path, tmp_path / "killed")
        writer.set_state("finished")
    before = files()
    with api.dashboard(tmp_path, port=0) as served:
        for name, state in (("ended", "finished"), ("killed", "interrupted")):
            asked = {"run": tmp_path / name}
            assert ask(served.url, "/api/run", asked).json["state"] == state
            for path in ("runs", "curve", "population", "network", "champion", "play/menu"):
                assert ask(served.url, f"/api/{path}", asked).status == 200
    assert files() == before


def test_a_brains_page(page, tmp_path):
    def train(device, **arguments):
        return api.train_brain(tmp_path / "mind", games=30, round_games=10, **arguments)

    brain = local_runs.locally(train, game="crusher", depth=1)
    with api.dashboard(tmp_path, port=0) as served:
        page.goto(served.url)
        page.get_by_role("link", name="mind").click()
        expect(page.locator("#boards")).to_have_text(f"{brain.boards:,}")
        expect(page.locator("tr", has_text="first mover")).to_contain_text(str(brain.first_wins))
        (boards,) = plotted(page, "boards")
        assert (len(boards), boards[0], boards[-1]) == (4, 0, brain.boards)
        with page.expect_download() as download:
            page.get_by_text("Download brain").click()
        assert download.value.suggested_filename == "mind-30-games.brain"
        assert download.value.path().read_bytes() == read_content(tmp_path / "mind")


def test_a_phone_shows_strength_and_badges_can_be_read(browser, url, runs):
    with open_page(browser, **PHONE) as page:
        page.goto(url)
        expect(page.locator("td.strength").first).to_be_in_viewport(ratio=1)
        assert page.evaluate(BROKEN_WORDS) == []
        point = page.locator(".scores .point").last
        point.hover(force=True)
        tooltip = page.locator(".hoverlayer .legend")
        expect(tooltip).to_contain_text("held out")
        left, width = (tooltip.bounding_box()[key] for key in ("x", "width"))
        assert (
            0 <= left < left + width <= page.evaluate("document.documentElement.scrollWidth") == 390
        )
        visit(page, url, "run", run=runs / "learn", tab="population")
        page.locator("td.individual").first.scroll_into_view_if_needed()
        expect(page.locator("td.score").first).to_be_in_viewport(ratio=1)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            for tone in ("plain", "good", "bad", "warning", "accent"):
                assert page.evaluate(_CONTRAST, tone) >= 4.5
