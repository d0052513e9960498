"""Choosing and opening a machine's OpenCL devices. A device is used only if it matches the CPU."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.registry import samples
from ludogen.games.core.errors import InputError, LudogenError, shown

CHOICE_VARIABLE = "LUDOGEN_OPENCL_DEVICES"
NO_OPENCL = "No OpenCL device was found"
HOW_TO_INSTALL = (
    "Install your GPU's OpenCL driver, or for the CPU the package pocl-opencl-icd "
    "(Debian, Ubuntu) or pocl (Fedora, Arch, conda-forge)."
)
# Accelerators come last, because the one that most machines have only emulates an FPGA.
_BEST_FIRST = _DISCRETE, _INTEGRATED, _CPU, _ACCELERATOR = (
    "discrete GPU",
    "integrated GPU",
    "CPU",
    "accelerator",
)


class DeviceError(LudogenError):
    """OpenCL is missing, or a device failed or gave a wrong result."""


def kind_of(device: Any) -> str:
    """Return what kind of hardware a pyopencl device is, in the words that `doctor` shows."""
    if device.type & cl.device_type.CPU:
        return _CPU
    if device.type & cl.device_type.GPU:
        return _INTEGRATED if device.host_unified_memory else _DISCRETE
    return _ACCELERATOR


def list_devices() -> list[Any]:
    """Return every OpenCL device, the best kinds first. Users number them from 0 in this order."""
    devices = []
    with contextlib.suppress(cl.Error):
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):
                devices += platform.get_devices()
    # A driver that is registered twice, by a file and by OCL_ICD_FILENAMES, is listed twice.
    return sorted(dict.fromkeys(devices), key=lambda device: _BEST_FIRST.index(kind_of(device)))


def candidates() -> list[list[Any]]:
    """Return teams of devices, best first. A node uses the first team that has a working member.

    The user's choice is the only team if there is one. Otherwise all discrete GPUs make a team,
    and every other device is a team by itself.
    """
    devices = list_devices()
    words = [word.strip() for word in os.environ.get(CHOICE_VARIABLE, "").split(",")]
    if chosen := [device for word in words if word for device in _named(word, devices)]:
        return [[device for device in devices if device in chosen]]
    cards = [device for device in devices if kind_of(device) == _DISCRETE]
    return _by_driver(cards) + [[device] for device in devices[len(cards) :]]


def _by_driver(devices: Sequence[Any]) -> list[list[Any]]:
    """Split devices into those of each maker's first driver, those of its second, and so on.

    Two drivers may list the same card, which must not be used as if it were two.
    """
    makers: dict[tuple[int, str], dict[Any, list[Any]]] = {}
    for device in devices:
        drivers = makers.setdefault((device.vendor_id, kind_of(device)), {})
        drivers.setdefault(device.platform, []).append(device)
    ranks = itertools.zip_longest(*(drivers.values() for drivers in makers.values()), fillvalue=())
    return [[*itertools.chain(*rank)] for rank in ranks]


def _named(word: str, devices: Sequence[Any]) -> list[Any]:
    """Return the device that has this number, or those that have this word in their names."""
    # A longer number is part of a name, such as 4090.
    if word.isdecimal() and len(word) <= 2:
        found = devices[int(word) : int(word) + 1]
    else:
        found = [device for device in devices if word.lower() in device.name.lower()]
    if not found:
        listed = (f"{number}: {device.name.strip()}" for number, device in enumerate(devices))
        raise InputError(
            f"{CHOICE_VARIABLE} names {shown(word)}, which is no OpenCL device here. "
            f"The devices are {'; '.join(listed) or 'none'}."
        )
    return _by_driver(found)[0]


def open_devices() -> list[OpenClEvaluator]:
    """Open all the devices that this machine should use. Raises `DeviceError` if none works."""
    return list(_working_devices())


def open_best_device() -> OpenClEvaluator:
    """Open only the first of the devices that `open_devices` would."""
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


def open_device(device: Any) -> OpenClEvaluator:
    """Build the kernels on a device. Raises `DeviceError` unless it matches the CPU on samples."""
    with reporting_failure(device.name):
        evaluator = OpenClEvaluator(device)
        for sample in samples():
            on_cpu = CpuEvaluator().evaluate(*sample)
            check_agreement(device.name, np.array_equal(evaluator.evaluate(*sample), on_cpu))
    return evaluator


@contextlib.contextmanager
def reporting_failure(name: str) -> Iterator[None]:
    """Turn any OpenCL error in the block into a `DeviceError` that names the device."""
    try:
        yield
    except cl.Error as error:
        reason = str(error).strip().splitlines()[0]
        raise DeviceError(f"The OpenCL device {name} failed: {reason}") from None


def check_agreement(name: str, agrees: bool) -> None:
    """Raise `DeviceError` if the named device's results did not agree with the CPU's."""
    if not agrees:
        raise DeviceError(f"The OpenCL device {name} does not compute what the CPU does")
