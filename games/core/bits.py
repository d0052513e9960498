"""Bit tricks for kernels, on signed 64-bit words.

numba turns a mix of signed and unsigned words into floats, so states hold signed words only.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ludogen.games.core.jit import inline


@inline
def shift_right(word: int, places: int) -> int:
    """Return `word >> places`, with zeros shifted in from the left whatever the sign."""
    return np.int64(np.uint64(word) >> np.uint64(places))  # type: ignore[return-value]


@inline
def count_bits(word: int) -> int:
    """Return the number of set bits."""
    return _population(word)


@inline
def lowest_bit(word: int) -> int:
    """Return the index of the lowest set bit, or 64 if there is none."""
    return _trailing_zeros(word)


@inline
def highest_bit(word: int) -> int:
    """Return the index of the highest set bit, or -1 if there is none."""
    return 63 - _leading_zeros(word)


@intrinsic
def _leading_zeros(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit


@intrinsic
def _population(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), emit


@intrinsic
def _trailing_zeros(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit
