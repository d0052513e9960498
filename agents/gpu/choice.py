"""Which of a machine's OpenCL devices to try, and in what order."""

import contextlib
import itertools
import os
from collections.abc import Sequence
from typing import Any

import pyopencl as cl

from ludogen.games.core.errors import InputError, shown

CHOICE_VARIABLE = "LUDOGEN_OPENCL_DEVICES"
# The accelerator that most machines have is an emulator of an FPGA.
_BEST_FIRST = _DISCRETE, _INTEGRATED, _CPU, _ACCELERATOR = (
    "discrete GPU",
    "integrated GPU",
    "CPU",
    "accelerator",
)


def kind_of(device: Any) -> str:
    if device.type & cl.device_type.CPU:
        return _CPU
    if device.type & cl.device_type.GPU:
        return _INTEGRATED if device.host_unified_memory else _DISCRETE
    return _ACCELERATOR


def list_devices() -> list[Any]:
    """Every OpenCL device, the best kinds first. A user numbers them from 0 in this order."""
    devices = []
    with contextlib.suppress(cl.Error):
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):
                devices += platform.get_devices()
    return sorted(devices, key=lambda device: _BEST_FIRST.index(kind_of(device)))


def candidates() -> list[list[Any]]:
    """Teams of devices. A node uses the working members of the first team that has any."""
    devices = list_devices()
    if words := [
        one.strip() for one in os.environ.get(CHOICE_VARIABLE, "").split(",") if one.strip()
    ]:
        numbers = {number for word in words for number in _numbers_for(word, devices)}
        return [[devices[number] for number in sorted(numbers)]]
    cards = [device for device in devices if kind_of(device) == _DISCRETE]
    # Two drivers may list the same card, so each maker's second driver is only a reserve.
    makers: dict[int, dict[Any, list[Any]]] = {}
    for card in cards:
        makers.setdefault(card.vendor_id, {}).setdefault(card.platform, []).append(card)
    ranks = itertools.zip_longest(*(drivers.values() for drivers in makers.values()), fillvalue=())
    return [[*itertools.chain(*rank)] for rank in ranks] + [[one] for one in devices[len(cards) :]]


def _numbers_for(word: str, devices: Sequence[Any]) -> list[int]:
    """Of the device with that number, or else of those that have it in their names."""
    names = [device.name.strip() for device in devices]
    # One digit or two, since a name may hold a number such as 4090.
    if word.isdecimal() and len(word) <= 2:
        found = [number for number in range(len(names)) if number == int(word)]
    else:
        found = [number for number, name in enumerate(names) if word.lower() in name.lower()]
    if not found:
        listed = "; ".join(f"{number}: {name}" for number, name in enumerate(names)) or "none"
        raise InputError(
            f"{CHOICE_VARIABLE} names {shown(word)}, which is no OpenCL device here. "
            f"The devices are {listed}."
        )
    return found
