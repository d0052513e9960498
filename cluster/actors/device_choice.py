"""A game actor's evaluator: its own core or the node's GPU actor."""

import contextlib
import copy
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import ray

from ludogen.agents.arena.lockstep import OpenGames
from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.gpu.agreement import games_agree
from ludogen.agents.gpu.devices import check_agreement
from ludogen.agents.gpu.ewn.accelerator import EwnAccelerator
from ludogen.agents.gpu.ewn.packed import PackedGames
from ludogen.agents.gpu.overlap import Overlap
from ludogen.agents.networks.evaluator import Bank
from ludogen.cluster.session.placement import Device
from ludogen.cluster.session.ray_errors import cause_of
from ludogen.games.core.errors import LudogenError
from ludogen.games.core.jit import Array

R = TypeVar("R", Array, Outcomes)

_TRIAL_SECONDS = 0.3
# After this long a device counts as hung. One that was only slow loses nothing but its work.
_HUNG_SECONDS = 300
_POSITIONS = "Networks"


@dataclass
class _Trial:
    """Of one kind of work."""

    work: str
    warming_up: Any = None
    was_cut_off: bool = False
    device: int = 0
    name: str = ""
    cpu_cores: int = 0
    device_seconds: float = 0
    cpu_seconds: float = 0
    is_won: bool | None = None
    """By the device."""


class NodeEvaluator(EwnAccelerator):
    """The first real batches of each kind of work go to both, and must agree.

    With `auto` they are timed too, and the later ones go to the faster.
    """

    def __init__(self, device: Device, gpu: Any) -> None:
        self.notes: list[str] = []
        self._device, self._gpu = device, gpu
        self._trials: dict[str, _Trial] = {}
        self._overlap = Overlap()

    @property
    def is_remote(self) -> bool:
        """Whether `evaluate` leaves this core idle while it waits."""
        trial = self._trials.get(_POSITIONS)
        return self._device != "cpu" and trial is not None and bool(trial.is_won)

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        on_gpu = partial(self._evaluate_on_gpu, bank, networks, features)
        on_cpu = partial(bank.evaluate, networks, features)
        with self._overlap.waiting():
            return self._run(_POSITIONS, lambda: None, on_gpu, on_cpu, np.array_equal)

    def finish_by_positions(self, games: OpenGames) -> Outcomes:
        return games.finish(self, self._overlap.play if self.is_remote else None)

    def play(
        self,
        work: str,
        packed: Callable[[], PackedGames],
        on_cpu: Callable[[], Outcomes],
        log: Log | None = None,
    ) -> Outcomes:
        def on_device(device: int) -> Outcomes:
            # Ray's arrays are read-only, for which every kernel would compile again.
            return copy.deepcopy(_answer(self._gpu.play.remote(packed(), device)))

        agree = partial(games_agree, log=log)
        return self._run(work, lambda: packed().empty(), on_device, on_cpu, agree)

    def _run(
        self,
        work: str,
        first_launch: Callable[[], PackedGames | None],
        on_device: Callable[[int], R],
        on_cpu: Callable[[], R],
        agree: Callable[[R, R], bool],
    ) -> R:
        if self._device == "cpu":
            return on_cpu()
        trial, answer = self._trials.setdefault(work, _Trial(work)), None
        with self._falling_back():
            if trial.is_won is not False and self._is_warm(trial, first_launch):
                started, answer = time.perf_counter(), on_device(trial.device)
                trial.device_seconds += time.perf_counter() - started
        if answer is None:
            return on_cpu()
        if trial.is_won:
            return answer
        started, own = time.perf_counter(), on_cpu()
        trial.cpu_seconds += time.perf_counter() - started
        with self._falling_back():
            check_agreement(trial.name, agree(answer, own))
            self._judge(work, trial)
        return own

    def _is_warm(self, trial: _Trial, first_launch: Callable[[], PackedGames | None]) -> bool:
        """With `auto`, the CPU does not wait while the device builds its kernel."""
        if trial.warming_up is None:
            # Ray would announce a retry if the run ended first, so none is allowed before a loss.
            options = {} if trial.was_cut_off else {"max_task_retries": 0}
            warm_up = self._gpu.warm_up.options(**options)
            trial.warming_up = warm_up.remote(trial.work, first_launch())
        is_awaited = self._device == "opencl"
        if not trial.name and (is_awaited or ray.wait([trial.warming_up], timeout=0)[0]):
            try:
                trial.device, trial.name, trial.cpu_cores = _answer(trial.warming_up)
            except ray.exceptions.RayActorError:
                if trial.was_cut_off:
                    raise
                trial.warming_up, trial.was_cut_off = None, True
                return self._is_warm(trial, first_launch)
        return bool(trial.name)

    def _evaluate_on_gpu(self, bank: Bank, networks: Array, features: Array, device: int) -> Array:
        ask, rest = self._gpu.evaluate.remote, (networks, features, device)
        outputs = _answer(ask(bank.key, None, *rest))
        return _answer(ask(bank.key, bank, *rest)) if outputs is None else outputs

    def _judge(self, work: str, trial: _Trial) -> None:
        if self._device == "opencl":
            trial.is_won = True
        elif trial.cpu_seconds + trial.device_seconds >= _TRIAL_SECONDS:
            # A device that is only the CPU takes its cores from the other game actors.
            trial.is_won = trial.device_seconds * max(1, trial.cpu_cores) < trial.cpu_seconds
            self.notes.append(
                f"{work} run on OpenCL ({trial.name}), which beat the CPU."
                if trial.is_won
                else f"{work} run on the CPU, which beat OpenCL ({trial.name})."
            )

    @contextlib.contextmanager
    def _falling_back(self) -> Iterator[None]:
        try:
            yield
        except (ray.exceptions.RayError, LudogenError) as error:
            self._device = "cpu"
            self.notes.append(f"{cause_of(error)}, so networks run on the CPU.")


def _answer(call: Any) -> Any:
    try:
        return ray.get(call, timeout=_HUNG_SECONDS)
    except ray.exceptions.GetTimeoutError:
        raise LudogenError(f"The OpenCL device gave no answer in {_HUNG_SECONDS} s") from None
