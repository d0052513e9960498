"""The route for the Cluster view: the figures that each run's coordinator last wrote."""

import contextlib
import ipaddress
import time
from typing import Any
from urllib.parse import urlsplit

from ludogen.cluster.dashboard.guards import is_loopback
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.figures import read_figures
from ludogen.cluster.store.folder import RunFolder, read_notes
from ludogen.games.display.board import View

_MAX_RUNS = 12


def describe_cluster(site: Site, given: Arguments) -> dict[str, Any]:
    """Return the cluster's figures for each live run, or else for the run that ended last.

    Live runs without figures, such as those that run without Ray, are listed as `silent`.
    """
    runs, silent = site.call(_latest_figures, list(site.runs().values()))
    address = Placement.given(site.address, None, None).cluster_address()
    for run in runs:
        run["ray_dashboard"] = ray_dashboard_link(run["ray_dashboard"], address)
    return {"runs": runs, "silent": silent}


def ray_dashboard_link(stored: str | None, address: str | None) -> dict[str, Any] | None:
    """Return a link to Ray's own dashboard, if the address that a run `stored` is a web address.

    `address` is the cluster's. If the link is to its head's loopback, a `tunnel` command is added.
    """
    try:
        parts = urlsplit(stored or "")
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host:
        return None
    head = urlsplit(address).hostname if address and address.startswith("ray://") else None
    if head and _is_wildcard(host):
        return {"url": f"{parts.scheme}://{head}:{port}", "tunnel": None}
    is_out_of_reach = head and is_loopback(host) and not is_loopback(head)
    tunnel = f"ssh -L {port}:127.0.0.1:{port} {head}" if is_out_of_reach else None
    return {"url": parts.geturl(), "tunnel": tunnel}


def _is_wildcard(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_unspecified
    return False


def _latest_figures(folders: list[RunFolder]) -> tuple[list[View], list[View]]:
    """Return the figures to show, and the live runs that have written none since they started."""
    live = [folder for folder in folders if folder.is_driven()][:_MAX_RUNS]
    if not live:
        ended = sorted(folders, key=_time_of_figures)[-1:]
        return [view for folder in ended if (view := _figures_view(folder, is_live=False))], []
    runs, silent = [], []
    for folder in live:
        starts = [note for note in read_notes(folder) if note.text.startswith("Started on ")]
        view = _figures_view(folder, is_live=True)
        if view and not (starts and view["time"] < starts[-1].time.timestamp()):
            runs.append(view)
        else:
            silent.append({"folder": str(folder.path), "note": starts[-1].text if starts else ""})
    return runs, silent


def _time_of_figures(folder: RunFolder) -> float:
    with contextlib.suppress(OSError):
        return folder.figures.lstat().st_mtime
    return 0


def _figures_view(folder: RunFolder, is_live: bool) -> View | None:
    # A link could lead out of the run.
    if folder.figures.is_symlink() or not (figures := read_figures(folder)):
        return None
    about = {"folder": str(folder.path), "is_live": is_live, "age": time.time() - figures.time}
    return figures.model_dump() | about
