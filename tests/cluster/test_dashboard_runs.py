"""The dashboard's views of stored runs."""

import io
import re
import shutil
import sys
import zipfile
from pathlib import Path

import local_runs
import pytest
from browsing import ask, plotted, visit
from dashboard_runs import RATED, long_run
from in_process import classic, empty_run, printed
from playwright.sync_api import expect
from processes import wait_until

from ludogen.cluster import api
from ludogen.cluster.dashboard import runs as run_routes
from ludogen.cluster.dashboard.evolution import ANCESTORS_PER_PAGE, MAX_POINTS
from ludogen.cluster.driver.run import WITHOUT_RAY
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.evolutions import RunWriter
from ludogen.cluster.store.folder import RunFolder, write_log
from ludogen.cluster.store.wording import percent
from ludogen.games.core.archives import archive_of

MARKUP = "<b>a&b<i> #?"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    with_benchmark = {"population.size": 8, "population.benchmarks": ["random"]}
    local_runs.evolve(root / "one", settings=with_benchmark, generations=5)
    local_runs.evolve(root / MARKUP, generations=3, seed=1)
    (root / "broken").mkdir()
    (root / "broken" / "run.sqlite").write_text("no database")
    return root


@pytest.fixture(scope="module")
def url(runs):
    with api.dashboard(runs, port=0) as served:
        yield served.url


def open_run(page, url, folder, **query):
    visit(page, url, "run", run=folder, **query)


def test_runs_are_listed_and_overlaid(page, url, runs):
    page.goto(url)
    expect(page.locator("td.name a")).to_have_text(
        [str(runs / n) for n in (MARKUP, "broken", "one")]
    )
    expect(page.locator("td .badge")).to_have_text(["finished", "unreadable", "finished"])
    legends = [f"{runs / name}: held out, against simple" for name in (MARKUP, "one")]
    expect(page.locator(".legend > span")).to_have_text(legends)
    page.get_by_label("Median").check()
    medians = [[report.median for report in api.history(runs / name)] for name in (MARKUP, "one")]
    assert plotted(page, "median") == medians
    page.get_by_label(f"Overlay {runs / 'one'}").uncheck()
    expect(page.locator(".scatterlayer .trace")).to_have_count(4)
    assert plotted(page, "median") == medians[:1]

    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(str(runs / MARKUP))
    strength = api.status(runs / MARKUP).strength
    expect(page.locator(".figures")).to_contain_text(percent(strength.score, strength.score_error))
    assert plotted(page, "held out")[0][-1] == strength.score
    with page.expect_download() as download:
        page.get_by_text("Download champion").click()
    assert download.value.path().read_bytes() == (runs / MARKUP / "champion.json").read_bytes()
    assert download.value.suggested_filename == "b-a-b-i-generation-3.json"


def test_a_rating_is_drawn_as_soon_as_it_is_made(page, url, runs):
    run, card = runs / MARKUP, page.locator("#rating")
    open_run(page, url, run)
    expect(card).to_contain_text(f"ludogen rate '{run}'")
    rating = api.rate(run, games=4, anchor=f"random:name={MARKUP}", workers=0)
    assert plotted(page, "rating") == [[point.elo for point in rating.points]]
    expect(card).to_contain_text(f"Elo over {MARKUP}")
    expect(card).to_contain_text(rating.verdict)

    (run / "last_rating.json").write_text("{")
    expect(card.get_by_role("alert")).to_contain_text("is damaged")
    expect(card.locator(".plot")).to_have_count(0)
    assert plotted(page, "held out")


def test_any_generation_is_ranked_and_a_lineage_traced(page, url, runs):
    open_run(page, url, runs / "one", tab="population")
    expect(page.locator("#ranked")).to_contain_text("Generation 5:")
    page.get_by_role("spinbutton").fill("3")
    stability = api.history(runs / "one")[2].stability
    expect(page.locator("#ranked")).to_contain_text(f"ranking stability {stability:.2f}")
    everyone, colours = api.population(runs / "one", 3), {}
    rows = page.locator("tbody tr")
    for one, row in zip(everyone, rows.all(), strict=True):
        rank, _, fate, score, age, _, founder, mutated, _ = row.locator("td").all_inner_texts()
        assert fate == ("benchmark" if one.player else "kept" if one.kept else "discarded")
        assert float(score.strip("%\n")) == pytest.approx(100 * one.score, abs=0.051)
        shown = [int(text.strip("#")) for text in (rank, age, founder, mutated)]
        assert shown == [one.rank, one.age, one.founder, one.mutated_generations]
        colour = row.get_by_text(fate).evaluate("badge => getComputedStyle(badge).color")
        colours[fate] = [int(part) for part in re.findall(r"\d+", colour)]
    assert colours["kept"][1] > 2 * colours["kept"][0]
    assert colours["discarded"][0] > 2 * colours["discarded"][1]
    assert max(colours["benchmark"]) - min(colours["benchmark"]) < 40

    expect(page.locator("#not-kept")).to_contain_text("only the networks of its last generation")
    child = next(one for one in reversed(everyone) if one.parents)
    page.get_by_role("button", name=f"#{child.id}", exact=True).click()
    line = [f"#{one.id}" for one in api.lineage(runs / "one", child.id)]
    expect(page.locator(".lineage b")).to_have_text(line)


def test_a_run_that_is_killed_in_its_first_generation_says_so(page, tmp_path):
    folder = empty_run(tmp_path / "run", classic())
    waiting = page.get_by_text("The first generation is still being played")
    with api.dashboard(tmp_path, port=0) as served:
        for tab in ("population", "network"):
            with folder.driving():
                open_run(page, served.url, folder.path, tab=tab)
                expect(waiting).to_be_visible()
            expect(page.get_by_text("ended before its first generation")).to_be_visible()
            expect(waiting).to_be_hidden()


@pytest.mark.parametrize(
    ("state", "note", "told"),
    [
        ("running", "Started on an embedded Ray.", "was killed without warning"),
        ("running", "Interrupted.", "by Ctrl-C"),
        ("failed", "Failed.", "This run failed: The <b>disk is full."),
    ],
)
def test_a_run_that_ended_early_says_why_and_how_to_go_on(page, runs, tmp_path, state, note, told):
    folder = RunFolder(shutil.copytree(runs / "one", tmp_path / "my run"))
    with RunWriter(folder) as store:
        store.set_state(state, "The <b>disk is full.")
    write_log(folder, note)
    what, advice, *rest = printed("status", folder.path).splitlines()
    assert told in what and advice.endswith(f"ludogen resume '{folder.path}'")
    assert "disk" not in "".join(rest)
    with api.dashboard(tmp_path, port=0) as served:
        open_run(page, served.url, folder.path)
        expect(page.get_by_role("alert").locator("p")).to_have_text([what, advice])
        page.get_by_role("link", name="Settings and log").click()
        expect(page.locator("#log")).to_contain_text(note)
        expect(page.locator("tr", has_text="population.size")).to_contain_text("8")


def test_a_resume_with_another_opponent_keeps_the_earlier_curve(page, runs, tmp_path):
    folder = shutil.copytree(runs / "one", tmp_path / "run")
    before = api.history(folder)
    run = local_runs.resume(folder, settings={"strength.opponent": "random"})
    assert run.strength.opponent == "random" and api.history(folder) == before
    with api.dashboard(tmp_path, port=0) as served:
        open_run(page, served.url, folder)
        expect(page.locator(".scores h3")).to_contain_text(["simple", "random"])
        expect(page.locator(".scores .scatterlayer")).to_have_count(2)
        ends = [line[-1] for line in plotted(page, "held out")]
        assert ends == [before[-1].strength, run.strength.score]


def test_the_list_is_sorted_and_filtered_and_keeps_its_ticks(page, url, runs, monkeypatch):
    monkeypatch.setattr(run_routes, "RUNS_PER_PAGE", 1)
    names, chips = page.locator("td.name a"), page.locator(".chip")
    page.goto(url)
    page.get_by_role("button", name="Generation").click()
    expect(names).to_have_text([str(runs / "one")])
    page.get_by_label(f"Untick {runs / 'one'}").click()
    page.get_by_label(f"Overlay {runs / 'one'}").check()
    page.get_by_role("button", name="Next").click()
    page.get_by_label(f"Overlay {runs / MARKUP}").check()
    expect(page.locator("#differences tbody tr", has_text="seed")).to_have_text("seed01")
    expect(page.locator("#differences")).not_to_contain_text("recipe")

    page.select_option("#axis", "games")
    names.click()
    page.get_by_role("link", name="Runs").click()
    expect(chips).to_have_count(2)
    assert plotted(page, "held out")
    ends = page.evaluate("document.querySelector('.plot').data.map((line) => line.x.at(-1))")
    assert {*ends} == {api.status(runs / name).games for name in ("one", MARKUP)}

    page.get_by_label("Filter").fill("UNREAD")
    expect(names).to_have_text([str(runs / "broken")])
    page.get_by_label("Filter").fill("broken ewn")
    expect(page.get_by_text("No run matches")).to_be_visible()
    expect(chips).to_have_count(2)
    assert "column" in ask(url, "/api/runs", {"sort": "size"}).json["error"]


def test_a_run_without_ray_is_live_in_the_cluster_view(page, url, runs):
    with RunFolder(runs / "one").driving():
        write_log(RunFolder(runs / "one"), f"Started on {WITHOUT_RAY}.")
        visit(page, url, "cluster")
        expect(page.locator(".card", has_text=str(runs / "one"))).to_contain_text(WITHOUT_RAY)
        expect(page.locator(".badge")).to_have_text("running")


@pytest.mark.parametrize(
    ("score", "error", "text"),
    [
        (0.634, 0.009, "63.4% ± 0.9"),
        (0.995, 0.009, "99.5% (98.6 to 100)"),
        (0, 0.69, "0.0% (0 to 69)"),
        (1.02, 0.1, "102.0% (92 to 100)"),
    ],
)
def test_no_interval_runs_past_the_ends_of_its_scale(page, url, score, error, text):
    page.goto(url)
    write = 'async (result) => (await import("/static/format.js")).interval(result)'
    assert page.evaluate(write, {"score": score, "score_error": error}) == text
    assert percent(score, error) == text


def test_a_champion_is_downloaded_with_the_brain_that_it_needs(tmp_path):
    run = local_runs.evolve(tmp_path / "run", settings={"brain.enabled": True}, generations=1)
    api.export(run.folder, champion=tmp_path / "champion.json")
    with api.dashboard(run.folder, port=0) as served:
        answer = ask(served.url, "/api/champion", {"run": run.folder})
    with zipfile.ZipFile(io.BytesIO(answer.body)) as archive:
        assert archive.namelist() == ["champion.json", "champion.brain"]
        for name in archive.namelist():
            assert archive.read(name) == (tmp_path / name).read_bytes()
    assert answer.headers["Content-Disposition"].endswith("run-generation-1.zip")

    both = tmp_path / "both.zip"
    both.write_bytes(answer.body)
    zipped, unzipped = (
        api.match([f"net:path={path},name=it", "simple"], games=20, workers=0)
        for path in (both, tmp_path / "champion.json")
    )
    assert zipped.digest == unzipped.digest
    for content, cause in ((answer.body[:-30], "is damaged"), (archive_of({}), "holds no")):
        both.write_bytes(content)
        with pytest.raises(api.InputError, match=cause):
            api.match([str(both), "simple"], games=2, workers=0)


def test_a_request_reaches_only_the_runs_that_were_given(runs, tmp_path):
    given = shutil.copytree(runs / "one", tmp_path / "given")
    (tmp_path / "private.txt").write_text("private")
    (given / "champion.json").unlink()
    (given / "champion.json").symlink_to(tmp_path / "private.txt")
    with api.dashboard(given, port=0) as served:
        assert ask(served.url, "/api/run", {"run": given}).status == 200
        assert ask(served.url, "/api/champion", {"run": given}).status == 400
        for name in (runs / "one", f"{given}/../given", tmp_path, ""):
            for path in ("run", "curve", "population", "champion", "network", "tournament"):
                refused = ask(served.url, f"/api/{path}", {"run": name})
                assert "was given no run" in refused.json["error"]
    with pytest.raises(api.InputError, match="There is no folder"):
        api.dashboard(tmp_path / "absent", port=0)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_what_a_release_stored_is_shown_and_left_unchanged(release, tmp_path, data_folder):
    saved = Path(__file__).parents[1] / "release/saved" / release
    root = shutil.copytree(saved, tmp_path / "saved")
    shutil.copytree(saved / "data", data_folder)
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    evolution = ("curve", "population", "network", "champion")
    paths = {"evolution": evolution, "match": ["tournament"]}
    with api.dashboard(root, port=0) as served:
        runs = ask(served.url, "/api/runs").json["runs"]
        assert len(runs) >= 5 and {run["state"] for run in runs}.isdisjoint({"unreadable"})
        for run in runs:
            for path in paths.get(run["kind"], [run["kind"]]):
                answer = ask(served.url, f"/api/{path}", {"run": run["folder"]})
                assert answer.status == 200, (run["folder"], path, answer.body)
        latest = ask(served.url, "/api/play/scores").json["latest"]
        assert len(latest) == len((data_folder / "games.jsonl").read_text().splitlines())
        for game in latest:
            assert ask(served.url, "/api/game", {"line": game["line"]}).json["frames"]
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before


def test_no_request_starts_a_program_or_changes_a_run(url, runs):
    started, before = [], (runs / "one" / "run.sqlite").read_bytes()
    champion = api.history(runs / "one")[-1].champion
    watched = {"subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.system"}
    sys.addaudithook(lambda event, details: event in watched and started.append(details))
    paths = ("runs", "run", "curve", "rating", "population", "lineage", "champion", "network")
    for path in (*paths, "cluster"):
        assert ask(url, f"/api/{path}", {"run": runs / "one", "id": champion}).status == 200
    watched.clear()
    assert not started
    assert (runs / "one" / "run.sqlite").read_bytes() == before


def test_zooming_fetches_the_generations_that_were_left_out(page, tmp_path):
    with api.dashboard(long_run(tmp_path / "long", 2000), port=0) as served:
        open_run(page, served.url, tmp_path / "long")
        (overview,) = plotted(page, "best")
        assert len(overview) <= MAX_POINTS
        assert plotted(page, "elo", "x") == [[*RATED]]
        assert plotted(page, "elo") == [[generation / 2 for generation in RATED]]
        scores = page.locator(".scores .nsewdrag").first
        scores.scroll_into_view_if_needed()
        box = scores.bounding_box()
        middle = box["y"] + box["height"] / 2
        page.mouse.move(box["x"] + 0.45 * box["width"], middle)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.55 * box["width"], middle, steps=3)
        page.mouse.up()
        wait_until(lambda: plotted(page, "best") != [overview], "the detail has come")
        (generations,) = plotted(page, "best", "x")
        assert set(range(950, 1050)) <= set(generations)


def test_a_long_run_costs_no_more_than_a_short_one(tmp_path, monkeypatch):
    """Counted in SQLite's instructions, which no other load on the machine can change."""
    lengths, steps, connect = (1000, 20_000), [], Reader._connect
    for length in lengths:
        long_run(tmp_path / str(length), length)

    def counting(reader):
        connection = connect(reader)
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection

    def cost(path, length, **query):
        steps.clear()
        answer = ask(served.url, f"/api/{path}", {"run": tmp_path / str(length), **query})
        assert answer.status == 200
        return len(steps), answer.json

    monkeypatch.setattr(Reader, "_connect", counting)
    with api.dashboard(tmp_path, port=0) as served:
        for path in ("run", "curve", "population"):
            short, long = (cost(path, length)[0] for length in lengths)
            assert 0 < long <= 1.25 * short
        short, long = (cost("curve", length, first=length - 2)[0] for length in lengths)
        assert long == short
        numbers = [point["generation"] for point in cost("curve", 20_000)[1]["points"]]
        assert MAX_POINTS / 2 < len(numbers) <= MAX_POINTS and numbers[-1] == 20_000
        line = cost("lineage", 20_000, id=21_000)[1]
        assert len(line["line"]) == ANCESTORS_PER_PAGE
        assert line["next"] == 21_000 - ANCESTORS_PER_PAGE
