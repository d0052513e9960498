"""Checks every OpenCL kernel against the CPU, and times each beside all of this machine's cores.

It runs from a checkout, and needs neither Ray nor an installed Ludogen:

    pip install -c constraints.txt -r benchmarks/kernels.txt
    python benchmarks/kernels.py

The status is 1 if there is no device, or if one fails or differs from the CPU.
"""

import argparse
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

# The checkout's folders are the packages of `ludogen`.
sys.modules["ludogen"] = ModuleType("ludogen")
sys.modules["ludogen"].__path__ = [str(Path(__file__).resolve().parents[1])]
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.gpu.devices import (
    NO_OPENCL,
    DeviceError,
    candidates,
    kind_of,
    open_device,
    reporting_failure,
)
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.speed import Workload, game_workloads, network_workloads, training_workload
from ludogen.cluster.session.capacity import Capacity
from ludogen.games.core.errors import LudogenError
from ludogen.games.ewn import Ewn

SIZES = [4**power for power in range(2, 10)]
# These sizes check a lone unit, and a last work group that is partly idle.
CHECKED_SIZES = (1, 131)
# A series of sizes ends with the first batch that takes this many times `--seconds`.
LONGEST_BATCH = 2.5
OTHER_VARIANTS = ("black-hole", "backward-capture")

Speeds = dict[int, float]
"""Units a second, by the size of a batch."""


@cache
def workloads() -> list[Workload]:
    return [*network_workloads(), *game_workloads(Ewn()), training_workload()]


def agrees(work: Workload, size: int, device: Context) -> bool:
    batch = work.batch(size)
    return np.array_equal(batch(device), batch(Context()))


def check(device: Any) -> Context:
    """Open a device. Raises `DeviceError` unless every kernel gives the CPU's results."""
    with reporting_failure(device.name):
        context = Context.on(Launcher(open_device(device)))
        variants = (game_workloads(Ewn(variant=variant)) for variant in OTHER_VARIANTS)
        for work in sum(variants, workloads()):
            for size in CHECKED_SIZES:
                check_at(work, size, context, device.name)
    return context


def check_at(work: Workload, size: int, context: Context, name: str) -> None:
    if not agrees(work, size, context):
        raise DeviceError(f"{name} differs from the CPU in a batch of {size:,}: {work.name}.")


def speed_of(work: Workload, context: Context, seconds: float, size: int) -> float:
    batch, batches, started = work.batch(size), 0, time.perf_counter()
    while not batches or time.perf_counter() < started + seconds:
        batch(context)
        batches += 1
    return batches * size / (time.perf_counter() - started)


def by_size(speed_at: Callable[[int], float], seconds: float) -> Speeds:
    speeds = {}
    for size in SIZES:
        speeds[size] = speed_at(size)
        if size / speeds[size] > LONGEST_BATCH * seconds:
            break
    return speeds


def start_core(barrier: Any) -> None:
    global all_ready
    all_ready = barrier
    for work in workloads():
        work.batch(1)(Context())


def speed_of_core(number: int, seconds: float, size: int) -> float:
    all_ready.wait()
    return speed_of(workloads()[number], Context(), seconds, size)


def speeds_on_cores(cores: int, seconds: float) -> Iterator[Speeds]:
    """Time each workload with its batches split among the cores. The splitting is not timed."""
    # A process that has used OpenCL cannot be forked.
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(cores, spawning, start_core, (spawning.Barrier(cores),)) as pool:

        def speed_at(number: int, size: int) -> float:
            part = -(-size // cores)
            speeds = pool.map(partial(speed_of_core, number, seconds), [part] * cores)
            return sum(speeds) * size / (part * cores)

        for number, work in enumerate(workloads()):
            if work.has_threads:
                yield speeds_on_threads(work, cores, seconds)
            else:
                yield by_size(partial(speed_at, number), seconds)


def speeds_on_threads(work: Workload, cores: int, seconds: float) -> Speeds:
    """Time work that spreads by itself, and print it beside one core."""
    context = Context(cores=cores)
    speeds = by_size(partial(speed_of, work, context, seconds), seconds)
    check_at(work, size := max(speeds), context, f"A crew of {cores} threads")
    ratio = speeds[size] / speed_of(work, Context(), seconds, size)
    speed = f"{speeds[size]:,.0f} {work.unit}/s"
    print(f"\n{work.name}: {speed} on {cores} cores, which is {ratio:.2f} times one core's.")
    return speeds


def time_device(name: str, context: Context, cpu: list[Speeds], cores: int, seconds: float) -> None:
    for work, on_cores in zip(workloads(), cpu, strict=True):
        with reporting_failure(name):
            on_device = by_size(partial(speed_of, work, context, seconds), seconds)
            # Check the largest batch that was timed, or as much as one core does in a second.
            affordable = max(on_cores.values()) / cores
            check_at(work, min(max(on_device), int(affordable) + 1), context, name)
        print(f"\n{work.name}, in {work.unit}/s, on {name}")
        print(f"{'batch':>9}{'device':>15}{f'cores: {cores}':>15}{'ratio':>9}")
        for size, speed in on_device.items():
            # The cores' speed at their largest batch stands for any larger.
            beside = on_cores[min(size, max(on_cores))]
            print(f"{size:>9,}{speed:>15,.0f}{beside:>15,.0f}{speed / beside:>9.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=0.2, help="the least for one timing")
    seconds, started, cores = parser.parse_args().seconds, time.monotonic(), Capacity.here().actors
    devices = [device for team in candidates() for device in team]
    problems, models = [] if devices else [NO_OPENCL], {}
    for device in devices:
        name = f"{device.name.strip()} ({kind_of(device)}, {device.platform.name})"
        print(f"Checking {name}.", flush=True)
        try:
            models.setdefault(name, check(device))
        except DeviceError as error:
            problems.append(str(error))
    on_cores = list(speeds_on_cores(cores, seconds)) if models else []
    if not models:
        speeds_on_threads(training_workload(), cores, seconds)
    for name, context in models.items():
        time_device(name, context, on_cores, cores, seconds)
    if problems:
        raise DeviceError("\n".join(problems))
    print(f"\nEvery kernel matches the CPU. That took {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    try:
        main()
    except LudogenError as error:
        sys.exit(f"Error: {error}")
