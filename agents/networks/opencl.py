"""Networks on an OpenCL device."""

import warnings
from collections import OrderedDict
from importlib.resources import files
from typing import Any

import numpy as np
import pyopencl as cl

from ludogen.agents.networks.program import Bank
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
        source = files(__package__).joinpath("tree.cl").read_text(encoding="utf-8")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program = cl.Program(self._context, source).build(["-cl-std=CL1.2"], cache_dir=False)
        self._kernel = cl.Kernel(program, "evaluate_trees")
        most = self._kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
        self._group_size = min(_GROUP_SIZE, most)
        self._scratch = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, _SCRATCH_BYTES)
        self._resident: OrderedDict[bytes, list[Any]] = OrderedDict()

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        outputs = np.empty((len(networks), bank.outputs), np.int16)
        size = _SCRATCH_BYTES // (2 * bank.cells)
        for start in range(0, len(networks), size):
            part = slice(start, start + size)
            self._launch(bank, networks[part].astype(np.int32), features[part], outputs[part])
        return outputs

    def _launch(self, bank: Bank, networks: Array, features: Array, outputs: Array) -> None:
        results = cl.Buffer(self._context, cl.mem_flags.WRITE_ONLY, outputs.nbytes)
        items = -(-len(networks) // self._group_size) * self._group_size
        sizes = map(np.int32, (len(networks), bank.inputs, bank.outputs))
        buffers = [self._upload(networks), self._upload(features), results, self._scratch]
        arguments = [*sizes, *buffers, *self._on_device(bank)]
        self._kernel.set_args(*arguments)
        cl.enqueue_nd_range_kernel(self._queue, self._kernel, (items,), (self._group_size,))
        cl.enqueue_copy(self._queue, outputs, results)

    def _on_device(self, bank: Bank) -> list[Any]:
        if bank.key not in self._resident:
            self._resident[bank.key] = [self._upload(bank.code), self._upload(bank.programs)]
            if len(self._resident) > _RESIDENT_BANKS:
                self._resident.popitem(last=False)
        self._resident.move_to_end(bank.key)
        return self._resident[bank.key]

    def _upload(self, array: Array) -> Any:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=np.ascontiguousarray(array))
