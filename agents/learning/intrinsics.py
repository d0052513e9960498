"""Instructions that training needs and numba lacks: prefetching, and atomic operations.

Threads share out a kernel's work through atomic operations on an array of int64. What a thread
wrote before one of them is seen by any thread that sees its effect.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [args[1]])


def _updating(operation: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.atomic_rmw(operation, address, args[2], "acq_rel")

    return emit


@intrinsic
def atomic_load(typing_context: Any, array: Any, index: Any) -> Any:
    """Return `array[index]`, as it is in memory now."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.load_atomic(address, "acquire", 8, typ=args[1].type)

    return types.int64(array, types.int64), emit


@intrinsic
def atomic_add(typing_context: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to `array[index]`, and return what it was before."""
    return types.int64(array, types.int64, types.int64), _updating("add")


@intrinsic
def atomic_max(typing_context: Any, array: Any, index: Any, least: Any) -> Any:
    """Raise `array[index]` to `least` if it is below that, and return what it was before."""
    return types.int64(array, types.int64, types.int64), _updating("max")


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line of this place in a contiguous array, and do not wait for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        # For reading, into the second level of the cache, as data.
        options = [cgutils.int32_t(option) for option in (0, 2, 1)]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *options])

    return types.void(array, types.int64), emit
