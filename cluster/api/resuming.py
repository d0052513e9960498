"""Continuing a stored run of any kind."""

import inspect
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ludogen.cluster.config import ENDINGS
from ludogen.cluster.plan import Request
from ludogen.cluster.runtime.host import open_host
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import KINDS, kind_of
from ludogen.games.errors import InputError

_CALLBACKS = ("on_start", "on_generation", "on_progress", "on_check", "on_note")


def resume(folder: str | Path, *, address: str | None = None, **arguments: Any) -> Any:
    """Continue a run, exactly as if it had never paused, and return its `status`.

    Every kind takes `workers`, `device`, `detach` and `on_note`. An evolution also takes what
    `evolve` does, except `out`, `seed`, `brain` and `from_run`: it goes on to `generations` in all
    or for `minutes` from now, or else to its own limit. A change that would alter results is
    refused. `game`, `recipe` and `player_files` are needed only to name your own code again.

    A tournament or a stored match goes on to `games` at each table, or else to its own limit. It
    takes `game`, `player_files` and `engines` to name its code and commands again, and the files
    and callbacks of `match`.
    """
    named = Request(arguments.get("config"), arguments.get("settings"), None, {})
    address = address or named.address()
    with open_host(address) as host:
        kind = host.call(kind_of, RunFolder(Path(folder)))
        continuation = resolve_name(KINDS[kind].resume)
        taken = inspect.signature(continuation).parameters
        for name, value in arguments.items():
            if name not in (*taken, *_CALLBACKS) and value not in (None, (), [], {}):
                limit = " Its limit is --games." * (name in ENDINGS and "games" in taken)
                raise InputError(
                    f"{folder} holds a run of the kind {kind}, which takes no {name}.{limit}"
                )
        fitting = {name: value for name, value in arguments.items() if name in taken}
        return continuation(folder, address=address, **fitting)
