"""Sparse networks, as in NNUE: the few true inputs add their rows into a rectified hidden layer.

A genome is int16[inputs + 3, hidden], in which 4096 stands for 1: a row for each input, then the
hidden biases, the output weights, and a row whose first entry is the output's bias. The output is
the expected result, from -10,000 for a sure loss to 10,000. `reference.py` defines it exactly.
"""

import numpy as np

from ludogen.games import Array, InputError
from ludogen.games.rng import Stream

ONE = 4096
BIASES, OUTPUTS, OUTPUT_BIAS = -3, -2, -1
EXTRA_ROWS = 3

LANES = 32

MAX_INPUTS, MAX_ACTIVE, MAX_HIDDEN = 16_000, 1024, 512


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
