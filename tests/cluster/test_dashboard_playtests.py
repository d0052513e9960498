from browsing import visit
from designs import Rolls
from playwright.sync_api import expect

from ludogen.cluster import api
from ludogen.cluster.store import playtest_page


def test_a_playtest_is_listed_and_opens_with_its_findings(page, tmp_path, monkeypatch):
    with monkeypatch.context() as quickly:
        quickly.setattr(playtest_page, "plots_of", lambda result, index: {})
        run = api.playtest(Rolls, "random", games=20, workers=0, out=tmp_path / "rolls")
    with api.dashboard(tmp_path, port=0) as dashboard:
        visit(page, dashboard.url, "runs")
        page.get_by_role("link", name="rolls").click()
        expect(page.locator(".conclusion p")).to_have_text(list(run.findings))
        expect(page.get_by_role("cell", name="winning margin")).to_be_visible()
        plot = page.get_by_alt_text("How early the winner leads")
        plot.scroll_into_view_if_needed()
        expect(plot).to_have_js_property("naturalWidth", 840)
        # Every game of Rolls has two turns, which needs no plot.
        expect(page.get_by_alt_text("The lengths of games")).to_have_count(0)
