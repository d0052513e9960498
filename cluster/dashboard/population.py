"""A generation's ranking, and an individual's ancestors."""

from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.curves import score_guide
from ludogen.cluster.dashboard.genomes import (
    GenomeKey,
    RecentGenomes,
    keys_in,
    mark_of,
    read_genomes,
)
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.reader import RunReader
from ludogen.games import Array
from ludogen.games.display.board import View

MOST_INDIVIDUALS, MOST_ANCESTORS = 100, 50


def population(site: Site, given: Arguments) -> View:
    asked = given.integer("generation", None), given.integer("start", 0)
    recent, run = site.part(RecentGenomes), given.text("run")
    found, genomes = site.part(Catalogue).read(
        given, RunReader, _population, *asked, recent.keys_of(run)
    )
    recent.keep(run, genomes)
    return found


def lineage(site: Site, given: Arguments) -> View:
    id, catalogue = given.integer("id"), site.part(Catalogue)
    line = catalogue.read(given, RunReader, RunReader.lineage, id, MOST_ANCESTORS + 1)
    next_id = line.pop().id if len(line) > MOST_ANCESTORS else None
    return {"line": line, "next": next_id}


def _population(
    reader: RunReader, generation: int | None, start: int, held: set[GenomeKey]
) -> tuple[View, dict[GenomeKey, Array]]:
    """With the genomes that are not `held` yet, if the run may soon drop them."""
    latest = reader.latest_report()
    number = latest.generation if generation is None else generation
    if generation is None and not latest.digest:
        return {"individuals": [], "latest": 0}, {}
    individuals = reader.population(number, start, start + MOST_INDIVIDUALS)
    keys, stored = keys_in(reader, (one.id for one in individuals)), reader.genome_ids()
    unheld = [key for key in keys if key[1] in stored and key not in held]
    view = {
        "report": reader.reports_at([number])[0],
        "individuals": individuals,
        "total": reader.population_size(number),
        "page": MOST_INDIVIDUALS,
        "latest": latest.generation,
        "with_genomes": sorted(key[1] for key in keys if key[1] in stored or key in held),
        "guide": score_guide(reader),
        "run_mark": mark_of(reader),
    }
    return view, read_genomes(reader, unheld) if reader.meta("state") == "running" else {}


ROUTES = [Route("GET", "/api/population", population), Route("GET", "/api/lineage", lineage)]
