"""The clerk: an actor on the head that handles the runs' files for a command elsewhere."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ray

from ludogen.cluster.runtime.build import build_finder, objection_to
from ludogen.games.errors import InputError, LudogenError

ROOT_VARIABLE = "LUDOGEN_ROOT"
NODE_LABEL = "ray.io/node-id"
_HEAD_RESOURCE = "node:__internal_head__"
_THREADS = 4


class LinkLostError(LudogenError):
    pass


def on_node(node: str) -> dict[str, Any]:
    """The options that pin a service actor to a node, where it takes no core from the games."""
    return {"num_cpus": 0, "label_selector": {NODE_LABEL: node}}


def head_node() -> str:
    nodes = ray.nodes()
    return next(n["NodeID"] for n in nodes if n["Alive"] and _HEAD_RESOURCE in n["Resources"])


def is_on_head() -> bool:
    if ray.util.client.ray.is_connected():
        return False
    return bool(ray.get_runtime_context().get_node_id() == head_node())


@contextlib.contextmanager
def naming_lost_link() -> Iterator[None]:
    try:
        yield
    except ConnectionError as error:
        raise LinkLostError(f"The connection to the cluster was lost: {error}") from None


def _desk_class() -> type:
    """Being nested, the class travels whole, so it can report a head with another Ludogen."""

    class Desk:
        def call(self, function: Callable[..., Any], arguments: Any, named: Any) -> Any:
            try:
                return function(*arguments, **named), None
            except Exception as error:
                # Returned, not raised, so that it arrives as itself.
                return None, error

    return Desk


class Clerk:
    """The command's side. One clerk that was killed is replaced."""

    def __init__(self) -> None:
        self._replacing = threading.Lock()
        with naming_lost_link():
            self._desk = self._open_desk()

    def call(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        desk = self._desk
        with naming_lost_link():
            try:
                return _answer(desk, function, *arguments, **named)
            except ray.exceptions.RayActorError:
                with self._replacing:
                    if self._desk is desk:
                        self._desk = self._open_desk()
                return _answer(self._desk, function, *arguments, **named)

    def close(self) -> None:
        with contextlib.suppress(Exception):
            ray.kill(self._desk)

    def _open_desk(self) -> Any:
        options = {**on_node(head_node()), "max_concurrency": _THREADS}
        desk = ray.remote(_desk_class()).options(**options).remote()
        if objection := objection_to("The cluster's head", _answer(desk, build_finder())):
            ray.kill(desk)
            raise InputError(objection)
        _answer(desk, _enter_root)
        return desk


def _answer(desk: Any, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    value, error = ray.get(desk.call.remote(function, arguments, named))
    if error is not None:
        raise error
    return value


def _enter_root() -> None:
    root = Path(os.environ.get(ROOT_VARIABLE) or Path.home())
    root.mkdir(parents=True, exist_ok=True)
    os.chdir(root)
