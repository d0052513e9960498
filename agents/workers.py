"""How an experiment gets its games played, without knowing where."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Protocol, TypeVar

from ludogen.agents.arena.play import Context

R = TypeVar("R")
V = TypeVar("V", covariant=True)
Job = Callable[[Context], R]
"""A piece of work that can be pickled. It may be run twice, so it must only return its result."""


START_SECONDS = 8
"""About how long Ray's workers take to start. What one core does sooner is done without them."""


JOB_SECONDS = 0.4
"""How long a job should take, so that handing it out costs little beside running it."""

_LONGEST_TRIAL_SECONDS = 2
_MOST_GROWTH = 32


@dataclass(frozen=True)
class Work(Generic[R]):
    """Numbered units, such as deals or individuals, that can be cut into jobs anywhere.

    The cuts follow the clock and the number of workers, so no result may depend on them.
    """

    kind: str
    """A name for the units. Those of one kind take about the same time, which sizes the jobs."""

    units: range
    job_for: Callable[[range], Job[R]]
    """Makes the job for a part of `units`. It is called in this process, not on a worker."""

    cuts: Iterator[range] | None = None
    """The parts to use, in order, if units differ in cost. Each is taken as a worker falls idle."""

    name: str | None = None
    """Identifies work that is given to `Workers.foresee`. It is unique within the experiment."""

    cores: int = 1
    """The cores that each job could use. Its `Context` says how many it got, all on one node."""

    needs_cores: bool = False
    """Whether each job must have its `cores` to itself from the start, as a game on a clock must.

    It then gets fewer only if no node has so many. Otherwise a job takes what it can get.
    """


class ServiceLostError(Exception):
    """A service died with all that it held. The next call reaches a new one."""


class Handle(Protocol[V]):
    """A picklable stand-in for a value that may be elsewhere, or still to come."""

    def get(self) -> V:
        """Return the value, waiting for it if need be."""


class Service(Protocol):
    """An object that lives beside the workers for as long as the experiment runs."""

    figures: dict[str, float]
    """Numbers about the service that its owner wants shown on the dashboard."""

    def submit(self, method: str, *arguments: Any) -> Handle[Any]:
        """Call a method of the object without waiting, and return a handle to the result.

        The handle's `get` raises `ServiceLostError` if the service has died.
        """


class Workers(Protocol):
    """Runs an experiment's jobs: `LocalWorkers` in this process, and the cluster's pool on Ray.

    Code that uses it must get the same results from both, however the work is cut.
    """

    @property
    def size(self) -> int:
        """About how many jobs can run at once. It changes as machines come and go."""

    def wait_until_ready(self) -> None:
        """Wait until jobs can start at once, so that a timing need not include the start-up."""

    def map(self, work: Work[R]) -> Iterator[R]:
        """Cut the work into jobs, run them, and yield each job's result in the order of the units.

        Each job is called with its worker's `Context`. One that is lost with its worker is run
        again, and an error that one raises is raised here. The caller may stop early.
        """

    def foresee(self, work: Work[Any]) -> None:
        """Announce work that `map` will be given later, so that idle workers may start on it.

        The two are matched by `Work.name`. This is only a hint, and changes no result.
        """

    def start_afresh(self) -> None:
        """Forget all foreseen work and all timings, before a run that is unrelated to the last."""

    def fan_out(self, work: Work[R]) -> Iterator[R]:
        """Like `map`, for the parts of one slow decision.

        They run on the CPU, and no core stays reserved once they are done.
        """

    def share(self, value: R) -> Handle[R]:
        """Return a handle to a large value, which jobs can carry in its place.

        Each node holds one copy, whose arrays are read-only.
        """

    def keep(self, name: str, factory: Callable[[], object]) -> Service:
        """Start a service of this name, whose object `factory` makes, and return it.

        If the service dies, `factory` makes a new object, which knows nothing of the old one.
        """

    def tell(self, note: str) -> None:
        """Show the user a note, unless the same one has been shown already."""


class JobSizer:
    """Sizes jobs so that handing one out costs little beside running it."""

    def __init__(self) -> None:
        self._sizes: dict[str, int] = {}
        self._trends: dict[str, _Trend] = {}

    def cut(self, work: Work[R], workers: int) -> Iterator[range]:
        """Yield the parts of the work for so many workers, each sized by the latest timings."""
        if work.cuts is not None:
            yield from work.cuts
            return
        fair_share, start = math.ceil(len(work.units) / workers), 0
        while start < len(work.units):
            # Equal jobs, a whole number for each worker, so that all finish together.
            size = math.ceil(fair_share / math.ceil(fair_share / self.size(work.kind)))
            yield work.units[start : start + size]
            start += size

    def size(self, kind: str, guess: int = 1) -> int:
        """Return how many units make a job, or `guess` for a kind that has not been timed."""
        return self._sizes.get(kind, guess)

    def jobs_in(self, work: Work[R]) -> int:
        """Return how many workers the work could keep busy."""
        return math.ceil(len(work.units) / self.size(work.kind, len(work.units) or 1))

    def observe(self, kind: str, units: int, seconds: float) -> None:
        """Take note that a job of so many units took so long."""
        trend = self._trends.setdefault(kind, _Trend())
        trend.note(units, seconds)
        fitting = int(units * JOB_SECONDS / max(seconds, 1e-6))
        self._sizes[kind] = max(trend.efficient, min(fitting, _MOST_GROWTH * units))


@dataclass
class _Trend:
    """Finds the size past which a larger job is no more efficient.

    Games in lockstep take as many Python steps however few they are. So where games are long, even
    the smallest job is slow, and a larger one hardly slower.
    """

    efficient: int = 1
    _units: int = 0
    _seconds_each: float = math.inf

    def note(self, units: int, seconds: float) -> None:
        if units < 2 * self._units:
            return
        if seconds / units < 0.8 * self._seconds_each:
            self._units, self._seconds_each = units, seconds / units
            self.efficient = 3 * units if seconds < _LONGEST_TRIAL_SECONDS else units
        else:
            self.efficient, self._seconds_each = max(1, self._units), 0


@dataclass(frozen=True)
class _LocalHandle(Generic[R]):
    value: R

    def get(self) -> R:
        return self.value


class _LocalService:
    def __init__(self, served: object) -> None:
        self._served = served
        self.figures: dict[str, float] = {}

    def submit(self, method: str, *arguments: Any) -> Handle[Any]:
        return _LocalHandle(getattr(self._served, method)(*arguments))


class LocalWorkers:
    """The `Workers` that run every job in this process, in `context`. `notify` gets the notes."""

    size = 1

    def __init__(
        self, context: Context | None = None, notify: Callable[[str], None] = lambda note: None
    ) -> None:
        self._context, self._sizer = context or Context(), JobSizer()
        self._notify_once = cache(notify)

    def map(self, work: Work[R]) -> Iterator[R]:
        for units in self._sizer.cut(work, workers=1):
            started = time.perf_counter()
            result = work.job_for(units)(self._context)
            self._sizer.observe(work.kind, len(units), time.perf_counter() - started)
            yield result

    def fan_out(self, work: Work[R]) -> Iterator[R]:
        return self.map(work)

    def foresee(self, work: Work[Any]) -> None:
        pass

    def start_afresh(self) -> None:
        self._sizer = JobSizer()

    def wait_until_ready(self) -> None:
        pass

    def tell(self, note: str) -> None:
        self._notify_once(note)

    def share(self, value: R) -> Handle[R]:
        return _LocalHandle(value)

    def keep(self, name: str, factory: Callable[[], object]) -> Service:
        return _LocalService(factory())
