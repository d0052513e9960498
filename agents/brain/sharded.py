"""A brain that grows by rounds: shards take the updates, and games read an unchanging snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.brain.content import Brain, Summary
from ludogen.agents.brain.experience import Experience
from ludogen.agents.brain.journal import BrainRound
from ludogen.agents.brain.layers import BOARD_BYTES, BUCKETS, Layer, Lookup, joined
from ludogen.agents.brain.player import BrainPlayer
from ludogen.agents.brain.shard import Revision, Shard
from ludogen.agents.search.player import LeafPlayer
from ludogen.agents.workers import Handle, Job, R, Service, ServiceLostError, Work, Workers
from ludogen.games.core.errors import LudogenError

_WORKERS_PER_SHARD = 32
_MOST_ATTEMPTS = 5


@dataclass(frozen=True)
class BrainSnapshot:
    """The brain as a round finds it. It holds only a few handles, however large the brain."""

    layers: tuple[Handle[Layer], ...]

    def lookup(self) -> Lookup:
        """Fetch the layers, and return a lookup in them."""
        return Lookup([layer.get() for layer in self.layers])


@dataclass(frozen=True)
class BrainAdapter:
    """Wraps a player in one that consults a snapshot, with this margin and weight."""

    snapshot: BrainSnapshot
    margin: float
    weight: float

    def __call__(self, plain: LeafPlayer) -> BrainPlayer:
        return BrainPlayer.of(plain, self.snapshot.lookup(), self.margin, self.weight)


def shared_bytes(max_boards: int) -> int:
    """Return the shared memory that a full brain needs, with room to write new bases."""
    return 3 * BOARD_BYTES * max_boards


class _ShardService(Shard):
    def take_over(self, buckets: range, snapshot: BrainSnapshot, summary: Summary) -> None:
        self.load(buckets, summary.max_boards, snapshot.lookup().layers, summary.rounds)


@dataclass
class _Part:
    """One shard, and its published layers, from which a new one takes over if it is lost."""

    buckets: range
    shard: Service
    layers: list[Handle[Layer]]
    sizes: list[int] = field(default_factory=list)


class ObservedWorkers:
    """Workers that keep, in `summaries`, the experience of the games of each job of `map`.

    Only a job whose result is delivered counts, so one that ran twice counts once.
    """

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.fan_out, self.share, self.keep = workers.fan_out, workers.share, workers.keep
        self.wait_until_ready, self.tell = workers.wait_until_ready, workers.tell
        self.start_afresh = workers.start_afresh
        self.summaries: list[Experience] = []

    @property
    def size(self) -> int:
        return self._workers.size

    def foresee(self, work: Work[Any]) -> None:
        """Start nothing early, since its games would consult the brain of the round before."""

    def map(self, work: Work[R]) -> Iterator[R]:
        def job_for(part: range) -> Job[Any]:
            return partial(_run_observed, work.job_for(part))

        observed: Work[Any] = replace(work, job_for=job_for)
        for result, experience in self._workers.map(observed):
            self.summaries.append(experience)
            yield result


def _run_observed(job: Job[R], context: Context) -> tuple[R, Experience]:
    seen: list[Experience] = []
    result = job(replace(context, observer=lambda *batch: seen.append(Experience.of_batch(*batch))))
    return result, Experience.total(seen)


class ShardedBrain:
    """A growing brain, whose buckets are divided among services that run beside `workers`.

    For each round, play games that consult `snapshot()` on `observing(workers)`, and then pass
    their summaries to `learn`. The number of `shards` changes no result.
    """

    def __init__(self, brain: Brain, workers: Workers, shards: int | None = None) -> None:
        self.summary, self._workers, self._parts = brain.summary, workers, []
        count = shards or min(BUCKETS, max(2, workers.size // _WORKERS_PER_SHARD))
        edges = [BUCKETS * index // count for index in range(count + 1)]
        for index, (start, stop) in enumerate(pairwise(edges)):
            part = _Part(range(start, stop), workers.keep(f"brain-{index}", _ShardService), [])
            own = brain.boards.within(part.buckets)
            self._publish(part, 0, own, own.size)
            self._parts.append(part)

    def snapshot(self) -> BrainSnapshot:
        """Return the brain as it is now, for the games of the next round."""
        return BrainSnapshot(tuple(layer for part in self._parts for layer in part.layers))

    def observing(self, workers: Workers) -> ObservedWorkers:
        """Return workers that gather, for `learn`, the experience of all their games."""
        return ObservedWorkers(workers)

    def learn(self, experiences: Sequence[Experience]) -> BrainRound:
        """Take in one round's games, and return the round for the journal."""
        number = self.summary.rounds + 1
        changes = [experience.changes for experience in experiences]
        batches = [[layer.within(part.buckets) for layer in changes] for part in self._parts]
        revisions = self._apply(number, batches)
        for part, revision in zip(self._parts, revisions, strict=True):
            self._publish(part, revision.kept, revision.top, revision.boards)
        self.summary = self.summary.after(experiences, revisions)
        game_hashes = np.concatenate(
            [np.zeros(0, np.int64), *(experience.game_hashes for experience in experiences)]
        )
        delta = joined(revision.delta for revision in revisions)
        return BrainRound(self.summary, delta, game_hashes, self.snapshot().lookup)

    def _apply(self, number: int, batches: Sequence[Sequence[Layer]]) -> list[Revision]:
        """Send all shards their changes at once. A new or lost one is loaded, and asked again."""
        done: dict[int, Revision] = {}
        for attempt in range(_MOST_ATTEMPTS + 1):
            waiting = {index: part for index, part in enumerate(self._parts) if index not in done}
            if attempt:
                self._load(waiting.values())
            answers = {
                index: part.shard.submit("apply", number, batches[index])
                for index, part in waiting.items()
            }
            for index, answer in answers.items():
                if revision := _revision_or_none(answer):
                    done[index] = revision
            if len(done) == len(self._parts):
                return [done[index] for index in range(len(done))]
        raise LudogenError(
            f"A brain shard died {_MOST_ATTEMPTS} times in one round. If its node is short of "
            "memory, resume with more shards."
        )

    def _load(self, parts: Iterable[_Part]) -> None:
        loading = [
            part.shard.submit(
                "take_over", part.buckets, BrainSnapshot(tuple(part.layers)), self.summary
            )
            for part in parts
        ]
        for answer in loading:
            _revision_or_none(answer)

    def _publish(self, part: _Part, kept: int, top: Layer, boards: int) -> None:
        part.layers = [*part.layers[:kept], self._workers.share(top)]
        part.sizes = [*part.sizes[:kept], top.nbytes]
        part.shard.figures.update(boards=boards, bytes=sum(part.sizes))


def _revision_or_none(answer: Handle[Revision | None]) -> Revision | None:
    try:
        return answer.get()
    except ServiceLostError:
        return None
