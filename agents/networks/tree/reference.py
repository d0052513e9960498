"""What a tree network computes, in plain Python. The kernels must give the same integers.

`>>` rounds down, `_over` rounds toward zero, and a tree network never needs more than 32 bits.
"""

from collections.abc import Callable, Sequence
from math import isqrt

from ludogen.agents.networks.tree.genome import BINARY, UNARY, Shape, split
from ludogen.games import FULL_SCALE, Array


def _clamp(x: int) -> int:
    return max(-FULL_SCALE, min(FULL_SCALE, x))


def _sign(x: int) -> int:
    return -1 if x < 0 else 1


def _over(a: int, b: int) -> int:
    return _sign(a) * _sign(b) * (abs(a) // abs(b))


def _sine(x: int) -> int:
    """10000 sin(pi x / 10000): a parabola, bent into shape."""
    arch = (x * (FULL_SCALE - abs(x)) >> 8) * 6711 >> 16
    return arch * (50790 + (abs(arch) * 1510 >> 10)) >> 16


def _log(x: int) -> int:
    """10000 log(1 + |x|) / log(10001), signed: chords between powers of two, bent into shape."""
    number = abs(x) + 1
    power = number.bit_length() - 1
    part = (number << 12 >> power) - 4096
    logarithm = 4096 * power + part + ((part * (4096 - part) >> 12) * 355 >> 10)
    return _sign(x) * (logarithm * 12040 >> 16)


def _tangent(x: int) -> int:
    """10000 tan(pi x / 40000), as an odd polynomial."""
    square = x * x >> 12
    return x * (51557 + ((26371 + (square * 29940 >> 16)) * square >> 16)) >> 16


UNARY_FUNCTIONS: dict[str, Callable[[int], int]] = {
    "identity": lambda x: x,
    "sine": _sine,
    "log": _log,
    "square": lambda x: x * x >> 13,
    "root": lambda x: _sign(x) * (isqrt(1024 * abs(x)) * 25 >> 3),
    "tangent": _tangent,
    "negate": lambda x: -x,
}

BINARY_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "average": lambda a, b: (a + b) >> 1,
    "divide": lambda a, b: _over(1000 * a, b) if b else a,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b >> 13,
    "max": max,
    "min": min,
    "paraboloid": lambda a, b: _over(a * a - b * b, FULL_SCALE),
    "reverse-paraboloid": lambda a, b: _over(b * b - a * a, FULL_SCALE),
}


def evaluate(genome: Array, inputs: Sequence[int]) -> list[int]:
    """Return the network's outputs for one position's inputs."""
    return layer_values(genome, inputs)[-1]


def layer_values(genome: Array, inputs: Sequence[int]) -> list[list[int]]:
    """Return the value of each neuron, for each layer after the inputs."""
    shape = Shape.of(genome)
    links, operations = (genes.tolist() for genes in split(genome, shape))
    values, layers = list(inputs), []
    for neurons, count in zip(shape.neurons[1:], shape.links, strict=True):
        signals: list[list[int]] = [[] for _ in range(neurons)]
        for source, target, shift, weight, unary in links[:count]:
            scaled = _clamp((values[source] + shift) * weight >> 12)
            signals[target].append(_clamp(UNARY_FUNCTIONS[UNARY[unary]](scaled)))
        links, values = links[count:], []
        for incoming in signals:
            values.append(_fold(incoming, operations[: len(incoming) - 1]))
            operations = operations[len(incoming) - 1 :]
        layers.append(values)
    return layers


def _fold(signals: list[int], between: list[int]) -> int:
    """Combine a neuron's signals through a balanced tree."""
    if len(signals) == 1:
        return signals[0]
    middle = (len(signals) + 1) // 2
    left = _fold(signals[:middle], between[: middle - 1])
    right = _fold(signals[middle:], between[middle:])
    return _clamp(BINARY_FUNCTIONS[BINARY[between[middle - 1]]](left, right))
