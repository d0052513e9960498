"""One device's requests: it merges game actors' positions, or whole games, into large launches."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.gpu.devices import reporting_failure
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.ewn.packed import PackedGames
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.networks.evaluator import Bank
from ludogen.games.core.jit import Array

COUNTS = ("requests", "launches", "positions", "games")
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


class DeviceQueue:
    def __init__(self, device: OpenClEvaluator, clients: int) -> None:
        self.device, self.counts = device, dict.fromkeys(COUNTS, 0)
        self._launcher: Launcher | None = None
        self._capacity = _BANKS_PER_CLIENT * clients
        self._banks: OrderedDict[bytes, Bank] = OrderedDict()
        self._joined: tuple[Bank, dict[bytes, int]] | None = None
        self._waiting: list[_Request] = []
        self._launching = asyncio.Lock()
        # Its own, since asyncio's are few on a machine with few cores.
        self._thread = ThreadPoolExecutor(1)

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
        games = sum(len(packed.games) for packed in batches)
        moves = sum(int(outcomes.plies.sum()) for outcomes in answers)
        self._count(len(batches), launcher.launches - before, moves, games)
        return answers

    def _evaluate_all(self, requests: list[_Positions]) -> list[Array]:
        bank, starts = self._join({request.key: request.bank for request in requests})
        networks = np.concatenate([request.networks + starts[request.key] for request in requests])
        features = np.concatenate([request.features for request in requests])
        outputs = self.device.evaluate(bank, networks, features)
        self._count(len(requests), 1, len(outputs), 0)
        return np.split(outputs, np.cumsum([len(request.networks) for request in requests[:-1]]))

    def _count(self, *amounts: int) -> None:
        for name, amount in zip(self.counts, amounts, strict=True):
            self.counts[name] += amount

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
