"""An actor on the head that handles the runs' files for a command elsewhere."""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray

from ludogen.cluster.session.join import naming_lost_link
from ludogen.cluster.session.node_labels import head_node, on_node
from ludogen.cluster.session.version_check import build_finder, objection_to
from ludogen.games.core.errors import InputError

ROOT_VARIABLE = "LUDOGEN_ROOT"
_THREADS = 4


def _server_class() -> type:
    """Return the actor's class. Ray sends a nested class whole, so any Ludogen can run it."""

    class FileServer:
        def call(self, function: Callable[..., Any], arguments: Any, named: Any) -> Any:
            try:
                return function(*arguments, **named), None
            except Exception as error:
                # Ray would wrap a raised error in one of its own.
                return None, error

    return FileServer


class HeadFiles:
    """Runs functions on the head, through an actor that is replaced if it dies."""

    def __init__(self) -> None:
        self._replacing = threading.Lock()
        with naming_lost_link():
            self._server = self._start_server()

    def call(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        """Call a function on the head, and return its result or raise its error."""
        server = self._server
        with naming_lost_link():
            try:
                return _answer(server, function, *arguments, **named)
            except ray.exceptions.RayActorError:
                with self._replacing:
                    if self._server is server:
                        self._server = self._start_server()
                return _answer(self._server, function, *arguments, **named)

    def close(self) -> None:
        """End the actor, if the cluster can still be reached."""
        with contextlib.suppress(Exception):
            ray.kill(self._server)

    def _start_server(self) -> Any:
        options = {**on_node(head_node()), "max_concurrency": _THREADS}
        server = ray.remote(_server_class()).options(**options).remote()
        if objection := objection_to("The cluster's head", _answer(server, build_finder())):
            ray.kill(server)
            raise InputError(objection)
        _answer(server, _enter_root)
        return server


def _answer(server: Any, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    value, error = ray.get(server.call.remote(function, arguments, named))
    if error is not None:
        raise error
    return value


def _enter_root() -> None:
    root = Path(os.environ.get(ROOT_VARIABLE) or Path.home())
    root.mkdir(parents=True, exist_ok=True)
    os.chdir(root)
