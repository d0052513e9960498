"""The kinds of stored run, which `status`, `stop`, `resume`, `runs` and `fetch` all serve."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.errors import InputError, shown


@dataclass(frozen=True)
class Kind:
    """Each part is named as `module:name`, and imported only when it is needed."""

    reader: str
    """A subclass of `Reader`."""

    resume: str
    """Takes the folder, and by keyword those arguments of `resume` that make sense for it."""

    follow: str
    """Takes `api.resume`, the folder and the command's options, and gives the command's result."""


_CONTEST = Kind(
    "ludogen.cluster.store.tournaments:TournamentReader",
    "ludogen.cluster.api.contests:resume_contest",
    "ludogen.cluster.cli.matches:follow_contest",
)
KINDS = {
    "evolution": Kind(
        "ludogen.cluster.store.reader:RunReader",
        "ludogen.cluster.api.runs:resume_evolution",
        "ludogen.cluster.cli.evolution:follow_evolution",
    ),
    "tournament": _CONTEST,
    "match": _CONTEST,
    "brain": Kind(
        "ludogen.cluster.store.brains:BrainReader",
        "ludogen.cluster.api.brains:resume_training",
        "ludogen.cluster.cli.brains:follow_training",
    ),
}


def kind_of(folder: RunFolder) -> str:
    with Reader(folder) as reader:
        kind = reader.fact("kind")
    if not (isinstance(kind, str) and kind in KINDS):
        raise InputError(f"{folder.path} holds a run of the kind {shown(kind)}. Upgrade Ludogen.")
    return kind


def open_run(folder: RunFolder) -> Reader:
    return resolve_name(KINDS[kind_of(folder)].reader)(folder)


def status_of(folder: RunFolder) -> Any:
    with open_run(folder) as reader:
        return reader.status(folder.is_driven())
