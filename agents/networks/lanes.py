"""A numba type for a row of 16- or 32-bit integers that moves through SIMD registers as one value.

Spelling the vectors out, rather than hoping that LLVM vectorises a loop, keeps numba from
widening to 64 bits and keeps partial results out of memory. LLVM fits any width to any processor.
Lanes mix with plain integers in `+ - * & >>`, `min` and `max`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ludogen.games.core.jit import Array

Lanes = Any
Emit = Callable[..., Any]

_INT = ir.IntType(32)
_CACHE_LINE = 64


class _LanesType(types.Type):
    def __init__(self, width: int, bits: int) -> None:
        self.width, self.bits = width, bits
        super().__init__(name=f"Lanes{width}x{bits}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.bits), kind.width))


def _spread(context: Any, builder: Any, value: Any, kind: Any, like: _LanesType) -> Any:
    """Copy a plain integer into every lane."""
    if isinstance(kind, _LanesType):
        return value
    number = context.cast(builder, value, kind, types.Integer.from_bitwidth(like.bits))
    first = builder.insert_element(context.get_constant_null(like), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, like.width)(None))


def _resized(builder: Any, a: Any, bits: int) -> Any:
    kind = ir.VectorType(ir.IntType(bits), a.type.count)
    if kind == a.type:
        return a
    return builder.sext(a, kind) if bits > a.type.element.width else builder.trunc(a, kind)


def _lanewise(function: Any, emit: Emit, arity: int) -> Any:
    """Make `function` work on lanes: `emit(builder, *vectors)` writes its instructions."""

    def result_type(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, _LanesType)), None)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        like = signature.return_type
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, like) for pair in pairs))

    typers = {1: lambda a: result_type(a), 2: lambda a, b: result_type(a, b)}
    type_callable(function)(lambda context: typers[arity])
    lower_builtin(function, *[_LanesType] * arity)(lower)
    if arity == 2:
        lower_builtin(function, _LanesType, types.Integer)(lower)
        lower_builtin(function, types.Integer, _LanesType)(lower)
    return function


def _new_function(arity: int) -> Callable[[Emit], Callable[..., Lanes]]:
    return lambda emit: _lanewise(emit, emit, arity)


def _is(builder: Any, a: Any, relation: str, b: Any = None) -> Any:
    return builder.icmp_signed(relation, a, ir.Constant(a.type, None) if b is None else b)


def _to_float(builder: Any, a: Any) -> Any:
    return builder.sitofp(a, ir.VectorType(ir.FloatType(), a.type.count))


_lanewise(operator.add, ir.IRBuilder.add, 2)
_lanewise(operator.sub, ir.IRBuilder.sub, 2)
_lanewise(operator.mul, ir.IRBuilder.mul, 2)
_lanewise(operator.and_, ir.IRBuilder.and_, 2)
_lanewise(operator.rshift, ir.IRBuilder.ashr, 2)
_lanewise(min, lambda builder, a, b: builder.select(_is(builder, a, "<", b), a, b), 2)
_lanewise(max, lambda builder, a, b: builder.select(_is(builder, a, ">", b), a, b), 2)
_lanewise(
    abs, lambda builder, a: builder.select(_is(builder, a, "<"), builder.sub(a.type(None), a), a), 1
)


@_new_function(2)
def with_sign_of(builder: Any, size: Any, a: Any) -> Any:
    return builder.select(_is(builder, a, "<"), builder.sub(a.type(None), size), size)


@_new_function(2)
def unless_zero(builder: Any, a: Any, otherwise: Any) -> Any:
    return builder.select(_is(builder, a, "=="), otherwise, a)


@_new_function(2)
def high_half(builder: Any, a: Any, b: Any) -> Any:
    """`a * b >> 16` of 16-bit lanes, which processors do in one instruction."""
    product = builder.mul(_resized(builder, a, 32), _resized(builder, b, 32))
    return _resized(builder, builder.ashr(product, product.type([16] * a.type.count)), 16)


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
    kind, name = ir.FunctionType(number.type, [number.type]), f"llvm.sqrt.v{a.type.count}f32"
    root = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [number])
    return builder.fptosi(root, a.type)


@_new_function(1)
def float_bits(builder: Any, a: Any) -> Any:
    """The exponent and mantissa of `a` as a float, which is exact for `|a| < 2**24`."""
    return builder.bitcast(_to_float(builder, a), a.type)


@_new_function(2)
def where_positive(builder: Any, a: Any, value: Any) -> Any:
    """`value` in the lanes where `a` is above zero, and zero in the others."""
    return builder.select(_is(builder, a, ">"), value, a.type(None))


@intrinsic
def total(typing_context: Any, lanes: Any) -> Any:
    """The sum of the lanes, in 32 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_INT, [args[0].type])
        name = f"llvm.vector.reduce.add.v{lanes.width}i32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return types.int32(lanes), emit


@intrinsic(prefer_literal=True)
def zeros(typing_context: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant_null(signature.return_type)

    return _LanesType(count.literal_value, 32)(count), emit


@intrinsic
def in_16_bits(typing_context: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _resized(builder, args[0], 16)

    return _LanesType(lanes.width, 16)(lanes), emit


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
    """Lanes of the same kind as `like`, from `start` in a contiguous int16 or int32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(ir.IntType(row.dtype.bitwidth), like.width)
        lanes = builder.load(_address(context, builder, signature, args, kind), align=2, typ=kind)
        return _resized(builder, lanes, like.bits)

    return like(row, types.intp, like), emit


@intrinsic
def store(typing_context: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write lanes from `start` in a contiguous int16 or int32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = _resized(builder, args[2], row.dtype.bitwidth)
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
