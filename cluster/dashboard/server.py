"""The web server: its routes, its files, and the threads that answer requests."""

import asyncio
import contextlib
import dataclasses
import errno
import json
import logging
import socket
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import numpy as np
from aiohttp import web
from aiohttp.typedefs import Handler

from ludogen.cluster.dashboard import cluster, evolution, play, playtests, replays, runs, viewer
from ludogen.cluster.dashboard.guards import Guard, choose_token, is_loopback, security_headers
from ludogen.cluster.dashboard.routes import Arguments, Download
from ludogen.cluster.dashboard.site import Site
from ludogen.games.core.errors import InputError, LudogenError, shown
from ludogen.games.interface import Game

Route = Callable[[Site, Arguments], Any]
"""A blocking function that answers a request with data for JSON, or with a `Download`."""

ROUTES: dict[str, Route] = {
    "GET /api/runs": runs.list_runs,
    "GET /api/run": runs.describe_run,
    "GET /api/mishap": runs.describe_mishap,
    "GET /api/settings": runs.list_settings,
    "GET /api/log": runs.show_log,
    "GET /api/study": runs.describe_study,
    "GET /api/tuning": runs.describe_tuning,
    "GET /api/playtest": playtests.describe_playtest,
    "GET /api/playtest/plot": playtests.draw_plot,
    "GET /api/playtest/page": playtests.download_page,
    "GET /api/tournament": runs.describe_tournament,
    "GET /api/tournament/tables": runs.list_tables,
    "GET /api/brain": runs.describe_brain,
    "GET /api/brain/file": runs.download_brain,
    "GET /api/champion": runs.download_champion,
    "GET /api/champion-id": evolution.champion_id,
    "GET /api/curve": evolution.curve,
    "GET /api/designs": evolution.designs,
    "GET /api/rating": evolution.rating,
    "GET /api/population": evolution.population,
    "GET /api/lineage": evolution.lineage,
    "GET /api/network": viewer.open_network,
    "POST /api/network/outputs": viewer.respond,
    "POST /api/network/position": viewer.look_at_position,
    "GET /api/game": replays.replay,
    "GET /api/review": replays.review,
    "GET /api/cluster": cluster.describe_cluster,
    "GET /api/play/menu": play.menu,
    "GET /api/play/scores": play.scores,
    "GET /api/play/open": play.list_open,
    "GET /api/play/game": play.look,
    "POST /api/play/start": play.start,
    "POST /api/play/move": play.move,
    "POST /api/play/step": play.step,
    "POST /api/play/hint": play.hint,
    "POST /api/play/resign": play.resign,
}

DEFAULT_PORTS = range(8470, 8490)
THREADS, MAX_PENDING, MAX_REQUEST_BYTES = 4, 32, 256 * 1024

_STATIC = Path(__file__).with_name("static")
# `mimetypes` would take these from the system's settings, which are sometimes wrong.
_CONTENT_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_log = logging.getLogger(__name__)


class Dashboard:
    """A dashboard that serves from a background thread until it is closed.

    `url` is the address to open. It includes the `token`, which every request needs.
    """

    def __init__(self, site: Site, listener: socket.socket, host: str, token: str) -> None:
        self._site, self.token = site, token
        bound, self.port = listener.getsockname()[:2]
        self.url = f"http://{_public_name(host, bound)}:{self.port}/?token={token}"
        app = _make_app(site, Guard(token, f"ludogen-{self.port}"))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._in_loop(self._start(listener))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop serving. The runs that were being watched go on."""
        if self._loop.is_closed():
            return
        self._in_loop(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._site.close()

    async def _start(self, listener: socket.socket) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    def _in_loop(self, step: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(step, self._loop).result()


def serve(
    folders: Sequence[str], address: str | None, games: Sequence[Game], host: str, port: int | None
) -> Dashboard:
    """Start a dashboard for the runs under `folders`, and return it once it is listening."""
    token = choose_token()
    with contextlib.ExitStack() as on_failure:
        # Listening comes first, so that a bad port is reported without a wait for the cluster.
        listener = on_failure.enter_context(_listen(host, port))
        site = on_failure.enter_context(contextlib.closing(Site(folders, address, games)))
        served = Dashboard(site, listener, host, token)
        on_failure.pop_all()
    return served


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InputError("--port should be from 1 to 65535, or 0 for any free one.")
    if not host:
        raise InputError("--host is empty. Give an address of this machine, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in [*DEFAULT_PORTS, 0] if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except (OSError, TypeError, UnicodeError) as error:
            code = getattr(error, "errno", None)
            if code == errno.EACCES:
                raise InputError(f"Port {port} is reserved. Choose another --port.") from None
            if code != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {shown(host)}. --host should be an address of this machine."
                ) from None
    raise InputError(f"Port {port} is in use. Choose another --port, or leave it out.")


def _public_name(host: str, bound: str) -> str:
    """Return the host's part of the address that a browser should open."""
    name = bound if is_loopback(bound) else host
    if bound in ("0.0.0.0", "::"):
        name = socket.gethostname()
    return f"[{name}]" if ":" in name else name


def _make_app(site: Site, guard: Guard) -> web.Application:
    # The plotly package is installed only for this file, and is never imported.
    plotly = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    headers, pool = security_headers(plotly), _RequestPool(site)

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(headers)
        response.headers.setdefault("Cache-Control", "no-store")

    app = web.Application(middlewares=[guard.check], client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(add_headers)
    app.on_cleanup.append(pool.close)
    # Each file has a route of its own, so that no request is ever made into a path.
    app.router.add_get("/", _file_handler(_STATIC / "index.html"))
    app.router.add_get("/plotly.js", _file_handler(plotly))
    for file in _STATIC.rglob("*"):
        if file.suffix in _CONTENT_TYPES:
            path = file.relative_to(_STATIC).as_posix()
            app.router.add_get(f"/static/{path}", _file_handler(file))
    for name, route in ROUTES.items():
        method, path = name.split()
        app.router.add_route(method, path, pool.handler(route))
    return app


def _file_handler(file: Path) -> Handler:
    content_type = f"{_CONTENT_TYPES[file.suffix]}; charset=utf-8"
    headers = {"Content-Type": content_type, "Cache-Control": "no-cache"}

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
            values = await _json_body(request) if request.method == "POST" else request.query
            if self._pending >= MAX_PENDING:
                raise web.HTTPServiceUnavailable(text="The dashboard is busy. Try again.")
            self._pending += 1
            try:
                work = self._threads.submit(self._answer, route, request.path, Arguments(values))
                return await asyncio.wrap_future(work)
            finally:
                self._pending -= 1

        return handle

    async def close(self, app: web.Application) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _answer(self, route: Route, path: str, given: Arguments) -> web.Response:
        try:
            return _response(route(self._site, given))
        except LudogenError as error:
            status = 400 if isinstance(error, InputError) else 502
            return web.json_response({"error": str(error)}, status=status)
        except Exception:
            _log.exception("The dashboard could not answer %s", path)
            return web.json_response({"error": "The dashboard failed: see its log."}, status=500)


async def _json_body(request: web.Request) -> dict[str, Any]:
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
        return web.Response(body=answer.content, headers=headers, content_type=answer.kind)
    return web.json_response(text=json.dumps(answer, default=_as_json, separators=(",", ":")))


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return dataclasses.asdict(value)
