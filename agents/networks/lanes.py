"""Arithmetic on lanes, which mix with plain numbers in `+ - * / & >>`, `min` and `max`.

Lanes of floats give the same bits on every processor: each operation is one that IEEE 754 rounds
exactly, and none is fused or reordered.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ludogen.agents.networks.lane_type import (
    INT,
    Emit,
    LanesType,
    call_llvm,
    compared,
    is_float,
    lanewise,
    picked,
    resized,
)
from ludogen.games.core.jit import Array

Lanes = Any

_CACHE_LINE = 64


def _new_function(arity: int) -> Callable[[Emit], Callable[..., Lanes]]:
    return lambda emit: lanewise(emit, emit, arity)


def _arithmetic(name: str) -> Emit:
    return lambda builder, a, b: getattr(builder, f"f{name}" if is_float(a) else name)(a, b)


def _to_float(builder: Any, a: Any) -> Any:
    return builder.sitofp(a, ir.VectorType(ir.FloatType(), a.type.count))


lanewise(operator.add, _arithmetic("add"), 2)
lanewise(operator.sub, _arithmetic("sub"), 2)
lanewise(operator.mul, _arithmetic("mul"), 2)
lanewise(operator.truediv, ir.IRBuilder.fdiv, 2)
lanewise(operator.and_, ir.IRBuilder.and_, 2)
lanewise(operator.rshift, ir.IRBuilder.ashr, 2)
lanewise(min, lambda builder, a, b: builder.select(compared(builder, a, "<", b), a, b), 2)
lanewise(max, lambda builder, a, b: builder.select(compared(builder, a, ">", b), a, b), 2)
lanewise(
    abs,
    lambda builder, a: builder.select(compared(builder, a, "<"), builder.sub(a.type(None), a), a),
    1,
)


@_new_function(2)
def with_sign_of(builder: Any, size: Any, a: Any) -> Any:
    return builder.select(compared(builder, a, "<"), builder.sub(a.type(None), size), size)


@_new_function(2)
def unless_zero(builder: Any, a: Any, otherwise: Any) -> Any:
    return builder.select(compared(builder, a, "=="), otherwise, a)


@_new_function(2)
def high_half(builder: Any, a: Any, b: Any) -> Any:
    """`a * b >> 16` of 16-bit lanes, which processors do in one instruction."""
    product = builder.mul(resized(builder, a, 32), resized(builder, b, 32))
    return resized(builder, builder.ashr(product, product.type([16] * a.type.count)), 16)


@_new_function(2)
def over_constant(builder: Any, a: Any, divisor: Any) -> Any:
    """Division toward zero, which LLVM turns into a multiplication."""
    return builder.sdiv(a, divisor)


@_new_function(2)
def quotient(builder: Any, a: Any, b: Any) -> Any:
    """Division toward zero. IEEE floats make it exact while `|a| + |b| < 2**24`."""
    return builder.fptosi(builder.fdiv(_to_float(builder, a), _to_float(builder, b)), a.type)


@_new_function(1)
def whole_root(builder: Any, a: Any) -> Any:
    """The square root rounded down. IEEE floats make it exact for `0 <= a < 2**24`."""
    number = _to_float(builder, a)
    return builder.fptosi(call_llvm(builder, "sqrt", number.type, number), a.type)


@_new_function(1)
def root(builder: Any, a: Any) -> Any:
    return call_llvm(builder, "sqrt", a.type, a)


@_new_function(2)
def add_within_range(builder: Any, a: Any, b: Any) -> Any:
    return call_llvm(builder, "sadd.sat", a.type, a, b)


@_new_function(1)
def float_bits(builder: Any, a: Any) -> Any:
    """The exponent and mantissa of `a` as a float, which is exact for `|a| < 2**24`."""
    return builder.bitcast(_to_float(builder, a), a.type)


@_new_function(2)
def where_positive(builder: Any, a: Any, value: Any) -> Any:
    """`value` in the lanes where `a` is above zero, and zero in the others."""
    return builder.select(compared(builder, a, ">"), value, a.type(None))


@intrinsic
def total(typing_context: Any, lanes: Any) -> Any:
    """The sum of 32-bit lanes. Floats are added half to half, so in one order everywhere."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (a,) = args
        if not is_float(a):
            return call_llvm(builder, "vector.reduce.add", INT, a)
        while half := a.type.count // 2:
            parts = (picked(builder, a, range(start, start + half)) for start in (0, half))
            a = builder.fadd(*parts)
        return builder.extract_element(a, INT(0))

    return lanes.element(lanes), emit


@intrinsic
def pair_products(typing_context: Any, a: Any, b: Any) -> Any:
    """`a * b` of 16-bit lanes, with each two neighbours added: one instruction, too."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        products = builder.mul(*(resized(builder, one, 32) for one in args))
        return builder.add(*(picked(builder, products, range(odd, a.width, 2)) for odd in (0, 1)))

    return LanesType(a.width // 2, types.int32)(a, b), emit


@intrinsic
def recast(typing_context: Any, lanes: Any, like: Any) -> Any:
    """The same bits, as lanes of another width."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], args[1].type)

    return like(lanes, like), emit


@intrinsic
def positive_bits(typing_context: Any, lanes: Any) -> Any:
    """A bit for each of 64 lanes, set if it is above zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(compared(builder, args[0], ">"), ir.IntType(64))

    return types.int64(lanes), emit


def _zeros(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_constant_null(signature.return_type)


@intrinsic(prefer_literal=True)
def zeros(typing_context: Any, count: Any) -> Any:
    return LanesType(count.literal_value, types.int32)(count), _zeros


@intrinsic(prefer_literal=True)
def float_zeros(typing_context: Any, count: Any) -> Any:
    return LanesType(count.literal_value, types.float32)(count), _zeros


@intrinsic
def in_16_bits(typing_context: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return resized(builder, args[0], 16)

    return LanesType(lanes.width, types.int16)(lanes), emit


@intrinsic
def width(typing_context: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, lanes.width)

    return types.intp(lanes), emit


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    row = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(row.data, [args[1]]), kind.as_pointer())


@intrinsic
def load(typing_context: Any, row: Any, start: Any, like: Any) -> Any:
    """Lanes of the same kind as `like`, from `start` in a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(context.get_data_type(row.dtype), like.width)
        lanes = builder.load(_address(context, builder, signature, args, kind), align=2, typ=kind)
        return resized(builder, lanes, like.element.bitwidth)

    return like(row, types.intp, like), emit


@intrinsic
def store(typing_context: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write lanes from `start` in a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = resized(builder, args[2], row.dtype.bitwidth)
        builder.store(value, _address(context, builder, signature, args, value.type), align=2)

    return types.void(row, types.intp, lanes), emit


def aligned(array: Array, dtype: Any) -> Array:
    """A copy that starts on a cache line, so that no vector straddles two."""
    size = array.size * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    copy = memory[start : start + size].view(dtype).reshape(array.shape)
    copy[...] = array
    return copy
