"""What a deep network computes, in plain Python. The kernels must give the same integers."""

from collections.abc import Sequence
from operator import mul

from ludogen.agents.networks.deep.genome import OUTPUT_BIAS, OUTPUTS, Layers
from ludogen.agents.networks.sparse.genome import ONE
from ludogen.agents.networks.sparse.reference import squashed
from ludogen.games import Array


def hidden_layers(genome: Array, active: Sequence[int]) -> tuple[list[int], list[int]]:
    """The units' values in one position, in which the `active` inputs are true."""
    layers = Layers.of(genome)
    sums = layers.first[-1].tolist()
    for row in layers.first[list(active)].tolist():
        sums = [max(-32768, min(a + b, 32767)) for a, b in zip(sums, row, strict=True)]
    first = [max(0, value) for value in sums]
    units = zip(layers.top[:OUTPUTS].tolist(), layers.links.T.tolist(), strict=True)
    second = (_weighted(bias, links, first) >> 12 for bias, links in units)
    return first, [max(0, min(value, 32767)) for value in second]


def evaluate(genome: Array, active: Sequence[int]) -> int:
    (first, second), (_, direct, _, top) = hidden_layers(genome, active), Layers.of(genome)
    weights = direct.tolist() + top[OUTPUTS:OUTPUT_BIAS].tolist()
    return squashed(_weighted(int(top[OUTPUT_BIAS]), weights, first + second) >> 10)


def _weighted(bias: int, weights: Sequence[int], values: Sequence[int]) -> int:
    """In 32 bits, which wrap only beyond 128 times 1."""
    return (ONE * bias + sum(map(mul, weights, values)) + (1 << 31)) % (1 << 32) - (1 << 31)
