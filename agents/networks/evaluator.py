"""What players ask of whatever runs their networks: the CPU, OpenCL or a node's GPU actor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

from ludogen.games.core.jit import Array, required


class DeviceCall(NamedTuple):
    """The arguments of an OpenCL kernel that belong to a bank.

    Every kernel `evaluate_KIND` first takes the shape of the features, and then the networks, the
    features and the results. `numbers`, any scratch space and `arrays` follow, in that order.
    """

    outputs: int
    """The number of results for each position."""
    numbers: tuple[int, ...]
    arrays: tuple[Array, ...]
    scratch_cells: int = 0
    """The 16-bit cells of scratch space that each position needs."""


class Bank(ABC):
    """Some networks of one architecture, compiled for the kernels and numbered from 0."""

    @property
    @abstractmethod
    def layout(self) -> tuple[Any, ...]:
        """The architecture's `kind`, and then whatever must be equal for banks to be joined."""

    @property
    @abstractmethod
    def key(self) -> bytes:
        """A hash that is equal for banks that compute the same, by which a device keeps them."""

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of networks."""

    @abstractmethod
    def joined(self, others: Sequence[Any]) -> Self:
        """Return one bank with these networks and then those of `others`, of the same layout."""

    @abstractmethod
    def evaluate(self, networks: Array, features: Array) -> Array:
        """Do what `Evaluator.evaluate` does, on this core."""

    def device_call(self) -> DeviceCall | None:
        """Return the arguments for its OpenCL kernel, or `None` if it runs only on the CPU."""
        return None


@required
def network_value(network: Any, rules: Any, state: Array, seat: int) -> int:
    """Return a network's value of a state to a seat, from inside a kernel such as a search.

    Each kind registers this for the `NamedTuple` that its `Architecture.in_place` returns.
    """
    raise NotImplementedError


class Evaluator(Protocol):
    """Runs networks on batches of positions. It knows nothing of games."""

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        """Run each position through its network. Every evaluator gives the same integers.

        networks   int64[position]          indices into the bank; runs of one index are fastest
        features   int16[position, input]   as the bank's `Architecture` writes them
        returns    int16[position, output]
        """


class CpuEvaluator:
    """The evaluator that uses this core."""

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        return bank.evaluate(networks, features)
