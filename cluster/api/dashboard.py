"""Serving the dashboard."""

from collections.abc import Sequence
from pathlib import Path

from ludogen.cluster.api.objects import Spec, game_specs
from ludogen.cluster.dashboard.server import Dashboard, serve
from ludogen.games.registry import checked, load_game


def dashboard(
    *folders: str | Path,
    address: str | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    game_files: Sequence[Spec] = (),
) -> Dashboard:
    """Serve the dashboard in the background until the result is closed; open its `url`.

    Each of `folders` is a run, or holds runs. It listens on `host`, at `port` or else at the first
    free one from 8470. `game_files` names the files of your own games.
    """
    games = [checked(load_game(spec)) for spec in game_specs(game_files, "game_files")]
    return serve([str(folder) for folder in folders], address, games, host, port)
