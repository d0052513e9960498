"""Networks on an OpenCL device."""

import warnings
from collections import OrderedDict
from importlib.resources import files
from typing import Any

import numpy as np
import pyopencl as cl

from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.sparse import SparseBank
from ludogen.games.jit import Array

_GROUP_SIZE = 64
_SCRATCH_BYTES = 64 << 20
_RESIDENT_BANKS = 8


def read_source(package: str, *names: str) -> str:
    """Some of the `.cl` files in a package of `ludogen.agents`, one after another."""
    folder = files(f"ludogen.agents.{package}")
    return "\n".join(folder.joinpath(f"{name}.cl").read_text(encoding="utf-8") for name in names)


class OpenClEvaluator:
    """An open device. It keeps the banks that it used last."""

    def __init__(self, device: Any) -> None:
        self.name = device.name.strip()
        self.cpu_cores = device.max_compute_units if device.type & cl.device_type.CPU else 0
        """How many of the host's own cores it computes on."""

        self._device, self._context = device, cl.Context([device])
        self.queue = cl.CommandQueue(self._context)
        source = read_source("networks", "tree", "sparse", "batches")
        source = f"#define FEATURE_SPACE __global\n#define WIDE(name) name\n{source}"
        self._trees, self._sparse = self.build(source, "evaluate_trees", "evaluate_sparse")
        self.group_size = min(_GROUP_SIZE, self.largest_group([self._trees, self._sparse]))
        self._scratch = self.room(_SCRATCH_BYTES)
        self._resident: OrderedDict[bytes, list[Any]] = OrderedDict()

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        outputs = np.empty((len(networks), bank.outputs), np.int16)
        if isinstance(bank, SparseBank):
            kernel, row_size = self._sparse, features.shape[1]
            rest = [*map(np.int32, bank.weights.shape[1:]), *self._on_device(bank, bank.weights)]
        else:
            kernel, row_size = self._trees, bank.cells
            resident = self._on_device(bank, bank.code, bank.programs)
            rest = [np.int32(bank.outputs), self._scratch, *resident]
        size = _SCRATCH_BYTES // (2 * row_size)
        for start in range(0, len(networks), size):
            part = slice(start, start + size)
            self._launch(
                kernel, networks[part].astype(np.int32), features[part], outputs[part], rest
            )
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

    def _on_device(self, bank: Bank, *arrays: Array) -> list[Any]:
        if bank.key not in self._resident:
            self._resident[bank.key] = [self.upload(array) for array in arrays]
            if len(self._resident) > _RESIDENT_BANKS:
                self._resident.popitem(last=False)
        self._resident.move_to_end(bank.key)
        return self._resident[bank.key]
