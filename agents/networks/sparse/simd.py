"""Sparse networks on the CPU: the hidden units go through SIMD lanes."""

from ludogen.agents.networks.lanes import Lanes, load, total, zeros
from ludogen.agents.networks.sparse.genome import BIASES, LANES, OUTPUT_BIAS, OUTPUTS
from ludogen.games import FULL_SCALE, Array, inline, kernel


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
