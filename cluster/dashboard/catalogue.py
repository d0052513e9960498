"""The runs that a dashboard may read. A request can only pick one of them by its name."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from ludogen.cluster.dashboard.routes import Arguments
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.driver.finding import run_folders
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.databases import only_watching
from ludogen.games.core.errors import InputError, LudogenError, shown

R = TypeVar("R")

_SEARCH_SECONDS, _SEARCH_SHARE = 1, 0.05


class Catalogue:
    def __init__(self, site: Site) -> None:
        self._roots: tuple[str | None, ...] = site.folders or (None,)
        self._link, self._searching = _Link(site.address), threading.Lock()
        self._runs: dict[str, RunFolder] = {}
        self._next_search = 0.0
        try:
            self._search(must_exist=True)
        except BaseException:
            self.close()
            raise

    def runs(self) -> dict[str, RunFolder]:
        """By name. The folders are searched again now and then, since runs come and go."""
        with self._searching:
            if time.monotonic() >= self._next_search:
                self._search(must_exist=False)
        return self._runs

    def folder(self, given: Arguments) -> RunFolder:
        name = given.text("run")
        if found := self._runs.get(name) or self.runs().get(name):
            return found
        raise InputError(f"This dashboard was given no run {shown(name)}.")

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """Run a function on the machine that holds the runs. It leaves no file among them."""
        return self._link.use(lambda host: host.call(only_watching, function, *arguments))

    def read(
        self, given: Arguments, kind: type[Reader], read: Callable[..., R], *arguments: Any
    ) -> R:
        """Apply a function to the reader of the run that a request names, at one moment."""
        return self.call(kind.apply, self.folder(given), read, *arguments)

    def close(self) -> None:
        self._link.close()

    def _search(self, must_exist: bool) -> None:
        started = time.monotonic()
        found: dict[str, RunFolder] = {}
        for root in self._roots:
            with contextlib.nullcontext() if must_exist else contextlib.suppress(InputError):
                paths = self._link.use(partial(run_folders, folder=root))
                found |= {str(path): RunFolder(path) for path in paths}
        pause = max(_SEARCH_SECONDS, (time.monotonic() - started) / _SEARCH_SHARE)
        self._runs, self._next_search = found, time.monotonic() + min(pause, 30)


class _Link:
    """The connection to the runs' machine, which is made anew after it has broken."""

    def __init__(self, address: str | None) -> None:
        self._placement = Placement.given(address, None, None)
        self._exits = contextlib.ExitStack()
        self._host: Host | None = None
        # A Ray session must end in the thread in which it began.
        self._thread = ThreadPoolExecutor(1, "dashboard-link")

    def use(self, action: Callable[[Host], R]) -> R:
        host = self._host or self._thread.submit(self._connect).result()
        try:
            return action(host)
        except LudogenError as error:
            if not isinstance(error, InputError):
                self._thread.submit(self._disconnect, host)
            raise

    def close(self) -> None:
        self._thread.submit(self._exits.close)
        self._thread.shutdown()

    def _connect(self) -> Host:
        if self._host is None:
            host = Host(self._placement, self._exits)
            try:
                host.call(bool)
            except LudogenError:
                self._exits.close()
                raise
            self._host = host
        return self._host

    def _disconnect(self, broken: Host) -> None:
        if self._host is broken:
            self._host = None
            self._exits.close()
