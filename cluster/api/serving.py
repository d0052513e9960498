"""Serving the dashboard."""

from collections.abc import Sequence
from pathlib import Path

from ludogen.cluster.dashboard.server import Dashboard
from ludogen.cluster.dashboard.site import Site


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
    if games:
        from ludogen.games.registry import load_game  # numba is slow to import

        for spec in games:
            load_game(spec)
    return Dashboard(Site([str(folder) for folder in folders], address, games), host, port)
