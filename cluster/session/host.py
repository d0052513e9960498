"""The machine that holds the runs' folders: this one, or a cluster's head."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from ludogen.agents.players.spec import distant_folders
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.start import is_in_session, ray_session
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.files import expand_home

if TYPE_CHECKING:
    from ludogen.cluster.session.head_files import HeadFiles

P = ParamSpec("P")
R = TypeVar("R")

_current: ContextVar["Host | None"] = ContextVar("host", default=None)


class Host:
    """Runs functions on the machine that holds the runs. Several threads may share it.

    It connects only at its first use, so that bad input is reported before any wait.
    """

    def __init__(self, placement: Placement, exits: contextlib.ExitStack) -> None:
        self.address = placement.cluster_address()
        self._placement, self._exits = placement, exits
        self._connecting = threading.Lock()
        self._is_known = False
        self._head_files: HeadFiles | None = None

    @property
    def is_local(self) -> bool:
        """Whether the runs are on this machine."""
        return self._connected() is None

    @property
    def is_cluster(self) -> bool:
        """Whether there is a Ray that outlasts this process."""
        return not self.is_local or self.address is not None

    def call(self, function: Callable[P, R], *arguments: P.args, **named: P.kwargs) -> R:
        """Call a function on the host, where relative paths start from the runs' root folder."""
        if head_files := self._connected():
            return head_files.call(function, *arguments, **named)
        return function(*arguments, **named)

    def has_run(self, path: str) -> bool:
        """Return whether the host is another machine, and has a run at this path."""
        return not self.is_local and self.call(_has_run, path)

    def _connected(self) -> "HeadFiles | None":
        with self._connecting:
            if not self._is_known and (self.address or is_in_session()):
                self._exits.enter_context(ray_session(self._placement))
                from ludogen.cluster.session.head_files import HeadFiles
                from ludogen.cluster.session.node_labels import is_on_head

                if not is_on_head():
                    self._head_files = self._exits.enter_context(contextlib.closing(HeadFiles()))
            self._is_known = True
            return self._head_files


@contextlib.contextmanager
def open_host(address: str | None) -> Iterator[Host]:
    """Yield the host for a Ray address. A block inside another shares its connection.

    Within the block, a run's folder that is named as a player is looked for on the host too.
    """
    placement, outer = Placement.given(address, None, None), _current.get()
    if outer and (address is None or placement.cluster_address() in (None, outer.address)):
        yield outer
        return
    with contextlib.ExitStack() as exits:
        host = Host(placement, exits)
        exits.callback(_current.reset, _current.set(host))
        exits.callback(distant_folders.reset, distant_folders.set(host))
        yield host


def _has_run(path: str) -> bool:
    with contextlib.suppress(OSError):
        return RunFolder(expand_home(path)).database.is_file()
    return False
