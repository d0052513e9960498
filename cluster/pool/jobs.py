"""One piece of work under way: its parts, who has them, and which are late."""

import statistics
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic

from ludogen.agents.workers import R, Work
from ludogen.cluster.pool.executors import Executor, Slot

_MOST_COPIES = 3
# A job is late after this multiple of the usual time, plus these seconds. A copy on the same node
# would be no faster, so one is made there only when the first process seems to hang.
_LATE_ELSEWHERE, _LATE_BESIDE = (2, 0.5), (20, 30)

Timings = deque[tuple[int, float]]
"""The units and seconds of the latest jobs of one kind."""


@dataclass(eq=False)
class Part:
    """A range of the work's units, which makes one job. Several slots may be running it."""

    index: int
    units: range
    failures: int = 0
    """The failures that may be the job's own fault. The loss of a machine does not count."""

    failed_on: set[str | None] = field(default_factory=set)
    calls: list["Call"] = field(default_factory=list)
    unwanted_since: float | None = None


@dataclass(eq=False)
class Call:
    """One attempt at a part, in one slot."""

    queue: "JobQueue[Any]"
    part: Part
    executor: Executor
    slot: Slot
    started: float = field(default_factory=time.monotonic)


class JobQueue(Generic[R]):
    """Cuts one piece of work into parts, and gives their results back in order."""

    def __init__(self, work: Work[R], cuts: Iterator[range], timings: Timings) -> None:
        self.work, self.timings, self._cuts = work, timings, cuts
        self._uncut, self._made, self._delivered = len(work.units), 0, 0
        self._open: dict[int, Part] = {}
        self._lost: deque[Part] = deque()
        self._results: dict[int, R] = {}

    @property
    def is_done(self) -> bool:
        return not self._uncut and self._delivered == self._made

    @property
    def has_result(self) -> bool:
        """Whether the next result in order has arrived."""
        return self._delivered in self._results

    def deliver(self) -> R:
        """Remove and return the next result."""
        self._delivered += 1
        return self._results.pop(self._delivered - 1)

    def next_part(self, most_ahead: int) -> Part | None:
        """Cut a new part, unless none is left or `most_ahead` parts are not yet delivered."""
        if not self._uncut or self._made - self._delivered >= most_ahead:
            return None
        part = self._open[self._made] = Part(self._made, next(self._cuts))
        self._uncut, self._made = self._uncut - len(part.units), self._made + 1
        return part

    def retries_due(self, executor: Executor) -> Iterator[tuple[Part, Slot]]:
        """Yield lost parts, each with an idle slot for it. Issue each before taking the next."""
        for _ in range(len(self._lost) if executor.idle else 0):
            part = self._lost.popleft()
            if slot := executor.idle_slot_avoiding(part.failed_on):
                yield part, slot
            else:
                self._lost.append(part)

    def copies_due(self, idle: list[Slot]) -> Iterator[tuple[Part, Slot]]:
        """Yield late parts, each with a slot that might overtake. Issue each before the next."""
        if not (idle and self.timings):
            return
        units, seconds = (statistics.median(column) for column in zip(*self.timings, strict=True))
        for part in self._open.values():
            if idle and 0 < len(part.calls) < _MOST_COPIES:
                usual = seconds * max(1, len(part.units) / units)
                if slot := _overtaker(part, usual, idle):
                    yield part, slot

    def finish(self, call: Call, result: R) -> None:
        """Keep a part's first result, and mark the slots that it overtook as slow."""
        part = self._open.pop(call.part.index)
        self._results[part.index], part.unwanted_since = result, time.monotonic()
        call.slot.is_slow = False
        for other in part.calls:
            other.slot.is_slow |= other.started <= call.started

    def lose(self, call: Call, is_blamed: bool) -> None:
        """Note that a call failed. Its part is due again, unless another slot is running it."""
        part = call.part
        part.failures += is_blamed
        part.failed_on.add(call.slot.node)
        if not part.calls:
            self._lost.append(part)

    def abandon(self) -> None:
        """Mark every part that is under way as no longer wanted."""
        for part in self._open.values():
            part.unwanted_since = time.monotonic()


def _overtaker(part: Part, usual: float, idle: list[Slot]) -> Slot | None:
    waited = time.monotonic() - part.calls[-1].started
    if waited > _LATE_BESIDE[0] * usual + _LATE_BESIDE[1]:
        return idle[-1]
    is_late = waited > _LATE_ELSEWHERE[0] * usual + _LATE_ELSEWHERE[1]
    if is_late or all(call.slot.is_slow for call in part.calls):
        taken = {call.slot.node for call in part.calls}
        fit = (slot for slot in reversed(idle) if is_late or not slot.is_slow)
        return next((slot for slot in fit if slot.node not in taken), None)
    return None
