"""A node's GPU actor: it holds networks on the device, and merges its game actors' batches."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass

import numpy as np

from ludogen.agents.networks.devices import open_best_device
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.opencl import OpenClEvaluator
from ludogen.games.jit import Array

_BANKS_PER_CLIENT = 4


@dataclass(frozen=True)
class _Request:
    key: bytes
    bank: Bank
    networks: Array
    features: Array
    answer: asyncio.Future[Array]


class GpuActor:
    """Holds nothing that matters: a client sends its bank again to one that was restarted."""

    def __init__(self, clients: int) -> None:
        self._device: OpenClEvaluator | None = None
        self._capacity = _BANKS_PER_CLIENT * clients
        self._banks: OrderedDict[bytes, Bank] = OrderedDict()
        self._joined: tuple[Bank, dict[bytes, int]] | None = None
        self._waiting: list[_Request] = []
        self._launching = asyncio.Lock()
        self._counts = {"requests": 0, "launches": 0, "positions": 0}

    async def open(self) -> str:
        """The name of the device. Raises `DeviceError` if there is none that works."""
        self._device = self._device or open_best_device()
        return self._device.name

    async def counts(self) -> dict[str, int]:
        return self._counts

    async def evaluate(
        self, key: bytes, bank: Bank | None, networks: Array, features: Array
    ) -> Array | None:
        """As `Evaluator.evaluate`; or `None` if the bank was left out and is not known here."""
        await self.open()
        bank = bank or self._banks.get(key)
        if bank is None:
            return None
        self._remember(key, bank)
        request = _Request(key, bank, networks, features, asyncio.Future())
        self._waiting.append(request)
        # Requests gather while a launch is under way, and the first of them takes along the rest.
        async with self._launching:
            if not request.answer.done():
                await self._launch_like(request)
        return request.answer.result()

    def _remember(self, key: bytes, bank: Bank) -> None:
        self._banks[key] = bank
        self._banks.move_to_end(key)
        if len(self._banks) > self._capacity:
            self._banks.popitem(last=False)

    async def _launch_like(self, first: _Request) -> None:
        batch = [request for request in self._waiting if request.bank.layout == first.bank.layout]
        self._waiting = [one for one in self._waiting if one.bank.layout != first.bank.layout]
        try:
            answers = await asyncio.to_thread(self._launch, batch)
        except Exception as error:
            for request in batch:
                request.answer.set_exception(error)
        else:
            for request, answer in zip(batch, answers, strict=True):
                request.answer.set_result(answer)

    def _launch(self, batch: list[_Request]) -> list[Array]:
        assert self._device is not None
        bank, starts = self._join({request.key: request.bank for request in batch})
        networks = np.concatenate([request.networks + starts[request.key] for request in batch])
        features = np.concatenate([request.features for request in batch])
        outputs = self._device.evaluate(bank, networks, features)
        for name, count in (("requests", len(batch)), ("launches", 1), ("positions", len(outputs))):
            self._counts[name] += count
        return np.split(outputs, np.cumsum([len(request.networks) for request in batch[:-1]]))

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
