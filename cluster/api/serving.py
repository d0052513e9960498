"""Serving the dashboard."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.server import Dashboard
from ludogen.cluster.dashboard.site import Site
from ludogen.games.registry import load_game


def dashboard(
    *folders: str | Path,
    address: str | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    games: Sequence[str] = (),
) -> Dashboard:
    """Serve the dashboard in the background until the result is closed; open its `url`.

    Each of `folders` is a run, or holds runs. `games` names the files of your own games.
    """
    site = Site([str(folder) for folder in folders], address, [load_game(spec) for spec in games])
    with contextlib.ExitStack() as on_failure:
        served = on_failure.enter_context(Dashboard(site, host, port))
        site.part(Catalogue)
        on_failure.pop_all()
    return served
