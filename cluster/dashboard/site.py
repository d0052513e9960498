"""What one dashboard serves: its runs and games, and the state that it keeps between requests."""

import contextlib
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import PurePath
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

from ludogen.agents.analysis.review import ReviewedMove
from ludogen.agents.players.entrant import Entrant
from ludogen.cluster.dashboard.network import Network
from ludogen.cluster.dashboard.open_games import OpenGames
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.cluster.driver.finding import run_folders
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import open_run
from ludogen.games import Array
from ludogen.games.core.errors import InputError, LudogenError, naming, shown
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.spec import parse_spec
from ludogen.games.interface import Game
from ludogen.games.registry import identity_of, restore_game

K = TypeVar("K")
V = TypeVar("V")
R = TypeVar("R")

GenomeKey = tuple[str, float, int]
"""A run's name and fingerprint, and the id of one of its individuals."""

_MAX_NETWORKS, _MAX_REVIEWS, _MAX_GAMES, _MAX_GENOME_BYTES = 16, 16, 32, 128 * MEBIBYTE
# Even a tiny genome counts for this much of the cache, which bounds their number.
_MIN_GENOME_BYTES = 16 * 1024
# The pause between searches for new runs is this many times the length of the last search.
_PAUSE_FACTOR, _MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 20, 1, 30


class Site:
    """The runs that a dashboard may read, wherever they are. A request picks one by its name."""

    def __init__(self, folders: Sequence[str], address: str | None, games: Sequence[Game]) -> None:
        """Find the runs under `folders`, on the cluster at `address` or else on this machine."""
        self.address = address
        self.games = tuple(games)
        """The user's own games that the command line named."""

        self.open_games = OpenGames()
        self.networks = SharedCache[str, Network](_MAX_NETWORKS)
        """The networks that were viewed last, by a hash of each."""

        self.genomes = SharedCache[GenomeKey, Array](_MAX_GENOME_BYTES, _cached_size)
        """Genomes that a page links to. A live run may drop one before its link is clicked."""

        self.reviews = SharedCache[str, tuple[Entrant, list[ReviewedMove]]](_MAX_REVIEWS)
        """By a game's record: its reviewer, and the moves that have been reviewed so far."""

        self._games_in_use = SharedCache[Game, Game](_MAX_GAMES)
        self._roots: Sequence[str | None] = tuple(folders) or (None,)
        self._connection, self._searching = _Connection(address), threading.Lock()
        try:
            self._search(must_exist=True)
        except BaseException:
            self.close()
            raise

    def runs(self) -> dict[str, RunFolder]:
        """Return the runs by name. The folders are searched again now and then for new ones."""
        with self._searching:
            if time.monotonic() >= self._next_search:
                self._search(must_exist=False)
        return self._runs

    def folder(self, given: Arguments) -> RunFolder:
        """Return the folder of the `run` that a request names."""
        return self.folder_named(given.text("run"))

    def folder_named(self, name: str) -> RunFolder:
        """Return the folder of one of `runs`, or of a run inside one, as a study's runs are."""
        if found := self._runs.get(name) or self.runs().get(name):
            return found
        outer = self._runs.get(str(PurePath(name).parent))
        for inner in self.call(_inner_runs, outer) if outer else ():
            if str(inner.path) == name:
                return inner
        raise InputError(f"This dashboard was given no run {shown(name)}.")

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """Call a function on the machine that holds the runs."""
        return self._connection.use(lambda host: host.call(function, *arguments))

    def read(
        self, given: Arguments, kind: type[Reader], read: Callable[..., R], *arguments: Any
    ) -> R:
        """Return `read(reader, *arguments)`, for a snapshot of the `run` that a request names."""
        return self.call(kind.apply, self.folder(given), read, *arguments)

    def restore_game(
        self, identity: Mapping[str, Any], purpose: str, may_be_edited: bool = False
    ) -> Game:
        """Return the game that a run or a record stored. `purpose` completes "Cannot ...".

        A user's game must be one of `games`, and unless it `may_be_edited` the same edition. No
        file is read, so stored data cannot run code.
        """
        with naming(f"Cannot {purpose}"):
            for game in self.games if identity.get("origin") == "file" else ():
                name, options = parse_spec(identity["spec"])
                is_same = identity.get("hash", "") == identity_of(game).get("hash")
                if is_same or (may_be_edited and name == game.name):
                    return self._kept(game.checked(options, f"Game {game.name}"))
            return self._kept(restore_game(identity))

    def _kept(self, game: Game) -> Game:
        """Return an equal game that is in use, since a user's game is slow to survey afresh."""
        kept = self._games_in_use.get(game) or game
        self._games_in_use.update({kept: kept})
        return kept

    def close(self) -> None:
        """Disconnect from the cluster, if there is one."""
        self._connection.close()

    def _search(self, must_exist: bool) -> None:
        started = time.monotonic()
        found: dict[str, RunFolder] = {}
        for root in self._roots:
            with contextlib.nullcontext() if must_exist else contextlib.suppress(InputError):
                paths = self._connection.use(partial(run_folders, folder=root))
                found |= {str(path): RunFolder(path) for path in paths}
        pause = max(_MIN_PAUSE_SECONDS, _PAUSE_FACTOR * (time.monotonic() - started))
        self._runs, self._next_search = found, time.monotonic() + min(pause, _MAX_PAUSE_SECONDS)


def _inner_runs(folder: RunFolder) -> list[RunFolder]:
    with open_run(folder) as reader:
        return reader.inner_runs()


class SharedCache(Generic[K, V]):
    """A cache for several threads, which drops the entries that were used least recently."""

    def __init__(self, capacity: int, size_of: Callable[[V], int] | None = None) -> None:
        self._entries: LRUCache[K, V] = LRUCache(capacity, size_of)
        self._lock = threading.Lock()

    def keys(self) -> set[K]:
        """Return the keys of the present entries."""
        with self._lock:
            return set(self._entries)

    def get(self, key: K) -> V | None:
        """Return an entry, or `None` if it is not cached."""
        with self._lock:
            return self._entries.get(key)

    def update(self, entries: Mapping[K, V]) -> None:
        """Add or replace entries."""
        with self._lock:
            self._entries.update(entries)


def _cached_size(genome: Array) -> int:
    return min(_MAX_GENOME_BYTES, max(_MIN_GENOME_BYTES, genome.nbytes))


class _Connection:
    """The connection to the machine that holds the runs, which is made again if it breaks."""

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
                host.call(bool)  # A host connects at its first call.
            except LudogenError:
                self._exits.close()
                raise
            self._host = host
        return self._host

    def _disconnect(self, broken: Host) -> None:
        if self._host is broken:
            self._host = None
            self._exits.close()
