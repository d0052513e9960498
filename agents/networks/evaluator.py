"""What players ask of whatever runs their networks: the CPU, OpenCL or a node's GPU actor."""

from typing import Protocol

from ludogen.agents.networks.program import TreeBank
from ludogen.agents.networks.sparse import SparseBank
from ludogen.games.jit import Array

Bank = TreeBank | SparseBank


class Evaluator(Protocol):
    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        """Run each position through its network. Every evaluator gives the same integers.

        networks   int64[position]          indices into the bank; runs of one index are fastest
        features   int16[position, input]   as the bank's `Encoding` writes them
        returns    int16[position, output]
        """
        ...
