"""Minibatch Adam for a sparse network, with weight decay and a running mean of the weights.

The optimiser's state is float32[3, rows, hidden]: the weights, the second moments of their
gradients, and the averaged weights, each laid out as the genome is.

A batch touches few of a large network's rows, but Adam moves the others too, by their momentum and
their decay. Those moves need no example. So when a step visits a row, it makes them in closed form
for all the steps until the row's next visit, and an untouched row costs nothing. The running mean
takes in the weights only as they are at the end of each plan.

Each step has two phases: the parts of the batch find their terms, and then the rows are visited.
Any number of threads may claim the tasks of a phase, and none goes on until all are done.
"""

import time
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ludogen.agents.learning.backprop import LARGEST, WIDTH, Scratch, add_gradient
from ludogen.agents.learning.intrinsics import atomic_add, atomic_load, atomic_max, prefetch
from ludogen.agents.learning.replay_buffer import FACTS, SEARCHED, TRACED
from ludogen.agents.learning.training_plan import FIRST_TERM, GAP, ROW, Plan, indexed, part_size
from ludogen.agents.networks.lanes import aligned, float_zeros, load, root, store
from ludogen.agents.networks.sparse.genome import EXTRA_ROWS, UNIT_WEIGHT
from ludogen.games import FULL_SCALE, Array, inline
from ludogen.games.core.jit import threaded_kernel

# Training adds the momentum to a state, but does not keep it from one round to the next.
WEIGHTS, SQUARES, MEAN, MOMENTUM = range(4)
# The factors by which a step updates a row. The first two make the step's own second moment. The
# next four cover all the steps until the row's next visit, and scale the weight, its change and the
# moments. The last moves the running mean, and is 0 until the row's last visit in the plan.
OLD_SQUARE, NEW_SQUARE, KEPT_WEIGHT, PUSH, KEPT_MOMENTUM, KEPT_SQUARE, TO_MEAN = FACTORS = range(7)

BETA, EPSILON = 0.9, 1e-5
TINY = 1e-15
"""A gradient starts at this. From 0, the moments of a weight that no position touches would decay
into denormal numbers, which are slow, and which some libraries make a process round to 0."""

_SQUARES_STEPS = 1000
# What visiting a row costs, in terms added.
_VISIT_COST = 10
# A network with more weights than this is not in a core's cache, so its rows are fetched ahead.
_CACHED_WEIGHTS, _VISITS_AHEAD = 1 << 17, 4
_FLOATS_PER_LINE = 16
_SLICES_PER_THREAD = 4
# Each counter that threads share has a cache line to itself.
_LINE = 8
# A thread that has done its share spins for so many looks at the counter. After that it sleeps
# between looks, since the other threads may be waiting for its core.
_LOOKS, _NAP_SECONDS = 400_000, 1e-4


class OptimiserSettings(NamedTuple):
    """What a learner's steps depend on, besides its examples."""

    batch: int
    """The examples in one step. This also fixes how a step is split among cores."""
    rate: float
    decay: float
    """The weight decay, as a share of the rate."""
    blend: float
    """The share of the TD(lambda) return in a target. The next search's value has the rest."""
    smoothing: int
    """The most steps over which the weights are averaged."""


def state_of(genome: Array) -> Array:
    """Return the state of an optimiser that starts from a genome."""
    weights = genome.astype(np.float32) / UNIT_WEIGHT
    return np.stack([weights, np.zeros_like(weights), weights])


def genome_of(state: Array) -> Array:
    """Return the averaged weights as a genome. They are free of the noise of the last steps."""
    return np.rint(state[MEAN] * UNIT_WEIGHT).astype(np.int16)


def working_state(state: Array) -> Array:
    """Return a copy of a state for training: with momentum, and a multiple of `WIDTH` wide."""
    _, rows, hidden = state.shape
    # Units whose weights are all 0 fill up the lanes. They never become live.
    working = aligned(np.broadcast_to(np.float32(0), (4, rows, hidden + -hidden % WIDTH)), "f4")
    working[:MOMENTUM, :, :hidden], working[MOMENTUM] = state, TINY
    return working


def plan_for(
    examples: Array, rows: int, second: int, steps: int, settings: OptimiserSettings
) -> Plan:
    """Return the plan of a step for each batch of the examples, after `steps` earlier steps."""
    batches = np.ascontiguousarray(examples).reshape(-1, settings.batch, examples.shape[1])
    searched, traced = (batches[:, :, column].astype(float) for column in (SEARCHED, TRACED))
    targets = ((searched + settings.blend * (traced - searched)) / FULL_SCALE).astype(np.float32)
    index = indexed(batches, rows - EXTRA_ROWS - second, EXTRA_ROWS + second)
    factors = _factors(steps, len(batches), settings)
    return Plan(batches, targets, part_size(settings.batch), *index, factors)


def _factors(done: int, steps: int, settings: OptimiserSettings) -> Array:
    """Return `Plan.factors`. Unlike a power, a running product is the same on every machine."""
    numbers = done + 1 + sliding_window_view(np.arange(2 * steps - 1), steps)
    # Until there is a long past, the running means weigh the present more.
    to_squares = 1 / np.minimum(numbers, _SQUARES_STEPS)
    to_mean = 1 / np.minimum(1 + numbers[0] / 20, settings.smoothing)
    is_skipped = np.arange(steps) > 0
    momentum = np.cumprod(np.where(is_skipped, BETA, 1))
    factors = np.empty((steps, steps, len(FACTORS)), np.float32)
    factors[..., OLD_SQUARE], factors[..., NEW_SQUARE] = 1 - to_squares[:, :1], to_squares[:, :1]
    factors[..., KEPT_WEIGHT] = np.cumprod(np.full(steps, 1 - settings.rate * settings.decay))
    factors[..., PUSH] = settings.rate * np.cumsum(momentum)
    factors[..., KEPT_MOMENTUM] = momentum
    factors[..., KEPT_SQUARE] = np.cumprod(1 - to_squares * is_skipped, axis=1)
    factors[..., TO_MEAN] = (numbers == done + steps) * (1 - np.cumprod(1 - to_mean)[-1])
    return factors


class Steps:
    """The steps of a plan, which change a `working_state` in place.

    Up to `threads` threads may `take` them. `second` is the width of the network's second layer.
    """

    def __init__(self, state: Array, second: int, plan: Plan, threads: int) -> None:
        self._state, self._second, self._plan, self._threads = state, second, plan, threads
        self.errors = np.empty_like(plan.targets)
        """[step, example]: the error of the network's output, once the steps are taken."""

        batch = plan.targets.shape[1]
        parts, slices = -(-batch // plan.part), _SLICES_PER_THREAD * threads if threads > 1 else 1
        shape = batch + parts * (EXTRA_ROWS + second), state.shape[2]
        self._terms = aligned(np.broadcast_to(np.float32(0), shape), np.float32)
        self._tasks = _Tasks(parts, slices, threads, np.zeros(_LINE * (1 + parts + slices), int))

    def take(self, thread: int) -> None:
        """Work on the steps until all are taken. A thread may join at any time, or not at all."""
        row = np.zeros(self._state.shape[2])
        scratch = Scratch(*(aligned(row, kind) for kind in ("f4", "f4", "u2")))
        arrays = self._state, self._terms, self.errors, scratch
        while not _take_steps(self._tasks, thread, self._plan, self._second, *arrays):
            time.sleep(_NAP_SECONDS)


class _Tasks(NamedTuple):
    """How each step is shared out. Nothing here changes a result."""

    parts: int
    slices: int  # of the step's visits
    threads: int
    counters: Array  # the tasks that are done, and then for each task the steps that are claimed


@threaded_kernel
def _take_steps(
    tasks: _Tasks,
    thread: int,
    plan: Plan,
    second: int,
    state: Array,
    terms: Array,
    errors: Array,
    scratch: Scratch,
) -> bool:
    """Return True once all the steps are taken, or False after a long wait for another thread."""
    per_step, counters = tasks.parts + tasks.slices, tasks.counters
    looks = 0
    while True:
        step, done = divmod(atomic_load(counters, 0), per_step)
        if step == len(plan.targets):
            return True
        first, count = (0, tasks.parts) if done < tasks.parts else (tasks.parts, tasks.slices)
        # A thread's own tasks come first, since their rows are in its cache. Then it works
        # backward through those of the others.
        start, stop = thread * count // tasks.threads, (thread + 1) * count // tasks.threads
        for turn in range(count):
            task = start + turn if start + turn < stop else (stop - 1 - turn) % count
            claim = _LINE * (1 + first + task)
            if atomic_load(counters, claim) > step or atomic_max(counters, claim, step + 1) > step:
                continue
            if first:
                _visit_slice(plan, step, task, tasks.slices, state, terms)
            else:
                _find_terms(plan, step, task, second, state[WEIGHTS], terms, errors[step], scratch)
            atomic_add(counters, 0, 1)
            looks = _LOOKS
        while atomic_load(counters, 0) < step * per_step + first + count:
            if looks == 0:
                return False
            looks -= 1


@inline
def _find_terms(
    plan: Plan,
    step: int,
    part: int,
    second: int,
    weights: Array,
    terms: Array,
    errors: Array,
    scratch: Scratch,
) -> None:
    batch, other_rows = len(errors), EXTRA_ROWS + second
    gradient = terms[batch + part * other_rows : batch + (part + 1) * other_rows]
    for at in range(0, gradient.size, WIDTH):
        store(gradient, at, float_zeros(WIDTH))
    for index in range(part * plan.part, min((part + 1) * plan.part, batch)):
        if weights.size > _CACHED_WEIGHTS and index + 1 < batch:
            coming = plan.examples[step, index + 1]
            for column in range(FACTS + 1, FACTS + 1 + coming[FACTS]):
                _prefetch_row(weights, coming[column])
        active, target = plan.examples[step, index][FACTS:], plan.targets[step, index]
        own = terms[index]
        errors[index] = add_gradient(weights, second, active, target, scratch, gradient, own)


@inline
def _visit_slice(plan: Plan, step: int, task: int, slices: int, state: Array, terms: Array) -> None:
    start, stop = _slice_start(plan, step, task, slices), _slice_start(plan, step, task + 1, slices)
    hidden, visits = state.shape[2], plan.visits
    weights, squares, means, momentum = state[WEIGHTS], state[SQUARES], state[MEAN], state[MOMENTUM]
    for visit in range(start, stop):
        factors = plan.factors[step, visits[visit, GAP] - 1]
        its_terms = plan.terms[visits[visit, FIRST_TERM] : visits[visit + 1, FIRST_TERM]]
        if weights.size > _CACHED_WEIGHTS:
            coming = visits[min(visit + _VISITS_AHEAD, stop - 1), ROW]
            _prefetch_row(weights, coming)
            _prefetch_row(squares, coming)
            _prefetch_row(momentum, coming)
        for unit in range(0, hidden, WIDTH):
            slope, at = float_zeros(WIDTH) + TINY, hidden * visits[visit, ROW] + unit
            for term in its_terms:
                slope = slope + load(terms, hidden * term + unit, slope)
            trend = load(momentum, at, slope) * BETA + slope * (1 - BETA)
            square = load(squares, at, slope) * factors[OLD_SQUARE]
            square = square + slope * slope * factors[NEW_SQUARE]
            change = trend / (root(square) + EPSILON) * factors[PUSH]
            weight = load(weights, at, slope) * factors[KEPT_WEIGHT] - change
            weight = min(max(weight, -LARGEST), LARGEST)
            store(weights, at, weight)
            store(momentum, at, trend * factors[KEPT_MOMENTUM])
            store(squares, at, square * factors[KEPT_SQUARE])
            if factors[TO_MEAN]:
                mean = load(means, at, slope)
                store(means, at, mean + (weight - mean) * factors[TO_MEAN])


@inline
def _prefetch_row(array: Array, row: int) -> None:
    for at in range(row * array.shape[1], (row + 1) * array.shape[1], _FLOATS_PER_LINE):
        prefetch(array, at)


@inline
def _slice_start(plan: Plan, step: int, task: int, slices: int) -> int:
    """Return the visit at which a slice begins, so that all slices cost about the same."""
    low, high = np.int64(plan.spans[step, 0]), np.int64(plan.spans[step, 1])
    cost = _cost_before(plan, low) * (slices - task) + _cost_before(plan, high) * task
    while low < high:
        middle = (low + high) // 2
        if _cost_before(plan, middle) * slices < cost:
            low = middle + 1
        else:
            high = middle
    return int(low)


@inline
def _cost_before(plan: Plan, visit: int | np.int64) -> int:
    return plan.visits[visit, FIRST_TERM] + _VISIT_COST * visit
