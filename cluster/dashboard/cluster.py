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
from ludogen.cluster.store.folder import RunFolder

_MAX_RUNS = 12


def describe_cluster(site: Site, given: Arguments) -> dict[str, Any]:
    """Return the cluster's figures for each live run, or else for the run that ended last."""
    runs = site.call(_latest_figures, list(site.runs().values()))
    address = Placement.given(site.address, None, None).cluster_address()
    for run in runs:
        run["ray_dashboard"] = ray_dashboard_link(run["ray_dashboard"], address)
    return {"runs": runs}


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


def _latest_figures(folders: list[RunFolder]) -> list[dict[str, Any]]:
    written = []
    for folder in folders:
        with contextlib.suppress(OSError):
            if not folder.figures.is_symlink():
                written.append((folder.figures.stat().st_mtime, folder))
    written.sort(key=lambda pair: pair[0], reverse=True)
    recent = [folder for _, folder in written[:_MAX_RUNS]]
    live = [folder for folder in folders if folder in recent and folder.is_driven()]
    return [
        figures.model_dump()
        | {"folder": str(folder.path), "is_live": bool(live), "age": time.time() - figures.time}
        for folder in live or recent[:1]
        if (figures := read_figures(folder))
    ]
