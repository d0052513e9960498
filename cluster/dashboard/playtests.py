"""A playtest's view. Its sentences, tables and plots are those of its page."""

from ludogen.cluster.dashboard.routes import Arguments, Download
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.kinds import status_of
from ludogen.cluster.store.playtest_findings import tables_of
from ludogen.cluster.store.playtests import PAGE_NAME, PlaytestResult
from ludogen.games.core.errors import InputError, shown
from ludogen.games.display.board import View


def describe_playtest(site: Site, given: Arguments) -> View:
    """Return the status of a playtest `run`, with a section for all variants and for each."""
    from ludogen.cluster.store.playtest_page import plots_of  # matplotlib is slow to import.

    result, sections = _result(site, given), list[View]()
    for index, tables in tables_of(result.variants, result.interests == "shared").items():
        section: View = {"variant": index, "tables": tables, "plots": [*plots_of(result, index)]}
        if index is not None and len(result.variants) > 1:
            own = result.variants[index]
            section |= {"title": own.game, "findings": own.findings}
        elif index is not None:
            # A single variant's own tables stand beside its figures, in one section.
            section["tables"] = [*sections.pop()["tables"], *tables]
        sections.append(section)
    return {**vars(result), "variants": None, "sections": sections}


def draw_plot(site: Site, given: Arguments) -> Download:
    """Return the plot with a `title`, of one `variant` or else of them all."""
    from ludogen.cluster.store.playtest_page import picture, plots_of

    result, title = _result(site, given), given.text("title")
    plots = plots_of(result, given.integer("variant", None, high=len(result.variants) - 1))
    if title not in plots:
        raise InputError(f"The playtest has no plot called {shown(title)}.")
    return Download("plot.png", picture(title, plots[title], "png"), "image/png")


def download_page(site: Site, given: Arguments) -> Download:
    """Return the page of a playtest `run`, made afresh from its store."""
    from ludogen.cluster.store.playtest_page import page_of

    return Download(PAGE_NAME, page_of(_result(site, given)))


def _result(site: Site, given: Arguments) -> PlaytestResult:
    result = site.call(status_of, site.folder(given))
    if not isinstance(result, PlaytestResult):
        raise InputError(f"The run in {result.folder} is no playtest.")
    return result
