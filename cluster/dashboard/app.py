"""The web application: a fixed list of files, and the routes behind the guard."""

import asyncio
import dataclasses
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from aiohttp import web
from aiohttp.typedefs import Handler

from ludogen.cluster.dashboard import (
    cluster,
    curves,
    downloads,
    play,
    population,
    replays,
    runs,
    studies,
    tournaments,
    viewer,
)
from ludogen.cluster.dashboard.guards import Guard, add_headers
from ludogen.cluster.dashboard.plotly_bundle import script_path
from ludogen.cluster.dashboard.routes import MAX_REQUEST_BYTES, Arguments, Download, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.games.core.errors import InputError, LudogenError

_RUN_VIEWS = (runs, curves, population, downloads, viewer, tournaments, replays, studies)
ROUTES = [route for view in (*_RUN_VIEWS, cluster, play) for route in view.ROUTES]

THREADS, MAX_PENDING = 4, 32

_STATIC = Path(__file__).with_name("static")
# Not `mimetypes`, which the system may have taught otherwise.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_TYPES[".svg"] = "image/svg+xml"
_log = logging.getLogger(__name__)


def make_app(site: Site, guard: Guard) -> web.Application:
    app = web.Application(middlewares=[guard.check], client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(add_headers)
    for address, file in _files().items():
        app.router.add_get(address, _file_handler(file))
    requests = _RequestPool(site)
    app.on_cleanup.append(requests.close)
    for route in ROUTES:
        app.router.add_route(route.method, route.path, requests.handler(route))
    return app


def _files() -> dict[str, Path]:
    """Each has a route of its own, so that no request is ever made into a path."""
    own = (file for file in _STATIC.rglob("*") if file.suffix in _TYPES)
    return {
        "/": _STATIC / "index.html",
        "/plotly.js": script_path(),
        **{f"/static/{file.relative_to(_STATIC).as_posix()}": file for file in own},
    }


def _file_handler(file: Path) -> Handler:
    headers = {"Content-Type": f"{_TYPES[file.suffix]}; charset=utf-8", "Cache-Control": "no-cache"}

    async def handle(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(file, headers=headers)

    return handle


class _RequestPool:
    """Answers a few requests at once, lets a few more wait, and turns the rest away."""

    def __init__(self, site: Site) -> None:
        self._site, self._pending = site, 0
        self._threads = ThreadPoolExecutor(THREADS, "dashboard")

    def handler(self, route: Route) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            values = await _body(request) if request.method == "POST" else request.query
            if self._pending >= MAX_PENDING:
                raise web.HTTPServiceUnavailable(text="The dashboard is busy. Try again.")
            self._pending += 1
            try:
                work = self._threads.submit(self._answer, route, Arguments(values))
                return await asyncio.wrap_future(work)
            finally:
                self._pending -= 1

        return handle

    async def close(self, app: web.Application) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _answer(self, route: Route, arguments: Arguments) -> web.Response:
        try:
            return _response(route.answer(self._site, arguments))
        except LudogenError as error:
            status = 400 if isinstance(error, InputError) else 502
            return web.json_response({"error": str(error)}, status=status)
        except Exception:
            _log.exception("The dashboard could not answer %s", route.path)
            return web.json_response({"error": "The dashboard failed: see its log."}, status=500)


async def _body(request: web.Request) -> dict[str, Any]:
    # A form on another site's page cannot send this type.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send application/json.")
    try:
        values = json.loads(await request.read())
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise web.HTTPBadRequest(text="Send one JSON object.")
    return values


def _response(answer: Any) -> web.Response:
    if isinstance(answer, Download):
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(answer.name)}"}
        return web.Response(body=answer.content, headers=headers)
    return web.json_response(text=json.dumps(answer, default=_plain, separators=(",", ":")))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return dataclasses.asdict(value)
