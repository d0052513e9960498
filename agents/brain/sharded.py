"""A brain that grows by rounds: shards take the updates, and games read an unchanging snapshot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ludogen.agents.brain.content import Brain, Summary
from ludogen.agents.brain.experience import Experience
from ludogen.agents.brain.journal import Round
from ludogen.agents.brain.layers import BOARD_BYTES, BUCKETS, Layer, joined
from ludogen.agents.brain.lookup import Lookup
from ludogen.agents.brain.player import BrainPlayer
from ludogen.agents.brain.shard import Revision, Shard
from ludogen.agents.observing import ObservedWorkers
from ludogen.agents.search.player import LookingPlayer
from ludogen.agents.workers import Handle, Service, ServiceLostError, Workers
from ludogen.games.core.errors import LudogenError

_WORKERS_PER_SHARD = 32
_MOST_ATTEMPTS = 5


@dataclass(frozen=True)
class Snapshot:
    """The brain as a round finds it. It is a few references, however large the brain."""

    layers: tuple[Handle[Layer], ...]

    def lookup(self) -> Lookup:
        return Lookup([layer.get() for layer in self.layers])


@dataclass(frozen=True)
class BrainAdapter:
    """Makes players consult a snapshot."""

    snapshot: Snapshot
    margin: float
    weight: float

    def __call__(self, plain: LookingPlayer) -> BrainPlayer:
        return BrainPlayer.of(plain, self.snapshot.lookup(), self.margin, self.weight)


def shared_bytes(max_boards: int) -> int:
    """The room for a full brain's layers, and for new bases while the old are still being read."""
    return 3 * BOARD_BYTES * max_boards


class _KeptShard(Shard):
    def take_over(self, buckets: range, snapshot: Snapshot, summary: Summary) -> None:
        self.load(buckets, summary.max_boards, snapshot.lookup().layers, summary.rounds)


@dataclass
class _Part:
    """One shard, and its published layers, from which a new one takes over if it is lost."""

    buckets: range
    shard: Service
    layers: list[Handle[Layer]]
    sizes: list[int] = field(default_factory=list)


class ShardedBrain:
    def __init__(self, brain: Brain, workers: Workers, shards: int | None = None) -> None:
        self.summary, self._workers, self._parts = brain.summary, workers, []
        count = shards or min(BUCKETS, max(2, workers.size // _WORKERS_PER_SHARD))
        edges = [BUCKETS * index // count for index in range(count + 1)]
        for index, (start, stop) in enumerate(pairwise(edges)):
            part = _Part(range(start, stop), workers.keep(f"brain-{index}", _KeptShard), [])
            own = brain.boards.within(part.buckets)
            self._publish(part, 0, own, own.size)
            self._parts.append(part)

    def snapshot(self) -> Snapshot:
        return Snapshot(tuple(layer for part in self._parts for layer in part.layers))

    def observing(self, workers: Workers) -> ObservedWorkers[Experience]:
        """Workers whose `summaries` are for `learn`."""
        return ObservedWorkers(workers, Experience.of_batch, Experience.total)

    def learn(self, experiences: Sequence[Experience]) -> Round:
        """Take in one round's games. The result is for the journal."""
        number = self.summary.rounds + 1
        batches = [[one.changes.within(p.buckets) for one in experiences] for p in self._parts]
        revisions = self._apply(number, batches)
        for part, revision in zip(self._parts, revisions, strict=True):
            self._publish(part, revision.kept, revision.top, revision.boards)
        self.summary = self.summary.after(experiences, revisions)
        game_hashes = np.concatenate(
            [np.zeros(0, np.int64), *(one.game_hashes for one in experiences)]
        )
        delta = joined(revision.delta for revision in revisions)
        return Round(self.summary, delta, game_hashes, self.snapshot().lookup)

    def _apply(self, number: int, batches: Sequence[Sequence[Layer]]) -> list[Revision]:
        """All shards work at once. One that is new or was lost is loaded, and asked again."""
        done: dict[int, Revision] = {}
        for attempt in range(_MOST_ATTEMPTS + 1):
            waiting = {index: part for index, part in enumerate(self._parts) if index not in done}
            if attempt:
                self._load(waiting.values())
            answers = {
                index: part.shard.submit("apply", number, batches[index])
                for index, part in waiting.items()
            }
            done |= {index: got for index, answer in answers.items() if (got := _got(answer))}
            if len(done) == len(self._parts):
                return [done[index] for index in range(len(done))]
        raise LudogenError(
            f"A brain shard died {_MOST_ATTEMPTS} times in one round. If its node is short of "
            "memory, resume with more shards."
        )

    def _load(self, parts: Iterable[_Part]) -> None:
        loading = [
            one.shard.submit("take_over", one.buckets, Snapshot(tuple(one.layers)), self.summary)
            for one in parts
        ]
        for answer in loading:
            _got(answer)

    def _publish(self, part: _Part, kept: int, top: Layer, boards: int) -> None:
        part.layers = [*part.layers[:kept], self._workers.share(top)]
        part.sizes = [*part.sizes[:kept], top.nbytes]
        part.shard.figures.update(boards=boards, bytes=sum(part.sizes))


def _got(answer: Handle[Revision | None]) -> Revision | None:
    try:
        return answer.get()
    except ServiceLostError:
        return None
