"""The routes for an evolution run: its curves, its rating, its populations and their lineages."""

import math
from collections.abc import Callable

from ludogen.agents.evolution.recipe import ScoreGuide
from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.cluster.dashboard.site import GenomeKey, Site
from ludogen.cluster.store.conclusions import measure_title
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.rating import read_rating
from ludogen.games import Array
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.display.board import View

MAX_POINTS, INDIVIDUALS_PER_PAGE, ANCESTORS_PER_PAGE = 400, 100, 50

_COSTS = ("generation", "games", "seconds")
"""What a run has spent, which may be the horizontal axis of its curves."""
_PLOTTED = (*_COSTS, "best", "median", "stability")
_GENOME_BYTES_PER_REQUEST = 16 * MEBIBYTE


def curve(site: Site, given: Arguments) -> View:
    """Return the figures of evenly spread generations from `first` to `last`, 400 at most."""
    span = given.integer("first", 0), given.integer("last", 2**62)
    return site.read(given, RunReader, _curve, *span)


def _curve(reader: RunReader, first: int, last: int) -> View:
    last = min(last, reader.latest_report().generation)
    step = max(1, math.ceil((last - first) / (MAX_POINTS - 1)))
    numbers = [*range(min(first, last), last, step), last]
    reports = reader.reports_at(numbers)
    return {
        "points": [{name: getattr(report, name) for name in _PLOTTED} for report in reports],
        "ratings": reader.ratings_at(numbers),
        "strengths": _strengths(reader, numbers),
        "efforts": _efforts(reader, {report.generation: report.seconds for report in reports}),
        "measure": _measure(reader),
    }


def _strengths(reader: RunReader, numbers: list[int]) -> list[View]:
    """Return the held-out strengths at these generations, each with what the run had spent.

    After a resume with another opponent, the last generation may have one against each.
    """
    found = dict.fromkeys([*reader.strengths_at(numbers), *filter(None, [reader.strength()])])
    reports = reader.reports_at([strength.generation for strength in found])
    spent = {at.generation: {name: getattr(at, name) for name in _COSTS} for at in reports}
    title = _titler(reader)
    return [
        {**vars(strength), **spent[strength.generation], "title": title(strength.opponent)}
        for strength in found
    ]


def _efforts(reader: RunReader, ends: dict[int, float]) -> list[View]:
    """Return how each generation spent its time. `ends` has the run's age at the end of each."""
    efforts = reader.efforts_at([*ends])
    before = reader.reports_at([number - 1 for number in efforts])
    starts = {report.generation + 1: report.seconds for report in before}
    return [
        {**vars(effort), "generation": number, "seconds": ends[number] - starts.get(number, 0)}
        for number, effort in efforts.items()
    ]


def _measure(reader: RunReader) -> View:
    """Return what a run's scores measure. Two runs share a chart only if they agree on it."""
    guide = _score_guide(reader)
    against = " and ".join(guide.fixed) or guide.ranked_against
    return {
        "against": against,
        "title": _titler(reader)(against),
        "is_fixed": bool(guide.fixed) or reader.meta("interests") == "shared",
        "interests": reader.meta("interests"),
        "caveat": guide.caveat,
    }


def _titler(reader: RunReader) -> Callable[[str], str]:
    """Return a function that gives the title of the run's scores against an opponent."""
    settings, interests = reader.meta("settings"), reader.meta("interests")
    game, plies = settings["game"], settings["opening_plies"]
    return lambda opponent: measure_title(game, opponent, plies, interests)


def _score_guide(reader: RunReader) -> ScoreGuide:
    stored = reader.meta("settings")
    try:
        return recipe_class(stored["recipe"]).settings_class.checked(stored, "").score_guide()
    except InputError:
        # A later version may have written settings that this one lacks. The scores still show.
        return ScoreGuide()


def rating(site: Site, given: Arguments) -> View:
    """Return what `ludogen rate` last found for a run. The dashboard plays no games for it."""
    folder = site.folder(given)
    try:
        return {"rating": site.call(read_rating, folder)}
    except InputError as error:
        # A damaged rating must not take the rest of the page with it.
        return {"rating": None, "error": str(error)}


def designs(site: Site, given: Arguments) -> View:
    """Return every design that a run has tried, and the number of its latest generation."""
    return site.read(given, RunReader, _designs)


def _designs(reader: RunReader) -> View:
    shown = ("id", "words", "born", "ended", "parents", "is_winner")
    tried = [{name: getattr(design, name) for name in shown} for design in reader.designs()]
    return {"designs": tried, "latest": reader.latest_report().generation}


def champion_id(site: Site, given: Arguments) -> int:
    """Return the id of a run's present champion."""
    return site.read(given, RunReader, RunReader.latest_report).champion


def lineage(site: Site, given: Arguments) -> View:
    """Return a page of ancestors from the individual `id` back, and the id that comes `next`."""
    id = given.integer("id")
    line = site.read(given, RunReader, RunReader.lineage, id, ANCESTORS_PER_PAGE + 1)
    next_id = line.pop().id if len(line) > ANCESTORS_PER_PAGE else None
    return {"line": line, "next": next_id}


def population(site: Site, given: Arguments) -> View:
    """Return a page of the ranking of a `generation`, by default the latest, from rank `start`.

    The genomes of a live run are cached, so that the page's links to networks outlast them.
    """
    folder = site.folder(given)
    is_live = site.call(RunFolder.is_driven, folder)
    asked = given.integer("generation", None), given.integer("start", 0)
    run, cached = given.text("run"), site.genomes.keys()
    view, genomes = site.read(given, RunReader, _population, *asked, is_live, run, cached)
    site.genomes.update(genomes)
    return view


def fingerprint(reader: RunReader) -> float:
    """Return a number that tells a run from a later one in the same folder.

    It is the time that the first generation took, which no two runs share.
    """
    return sum(report.seconds for report in reader.reports_at([1]))


def _population(
    reader: RunReader,
    generation: int | None,
    start: int,
    is_live: bool,
    run: str,
    cached: set[GenomeKey],
) -> tuple[View, dict[GenomeKey, Array]]:
    """Return the page and, for a live run, those of its genomes that are not `cached` yet."""
    latest = reader.latest_report()
    if generation is None and not latest.digest:
        return {"individuals": [], "latest": 0}, {}
    number = latest.generation if generation is None else generation
    individuals = reader.population(number, start, start + INDIVIDUALS_PER_PAGE)
    mark, stored = fingerprint(reader), reader.genome_ids()
    keys = {individual.id: (run, mark, individual.id) for individual in individuals}
    genomes, size = {}, 0
    for id, key in keys.items():
        if is_live and id in stored and key not in cached and size < _GENOME_BYTES_PER_REQUEST:
            genomes[key] = reader.genome(id)
            size += genomes[key].nbytes
    view = {
        "report": reader.reports_at([number])[0],
        "individuals": individuals,
        "total": reader.population_size(number),
        "page": INDIVIDUALS_PER_PAGE,
        "latest": latest.generation,
        "with_genomes": sorted(id for id, key in keys.items() if id in stored or key in cached),
        "guide": _score_guide(reader),
        "interests": reader.meta("interests"),
        "fingerprint": mark,
    }
    return view, genomes
