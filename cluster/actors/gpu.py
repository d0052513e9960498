"""A node's GPU actor: it runs the node's OpenCL devices for all of its game actors."""

from collections import Counter

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.gpu.devices import open_devices
from ludogen.agents.gpu.ewn.packed import PackedGames
from ludogen.agents.networks.evaluator import Bank
from ludogen.cluster.actors.device_queue import COUNTS, DeviceQueue
from ludogen.games.core.jit import Array


class GpuActor:
    """Holds nothing that matters: a client sends its bank again to one that was restarted.

    A client keeps to one device for each kind of work, so its trial is of the device that it uses.
    """

    def __init__(self, clients: int) -> None:
        self._clients = clients
        self._queues: list[DeviceQueue] = []
        self._assigned: Counter[str] = Counter()

    async def open(self) -> str:
        """The names of the devices. Raises `DeviceError` if there is none that works."""
        names = Counter(queue.device.name for queue in self._opened())
        return " and ".join(name if n == 1 else f"{n} of {name}" for name, n in names.items())

    async def warm_up(self, work: str, packed: PackedGames | None) -> tuple[int, str, int]:
        """The next device in turn: its number, its name and the CPU cores that it takes.

        Some drivers compile on the first launch, which is therefore made now.
        """
        number = self._assigned[work] % len(self._opened())
        self._assigned[work] += 1
        if packed is not None:
            await self.play(packed, number)
        device = self._queue(number).device
        return number, device.name, device.cpu_cores

    async def counts(self) -> dict[str, int]:
        """`games` are those played whole, each of whose moves counts as one of the `positions`."""
        return {name: sum(queue.counts[name] for queue in self._queues) for name in COUNTS}

    async def evaluate(
        self, key: bytes, bank: Bank | None, networks: Array, features: Array, device: int = 0
    ) -> Array | None:
        return await self._queue(device).evaluate(key, bank, networks, features)

    async def play(self, packed: PackedGames, device: int = 0) -> Outcomes:
        return await self._queue(device).play(packed)

    def _queue(self, number: int) -> DeviceQueue:
        # After a restart there may be fewer.
        return self._opened()[number % len(self._queues)]

    def _opened(self) -> list[DeviceQueue]:
        self._queues = self._queues or [DeviceQueue(one, self._clients) for one in open_devices()]
        return self._queues


def gpu_name(node: str) -> str:
    return f"gpu-{node}"
