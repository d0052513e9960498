"""A game actor: one core that plays the jobs it is handed, alone or with the node's GPU actor."""

import bisect
import contextlib
import copy
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import ray

from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context, OpenGames
from ludogen.agents.gpu.devices import check_agreement
from ludogen.agents.gpu.ewn.packing import EwnAccelerator, PackedGames, games_agree
from ludogen.agents.gpu.overlap import Overlap
from ludogen.agents.gpu.training import sample_lesson
from ludogen.agents.learning.training import Learned, Lesson
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.workers import Job
from ludogen.cluster.actors.gpu import gpu_name
from ludogen.cluster.session.placement import Device
from ludogen.cluster.session.ray_errors import cause_of
from ludogen.cluster.session.ray_internals import post_note
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.authoring.hangs import telling_hangs
from ludogen.games.core.errors import LudogenError
from ludogen.games.core.jit import Array

R = TypeVar("R", Array, Outcomes, Learned)
FirstLaunch = Callable[[], PackedGames | Lesson | None]
"""Makes a little work of some kind, for which the device compiles its kernels."""

_TRIAL_SECONDS = 0.3
# After this long a device counts as hung. If it was only slow, the CPU still gives the same result.
_HUNG_SECONDS = 300
_POSITIONS, _TRAINING = "Networks", "Steps of training"
# A device may lose on small batches of positions and win on large ones, so each range of sizes
# between these has a trial of its own.
_BATCH_SIZES = (1 << 11, 1 << 14)


@dataclass(frozen=True)
class Done:
    """What a job returned, how long it took, and any notes for the user."""

    result: Any
    seconds: float
    notes: list[str]


class GameActor:
    """Runs one job at a time. It keeps no results, so it may be killed at any moment."""

    def __init__(self, device: Device, namespace: str) -> None:
        self._node = ray.get_runtime_context().get_node_id()
        gpu = None if device == "cpu" else ray.get_actor(gpu_name(self._node), namespace)
        self._evaluator = NodeEvaluator(device, gpu)

    def prepare(self, warm_up: Callable[[], None]) -> str:
        """Load the kernels, so that no job's timing includes that. Returns the node's id."""
        with blaming_games(), telling_hangs(post_note):
            warm_up()
        return str(self._node)

    def run(self, job: Job[Any], cores: int = 1) -> Done:
        """Run a job on so many cores, with the node's GPU actor unless the device is `cpu`."""
        return _timed(job, self._evaluator, cores)


def run_on_cpu(job: Job[Any]) -> Done:
    """Run a job without any device. The pool calls this as a Ray task."""
    return _timed(job, NodeEvaluator("cpu", None))


def _timed(job: Job[Any], evaluator: "NodeEvaluator", cores: int = 1) -> Done:
    started = time.perf_counter()
    with blaming_games(), telling_hangs(post_note):
        result = job(replace(Context.on(evaluator), cores=cores))
    return Done(result, time.perf_counter() - started, evaluator.notes)


@dataclass
class _Trial:
    """The comparison of a device with the CPU on one kind of work."""

    work: str
    warming_up: Any = None  # the call of `GpuActor.warm_up`
    was_cut_off: bool = False  # whether the GPU actor has died once during that call
    device: int = 0
    name: str = ""
    cpu_cores: int = 0
    device_seconds: float = 0
    cpu_seconds: float = 0
    has_device_won: bool | None = None  # None until the trial is over


class NodeEvaluator(EwnAccelerator):
    """A game actor's accelerator, which sends work to the node's GPU actor or does it here.

    The first batches of each kind of work are done in both places, and must agree. With `auto` they
    are timed too, and later batches go to the faster. After any failure the CPU does everything.
    """

    def __init__(self, device: Device, gpu: Any) -> None:
        self.notes: list[str] = []
        self._device, self._gpu = device, gpu
        self._trials: dict[tuple[str, object], _Trial] = {}
        self._overlap = Overlap()

    @property
    def is_remote(self) -> bool:
        """Whether `evaluate` leaves this core idle while it waits."""
        return self._device != "cpu" and True in self._verdicts(_POSITIONS)

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        on_gpu = partial(self._evaluate_on_gpu, bank, networks, features)
        on_cpu = partial(bank.evaluate, networks, features)
        size = bisect.bisect(_BATCH_SIZES, len(networks))
        case = (bank.layout[0], size) if self._device == "auto" else None
        with self._overlap.waiting():
            return self._run(_POSITIONS, lambda: None, on_gpu, on_cpu, np.array_equal, case)

    def train(self, lesson: Callable[[], Lesson], on_cpu: Callable[[], Learned]) -> Learned:
        """As `Trainer.train`."""

        def on_device(device: int) -> Learned | None:
            return _answer(self._gpu.train.remote(lesson(), device))

        return self._run(_TRAINING, sample_lesson, on_device, on_cpu, Learned.equals)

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
        return self._run(work, lambda: packed().ended(), on_device, on_cpu, agree)

    def _run(
        self,
        work: str,
        first_launch: FirstLaunch,
        on_device: Callable[[int], R | None],
        on_cpu: Callable[[], R],
        agree: Callable[[R, R], bool],
        case: object = None,
    ) -> R:
        """Do the work in the better place. Each `case` of it is tried apart from the others.

        `on_device` returns `None` if the device cannot do such work.
        """
        if self._device == "cpu":
            return on_cpu()
        trial, answer = self._trials.setdefault((work, case), _Trial(work)), None
        with self._falling_back():
            if trial.has_device_won is not False and self._is_warm(trial, first_launch):
                started, answer = time.perf_counter(), on_device(trial.device)
                trial.device_seconds += time.perf_counter() - started
                if answer is None:
                    trial.has_device_won = False
        if answer is None:
            return on_cpu()
        if trial.has_device_won:
            return answer
        started, own = time.perf_counter(), on_cpu()
        trial.cpu_seconds += time.perf_counter() - started
        with self._falling_back():
            check_agreement(trial.name, agree(answer, own))
            self._judge(work, trial)
        return own

    def _is_warm(self, trial: _Trial, first_launch: FirstLaunch) -> bool:
        """Return whether the device is ready. With `auto`, work goes on while it compiles."""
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
            trial.has_device_won = True
        elif trial.cpu_seconds + trial.device_seconds >= _TRIAL_SECONDS:
            # A device that is only the CPU takes its cores from the other game actors.
            trial.has_device_won = (
                trial.device_seconds * max(1, trial.cpu_cores) < trial.cpu_seconds
            )
            if self._verdicts(work) == {True, False}:
                where = f"OpenCL ({trial.name}) or the CPU, whichever is faster for a batch"
            elif trial.has_device_won:
                where = f"OpenCL ({trial.name}), which beat the CPU"
            else:
                where = f"the CPU, which beat OpenCL ({trial.name})"
            self.notes.append(f"{work} run on {where}.")

    def _verdicts(self, work: str) -> set[bool | None]:
        trials = self._trials.values()
        return {trial.has_device_won for trial in trials if trial.work == work} - {None}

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
