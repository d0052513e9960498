"""Continuing a stored run of any kind."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Unpack

from ludogen.cluster.api.brains import resume_training
from ludogen.cluster.api.contests import resume_contest
from ludogen.cluster.api.keywords import ResumeKeywords
from ludogen.cluster.api.runs import resume_evolution
from ludogen.cluster.api.studies import resume_study
from ludogen.cluster.api.tuning import resume_tuning
from ludogen.cluster.session.host import open_host
from ludogen.cluster.settings.evolution import Request
from ludogen.cluster.settings.toml import ENDINGS
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import Status, kind_of
from ludogen.games.core.errors import InputError

_CALLBACKS = ("on_start", "on_generation", "on_progress", "on_check", "on_note")
_CONTINUATIONS: dict[str, Callable[..., Status]] = {
    "evolution": resume_evolution,
    "tournament": resume_contest,
    "match": resume_contest,
    "brain": resume_training,
    "study": resume_study,
    "tuning": resume_tuning,
}


def resume(folder: str | Path, **arguments: Unpack[ResumeKeywords]) -> Status:
    """Continue a run, exactly as if it had never paused, and return its `status`.

    Every kind takes `workers`, `device`, `detach` and `on_note`. An evolution also takes what
    `evolve` does, except `out`, `seed`, `brain` and `from_run`: it goes on to `generations` or
    `games` in all or for `minutes` from now, or else to its own limit. A change that would alter
    results is refused. `game`, `recipe` and `player_files` only name your own code again.

    A tournament or a stored match goes on to `games` at each table, or else to its own limit. It
    takes `game`, `player_files` and `engines` to name its code and commands again, and the files
    and callbacks of `match`. A tuning takes those names too, `games` in all, `results` and `plot`.

    A study goes on to a larger budget for each run, or to more `seeds` in all. It takes `parallel`,
    `results`, `plot`, and the names of your own code.
    """
    where = {
        "runtime.address": arguments.pop("address", None),
        "runtime.workers": arguments.get("workers"),
    }
    address = Request(arguments.get("config"), arguments.get("settings"), None, where).address()
    with open_host(address) as host:
        kind = host.call(kind_of, RunFolder(Path(folder)))
        continuation = _CONTINUATIONS[kind]
        taken = inspect.signature(continuation).parameters
        for name, value in arguments.items():
            if name not in (*taken, *_CALLBACKS) and value not in (None, (), [], {}):
                limit = " Its limit is --games." * (name in ENDINGS and "minutes" not in taken)
                raise InputError(
                    f"{folder} holds a run of the kind {kind}, which takes no {name}.{limit}"
                )
        fitting = {name: value for name, value in arguments.items() if name in taken}
        return continuation(folder, address=address, **fitting)
