"""How much of this machine a process may use, which in a container or a batch job is not all.

As a program it prints the number of game actors that fit, for the scripts that start Ray.
"""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

import psutil

_MEBIBYTE = 1 << 20
_OVERHEAD_BYTES, _ACTOR_BYTES = 1024 * _MEBIBYTE, 256 * _MEBIBYTE
_STORE_BYTES, _STORE_BYTES_PER_ACTOR = 128 * _MEBIBYTE, 32 * _MEBIBYTE
# Ray refuses a larger store on macOS.
_MACOS_STORE_BYTES = 2048 * _MEBIBYTE


class Capacity(NamedTuple):
    """The cores, and the bytes of memory, that this process may use."""

    cores: int
    memory: int

    @classmethod
    def here(cls, root: Path = Path("/")) -> Self:
        """Measure this machine. Ray's own count misses CPU affinity, and most cgroups' limits."""
        has_affinity = hasattr(os, "sched_getaffinity")
        cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
        quotas = (math.ceil(quota) for quota in _core_quotas(root))
        memory = min([psutil.virtual_memory().total, *_memory_limits(root)])
        return cls(min([cores, *quotas]), memory)

    @property
    def actors(self) -> int:
        """How many game actors fit: one for each core, unless memory runs out first."""
        return max(1, min(self.cores, (self.memory - _OVERHEAD_BYTES) // _ACTOR_BYTES))

    @property
    def most_shared_bytes(self) -> int:
        """The most that a run may share through the object store of an embedded Ray."""
        return room_in_store(self.store_bytes(0, self.memory))

    def store_bytes(self, actors: int, shared_bytes: int) -> int:
        """Return a size for Ray's object store, which takes about a quarter of memory at most.

        The jobs' own room shrinks if memory is short now. What does not fit goes to a file.
        """
        spare = min(self.memory, psutil.virtual_memory().available) // 4
        wanted = min(actors * _STORE_BYTES_PER_ACTOR + shared_bytes, spare)
        size = _STORE_BYTES + max(wanted, min(shared_bytes, self.memory // 4))
        return min(size, _MACOS_STORE_BYTES) if sys.platform == "darwin" else size


def room_in_store(size: int) -> int:
    """Return the bytes that a run may share in an object store. Its jobs need the rest."""
    return max(0, size - _STORE_BYTES // 2)


def _core_quotas(root: Path) -> Iterator[float]:
    for folder in _cgroups(root, "cpu"):
        numbers = _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(numbers) == 2:
            yield numbers[0] / numbers[1]


def _memory_limits(root: Path) -> Iterator[int]:
    for folder in _cgroups(root, "memory"):
        yield from _numbers(folder, "memory.max", "memory.high", "memory.limit_in_bytes")


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """Yield this process's cgroups, of either version, and those above, whose limits hold too."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controllers and controller)
            group = PurePosixPath(path.lstrip("/"))
            yield from (mount / level for level in (group, *group.parents))


def _numbers(folder: Path, *files: str) -> list[int]:
    """Return the limits in these files. A file that sets none holds `max` or -1."""
    words = (word for file in files for word in _text(folder / file).split())
    return [int(word) for word in words if word.isdecimal()]


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return file.read_text()
    return ""


if __name__ == "__main__":
    print(Capacity.here().actors)
