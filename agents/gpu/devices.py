"""Finding an OpenCL device that really works: being listed is not enough."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl

from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.registry import samples
from ludogen.games.core.errors import LudogenError
from ludogen.games.core.jit import Array

NO_OPENCL = "No OpenCL device was found"
HOW_TO_INSTALL = (
    "Install your GPU's OpenCL driver, or for the CPU the package pocl-opencl-icd "
    "(Debian, Ubuntu) or pocl (Fedora, Arch, conda-forge)."
)


class DeviceError(LudogenError):
    """OpenCL is missing, or a device cannot be trusted."""


def list_devices() -> list[Any]:
    """Every OpenCL device, those that are only the CPU last."""
    devices = []
    with contextlib.suppress(cl.Error):
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):
                devices += platform.get_devices()
    return sorted(devices, key=lambda device: bool(device.type & cl.device_type.CPU))


def open_device(device: Any) -> OpenClEvaluator:
    """Build the kernel on a device, and accept it only if it matches the CPU on a sample."""
    with reporting_failure(device.name):
        evaluator = OpenClEvaluator(device)
        for sample in samples():
            on_cpu = CpuEvaluator().evaluate(*sample)
            check_agreement(device.name, evaluator.evaluate(*sample), on_cpu)
    return evaluator


@contextlib.contextmanager
def reporting_failure(name: str) -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        reason = str(error).strip().splitlines()[0]
        raise DeviceError(f"The OpenCL device {name} failed: {reason}") from None


def check_agreement(name: str, on_device: Array, on_cpu: Array) -> None:
    if not np.array_equal(on_device, on_cpu):
        raise DeviceError(f"The OpenCL device {name} does not compute what the CPU does")


def open_best_device() -> OpenClEvaluator:
    problems = []
    for device in list_devices():
        try:
            return open_device(device)
        except DeviceError as error:
            problems.append(str(error))
    raise DeviceError("; ".join(problems) or NO_OPENCL)
