"""A game actor's evaluator: its own core or the node's GPU actor."""

import time
from typing import Any

import numpy as np
import ray

from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.cluster.runtime.placement import Device
from ludogen.games.errors import LudogenError
from ludogen.games.jit import Array

_TRIAL_SECONDS = 0.3


class NodeEvaluator:
    """With `auto`, the run's first real batches go to both, and the later ones to the faster."""

    def __init__(self, device: Device, gpu: Any) -> None:
        self.notes: list[str] = []
        self._device, self._gpu, self._cpu = device, gpu, CpuEvaluator()
        self._opening = None if device == "cpu" else gpu.open.remote()
        self._name = ""
        self._gpu_seconds = self._cpu_seconds = 0.0

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        try:
            if self._device == "opencl":
                return self._on_gpu(bank, networks, features)
            if self._device == "auto" and self._is_open():
                return self._on_both(bank, networks, features)
        except (ray.exceptions.RayError, LudogenError) as error:
            cause = str(getattr(error, "cause", error)).strip().splitlines()[0].rstrip(".")
            self._settle("cpu", f"{cause}, so networks run on the CPU.")
        return self._cpu.evaluate(bank, networks, features)

    def _is_open(self) -> bool:
        """The CPU does not wait while the device builds its kernel."""
        if not self._name and ray.wait([self._opening], timeout=0)[0]:
            self._name = ray.get(self._opening)
        return bool(self._name)

    def _on_gpu(self, bank: Bank, networks: Array, features: Array) -> Array:
        outputs = ray.get(self._gpu.evaluate.remote(bank.key, None, networks, features))
        if outputs is None:
            outputs = ray.get(self._gpu.evaluate.remote(bank.key, bank, networks, features))
        return outputs

    def _on_both(self, bank: Bank, networks: Array, features: Array) -> Array:
        started = time.perf_counter()
        outputs = self._cpu.evaluate(bank, networks, features)
        between = time.perf_counter()
        if not np.array_equal(self._on_gpu(bank, networks, features), outputs):
            raise LudogenError(f"The OpenCL device {self._name} does not compute what the CPU does")
        self._cpu_seconds += between - started
        self._gpu_seconds += time.perf_counter() - between
        if self._cpu_seconds + self._gpu_seconds >= _TRIAL_SECONDS:
            if self._gpu_seconds < self._cpu_seconds:
                self._settle(
                    "opencl", f"Networks run on {self._name}: it beat the CPU on this work."
                )
            else:
                self._settle("cpu", f"Networks run on the CPU, which beat OpenCL ({self._name}).")
        return outputs

    def _settle(self, device: Device, note: str) -> None:
        self._device = device
        self.notes.append(note)
