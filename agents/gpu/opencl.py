"""Networks on an OpenCL device."""

import itertools
import time
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from cachetools import LRUCache

from ludogen.agents.gpu.budget import LaunchBudget
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.registry import ARCHITECTURES
from ludogen.games import FULL_SCALE, Array

_GROUP_SIZE = 64
_SCRATCH_BYTES = 64 << 20
_RESIDENT_BANKS = 8


def source_text(feature_space: str, lanes: int | None, files: Iterable[Path]) -> str:
    """The files, after the macros that the networks' own need."""
    macros = [f"FULL_SCALE {FULL_SCALE}", f"FEATURE_SPACE {feature_space}"]
    macros.append(f"WIDE(name) name##{lanes}" if lanes else "WIDE(name) name")
    texts = (file.read_text(encoding="utf-8") for file in files)
    return "\n".join([*(f"#define {macro}" for macro in macros), *texts])


def _first_budget() -> LaunchBudget:
    """Small enough for an integrated GPU. It grows within a few launches."""
    return LaunchBudget(1 << 29)


class OpenClEvaluator:
    """An open device. It keeps the banks that it used last."""

    def __init__(self, device: Any) -> None:
        self.name = device.name.strip()
        self.cpu_cores = device.max_compute_units if device.type & cl.device_type.CPU else 0
        """How many of the host's own cores it computes on."""

        self._device, self._context = device, cl.Context([device])
        self.queue = cl.CommandQueue(self._context)
        files = {kind: one.opencl_files for kind, one in ARCHITECTURES.items() if one.opencl_files}
        source = source_text("__global", None, itertools.chain(*files.values()))
        kernels = self.build(source, *(f"evaluate_{kind}" for kind in files))
        self._kernels = dict(zip(files, kernels, strict=True))
        self.group_size = min(_GROUP_SIZE, self.largest_group(kernels))
        self._scratch = self.room(_SCRATCH_BYTES)
        self._resident: LRUCache[bytes, list[Any]] = LRUCache(_RESIDENT_BANKS)
        self.budgets: dict[Any, LaunchBudget] = defaultdict(_first_budget)
        """For the banks of each layout."""

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        if (call := bank.device_call()) is None:
            return bank.evaluate(networks, features)
        if bank.key not in self._resident:
            self._resident[bank.key] = [self.upload(array) for array in call.arrays]
        kernel, scratch = self._kernels[bank.layout[0]], [self._scratch] * bool(call.scratch_cells)
        rest = [*map(np.int32, call.numbers), *scratch, *self._resident[bank.key]]
        outputs = np.empty((len(networks), call.outputs), np.int16)
        room = _SCRATCH_BYTES // (2 * (call.scratch_cells or features.shape[1]))
        # A position costs about as much as its network is large.
        cost = max(1, sum(array.size for array in call.arrays) // len(bank))
        budget, start = self.budgets[bank.layout], 0
        while start < len(networks):
            allowed = max(self.group_size, budget.items(cost))
            part, started = slice(start, start + min(room, allowed)), time.perf_counter()
            self._launch(
                kernel, networks[part].astype(np.int32), features[part], outputs[part], rest
            )
            start = part.stop
            was_cut_short = allowed < room and start < len(networks)
            budget.observe(time.perf_counter() - started, was_cut_short)
        return outputs

    def build(self, source: str, *names: str) -> list[Any]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            # Without AVX-512, PoCL would print that it has warnings about wide vectors.
            options = ["-cl-std=CL1.2", "-w"]
            program = cl.Program(self._context, source).build(options, cache_dir=False)
        return [cl.Kernel(program, name) for name in names]

    def largest_group(self, kernels: list[Any]) -> int:
        limit = cl.kernel_work_group_info.WORK_GROUP_SIZE
        return min(kernel.get_work_group_info(limit, self._device) for kernel in kernels)

    def upload(self, array: Array, is_written: bool = False) -> Any:
        if not array.size:
            return self.room(0)
        access = cl.mem_flags.READ_WRITE if is_written else cl.mem_flags.READ_ONLY
        flags = access | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=np.ascontiguousarray(array))

    def room(self, size: int) -> Any:
        """So many bytes, unset. OpenCL has no empty buffer."""
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, max(1, size))

    def _launch(
        self, kernel: Any, networks: Array, features: Array, outputs: Array, rest: list[Any]
    ) -> None:
        results = self.room(outputs.nbytes)
        buffers = [self.upload(networks), self.upload(features), results]
        kernel.set_args(*map(np.int32, features.shape), *buffers, *rest)
        items = -(-len(networks) // self.group_size) * self.group_size
        cl.enqueue_nd_range_kernel(self.queue, kernel, (items,), (self.group_size,))
        cl.enqueue_copy(self.queue, outputs, results)
