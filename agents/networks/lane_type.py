"""A numba type for a row of numbers that moves through SIMD registers as one value.

Spelling the vectors out, rather than hoping that LLVM vectorises a loop, keeps numba from
widening to 64 bits and keeps partial results out of memory. LLVM fits any width to any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

Emit = Callable[..., Any]
INT = ir.IntType(32)


class LanesType(types.Type):
    """Of int16, int32 or float32."""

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
    return picked(builder, first, [0] * like.width)


def lanewise(function: Any, emit: Emit, arity: int) -> Any:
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


def is_float(a: Any) -> bool:
    return isinstance(a.type.element, ir.FloatType)


def resized(builder: Any, a: Any, bits: int) -> Any:
    kind = ir.VectorType(ir.IntType(bits), a.type.count)
    if is_float(a) or kind == a.type:
        return a
    return builder.sext(a, kind) if bits > a.type.element.width else builder.trunc(a, kind)


def picked(builder: Any, a: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, a, ir.VectorType(INT, len(lanes))(list(lanes)))


def compared(builder: Any, a: Any, relation: str, b: Any = None) -> Any:
    compare = builder.fcmp_ordered if is_float(a) else builder.icmp_signed
    return compare(relation, a, a.type(None) if b is None else b)


def call_llvm(builder: Any, name: str, result: Any, *vectors: Any) -> Any:
    """One of LLVM's own functions, in its version for these vectors."""
    first = vectors[0].type
    name = f"llvm.{name}.v{first.count}{first.element.intrinsic_name}"
    kind = ir.FunctionType(result, [one.type for one in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)
