"""What a long kernel needs of the world outside it: signals, and the clock."""

import time
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT, _LONG = ir.IntType(32), ir.IntType(64)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(_INT, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def emit_heeding(context: Any, builder: Any) -> None:
    has_raised = builder.icmp_signed("<", _call(builder, "PyErr_CheckSignals"), _INT(0))
    with cgutils.if_unlikely(builder, has_raised):
        context.call_conv.return_exc(builder)


@intrinsic
def heed_signals(typing_context: Any) -> Any:
    """Run Python's signal handlers, and leave the kernel with what they raise, as for Ctrl-C."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit_heeding(context, builder)

    return types.void(), emit


@intrinsic
def nanoseconds(typing_context: Any) -> Any:
    """By a clock that never goes back."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        now = cgutils.alloca_once(builder, _LONG, size=2)
        _call(builder, "clock_gettime", _INT(time.CLOCK_MONOTONIC), now)
        seconds, rest = (builder.load(builder.gep(now, [_INT(part)])) for part in range(2))
        return builder.add(builder.mul(seconds, _LONG(10**9)), rest)

    return types.int64(), emit
