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


class OpenClEvaluator:
    """Keeps the banks that it used last on the device."""

    def __init__(self, device: Any) -> None:
        self.name = device.name.strip()
        self._context = cl.Context([device])
        self._queue = cl.CommandQueue(self._context)
        self._trees = self._build("tree.cl", "evaluate_trees")
        self._sparse = self._build("sparse.cl", "evaluate_sparse")
        size_limit = cl.kernel_work_group_info.WORK_GROUP_SIZE
        limits = [
            one.get_work_group_info(size_limit, device) for one in (self._trees, self._sparse)
        ]
        self._group_size = min(_GROUP_SIZE, *limits)
        self._scratch = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, _SCRATCH_BYTES)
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

    def _launch(
        self, kernel: Any, networks: Array, features: Array, outputs: Array, rest: list[Any]
    ) -> None:
        results = cl.Buffer(self._context, cl.mem_flags.WRITE_ONLY, outputs.nbytes)
        buffers = [self._upload(networks), self._upload(features), results]
        kernel.set_args(*map(np.int32, features.shape), *buffers, *rest)
        items = -(-len(networks) // self._group_size) * self._group_size
        cl.enqueue_nd_range_kernel(self._queue, kernel, (items,), (self._group_size,))
        cl.enqueue_copy(self._queue, outputs, results)

    def _build(self, file: str, name: str) -> Any:
        source = files(__package__).joinpath(file).read_text(encoding="utf-8")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program = cl.Program(self._context, source).build(["-cl-std=CL1.2"], cache_dir=False)
        return cl.Kernel(program, name)

    def _on_device(self, bank: Bank, *arrays: Array) -> list[Any]:
        if bank.key not in self._resident:
            self._resident[bank.key] = [self._upload(array) for array in arrays]
            if len(self._resident) > _RESIDENT_BANKS:
                self._resident.popitem(last=False)
        self._resident.move_to_end(bank.key)
        return self._resident[bank.key]

    def _upload(self, array: Array) -> Any:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=np.ascontiguousarray(array))
