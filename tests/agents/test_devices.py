"""Which OpenCL devices a machine uses, and what it asks of them."""

import os
import subprocess
import sys
from collections import defaultdict, namedtuple
from types import SimpleNamespace

import numpy as np
import platformdirs
import pyopencl as cl
import pytest

from ludogen.agents.gpu import devices
from ludogen.agents.gpu.opencl import LaunchBudget
from ludogen.agents.networks.registry import samples
from ludogen.games import InputError
from ludogen.games.core.jit_cache import cache_root

GPU, CPU, ACCELERATOR = cl.device_type.GPU, cl.device_type.CPU, cl.device_type.ACCELERATOR
Device = namedtuple("Device", "name type vendor_id host_unified_memory platform")
# By driver. NVIDIA's is registered twice, as it is in many containers.
WORKSTATION = {
    "emulator": [("FPGA Emulation", ACCELERATOR, 1, True)],
    "intel": [("Xeon", CPU, 1, True), ("UHD 770", GPU, 1, True)],
    "nvidia": [("RTX 4090 left", GPU, 2, False), ("RTX 4090 right", GPU, 2, False)],
    "rocm": [("Radeon", GPU, 3, False)],
    "mesa": [("Radeon again", GPU, 3, False)],
}
CARDS = ["RTX 4090 left", "RTX 4090 right", "Radeon"]


@pytest.fixture
def broken(monkeypatch):
    """On a made-up workstation, the names of the devices that fail their check."""

    def driver(name):
        return SimpleNamespace(get_devices=lambda: [Device(*r, name) for r in WORKSTATION[name]])

    def open_device(device):
        devices.check_agreement(device.name, device.name not in names)
        return device.name

    names = set()
    monkeypatch.delenv(devices.CHOICE_VARIABLE, raising=False)
    monkeypatch.setattr(cl, "get_platforms", lambda: [*map(driver, [*WORKSTATION, "nvidia"])])
    monkeypatch.setattr(devices, "open_device", open_device)
    return names


@pytest.mark.parametrize(
    ("failing", "used"),
    [
        ([], CARDS),
        (CARDS[:1], CARDS[1:]),
        (CARDS, ["Radeon again"]),
        ([*CARDS, "Radeon again"], ["UHD 770"]),
        ([*CARDS, "Radeon again", "UHD 770"], ["Xeon"]),
    ],
)
def test_every_discrete_card_is_used_once_or_else_the_next_best(broken, failing, used):
    broken.update(failing)
    assert (devices.open_devices(), devices.open_best_device()) == (used, used[0])


@pytest.mark.parametrize(
    ("words", "used"),
    [
        ("1", CARDS[1:2]),
        ("4090", CARDS[:2]),
        (" uhd, 2,2,", ["Radeon", "UHD 770"]),
        ("radeon", ["Radeon"]),
        ("", CARDS),
    ],
)
def test_a_user_chooses_by_number_or_by_name(broken, monkeypatch, words, used):
    monkeypatch.setenv(devices.CHOICE_VARIABLE, words)
    assert devices.open_devices() == used


def test_a_choice_that_cannot_be_met_is_never_replaced(broken, monkeypatch):
    monkeypatch.setenv(devices.CHOICE_VARIABLE, "7")
    with pytest.raises(InputError, match=r"names '7'.* 0: RTX 4090 left;"):
        devices.open_devices()
    monkeypatch.setenv(devices.CHOICE_VARIABLE, "xeon")
    broken.add("Xeon")
    with pytest.raises(devices.DeviceError, match="Xeon does not compute"):
        devices.open_devices()


@pytest.mark.parametrize("number", range(3))
def test_positions_are_cut_into_launches_that_the_watchdog_allows(opencl, monkeypatch, number):
    class Spent(LaunchBudget):
        def observe(self, seconds, was_cut_short):
            cuts.append(was_cut_short)

    cuts, (bank, networks, features) = [], samples()[number]
    monkeypatch.setattr(opencl, "budgets", defaultdict(lambda: Spent(operations=1)))
    outputs = opencl.evaluate(bank, networks, features)
    np.testing.assert_array_equal(outputs, bank.evaluate(networks, features))
    launches = -(-len(networks) // opencl.group_size)
    assert launches > 1
    assert cuts == [True] * (launches - 1) + [False]


def test_a_device_opens_though_the_cache_folder_is_unusable(opencl, tmp_path):
    (tmp_path / "pytools").write_text("A file, where pyopencl wants a folder.")
    # The driver keeps its own cache, which saves this test the build.
    usual = platformdirs.user_cache_dir("pocl")
    environment = {
        "POCL_CACHE_DIR": f"{usual}/kcache",
        **os.environ,
        "XDG_CACHE_HOME": str(tmp_path),
    }
    del environment["PYOPENCL_NO_CACHE"]
    environment["LUDOGEN_CACHE_DIR"] = str(cache_root())
    code = "from ludogen.agents.gpu.devices import open_best_device as o; print(o().name)"
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert (done.stdout.strip(), done.stderr) == (opencl.name, "")
