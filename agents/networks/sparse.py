"""Sparse networks, as in NNUE: the few true inputs add their rows into a rectified hidden layer.

A genome is int16[inputs + 3, hidden], in which 4096 stands for 1: a row for each input, then the
hidden biases, the output weights, and a row whose first entry is the output's bias. The output is
the expected result, from -10,000 for a sure loss to 10,000. `reference.py` defines it exactly.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ludogen.agents.networks.lanes import Lanes, load, total, zeros
from ludogen.games.errors import InputError
from ludogen.games.interface import FULL_SCALE
from ludogen.games.jit import Array, inline, kernel
from ludogen.games.rng import Stream

ONE = 4096
BIASES, OUTPUTS, OUTPUT_BIAS = -3, -2, -1
EXTRA_ROWS = 3
LANES = 32
MAX_INPUTS, MAX_ACTIVE, MAX_HIDDEN = 16_000, 1024, 512


@dataclass(frozen=True)
class SparseBank:
    weights: Array  # [network, inputs + EXTRA_ROWS, hidden]
    inputs: int
    """The width of a row of features."""

    outputs: ClassVar[int] = 1

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def layout(self) -> tuple[str | int, ...]:
        return "sparse", self.inputs, *self.weights.shape[1:]

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(repr(self.layout).encode() + self.weights.tobytes()).digest()

    def joined(self, others: Sequence[Any]) -> "SparseBank":
        return replace(self, weights=np.concatenate([bank.weights for bank in (self, *others)]))


def check_hidden(hidden: int) -> None:
    if hidden % LANES or not LANES <= hidden <= MAX_HIDDEN:
        raise InputError(
            f"a sparse network's hidden units should be a multiple of {LANES} up to {MAX_HIDDEN}, "
            f"not {hidden}."
        )


def random_sparse_genome(inputs: int, hidden: int, stream: Stream) -> Array:
    genome = stream.bell(ONE // 16, (inputs + EXTRA_ROWS) * hidden).reshape(-1, hidden)
    genome[OUTPUTS] *= 2
    genome[OUTPUT_BIAS] = 0
    return genome.astype(np.int16)


@inline
def sum_rows(weights: Array, active: Array, unit: int) -> Lanes:
    """For the hidden units from `unit`: the bias and the row of each active input."""
    hidden = weights.shape[1]
    sums = load(weights[BIASES], unit, zeros(LANES))
    for index in range(1, active[0] + 1):
        sums = sums + load(weights, hidden * active[index] + unit, sums)
    return sums


@inline
def rectify(sums: Lanes) -> Lanes:
    return min(max(sums, 0), 32767)


@inline
def squash(logit: int) -> int:
    """Nearly 10,000 tanh(logit / 16384), but with tails that go on telling positions apart."""
    z = min(abs(logit), 1 << 20)
    p = z + (z * z >> 14) + (z * z >> 14) * z // 24576
    size = FULL_SCALE * p // (p + 16384)
    return size if logit >= 0 else -size


@inline
def sparse_value(weights: Array, active: Array) -> int:
    logits = zeros(LANES)
    for unit in range(0, weights.shape[1], LANES):
        hidden = rectify(sum_rows(weights, active, unit))
        logits = logits + (hidden * load(weights[OUTPUTS], unit, hidden) >> 10)
    return squash(total(logits) + 4 * weights[OUTPUT_BIAS, 0])


@kernel
def evaluate_sparse(bank: Array, networks: Array, features: Array, outputs: Array) -> None:
    for position, network in enumerate(networks):
        outputs[position, 0] = sparse_value(bank[network], features[position])
