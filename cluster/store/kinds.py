"""The kinds of stored run, which `status`, `stop`, `resume`, `runs` and `fetch` all serve."""

from ludogen.cluster.store.brains import BrainReader
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.playtests import PlaytestReader, PlaytestResult
from ludogen.cluster.store.reports import BrainStatus, RunStatus, TuningResult
from ludogen.cluster.store.results import MatchResult, TournamentResult
from ludogen.cluster.store.studies import StudyReader
from ludogen.cluster.store.study_results import StudyResult
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.cluster.store.tunings import TuningReader
from ludogen.games.core.errors import InputError, shown

Status = (
    RunStatus
    | MatchResult
    | TournamentResult
    | BrainStatus
    | StudyResult
    | TuningResult
    | PlaytestResult
)

_READERS = {
    kind: reader
    for reader in (
        RunReader,
        TournamentReader,
        BrainReader,
        StudyReader,
        TuningReader,
        PlaytestReader,
    )
    for kind in reader.kinds
}


def kind_of(folder: RunFolder) -> str:
    """Return the kind of the run in a folder, such as evolution, match or study."""
    with Reader(folder) as reader:
        kind = reader.meta("kind")
    if not (isinstance(kind, str) and kind in _READERS):
        raise InputError(f"{folder.path} holds a run of the kind {shown(kind)}. Upgrade Ludogen.")
    return kind


def open_run(folder: RunFolder) -> Reader:
    """Open the run in a folder with the reader of its kind."""
    return _READERS[kind_of(folder)](folder)


def status_of(folder: RunFolder) -> Status:
    """Return the status of the run in a folder, whatever its kind."""
    with open_run(folder) as reader:
        return reader.status(folder.is_driven())
