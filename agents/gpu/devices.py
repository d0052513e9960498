"""Finding an OpenCL device that really works: being listed is not enough."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl

from ludogen.agents.gpu.choice import candidates
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.registry import samples
from ludogen.games.core.errors import LudogenError

NO_OPENCL = "No OpenCL device was found"
HOW_TO_INSTALL = (
    "Install your GPU's OpenCL driver, or for the CPU the package pocl-opencl-icd "
    "(Debian, Ubuntu) or pocl (Fedora, Arch, conda-forge)."
)


class DeviceError(LudogenError):
    """OpenCL is missing, or a device cannot be trusted."""


def open_device(device: Any) -> OpenClEvaluator:
    """Build the kernel on a device, and accept it only if it matches the CPU on a sample."""
    with reporting_failure(device.name):
        evaluator = OpenClEvaluator(device)
        for sample in samples():
            on_cpu = CpuEvaluator().evaluate(*sample)
            check_agreement(device.name, np.array_equal(evaluator.evaluate(*sample), on_cpu))
    return evaluator


@contextlib.contextmanager
def reporting_failure(name: str) -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        reason = str(error).strip().splitlines()[0]
        raise DeviceError(f"The OpenCL device {name} failed: {reason}") from None


def check_agreement(name: str, agrees: bool) -> None:
    if not agrees:
        raise DeviceError(f"The OpenCL device {name} does not compute what the CPU does")


def open_devices() -> list[OpenClEvaluator]:
    """Those that this machine uses: see `candidates`."""
    return list(_working_devices())


def open_best_device() -> OpenClEvaluator:
    """The first of `open_devices`, without opening the rest."""
    return next(_working_devices())


def _working_devices() -> Iterator[OpenClEvaluator]:
    problems: list[str] = []
    for team in candidates():
        before = len(problems)
        for device in team:
            try:
                yield open_device(device)
            except DeviceError as error:
                problems.append(str(error))
        if len(problems) - before < len(team):
            return
    raise DeviceError("; ".join(problems) or NO_OPENCL)
