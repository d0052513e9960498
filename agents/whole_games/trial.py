"""How fast a device is beside one core, on samples for which the two must agree."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ludogen.agents.networks.devices import check_agreement, reporting_failure
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.networks.opencl import OpenClEvaluator
from ludogen.agents.networks.sample import Sample, samples
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.whole_games.launcher import Launcher
from ludogen.agents.whole_games.sample import Table, sample_tables
from ludogen.games.ewn import Ewn
from ludogen.games.jit import Array

_SECONDS = 0.1
_FIRST_SIZE, _GROWTH, _LARGEST_SIZE = 16, 4, 1 << 18

_Work = Callable[[int, Evaluator], Array]


@dataclass(frozen=True)
class Speed:
    work: str
    unit: str
    on_device: float
    """Units a second, with the transfers and the host's share."""

    on_one_core: float


def measure(device: OpenClEvaluator) -> Iterator[Speed]:
    """Raises `DeviceError` at the first result that is not the CPU's."""
    with reporting_failure(device.name):
        for sample in samples():
            work = partial(_evaluate, sample)
            kind = f"{sample[0].layout[0]} networks".capitalize()
            yield Speed(kind, "positions", *_race(work, device, device.name))
        launcher = Launcher(device)
        for kind, table in sample_tables(Ewn()).items():
            speeds = _race(partial(_play, table), launcher, device.name)
            yield Speed(f"Whole EWN games with {kind}", "games", *speeds)


def _race(work: _Work, device: Evaluator, name: str) -> tuple[float, float]:
    cpu = CpuEvaluator()
    (on_device, _, _), (on_cpu, size, expected) = _speed(work, device), _speed(work, cpu)
    check_agreement(name, work(size, device), expected)
    return on_device, on_cpu


def _speed(work: _Work, evaluator: Evaluator) -> tuple[float, int, Array]:
    """A GPU needs a large batch to show its speed, so they grow until one takes long enough."""
    size = _FIRST_SIZE
    work(size, evaluator)  # which may compile
    while True:
        started, results = time.perf_counter(), work(size, evaluator)
        seconds = time.perf_counter() - started
        if seconds >= _SECONDS or size == _LARGEST_SIZE:
            return size / seconds, size, results
        size *= _GROWTH


def _evaluate(sample: Sample, size: int, evaluator: Evaluator) -> Array:
    bank, networks, features = sample
    rows = np.arange(size) % len(networks)
    return evaluator.evaluate(bank, networks[rows], features[rows])


def _play(table: Table, size: int, evaluator: Evaluator) -> Array:
    return table.play(size, evaluator).summary()
