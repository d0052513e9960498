"""A game actor: one core that plays whatever job it is handed, and holds nothing that matters."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import ray

from ludogen.agents.workers import Job
from ludogen.cluster.runtime.node_evaluator import NodeEvaluator
from ludogen.cluster.runtime.placement import Device


@dataclass(frozen=True)
class Done:
    result: Any
    seconds: float
    notes: list[str]


class GameActor:
    def __init__(self, device: Device, gpus: Mapping[str, Any]) -> None:
        gpu = gpus.get(ray.get_runtime_context().get_node_id())
        self._evaluator = NodeEvaluator(device if gpu else "cpu", gpu)

    def prepare(self, rehearse: Callable[[], None]) -> None:
        """Load the kernels, so that no job's timing includes that."""
        rehearse()

    def run(self, job: Job[Any]) -> Done:
        started = time.perf_counter()
        result = job(self._evaluator)
        return Done(result, time.perf_counter() - started, self._evaluator.notes)
