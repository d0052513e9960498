"""Serving the dashboard."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ludogen.cluster.api.objects import Spec
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.server import Dashboard
from ludogen.cluster.dashboard.site import Site
from ludogen.games.core.files import as_texts
from ludogen.games.registry import load_game


def dashboard(
    *folders: str | Path,
    address: str | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    game_files: Sequence[Spec] = (),
) -> Dashboard:
    """Serve the dashboard in the background until the result is closed; open its `url`.

    Each of `folders` is a run, or holds runs. `game_files` names the files of your own games.
    """
    games = [load_game(spec) for spec in as_texts(game_files)]
    site = Site([str(folder) for folder in folders], address, games)
    with contextlib.ExitStack() as on_failure:
        served = on_failure.enter_context(Dashboard(site, host, port))
        site.part(Catalogue)
        on_failure.pop_all()
    return served
