"""Array helpers for hot loops, where numba's general forms cost more than the work."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from ludogen.games.core.jit import Array, inline


@inline
def copy_row(source: Array, target: Array) -> None:
    """Do `target[:len(source)] = source`, which numba would do through a temporary array."""
    for index in range(len(source)):
        target[index] = source[index]


def _row(context: Any, builder: Any, kind: Any, data: Any, size: Any) -> Any:
    row = context.make_array(kind)(context, builder)
    width = context.get_constant(types.intp, kind.dtype.bitwidth // 8)
    populate_array(row, data=data, shape=[size], strides=[width], itemsize=width, meminfo=None)
    return row._getvalue()


@intrinsic
def head(typing_context: Any, row: Any, size: Any) -> Any:
    """Return `row[:size]` of a contiguous row, for a size that is known to be in range."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(row)(context, builder, args[0]).data
        return _row(context, builder, row, data, args[1])

    return row(row, types.intp), emit


@intrinsic(prefer_literal=True)
def local_row(typing_context: Any, size: Any) -> Any:
    """Return an uninitialised row of `size` integers on the stack. `size` must be a constant."""
    kind = types.Array(types.int64, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = context.get_constant(types.intp, size.literal_value)
        data = cgutils.alloca_once(builder, context.get_data_type(types.int64), size=length)
        return _row(context, builder, kind, data, length)

    return kind(size), emit


@intrinsic
def row_at(typing_context: Any, address: Any, size: Any, dtype: Any) -> Any:
    """Return the `size` items at an address as a row. The caller must keep their owner alive."""
    kind = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.inttoptr(args[0], context.get_data_type(kind.dtype).as_pointer())
        return _row(context, builder, kind, data, args[1])

    return kind(types.int64, types.int64, dtype), emit


@inline
def index_of(row: Array, wanted: int) -> int:
    """Return the first index of `wanted` in `row`, or 0 if it is not there."""
    for index in range(len(row)):
        if row[index] == wanted:
            return index
    return 0
