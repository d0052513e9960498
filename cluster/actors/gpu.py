"""A node's GPU actor, which runs the node's OpenCL devices for all of its game actors.

Requests that arrive during one launch of a device are merged into its next.
"""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.gpu.devices import open_devices, reporting_failure
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.ewn.packing import PackedGames
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.gpu.training import DeviceTrainer
from ludogen.agents.learning.training import Learned, Lesson
from ludogen.agents.networks.evaluator import Bank
from ludogen.games.core.jit import Array

_COUNTS = ("requests", "launches", "positions", "games", "examples")
_BANKS_PER_CLIENT = 4


class GpuActor:
    """Serves `clients` game actors. It may restart at any time, and they then resend their banks.

    A client keeps to one device for each kind of work, so that it uses the device that it tested.
    """

    def __init__(self, clients: int) -> None:
        self._clients = clients
        self._queues: list[DeviceQueue] = []
        self._assigned: Counter[str] = Counter()

    async def open(self) -> str:
        """Open the devices and return their names. Raises `DeviceError` if none works."""
        names = Counter(queue.device.name for queue in self._opened())
        return " and ".join(name if n == 1 else f"{n} of {name}" for name, n in names.items())

    async def warm_up(self, work: str, first: PackedGames | Lesson | None) -> tuple[int, str, int]:
        """Assign a client the next device in turn. Returns its number, name and `cpu_cores`.

        Some drivers compile a kernel at its first launch, so the `first` work is done now.
        """
        number = self._assigned[work] % len(self._opened())
        self._assigned[work] += 1
        if isinstance(first, Lesson):
            await self.train(first, number)
        elif first is not None:
            await self.play(first, number)
        device = self._queue(number).device
        return number, device.name, device.cpu_cores

    async def counts(self) -> dict[str, int]:
        """Return the work done so far. Each move of a whole game counts as one position."""
        return {name: sum(queue.counts[name] for queue in self._queues) for name in _COUNTS}

    async def evaluate(
        self, key: bytes, bank: Bank | None, networks: Array, features: Array, device: int = 0
    ) -> Array | None:
        """As `DeviceQueue.evaluate`, on the device of this number."""
        return await self._queue(device).evaluate(key, bank, networks, features)

    async def play(self, packed: PackedGames, device: int = 0) -> Outcomes:
        """Play packed games to the end, on the device of this number."""
        return await self._queue(device).play(packed)

    async def train(self, lesson: Lesson, device: int = 0) -> Learned | None:
        """As `DeviceQueue.train`, on the device of this number."""
        return await self._queue(device).train(lesson)

    def _queue(self, number: int) -> "DeviceQueue":
        # After a restart, fewer devices may work.
        return self._opened()[number % len(self._queues)]

    def _opened(self) -> list["DeviceQueue"]:
        if not self._queues:
            self._queues = [DeviceQueue(device, self._clients) for device in open_devices()]
        return self._queues


def gpu_name(node: str) -> str:
    """Return the name under which Ray knows the GPU actor of the node with this id."""
    return f"gpu-{node}"


class _Positions(NamedTuple):
    key: bytes
    bank: Bank
    networks: Array
    features: Array


@dataclass(frozen=True)
class _Request:
    layout: tuple[object, ...]
    """Equal for requests that can share a launch."""

    content: Any
    answer: asyncio.Future[Any]


class DeviceQueue:
    """The requests that wait for one device, and the banks that its clients sent last."""

    def __init__(self, device: OpenClEvaluator, clients: int) -> None:
        self.device, self.counts = device, Counter[str]()
        self._launcher: Launcher | None = None
        self._trainer: DeviceTrainer | None = None
        self._capacity = _BANKS_PER_CLIENT * clients
        self._banks: OrderedDict[bytes, Bank] = OrderedDict()
        self._joined: tuple[Bank, dict[bytes, int]] | None = None
        self._waiting: list[_Request] = []
        self._launching = asyncio.Lock()
        # The device has its own thread, since asyncio has few on a machine with few cores.
        self._thread = ThreadPoolExecutor(1)

    async def evaluate(
        self, key: bytes, bank: Bank | None, networks: Array, features: Array
    ) -> Array | None:
        """As `Evaluator.evaluate`, for the bank with this `key`.

        A client may leave out the bank. If it is not known here, the answer is `None`.
        """
        bank = bank or self._banks.get(key)
        if bank is None:
            return None
        self._banks[key] = bank
        self._banks.move_to_end(key)
        if len(self._banks) > self._capacity:
            self._banks.popitem(last=False)
        positions = _Positions(key, bank, networks, features)
        return await self._serve(bank.layout, positions, self._evaluate_all)

    async def play(self, packed: PackedGames) -> Outcomes:
        """Play packed games to the end."""
        return await self._serve(packed.layout, packed, self._play_all)

    async def train(self, lesson: Lesson) -> Learned | None:
        """Take a lesson. The answer is `None` if the device's floats are not fit for training."""
        if not self.device.has_exact_floats:
            return None
        return await self._serve(("training",), lesson, self._train_all)

    async def _serve(
        self, layout: tuple[object, ...], content: Any, launch: Callable[[list[Any]], list[Any]]
    ) -> Any:
        request = _Request(layout, content, asyncio.Future())
        self._waiting.append(request)
        # Requests gather while a launch is under way, and the first of them takes along the rest.
        async with self._launching:
            if not request.answer.done():
                await self._launch_like(layout, launch)
        return request.answer.result()

    async def _launch_like(
        self, layout: tuple[object, ...], launch: Callable[[list[Any]], list[Any]]
    ) -> None:
        requests = [request for request in self._waiting if request.layout == layout]
        self._waiting = [request for request in self._waiting if request.layout != layout]
        try:
            with reporting_failure(self.device.name):
                launched = self._thread.submit(launch, [request.content for request in requests])
                answers = await asyncio.wrap_future(launched)
        except Exception as error:
            for request in requests:
                request.answer.set_exception(error)
        else:
            for request, answer in zip(requests, answers, strict=True):
                request.answer.set_result(answer)

    def _play_all(self, batches: list[PackedGames]) -> list[Outcomes]:
        launcher = self._launcher = self._launcher or Launcher(self.device)
        before, answers = launcher.launches, launcher.play_all(batches)
        games = sum(len(packed) for packed in batches)
        moves = sum(int(outcomes.plies.sum()) for outcomes in answers)
        launches = launcher.launches - before
        self.counts.update(requests=len(batches), launches=launches, positions=moves, games=games)
        return answers

    def _train_all(self, lessons: list[Lesson]) -> list[Learned]:
        trainer = self._trainer = self._trainer or DeviceTrainer(self.device)
        answers = [trainer.learn(lesson) for lesson in lessons]
        self.counts.update(examples=sum(len(learned.errors) for learned in answers))
        return answers

    def _evaluate_all(self, requests: list[_Positions]) -> list[Array]:
        bank, starts = self._join({request.key: request.bank for request in requests})
        networks = np.concatenate([request.networks + starts[request.key] for request in requests])
        features = np.concatenate([request.features for request in requests])
        outputs = self.device.evaluate(bank, networks, features)
        self.counts.update(requests=len(requests), launches=1, positions=len(outputs))
        return np.split(outputs, np.cumsum([len(request.networks) for request in requests[:-1]]))

    def _join(self, needed: dict[bytes, Bank]) -> tuple[Bank, dict[bytes, int]]:
        """Return one bank for a launch, and where each client's networks start in it.

        It includes the other banks in use, so that it changes once a job and not once a ply.
        """
        if self._joined is None or not needed.keys() <= self._joined[1].keys():
            layout = next(iter(needed.values())).layout
            recent = list(self._banks.items())[-self._capacity // _BANKS_PER_CLIENT :]
            banks = {key: bank for key, bank in recent if bank.layout == layout} | needed
            starts = np.cumsum([0, *(len(bank) for bank in banks.values())]).tolist()
            first, *others = banks.values()
            self._joined = first.joined(others), dict(zip(banks, starts, strict=False))
        return self._joined
