"""How much of a machine Ludogen takes, and the machines on which it cannot be installed."""

import os
import platform
import runpy
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.session.process_state import deferring_signals

GIB = 1 << 30
RUN = Path(__file__).parents[2] / "run.py"
UNLIMITED = str((1 << 63) - 4096)


@pytest.fixture
def large_host(monkeypatch):
    memory = SimpleNamespace(total=512 * GIB, available=500 * GIB)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(128))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)


@pytest.mark.parametrize(
    ("groups", "files", "cores", "gibibytes"),
    [
        ("", {}, 128, 512),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 128, 512),
        ("0::/", {"cpu.max": "250000 100000", "memory.max": 4 * GIB}, 3, 4),
        ("0::/", {"memory.high": 3 * GIB, "memory.max": 4 * GIB}, 128, 3),
        (
            "0::/job/step",
            {"job/memory.max": 8 * GIB, "job/step/memory.max": "max", "job/cpu.max": "50 100"},
            1,
            8,
        ),
        (
            "4:memory:/docker/unseen\n3:cpu,cpuacct:/docker/unseen\n1:name=systemd:/",
            {
                "memory/memory.limit_in_bytes": 2 * GIB,
                "cpu/cpu.cfs_quota_us": 400_000,
                "cpu/cpu.cfs_period_us": 100_000,
            },
            4,
            2,
        ),
        (
            "4:memory:/\n3:cpu:/",
            {
                "memory/memory.limit_in_bytes": UNLIMITED,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100_000,
            },
            128,
            512,
        ),
    ],
    ids=[
        "none",
        "v2 unlimited",
        "v2 container",
        "v2 high",
        "v2 parent",
        "v1 container",
        "v1 unlimited",
    ],
)
def test_cgroups_limit_cores_and_memory(large_host, tmp_path, groups, files, cores, gibibytes):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **texts}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n" if text else "")
    assert Capacity.here(tmp_path) == (cores, gibibytes * GIB)


def test_actors_and_store_fit_a_small_container_on_a_large_host(large_host):
    container = Capacity(cores=128, memory=4 * GIB)
    assert container.actors == 12
    assert container.store_bytes(container.actors, shared_bytes=0) == GIB // 2
    assert container.store_bytes(128, shared_bytes=10 * GIB) < 1.2 * GIB


@pytest.mark.parametrize(("system", "gibibytes"), [("linux", 4.125), ("darwin", 2)])
def test_store_keeps_to_the_limit_of_macos(large_host, monkeypatch, system, gibibytes):
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", system)
        size = Capacity(128, 512 * GIB).store_bytes(128, shared_bytes=0)
    assert size == gibibytes * GIB


@pytest.mark.parametrize("is_heeded", [False, True])
def test_ctrl_c_is_deferred_to_a_safe_place(is_heeded):
    reached, before = [], signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt), deferring_signals() as heed:
        signal.raise_signal(signal.SIGINT)
        reached.append("past the signal")
        if is_heeded:
            heed()
        reached.append("the end")
    assert len(reached) == (1 if is_heeded else 2)
    assert signal.getsignal(signal.SIGINT) is before


@pytest.mark.parametrize(
    ("python", "system", "machine", "libc", "cause"),
    [
        ((3, 15), "Linux", "x86_64", "glibc", "Python 3.11 to 3.14"),
        ((3, 12), "Darwin", "x86_64", "", "Intel Macs"),
        ((3, 12), "Linux", "x86_64", "musl", "glibc"),
        ((3, 12), "Linux", "riscv64", "glibc", "riscv64"),
        ((3, 12), "Windows", "AMD64", "", "WSL"),
        ((3, 14), "Linux", "aarch64", "glibc", None),
        ((3, 11), "Darwin", "arm64", "", None),
    ],
)
def test_run_py_names_why_there_are_no_wheels(monkeypatch, python, system, machine, libc, cause):
    check = runpy.run_path(str(RUN))["check_has_wheels"]
    monkeypatch.setitem(
        check.__globals__, "sys", SimpleNamespace(version_info=python, exit=sys.exit)
    )
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: (libc, ""))
    if cause:
        with pytest.raises(SystemExit, match=cause):
            check()
    else:
        assert check() is None
