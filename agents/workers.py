"""How an experiment gets its games played, without knowing where."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from ludogen.agents.arena.play import Context

R = TypeVar("R")
V = TypeVar("V", covariant=True)
Job = Callable[[Context], R]
"""A picklable piece of work. It may be run twice, so it must change nothing."""

START_SECONDS = 8
"""About how long other workers take to start. What one core does sooner is done without them."""

JOB_SECONDS = 0.4
_LONGEST_TRIAL_SECONDS = 2
_MOST_GROWTH = 32


@dataclass(frozen=True)
class Work(Generic[R]):
    """Units, such as deals or individuals, that can be cut into jobs anywhere.

    The cuts follow the clock and the number of workers, so no result may depend on them.
    """

    kind: str
    """Units of one kind take about the same time."""

    units: range
    job_for: Callable[[range], Job[R]]
    cuts: Iterator[range] | None = None
    """Its own parts, in order, where units differ in cost. Each is drawn as a worker falls idle."""
    name: str | None = None
    """For work that is foreseen. No other work of the experiment has the same."""


class ServiceLostError(Exception):
    """A service died with all that it held. The next call reaches a new one."""


class Handle(Protocol[V]):
    """A picklable stand-in for a value that may be elsewhere, or still to come."""

    def get(self) -> V: ...


class Service(Protocol):
    """An object that lives beside the workers for as long as the experiment runs."""

    figures: dict[str, float]
    """What its owner wants shown of it on the dashboard."""

    def submit(self, method: str, *arguments: Any) -> Handle[Any]:
        """Call a method without waiting. The answer's `get` may raise `ServiceLostError`."""


class Workers(Protocol):
    @property
    def size(self) -> int:
        """About how many jobs can run at once. It changes as machines come and go."""

    def wait_until_ready(self) -> None:
        """Get ready for `map`, so that a timing need not include that."""

    def map(self, work: Work[R]) -> Iterator[R]:
        """The jobs' results, in the order of their units. The caller may stop early."""

    def foresee(self, work: Work[Any]) -> None:
        """Say that `map` will be given work of this name, so that idle workers may start on it."""

    def fan_out(self, work: Work[R]) -> Iterator[R]:
        """As `map`, for the parts of one large decision: on the CPU, holding no core afterwards."""

    def share(self, value: R) -> Handle[R]:
        """For a large value that many jobs read. A node holds one copy, with read-only arrays."""

    def keep(self, name: str, factory: Callable[[], object]) -> Service: ...

    def tell(self, note: str) -> None:
        """Tell the user something about these workers, once."""


class Pace:
    """Sizes jobs so that handing one out costs little beside running it."""

    def __init__(self) -> None:
        self._sizes: dict[str, int] = {}
        self._trends: dict[str, _Trend] = {}

    def cut(self, work: Work[R], workers: int) -> Iterator[range]:
        """Successive parts of the work, each sized by the latest timings."""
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
        """The units that make a job, or `guess` for a kind that has not been timed."""
        return self._sizes.get(kind, guess)

    def jobs_in(self, work: Work[R]) -> int:
        """How many workers it could keep busy."""
        return math.ceil(len(work.units) / self.size(work.kind, len(work.units) or 1))

    def observe(self, kind: str, units: int, seconds: float) -> None:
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
class _AtHand(Generic[R]):
    value: R

    def get(self) -> R:
        return self.value


class _LocalService:
    def __init__(self, served: object) -> None:
        self._served = served
        self.figures: dict[str, float] = {}

    def submit(self, method: str, *arguments: Any) -> Handle[Any]:
        return _AtHand(getattr(self._served, method)(*arguments))


class LocalWorkers:
    """Runs every job in this process."""

    size = 1

    def __init__(self, context: Context | None = None) -> None:
        self._context, self._pace = context or Context(), Pace()

    def map(self, work: Work[R]) -> Iterator[R]:
        for units in self._pace.cut(work, workers=1):
            started = time.perf_counter()
            result = work.job_for(units)(self._context)
            self._pace.observe(work.kind, len(units), time.perf_counter() - started)
            yield result

    def fan_out(self, work: Work[R]) -> Iterator[R]:
        return self.map(work)

    def foresee(self, work: Work[Any]) -> None:
        pass

    def wait_until_ready(self) -> None:
        pass

    def tell(self, note: str) -> None:
        pass

    def share(self, value: R) -> Handle[R]:
        return _AtHand(value)

    def keep(self, name: str, factory: Callable[[], object]) -> Service:
        return _LocalService(factory())
