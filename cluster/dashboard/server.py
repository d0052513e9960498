"""A dashboard that is listening, in a thread of its own."""

import asyncio
import contextlib
import errno
import os
import re
import secrets
import socket
import threading
from collections.abc import Coroutine, Sequence
from typing import Any, Self

from aiohttp import web

from ludogen.cluster.dashboard.app import make_app
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.guards import Guard, is_loopback
from ludogen.cluster.dashboard.site import Site
from ludogen.games.core.errors import InputError, shown
from ludogen.games.interface import Game

DEFAULT_PORTS = range(8470, 8490)
TOKEN_VARIABLE = "LUDOGEN_DASHBOARD_TOKEN"


class Dashboard:
    """Serves until it is closed. `url` is the page's address, with the token if one is needed."""

    def __init__(self, site: Site, host: str, port: int | None) -> None:
        self._site, token = site, _given_token()
        listener = _listen(host, port)
        bound, self.port = listener.getsockname()[:2]
        self.token = token or (None if is_loopback(bound) else secrets.token_urlsafe(24))
        self.url = _url(host, bound, self.port) + (f"?token={self.token}" if self.token else "")
        app = make_app(site, Guard(self.token, f"ludogen-{self.port}"))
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
    site = Site(folders, address, games)
    with contextlib.ExitStack() as on_failure:
        served = on_failure.enter_context(Dashboard(site, host, port))
        site.part(Catalogue)
        on_failure.pop_all()
    return served


def _given_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE) or None
    if token and not re.fullmatch(r"[A-Za-z0-9_-]{16,256}", token):
        raise InputError(f"{TOKEN_VARIABLE} should be 16 to 256 letters, digits, - and _.")
    return token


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


def _url(host: str, bound: str, port: int) -> str:
    name = bound if is_loopback(bound) else host
    if bound in ("0.0.0.0", "::"):
        name = socket.gethostname()
    return f"http://{f'[{name}]' if ':' in name else name}:{port}/"
