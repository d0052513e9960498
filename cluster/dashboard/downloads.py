"""A run's champion or brain as a file, named after the run and how far it has come."""

import re

from ludogen.agents.brain import files as brain_files
from ludogen.agents.players.champion_file import MAX_BYTES
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.routes import Arguments, Download, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.brains import BrainHolder, BrainReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.games.core import archives
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, read_bytes
from ludogen.games.core.formats import CHAMPION_NAME

_LARGEST_RUN_WITH_BRAIN = 512 * MEBIBYTE
_LONGEST_NAME = 60


def champion(site: Site, given: Arguments) -> Download:
    """Its file; or, if it needs a brain, an archive of both."""
    catalogue = site.part(Catalogue)
    return catalogue.call(_champion, catalogue.folder(given))


def brain(site: Site, given: Arguments) -> Download:
    catalogue = site.part(Catalogue)
    return catalogue.call(_brain, catalogue.folder(given))


def _champion(folder: RunFolder) -> Download:
    # A link could lead out of the run.
    if folder.champion.is_symlink() or not folder.champion.is_file():
        raise InputError(f"The run in {folder.path} has no champion file yet.")
    content = read_bytes(folder.champion, MAX_BYTES)
    with RunReader(folder) as reader, reader.snapshot():
        stem = f"{_name_of(folder)}-generation-{reader.latest_report().generation}"
        if not reader.has_brain():
            return Download(f"{stem}.json", content)
        both = {CHAMPION_NAME: content, brain_files.IN_ARCHIVE: _brain_file(folder, reader)}
    return Download(stem + archives.SUFFIX, archives.archive_of(both))


def _brain(folder: RunFolder) -> Download:
    with BrainReader(folder) as reader, reader.snapshot():
        name = f"{_name_of(folder)}-{reader.games()}-games{brain_files.SUFFIX}"
        return Download(name, _brain_file(folder, reader))


def _brain_file(folder: RunFolder, reader: BrainHolder) -> bytes:
    if folder.database.stat().st_size > _LARGEST_RUN_WITH_BRAIN:
        raise InputError("This run's brain may be too large. Use `ludogen export`.")
    return brain_files.to_bytes(reader.brain())


def _name_of(folder: RunFolder) -> str:
    """Plain enough to be typed as a player."""
    return "-".join(re.findall(r"\w+", folder.path.resolve().name))[:_LONGEST_NAME] or "run"


ROUTES = [Route("GET", "/api/champion", champion), Route("GET", "/api/brain/file", brain)]
