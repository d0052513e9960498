"""Hands jobs to game actors, and replaces the actors and jobs that are lost."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import ray

from ludogen.agents.networks.devices import HOW_TO_INSTALL, DeviceError
from ludogen.agents.workers import Pace, Work
from ludogen.cluster.runtime.game_actor import GameActor
from ludogen.cluster.runtime.gpu_actor import GpuActor
from ludogen.cluster.runtime.placement import Placement
from ludogen.games.errors import InputError, LudogenError

R = TypeVar("R")

_MOST_ATTEMPTS = 5
_POLL_SECONDS = 1
_STRAGGLER_SECONDS = 10
_PATIENCE_SECONDS = 30
# Results wait for those before them, so a slow job may hold back only so many.
_AHEAD_PER_WORKER = 8


@dataclass
class _Call:
    """What an actor is busy with: a part of some work, or else getting ready."""

    actor: Any
    work: Work[Any] | None = None
    index: int = 0
    units: range = range(0)
    attempts: int = 1


def on_node(node: str) -> dict[str, Any]:
    """The options that pin a service actor to a node, where it takes no core from the games."""
    return {"num_cpus": 0, "label_selector": {"ray.io/node-id": node}}


class Pool:
    """`Workers` on Ray. The actors belong to the process that makes the pool, and die with it."""

    def __init__(
        self, placement: Placement, rehearse: Callable[[], None], note: Callable[[str], None]
    ) -> None:
        self._device, self._rehearse, self._note = placement.device, rehearse, note
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        cores = {node["NodeID"]: int(node["Resources"]["CPU"]) for node in nodes}
        self._size = placement.workers or max(1, sum(cores.values()))
        self._name = f"{time.time_ns():x}"
        self._gpus = {} if self._device == "cpu" else self._start_gpu_actors(cores)
        self._pace, self._numbers = Pace(), itertools.count(1)
        self._idle: list[Any] = []
        self._calls: dict[Any, _Call] = {}
        for _ in range(self._size):
            self._start_game_actor(attempts=1)

    def wait_until_ready(self) -> None:
        """Wait for one actor, and a little for the rest; any that are later join in later."""
        if self._device == "opencl":
            self._open_devices()
        while not self._idle:
            self._collect(None)
        deadline = time.monotonic() + _STRAGGLER_SECONDS
        while len(self._idle) < self._size and time.monotonic() < deadline:
            self._collect(None, _POLL_SECONDS)

    def map(self, work: Work[R]) -> Iterator[R]:
        parts = enumerate(self._pace.cut(work, self._size))
        lost: deque[_Call] = deque()
        results: dict[int, R] = {}
        issued = delivered = 0
        while True:
            while self._idle and lost:
                self._issue(lost.popleft())
            room = min(len(self._idle), delivered + _AHEAD_PER_WORKER * self._size - issued)
            for index, units in itertools.islice(parts, room):
                self._issue(_Call(None, work, index, units))
                issued += 1
            if delivered in results:
                delivered += 1
                yield results.pop(delivered - 1)
            elif delivered == issued and self._idle:
                return
            elif finished := self._collect(work):
                call, done = finished
                if done is None:
                    lost.append(call)
                else:
                    results[call.index] = done.result

    def _start_gpu_actors(self, cores: dict[str, int]) -> dict[str, Any]:
        actor = ray.remote(max_restarts=-1, max_task_retries=_MOST_ATTEMPTS)(GpuActor)
        return {
            node: actor.options(name=f"gpu-{self._name}-{node}", **on_node(node)).remote(clients)
            for node, clients in cores.items()
        }

    def _open_devices(self) -> None:
        try:
            names = ray.get([gpu.open.remote() for gpu in self._gpus.values()])
        except DeviceError as error:
            cause = getattr(error, "cause", error)
            raise InputError(f"{cause}. {HOW_TO_INSTALL} Or use --device cpu.") from None
        for name in names:
            self._note(f"Networks run on {name}, through OpenCL.")

    def _start_game_actor(self, attempts: int) -> None:
        options = {"num_cpus": 1, "name": f"game-{self._name}-{next(self._numbers)}"}
        actor = ray.remote(GameActor).options(**options).remote(self._device, self._gpus)
        self._calls[actor.prepare.remote(self._rehearse)] = _Call(actor, attempts=attempts)

    def _issue(self, call: _Call) -> None:
        assert call.work is not None
        call.actor = self._idle.pop()
        self._calls[call.actor.run.remote(call.work.job_for(call.units))] = call

    def _collect(
        self, work: Work[Any] | None, timeout: float = _PATIENCE_SECONDS
    ) -> tuple[_Call, Any] | None:
        """Wait for a call to end. For a part of `work`, return it, with `None` if it was lost."""
        ready, _ = ray.wait(list(self._calls), timeout=timeout)
        if not ready:
            if timeout == _PATIENCE_SECONDS and not ray.available_resources().get("CPU"):
                self._note_if_starved()
            return None
        call = self._calls.pop(ready[0])
        try:
            done = ray.get(ready[0])
        except ray.exceptions.RayTaskError as error:
            # A job is a function of its arguments, so it would only fail again.
            raise error.cause if isinstance(error.cause, LudogenError) else error from None
        except ray.exceptions.RayError as error:
            self._replace(call, error)
            done = None
        else:
            self._idle.append(call.actor)
        if done and call.work:
            self._pace.observe(call.work.kind, len(call.units), done.seconds)
            for note in done.notes:
                self._note(note)
        return (call, done) if call.work and call.work is work else None

    def _note_if_starved(self) -> None:
        if not self._idle and not any(call.work for call in self._calls.values()):
            self._note("Waiting for a free core: every core of the cluster is in use.")

    def _replace(self, call: _Call, error: Exception) -> None:
        if call.attempts == _MOST_ATTEMPTS:
            raise LudogenError(f"{call.attempts} game actors died on the same job: {error}")
        call.attempts += 1
        self._note("A game actor was lost. Another takes its place.")
        ray.kill(call.actor)
        self._start_game_actor(1 if call.work else call.attempts)
