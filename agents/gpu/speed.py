"""How fast a device is beside one core, on samples for which the two must agree."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.gpu.devices import check_agreement, reporting_failure
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.ewn.sample import Pairing, sample_pairings
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.networks.architecture import Sample
from ludogen.agents.networks.registry import samples
from ludogen.games.core.jit import Array
from ludogen.games.ewn import Ewn

_SECONDS = 0.1
_FIRST_SIZE, _GROWTH, _LARGEST_SIZE = 16, 4, 1 << 18

_Work = Callable[[int, Context], Array]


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
            yield Speed(kind, "positions", *_race(work, Context(device), device.name))
        whole = Context.on(Launcher(device))
        for kind, pairing in sample_pairings(Ewn()).items():
            speeds = _race(partial(_play, pairing), whole, device.name)
            yield Speed(f"Whole EWN games with {kind}", "games", *speeds)


def _race(work: _Work, device: Context, name: str) -> tuple[float, float]:
    cpu = Context()
    (on_device, _, _), (on_cpu, size, expected) = _speed(work, device), _speed(work, cpu)
    check_agreement(name, work(size, device), expected)
    return on_device, on_cpu


def _speed(work: _Work, context: Context) -> tuple[float, int, Array]:
    """A GPU needs a large batch to show its speed, so they grow until one takes long enough."""
    size = _FIRST_SIZE
    work(size, context)  # which may compile
    while True:
        started, results = time.perf_counter(), work(size, context)
        seconds = time.perf_counter() - started
        if seconds >= _SECONDS or size == _LARGEST_SIZE:
            return size / seconds, size, results
        size *= _GROWTH


def _evaluate(sample: Sample, size: int, context: Context) -> Array:
    bank, networks, features = sample
    rows = np.arange(size) % len(networks)
    return context.evaluator.evaluate(bank, networks[rows], features[rows])


def _play(pairing: Pairing, size: int, context: Context) -> Array:
    return pairing.play(size, context).summary()
