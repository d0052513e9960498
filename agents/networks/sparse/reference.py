"""What a sparse network computes, in plain Python. The kernels must give the same integers.

A network of one layer may have any weights, since evolution can make them, so its sums are wide
and never overflow. One of two layers is built for speed in a search: its first layer stays within
16 bits, and its later sums within 32.
"""

from collections.abc import Sequence
from operator import mul

from ludogen.agents.networks.sparse.genome import UNIT_WEIGHT, Layers
from ludogen.games import FULL_SCALE, Array


def evaluate(genome: Array, active: Sequence[int], second: int = 0) -> int:
    """Return the expected result, within `FULL_SCALE`, where the `active` facts are true."""
    layers = Layers.of(genome, second)
    units = [value for layer in hidden_layers(genome, active, second) for value in layer]
    weights, bias = layers.direct.tolist() + layers.second_outputs.tolist(), layers.output_bias
    if second:
        return squashed(_weighted_sum(bias.item(), weights, units) >> 10)
    return squashed(4 * bias.item() + sum(product >> 10 for product in map(mul, weights, units)))


def hidden_layers(genome: Array, active: Sequence[int], second: int) -> tuple[list[int], list[int]]:
    """Return the values of the first layer's units and of the second's."""
    layers = Layers.of(genome, second)
    sums = layers.first[-1].tolist()
    for row in layers.first[list(active)].tolist():
        sums = [total + weight for total, weight in zip(sums, row, strict=True)]
        if second:
            sums = [max(-32768, min(total, 32767)) for total in sums]
    first = [_rectified(total) for total in sums]
    units = zip(layers.second_biases.tolist(), layers.links.T.tolist(), strict=True)
    return first, [_rectified(_weighted_sum(bias, links, first) >> 12) for bias, links in units]


def squashed(logit: int) -> int:
    """Approximate 10,000 tanh(z), where z = logit / 16384.

    tanh(z) = p / (1 + p) for p = (exp(2z) - 1) / 2, whose series is cut to three terms.
    """
    z = min(abs(logit), 1 << 20)
    p = z + (z * z >> 14) + (z * z >> 14) * z // 24576
    return (-1 if logit < 0 else 1) * (FULL_SCALE * p // (p + 16384))


def _rectified(total: int) -> int:
    return max(0, min(total, 32767))


def _weighted_sum(bias: int, weights: Sequence[int], values: Sequence[int]) -> int:
    """Add in 32 bits, which wrap only beyond 128 times a weight of 1."""
    total = UNIT_WEIGHT * bias + sum(map(mul, weights, values))
    return (total + (1 << 31)) % (1 << 32) - (1 << 31)
