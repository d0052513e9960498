"""How fast a device is beside one core, on samples for which the two must agree."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.gpu.devices import check_agreement, reporting_failure
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.gpu.workloads import Workload, game_workloads, network_workloads
from ludogen.games.ewn import Ewn

_SECONDS = 0.1
_FIRST_SIZE, _GROWTH, _LARGEST_SIZE = 16, 4, 1 << 18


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
        for work in network_workloads():
            yield _race(work, Context(device), device.name)
        whole = Context.on(Launcher(device))
        for work in game_workloads(Ewn()):
            yield _race(work, whole, device.name)


def _race(work: Workload, device: Context, name: str) -> Speed:
    (on_device, _, _), (on_cpu, size, expected) = _speed(work, device), _speed(work, Context())
    found = work.batch(size)(device)
    check_agreement(name, np.array_equal(work.essence(found), work.essence(expected)))
    return Speed(work.name, work.unit, on_device, on_cpu)


def _speed(work: Workload, context: Context) -> tuple[float, int, Any]:
    """A GPU needs a large batch to show its speed, so they grow until one takes long enough."""
    size = _FIRST_SIZE
    work.batch(size)(context)  # which may compile
    while True:
        batch = work.batch(size)
        started, results = time.perf_counter(), batch(context)
        seconds = time.perf_counter() - started
        if seconds >= _SECONDS or size == _LARGEST_SIZE:
            return size / seconds, size, results
        size *= _GROWTH
