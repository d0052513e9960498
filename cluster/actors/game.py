"""A game actor: one core that plays whatever job it is handed, and holds nothing that matters."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray

from ludogen.agents.arena.play import Context
from ludogen.agents.workers import Job
from ludogen.cluster.actors.device_choice import NodeEvaluator
from ludogen.cluster.actors.gpu import gpu_name
from ludogen.cluster.session.placement import Device
from ludogen.games.authoring.faults import blaming_games


@dataclass(frozen=True)
class Done:
    result: Any
    seconds: float
    notes: list[str]


class GameActor:
    def __init__(self, device: Device, namespace: str) -> None:
        self._node = ray.get_runtime_context().get_node_id()
        gpu = None if device == "cpu" else ray.get_actor(gpu_name(self._node), namespace)
        self._evaluator = NodeEvaluator(device, gpu)

    def prepare(self, warm_up: Callable[[], None]) -> str:
        """Load the kernels, so that no job's timing includes that. Returns the node's id."""
        with blaming_games():
            warm_up()
        return str(self._node)

    def run(self, job: Job[Any]) -> Done:
        return _timed(job, self._evaluator)


def run_on_cpu(job: Job[Any]) -> Done:
    return _timed(job, NodeEvaluator("cpu", None))


def _timed(job: Job[Any], evaluator: NodeEvaluator) -> Done:
    started = time.perf_counter()
    with blaming_games():
        result = job(Context.on(evaluator))
    return Done(result, time.perf_counter() - started, evaluator.notes)
