"""The job that trains one learner for a round: on one core, on several, or on a device.

All give the same bits. `training_plan.py` says why.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.learning.adam import MOMENTUM, OptimiserSettings, Steps, plan_for, working_state
from ludogen.agents.learning.training_plan import Plan
from ludogen.agents.networks.lanes import aligned
from ludogen.agents.workers import Handle
from ludogen.games import Array, rng

Draw = Callable[[int, int], Array]
"""Takes a count and a key, and returns so many examples. Several threads may call it at once."""

# A plan has up to so many steps, and fewer if they would have more than so many examples.
_PLAN_STEPS, _PLAN_EXAMPLES = 32, 1 << 15
# A device gets the whole state with each lesson, so lessons grow to this many plans. The first is
# short, since it may be a trial of a slow device.
_LESSON_PLANS = 8


class Trained(NamedTuple):
    """A learner's optimiser after a round, and the mean squared error of its examples."""

    state: Array
    steps: int
    loss: float


class Lesson(NamedTuple):
    """The steps of training that a device takes in one call."""

    state: Array
    """The `working_state` to start from."""
    second: int
    """The width of the network's second layer."""
    plans: Sequence[Plan]


class Learned(NamedTuple):
    """The state after a lesson, and the error of the output for each of its examples."""

    state: Array
    errors: Array

    def equals(self, other: "Learned") -> bool:
        """Return whether two results, such as a device's and the CPU's, are the same."""
        return all(map(np.array_equal, self, other))


@runtime_checkable
class Trainer(Protocol):
    """An accelerator that can train, too."""

    def train(self, lesson: Callable[[], Lesson], on_cpu: Callable[[], Learned]) -> Learned:
        """Give `lesson()` to a device, or call `on_cpu`, or do both in that order."""


def train(
    state: Handle[Array],
    second: int,
    steps: int,
    settings: OptimiserSettings,
    draw: Draw,
    batches: int,
    key: int,
    context: Context,
) -> Trained:
    """Take a step for each of `batches` batches, from an optimiser that has taken `steps`."""
    before = state.get()
    working, (_, rows, hidden), loss = working_state(before), before.shape, 0.0
    starts = range(0, batches, max(1, min(_PLAN_STEPS, _PLAN_EXAMPLES // settings.batch)))

    def plan_from(done: int) -> Plan:
        examples = draw(settings.batch * min(starts.step, batches - done), rng.draw(key, done))
        return plan_for(examples, rows, second, steps + done, settings)

    with Crew(context.cores) as crew:
        plans, planned = crew.ahead(plan_from, starts), 0
        while planned < len(starts):
            count = min(1 + planned, _LESSON_PLANS)
            learned = _learn(working, second, itertools.islice(plans, count), crew, context)
            if learned.state is not working:
                working = aligned(learned.state, np.float32)
            # Unlike `sum`, a running total adds in the same order on every machine.
            loss += float(np.square(learned.errors, dtype=float).cumsum()[-1])
            planned += count
    after = np.ascontiguousarray(working[:MOMENTUM, :, :hidden])
    return Trained(after, steps + batches, loss / max(1, batches * settings.batch))


def _learn(
    state: Array, second: int, plans: Iterator[Plan], crew: "Crew", context: Context
) -> Learned:
    if not isinstance(context.accelerator, Trainer):
        return crew.learn(state, second, plans)
    sent: list[Plan] = []

    def lesson() -> Lesson:
        sent.extend(plans)
        return Lesson(state, second, sent)

    on_cpu = partial(crew.learn, state, second, itertools.chain(sent, plans))
    return context.accelerator.train(lesson, on_cpu)


class Crew(ThreadPoolExecutor):
    """The threads of a training job: the caller, and helpers that make plans and join in steps."""

    def __init__(self, threads: int = 1) -> None:
        super().__init__(max(1, threads - 1), "training")
        self._size = threads

    def ahead(self, make: Callable[[int], Plan], starts: range) -> Iterator[Plan]:
        """Yield `make(start)` for each start, while the helpers make the next plans."""
        if self._size == 1:
            yield from map(make, starts)
            return
        coming: deque[Future[Plan]] = deque()
        for start in starts:
            coming.append(self.submit(make, start))
            if len(coming) == self._size:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()

    def learn(self, state: Array, second: int, plans: Iterable[Plan]) -> Learned:
        """Take the plans' steps on the CPU. That changes `state`."""
        errors = []
        for plan in plans:
            steps = Steps(state, second, plan, self._size)
            for helper in range(1, self._size):
                self.submit(steps.take, helper)
            steps.take(0)
            errors.append(steps.errors.ravel())
        return Learned(state, np.concatenate(errors))
