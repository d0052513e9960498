"""An open OpenCL device: its buffers and launches, and networks evaluated on it."""

import itertools
import time
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from cachetools import LRUCache

from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.registry import ARCHITECTURES
from ludogen.games import FULL_SCALE, Array

GROUP_SIZE = 64
"""The work items of a work group, unless a device allows only fewer."""

_SCRATCH_BYTES = 64 << 20
_RESIDENT_BANKS = 8
_EXACT_FLOATS = cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT | cl.device_fp_config.DENORM


class LaunchBudget:
    """How many operations one launch may take. It follows the device's speed.

    Launches must be short, because Windows resets a GPU that is busy for two seconds.
    """

    _SHORT_SECONDS, _LONG_SECONDS = 0.1, 0.4
    # Fewer work items than this leave a GPU partly idle, and so end no sooner.
    _FULL_ITEMS = 4096

    def __init__(self, operations: int = 1 << 29) -> None:
        """The default is small enough for an integrated GPU, and grows within a few launches."""
        self.operations = operations

    def items(self, step_cost: int) -> int:
        """Return how many work items a launch may have, if each takes one step of this cost."""
        return self.operations // step_cost

    def steps(self, step_cost: int, items: int) -> int:
        """Return how many steps of this cost each of a launch's work items may take."""
        return max(1, min(self.operations // (step_cost * max(items, self._FULL_ITEMS)), 1 << 30))

    def observe(self, seconds: float, was_cut_short: bool) -> None:
        """Shrink after a long launch, and grow after a short one that the budget cut short."""
        if seconds > self._LONG_SECONDS:
            self.operations = max(1, int(self.operations * 2 * self._SHORT_SECONDS / seconds))
        elif seconds < self._SHORT_SECONDS and was_cut_short:
            self.operations *= 2


class OpenClEvaluator:
    """The `Evaluator` for one OpenCL device. Use it from one thread at a time."""

    def __init__(self, device: Any) -> None:
        self.name = device.name.strip()
        self.cpu_cores = device.max_compute_units if device.type & cl.device_type.CPU else 0
        """How many of the host's own cores the device computes on."""

        self.has_exact_floats = device.single_fp_config & _EXACT_FLOATS == _EXACT_FLOATS
        """Whether it can round as IEEE 754 does, which training needs."""

        self.budgets: dict[Any, LaunchBudget] = defaultdict(LaunchBudget)
        """The budget for the banks of each layout."""

        self._device, self._context = device, cl.Context([device])
        self._queue = cl.CommandQueue(self._context)
        self._buffers: dict[str, Any] = {}
        self._resident: LRUCache[bytes, list[Any]] = LRUCache(_RESIDENT_BANKS)
        kinds = [kind for kind in ARCHITECTURES.values() if kind.opencl_files]
        source = source_text("__global", itertools.chain(*(kind.opencl_files for kind in kinds)))
        self._kernels, self.group_size = self.build(source)

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        """As `Evaluator.evaluate`. The banks that were used last stay on the device."""
        if (call := bank.device_call()) is None:
            return bank.evaluate(networks, features)
        if bank.key not in self._resident:
            self._resident[bank.key] = [self._lasting_copy(array) for array in call.arrays]
        kernel, budget = self._kernels[f"evaluate_{bank.layout[0]}"], self.budgets[bank.layout]
        outputs = np.empty((len(networks), call.outputs), np.int16)
        room = _SCRATCH_BYTES // (2 * (call.scratch_cells or features.shape[1]))
        # A position costs about as much as its network is large.
        cost = max(1, sum(array.size for array in call.arrays) // len(bank))
        start = 0
        while start < len(networks):
            allowed = max(self.group_size, budget.items(cost))
            count = min(room, allowed, len(networks) - start)
            part, start = slice(start, start + count), start + count
            arguments = [
                *features[part].shape,
                self.write("networks", networks[part].astype(np.int32)),
                self.write("features", features[part]),
                self.buffer("outputs", outputs[part].nbytes),
                *call.numbers,
            ]
            if call.scratch_cells:
                arguments.append(self.buffer("cells", 2 * call.scratch_cells * count))
            arguments += self._resident[bank.key]
            seconds = self.launch(kernel, count, self.group_size, arguments)
            self.read("outputs", outputs[part])
            budget.observe(seconds, was_cut_short=allowed < room and start < len(networks))
        return outputs

    def build(self, source: str, exact_floats: bool = False) -> tuple[dict[str, Any], int]:
        """Compile a program. Returns its kernels by name, and a group size that all can run in."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            # Without -w, PoCL prints warnings about wide vectors on a CPU that lacks AVX-512.
            options = ["-cl-std=CL1.2", "-w"]
            if exact_floats:
                options.append("-cl-fp32-correctly-rounded-divide-sqrt")
            program = cl.Program(self._context, source).build(options, cache_dir=False)
        kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        limit = cl.kernel_work_group_info.WORK_GROUP_SIZE
        largest = min(
            kernel.get_work_group_info(limit, self._device) for kernel in kernels.values()
        )
        return kernels, min(GROUP_SIZE, 1 << largest.bit_length() - 1)

    def buffer(self, name: str, size: int) -> Any:
        """Return the buffer of this name, with room for `size` bytes. Growing loses its contents.

        Buffers are kept, because filling a new one takes several times as long as an old one.
        """
        if name not in self._buffers or self._buffers[name].size < size:
            capacity = 1 << (size - 1).bit_length()
            self._buffers[name] = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, capacity)
        return self._buffers[name]

    def write(self, name: str, array: Array) -> Any:
        """Copy an array to the buffer of this name, and return that buffer."""
        buffer = self.buffer(name, array.nbytes)
        if array.size:
            cl.enqueue_copy(self._queue, buffer, np.ascontiguousarray(array))
        return buffer

    def read(self, name: str, array: Array) -> None:
        """Fill a contiguous array from the start of the buffer of this name."""
        if array.size:
            cl.enqueue_copy(self._queue, array, self._buffers[name])

    def launch(self, kernel: Any, items: int, group_size: int, arguments: Sequence[Any]) -> float:
        """As `enqueue`, but wait for the kernel, and return the seconds that it took."""
        started = time.perf_counter()
        self.wait(self.enqueue(kernel, items, group_size, arguments))
        return time.perf_counter() - started

    def enqueue(self, kernel: Any, items: int, group_size: int, arguments: Sequence[Any]) -> Any:
        """Queue a kernel for at least `items` work items, and return its event.

        Each argument is a buffer, or an integer for a parameter of type `int`.
        """
        kernel.set_args(
            *(np.int32(value) if isinstance(value, int) else value for value in arguments)
        )
        items += -items % group_size
        return cl.enqueue_nd_range_kernel(self._queue, kernel, (items,), (group_size,))

    def wait(self, event: Any) -> None:
        """Sleep until a kernel has ended, with all that were queued before it."""
        started = time.perf_counter()
        self._queue.flush()
        # NVIDIA's and AMD's drivers would keep a core busy for as long as `wait` blocks. These
        # naps grow with the launch, and so make it last only a few percent longer.
        while event.command_execution_status > cl.command_execution_status.COMPLETE:
            time.sleep((time.perf_counter() - started) / 32)
        event.wait()  # raises if the kernel failed

    def _lasting_copy(self, array: Array) -> Any:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=np.ascontiguousarray(array))


def source_text(feature_space: str, files: Iterable[Path]) -> str:
    """Join OpenCL files, for networks whose features lie in the named address space."""
    macros = [f"#define FULL_SCALE {FULL_SCALE}", f"#define FEATURE_SPACE {feature_space}"]
    return "\n".join([*macros, *(file.read_text(encoding="utf-8") for file in files)])
