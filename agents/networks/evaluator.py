"""What players ask of whatever runs their networks: the CPU, OpenCL or a node's GPU actor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

from ludogen.games.core.jit import Array, required


class DeviceCall(NamedTuple):
    """What a kernel takes after the features' shape, the networks, features and results."""

    outputs: int
    numbers: tuple[int, ...]
    arrays: tuple[Array, ...]
    scratch_cells: int = 0
    """The 16-bit cells that a position works in. If any, they go before the arrays."""


class Bank(ABC):
    """Some networks of one architecture, compiled for the kernels."""

    @property
    @abstractmethod
    def layout(self) -> tuple[Any, ...]:
        """The architecture's `kind`, then whatever is equal for banks that can be joined."""

    @property
    @abstractmethod
    def key(self) -> bytes:
        """Equal for banks that compute the same."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def joined(self, others: Sequence[Any]) -> Self:
        """One bank with these networks and then the others'."""

    @abstractmethod
    def evaluate(self, networks: Array, features: Array) -> Array:
        """`Evaluator.evaluate`, on this core."""

    def device_call(self) -> DeviceCall | None:
        """`None` keeps it on the CPU."""
        return None


@required
def network_value(network: Any, rules: Any, state: Array, seat: int) -> int:
    """One position's output, from inside a kernel: see `Architecture.in_place`."""
    raise NotImplementedError


class Evaluator(Protocol):
    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        """Run each position through its network. Every evaluator gives the same integers.

        networks   int64[position]          indices into the bank; runs of one index are fastest
        features   int16[position, input]   as the bank's `Architecture` writes them
        returns    int16[position, output]
        """


class CpuEvaluator:
    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        return bank.evaluate(networks, features)
