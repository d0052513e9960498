"""An evolution run over its generations: its scores and what they measure, its stages, its Elo."""

from ludogen.agents.evolution.recipe import ScoreGuide
from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.rating import read_rating
from ludogen.cluster.store.reader import RunReader
from ludogen.games.core.errors import InputError
from ludogen.games.display.board import View

MOST_POINTS = 400
_PLOTTED = ("generation", "best", "median", "stability", "seconds")


def curve(site: Site, given: Arguments) -> View:
    """Evenly spread generations from `first` to `last`, so an update asks only for what is new."""
    span = given.integer("first", 0), given.integer("last", 2**62)
    return site.part(Catalogue).read(given, RunReader, _curve, *span)


def rating(site: Site, given: Arguments) -> View:
    """What `ludogen rate` last found. The dashboard plays no games for it."""
    catalogue = site.part(Catalogue)
    folder = catalogue.folder(given)
    try:
        return {"rating": catalogue.call(read_rating, folder)}
    except InputError as error:
        # The rest of the page is not at fault.
        return {"rating": None, "error": str(error)}


def score_guide(reader: RunReader) -> ScoreGuide:
    """A run of a later Ludogen's still has scores to show."""
    stored = reader.meta("settings")
    try:
        return recipe_class(stored["recipe"]).settings_class.checked(stored, "").score_guide()
    except InputError:
        return ScoreGuide()


def _curve(reader: RunReader, first: int, last: int) -> View:
    last = min(last, reader.latest_report().generation)
    step = max(1, -(-(last - first) // (MOST_POINTS - 1)))
    numbers = [*range(min(first, last), last, step), last]
    reports = reader.reports_at(numbers)
    return {
        "points": [{name: getattr(report, name) for name in _PLOTTED} for report in reports],
        "strengths": reader.strengths_at(numbers),
        "efforts": _efforts(reader, {report.generation: report.seconds for report in reports}),
        "measure": _measure(reader),
    }


def _measure(reader: RunReader) -> View:
    """All that must agree before two runs' scores may share an axis."""
    settings, guide = reader.meta("settings"), score_guide(reader)
    return {
        "game": settings["game"],
        "opening_plies": settings["opening_plies"],
        "against": " and ".join(guide.fixed) or guide.ranked_against,
        "is_fixed": bool(guide.fixed),
        "caveat": guide.caveat,
    }


def _efforts(reader: RunReader, ends: dict[int, float]) -> list[View]:
    """With the `seconds` by the clock that each generation took."""
    efforts = reader.efforts_at([*ends])
    before = reader.reports_at([number - 1 for number in efforts])
    starts = {report.generation + 1: report.seconds for report in before}
    return [
        {**vars(effort), "generation": number, "seconds": ends[number] - starts.get(number, 0)}
        for number, effort in efforts.items()
    ]


ROUTES = [Route("GET", "/api/curve", curve), Route("GET", "/api/rating", rating)]
