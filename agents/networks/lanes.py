"""SIMD lanes: a numba type for a row of numbers that moves through vector registers as one value.

Spelling the vectors out, rather than hoping that LLVM vectorises a loop, keeps numba from
widening to 64 bits and keeps partial results out of memory. LLVM fits any width to any processor.

Inside a kernel, lanes mix with plain numbers in `+ - * / & >>`, `min` and `max`. The functions here
that take a `builder` emit LLVM instructions, and a kernel calls them without that argument.

Lanes of floats give the same bits on every processor: each operation is one that IEEE 754 rounds
exactly, and none is fused or reordered.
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
_CACHE_LINE = 64
Emit = Callable[..., Any]
INT = ir.IntType(32)


class LanesType(types.Type):
    """The type of `width` lanes, whose `element` is int16, int32 or float32."""

    def __init__(self, width: int, element: Any) -> None:
        self.width, self.element = width, element
        super().__init__(name=f"Lanes{width}x{element}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _spread(context: Any, builder: Any, value: Any, kind: Any, like: LanesType) -> Any:
    """Copy a plain number into every lane."""
    if isinstance(kind, LanesType):
        return value
    number = context.cast(builder, value, kind, like.element)
    first = builder.insert_element(context.get_constant_null(like), number, INT(0))
    return _picked(builder, first, [0] * like.width)


def _lanewise(function: Any, emit: Emit, arity: int) -> Any:
    """Make `function` work on lanes: `emit(builder, *vectors)` writes its instructions."""

    def result_type(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, LanesType)), None)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        like = signature.return_type
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, like) for pair in pairs))

    typers = {1: lambda a: result_type(a), 2: lambda a, b: result_type(a, b)}
    type_callable(function)(lambda context: typers[arity])
    lower_builtin(function, *[LanesType] * arity)(lower)
    if arity == 2:
        lower_builtin(function, LanesType, types.Number)(lower)
        lower_builtin(function, types.Number, LanesType)(lower)
    return function


def _is_float(a: Any) -> bool:
    return isinstance(a.type.element, ir.FloatType)


def _resized(builder: Any, a: Any, bits: int) -> Any:
    kind = ir.VectorType(ir.IntType(bits), a.type.count)
    if _is_float(a) or kind == a.type:
        return a
    return builder.sext(a, kind) if bits > a.type.element.width else builder.trunc(a, kind)


def _picked(builder: Any, a: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, a, ir.VectorType(INT, len(lanes))(list(lanes)))


def _compared(builder: Any, a: Any, relation: str, b: Any = None) -> Any:
    compare = builder.fcmp_ordered if _is_float(a) else builder.icmp_signed
    return compare(relation, a, a.type(None) if b is None else b)


def _call_llvm(builder: Any, name: str, result: Any, *vectors: Any) -> Any:
    """Call one of LLVM's own functions, in its version for these vectors."""
    first = vectors[0].type
    name = f"llvm.{name}.v{first.count}{first.element.intrinsic_name}"
    kind = ir.FunctionType(result, [one.type for one in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)


def _new_function(arity: int) -> Callable[[Emit], Callable[..., Lanes]]:
    return lambda emit: _lanewise(emit, emit, arity)


def _arithmetic(name: str) -> Emit:
    return lambda builder, a, b: getattr(builder, f"f{name}" if _is_float(a) else name)(a, b)


def _to_float(builder: Any, a: Any) -> Any:
    return builder.sitofp(a, ir.VectorType(ir.FloatType(), a.type.count))


_lanewise(operator.add, _arithmetic("add"), 2)
_lanewise(operator.sub, _arithmetic("sub"), 2)
_lanewise(operator.mul, _arithmetic("mul"), 2)
_lanewise(operator.truediv, ir.IRBuilder.fdiv, 2)
_lanewise(operator.and_, ir.IRBuilder.and_, 2)
_lanewise(operator.rshift, ir.IRBuilder.ashr, 2)
_lanewise(min, lambda builder, a, b: builder.select(_compared(builder, a, "<", b), a, b), 2)
_lanewise(max, lambda builder, a, b: builder.select(_compared(builder, a, ">", b), a, b), 2)
_lanewise(
    abs,
    lambda builder, a: builder.select(_compared(builder, a, "<"), builder.sub(a.type(None), a), a),
    1,
)


@_new_function(2)
def with_sign_of(builder: Any, size: Any, a: Any) -> Any:
    """Return `size`, negated in the lanes where `a` is below zero."""
    return builder.select(_compared(builder, a, "<"), builder.sub(a.type(None), size), size)


@_new_function(2)
def unless_zero(builder: Any, a: Any, otherwise: Any) -> Any:
    """Return `a`, or `otherwise` in the lanes where `a` is zero."""
    return builder.select(_compared(builder, a, "=="), otherwise, a)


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
    return builder.fptosi(_call_llvm(builder, "sqrt", number.type, number), a.type)


@_new_function(1)
def root(builder: Any, a: Any) -> Any:
    """Return the square root of lanes of floats."""
    return _call_llvm(builder, "sqrt", a.type, a)


@_new_function(2)
def add_within_range(builder: Any, a: Any, b: Any) -> Any:
    """Return `a + b`, saturating at the limits of the lanes' type."""
    return _call_llvm(builder, "sadd.sat", a.type, a, b)


@_new_function(1)
def float_bits(builder: Any, a: Any) -> Any:
    """The exponent and mantissa of `a` as a float, which is exact for `|a| < 2**24`."""
    return builder.bitcast(_to_float(builder, a), a.type)


@_new_function(2)
def where_positive(builder: Any, a: Any, value: Any) -> Any:
    """`value` in the lanes where `a` is above zero, and zero in the others."""
    return builder.select(_compared(builder, a, ">"), value, a.type(None))


@intrinsic
def total(typing_context: Any, lanes: Any) -> Any:
    """Return the sum of 32-bit lanes. Floats are added half to half, in one order everywhere."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (a,) = args
        if not _is_float(a):
            return _call_llvm(builder, "vector.reduce.add", INT, a)
        while half := a.type.count // 2:
            parts = (_picked(builder, a, range(start, start + half)) for start in (0, half))
            a = builder.fadd(*parts)
        return builder.extract_element(a, INT(0))

    return lanes.element(lanes), emit


@intrinsic
def pair_products(typing_context: Any, a: Any, b: Any) -> Any:
    """Return `a * b` of 16-bit lanes, with each two neighbouring products added in 32 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        products = builder.mul(*(_resized(builder, one, 32) for one in args))
        return builder.add(*(_picked(builder, products, range(odd, a.width, 2)) for odd in (0, 1)))

    return LanesType(a.width // 2, types.int32)(a, b), emit


@intrinsic
def recast(typing_context: Any, lanes: Any, like: Any) -> Any:
    """Return the same bits as lanes of the type of `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], args[1].type)

    return like(lanes, like), emit


@intrinsic
def positive_bits(typing_context: Any, lanes: Any) -> Any:
    """Return an integer with a bit for each of 64 lanes, set if that lane is above zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(_compared(builder, args[0], ">"), ir.IntType(64))

    return types.int64(lanes), emit


def _zeros(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_constant_null(signature.return_type)


@intrinsic(prefer_literal=True)
def zeros(typing_context: Any, count: Any) -> Any:
    """Return `count` lanes of int32 zeros. `count` must be a constant."""
    return LanesType(count.literal_value, types.int32)(count), _zeros


@intrinsic(prefer_literal=True)
def float_zeros(typing_context: Any, count: Any) -> Any:
    """Return `count` lanes of float32 zeros. `count` must be a constant."""
    return LanesType(count.literal_value, types.float32)(count), _zeros


@intrinsic
def in_16_bits(typing_context: Any, lanes: Any) -> Any:
    """Return the lanes truncated to int16."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _resized(builder, args[0], 16)

    return LanesType(lanes.width, types.int16)(lanes), emit


@intrinsic
def width(typing_context: Any, lanes: Any) -> Any:
    """Return the number of lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, lanes.width)

    return types.intp(lanes), emit


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    row = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(row.data, [args[1]]), kind.as_pointer())


@intrinsic
def load(typing_context: Any, row: Any, start: Any, like: Any) -> Any:
    """Return lanes of the type of `like`, read from `start` in a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(context.get_data_type(row.dtype), like.width)
        lanes = builder.load(_address(context, builder, signature, args, kind), align=2, typ=kind)
        return _resized(builder, lanes, like.element.bitwidth)

    return like(row, types.intp, like), emit


@intrinsic
def store(typing_context: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write lanes from `start` in a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = _resized(builder, args[2], row.dtype.bitwidth)
        builder.store(value, _address(context, builder, signature, args, value.type), align=2)

    return types.void(row, types.intp, lanes), emit


def aligned(array: Array, dtype: Any) -> Array:
    """Return a copy that starts on a cache line, so that no vector straddles two."""
    size = array.size * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    copy = memory[start : start + size].view(dtype).reshape(array.shape)
    copy[...] = array
    return copy
