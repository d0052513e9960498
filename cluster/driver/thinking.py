"""Thinking about one position at a time: here if that is quick, and otherwise on Ray."""

import contextlib
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

from ludogen.agents.analysis.opinion import Thinker
from ludogen.agents.analysis.parallel import BRIEF_SECONDS, Question, spread
from ludogen.agents.arena.player import Player
from ludogen.agents.players.engines.process import stop_engines
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.workers import START_SECONDS, LocalWorkers
from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.session.host import open_host
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.start import is_in_session, ray_session
from ludogen.games import Array, Position

if TYPE_CHECKING:
    from ludogen.cluster.pool.pool import Pool

# Each thinker's pool and its untold notes. They live on the cluster's head, close to the tasks.
_pools: dict[str, tuple["Pool", list[str]]] = {}


class ClusterThinker(Thinker):
    """A `Thinker` that spreads slow decisions over the cores of this machine or of a cluster.

    Use it in a `with` block, for any players, games and threads. It starts Ray at the first
    decision that is worth it, and keeps Ray until the block ends.
    """

    def __init__(
        self, address: str | None = None, workers: int | None = None, on_note: Notify = log_note
    ) -> None:
        self._placement, self._note = Placement.given(address, workers, "cpu"), on_note
        is_embedded = self._placement.cluster_address() is None
        if is_embedded:
            self._placement.check_fits_this_machine()
        cores = Capacity.here().actors if workers is None else workers
        self._is_alone = is_embedded and cores <= 1
        # Seconds to think alone. Slow moves use them up, since together they may be worth Ray.
        self._patience: float = START_SECONDS if is_embedded and workers is None else 0
        self._exits, self._asking = contextlib.ExitStack(), threading.Lock()
        self._pool_name: str | None = None
        self._has_thought = False
        self._told: set[str] = set()

    def __enter__(self) -> Self:
        self._exits.callback(stop_engines)
        self._host = self._exits.enter_context(open_host(self._placement.host_address))
        self._starter = self._exits.enter_context(ThreadPoolExecutor(1))
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @contextlib.contextmanager
    def _thinking(self, entrant: Entrant, position: Position) -> Iterator[Player]:
        for note in entrant.notes:
            if note not in self._told:
                self._told.add(note)
                self._note(note)
        patience = BRIEF_SECONDS if is_in_session() else max(BRIEF_SECONDS, self._patience)
        player = spread(entrant, position.game, self._hand_out, patience)
        started = time.thread_time()
        yield player
        spent = time.thread_time() - started
        # The first move's time may have gone on compiling.
        if spent > BRIEF_SECONDS and self._has_thought:
            self._patience -= spent
        self._has_thought = True

    def _hand_out(self, question: Question) -> Array:
        if self._is_alone:
            # The work is still cut into parts, since Ctrl-C cannot interrupt a kernel.
            return question.answer(LocalWorkers())
        with self._asking:
            self._pool_name = self._pool_name or self._connect(question.entrant)
            placement = self._placement.pinned()
            tell = self._note if self._host.is_local else None
            values, notes = self._host.call(_answer, self._pool_name, placement, question, tell)
        for note in notes:
            self._note(note)
        return values

    def _connect(self, entrant: Entrant) -> str:
        """Join or start Ray, and return a new name for this thinker's pool."""
        if not (self._host.is_cluster or is_in_session()):
            self._note("Starting Ray, to think on several cores.")
            session = ray_session(self._placement, sum(map(len, entrant.large_files().values())))
            if threading.current_thread() is threading.main_thread():
                self._exits.enter_context(session)
            else:
                # Ray's processes die with the thread that started them.
                self._starter.submit(self._exits.enter_context, session).result()
        name = secrets.token_hex(8)
        # A pool on a distant head ends with the actor that holds it.
        if self._host.is_local:
            self._exits.callback(_close_pool, name)
        return name


def _answer(
    name: str, placement: Placement, question: Question, tell: Notify | None
) -> tuple[Array, list[str]]:
    """Without `tell`, the pool's notes are returned with the answer."""
    from ludogen.cluster.pool.pool import Pool

    if name not in _pools:
        notes: list[str] = []
        _pools[name] = Pool(placement, _warm_up_nothing, tell or notes.append), notes
    pool, notes = _pools[name]
    try:
        return question.answer(pool), list(notes)
    finally:
        notes.clear()
        # A person may take minutes over the next move, so no machine is asked for meanwhile.
        pool.demand.keep(0)


def _warm_up_nothing() -> None:
    """A pool serves any player, so its tasks load what they need."""


def _close_pool(name: str) -> None:
    if name in _pools:
        _pools.pop(name)[0].close()
