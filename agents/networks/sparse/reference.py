"""What a sparse network computes, in plain Python. The kernels must give the same integers."""

from collections.abc import Sequence

from ludogen.games import FULL_SCALE, Array


def evaluate(genome: Array, active: Sequence[int]) -> int:
    """A sparse network's value for one position, in which the `active` inputs are true."""
    *rows, biases, outputs, (logit, *_) = genome.tolist()
    logit *= 4
    for unit, (bias, output) in enumerate(zip(biases, outputs, strict=True)):
        hidden = bias + sum(rows[index][unit] for index in active)
        logit += max(0, min(hidden, 32767)) * output >> 10
    return squashed(logit)


def squashed(logit: int) -> int:
    """In 14 bits: tanh(z) = p / (1 + p), where p = (exp(2z) - 1) / 2 is cut to three terms."""
    z = min(abs(logit), 1 << 20)
    p = z + (z * z >> 14) + (z * z >> 14) * z // 24576
    return (-1 if logit < 0 else 1) * (FULL_SCALE * p // (p + 16384))
