"""A node's GPU actor: it merges its game actors' positions, or whole games, into large launches."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.gpu.devices import open_best_device, reporting_failure
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.ewn.packed import PackedGames
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.networks.evaluator import Bank
from ludogen.games.core.jit import Array

_BANKS_PER_CLIENT = 4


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


class GpuActor:
    """Holds nothing that matters: a client sends its bank again to one that was restarted."""

    def __init__(self, clients: int) -> None:
        self._device: OpenClEvaluator | None = None
        self._launcher: Launcher | None = None
        self._capacity = _BANKS_PER_CLIENT * clients
        self._banks: OrderedDict[bytes, Bank] = OrderedDict()
        self._joined: tuple[Bank, dict[bytes, int]] | None = None
        self._waiting: list[_Request] = []
        self._launching = asyncio.Lock()
        self._counts = {"requests": 0, "launches": 0, "positions": 0, "games": 0}

    async def open(self) -> str:
        """The name of the device. Raises `DeviceError` if there is none that works."""
        self._device = self._device or open_best_device()
        return self._device.name

    async def warm_up(self, packed: PackedGames | None) -> tuple[str, int]:
        """Some drivers compile on the first launch. Returns the device's name and CPU cores."""
        if packed is not None:
            await self.play(packed)
        await self.open()
        assert self._device is not None
        return self._device.name, self._device.cpu_cores

    async def counts(self) -> dict[str, int]:
        """`games` are those played whole, each of whose moves counts as one of the `positions`."""
        return self._counts

    async def evaluate(
        self, key: bytes, bank: Bank | None, networks: Array, features: Array
    ) -> Array | None:
        """As `Evaluator.evaluate`; or `None` if the bank was left out and is not known here."""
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
        return await self._serve(packed.layout, packed, self._play_all)

    async def _serve(
        self, layout: tuple[object, ...], content: Any, launch: Callable[[list[Any]], list[Any]]
    ) -> Any:
        await self.open()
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
            with reporting_failure(await self.open()):
                answers = await asyncio.to_thread(launch, [request.content for request in requests])
        except Exception as error:
            for request in requests:
                request.answer.set_exception(error)
        else:
            for request, answer in zip(requests, answers, strict=True):
                request.answer.set_result(answer)

    def _play_all(self, batches: list[PackedGames]) -> list[Outcomes]:
        assert self._device is not None
        launcher = self._launcher = self._launcher or Launcher(self._device)
        before, answers = launcher.launches, launcher.play_all(batches)
        games = sum(len(packed.games) for packed in batches)
        moves = sum(int(outcomes.plies.sum()) for outcomes in answers)
        self._count(len(batches), launcher.launches - before, moves, games)
        return answers

    def _evaluate_all(self, requests: list[_Positions]) -> list[Array]:
        assert self._device is not None
        bank, starts = self._join({request.key: request.bank for request in requests})
        networks = np.concatenate([request.networks + starts[request.key] for request in requests])
        features = np.concatenate([request.features for request in requests])
        outputs = self._device.evaluate(bank, networks, features)
        self._count(len(requests), 1, len(outputs), 0)
        return np.split(outputs, np.cumsum([len(request.networks) for request in requests[:-1]]))

    def _count(self, *amounts: int) -> None:
        for name, amount in zip(self._counts, amounts, strict=True):
            self._counts[name] += amount

    def _join(self, needed: dict[bytes, Bank]) -> tuple[Bank, dict[bytes, int]]:
        """One bank for the launch, and where each client's networks start in it.

        It takes in the other banks in use too, so that it changes once a job, not once a ply.
        """
        if self._joined is None or not needed.keys() <= self._joined[1].keys():
            layout = next(iter(needed.values())).layout
            recent = list(self._banks.items())[-self._capacity // _BANKS_PER_CLIENT :]
            banks = {key: bank for key, bank in recent if bank.layout == layout} | needed
            starts = np.cumsum([0, *(len(bank) for bank in banks.values())]).tolist()
            first, *others = banks.values()
            self._joined = first.joined(others), dict(zip(banks, starts, strict=False))
        return self._joined


def gpu_name(node: str) -> str:
    return f"gpu-{node}"
