"""Studies and tunings. The status of each holds all that its view draws."""

from functools import partial
from typing import Any

from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.studies import StudyReader
from ludogen.cluster.store.tunings import TuningReader


def describe(kind: type[Reader], site: Site, given: Arguments) -> Any:
    catalogue = site.part(Catalogue)
    return catalogue.call(_status, kind, catalogue.folder(given))


def _status(kind: type[Reader], folder: RunFolder) -> Any:
    return kind.apply(folder, kind.status, folder.is_driven())


ROUTES = [
    Route("GET", "/api/study", partial(describe, StudyReader)),
    Route("GET", "/api/tuning", partial(describe, TuningReader)),
]
