"""How a long kernel is stopped: by Ctrl-C, or by the clock.

Ludogen's own kernels call `heed_signals` now and then. A user's `while` loop may be endless by
mistake, so the compiler pass `CountTurns` adds that call to it.
"""

import time
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.extending import intrinsic

_INT, _LONG = llvm.IntType(32), llvm.IntType(64)
_TURNS_BETWEEN_CHECKS = 1 << 20


def _call_c(builder: Any, name: str, *arguments: Any) -> Any:
    kind = llvm.FunctionType(_INT, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _emit_signal_check(context: Any, builder: Any, *_: Any) -> None:
    has_raised = builder.icmp_signed("<", _call_c(builder, "PyErr_CheckSignals"), _INT(0))
    with cgutils.if_unlikely(builder, has_raised):
        context.call_conv.return_exc(builder)


@intrinsic
def heed_signals(typing_context: Any) -> Any:
    """Run Python's signal handlers, and leave the kernel with what they raise, as for Ctrl-C."""
    return types.void(), _emit_signal_check


@intrinsic
def nanoseconds(typing_context: Any) -> Any:
    """Return the time in nanoseconds, by a clock that never goes back."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        now = cgutils.alloca_once(builder, _LONG, size=2)
        _call_c(builder, "clock_gettime", _INT(time.CLOCK_MONOTONIC), now)
        seconds, rest = (builder.load(builder.gep(now, [_INT(part)])) for part in range(2))
        return builder.add(builder.mul(seconds, _LONG(10**9)), rest)

    return types.int64(), emit


@register_pass(mutates_CFG=False, analysis_only=False)
class CountTurns(FunctionPass):
    """Counts the turns of `while` loops. A `for` loop ends anyway, and may be vectorised."""

    _name = "ludogen_count_turns"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        headers = [blocks[label] for label in compute_cfg_from_blocks(blocks).loops()]
        for header in headers:
            if not any(header.find_exprs("iternext")):
                _call_first(header, _count_turn)
        return bool(headers)


def _call_first(block: Any, function: Any) -> None:
    callee, result = (block.scope.redefine("$turn", block.loc) for _ in range(2))
    block.body[:0] = [
        ir.Assign(ir.Global(function.__name__, function, block.loc), callee, block.loc),
        ir.Assign(ir.Expr.call(callee, (), (), block.loc), result, block.loc),
    ]


@intrinsic
def _count_turn(typing_context: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        turns = cgutils.alloca_once(builder, _INT)
        count = builder.add(builder.load(turns), _INT(1))
        builder.store(count, turns)
        is_due = cgutils.is_null(builder, builder.and_(count, _INT(_TURNS_BETWEEN_CHECKS - 1)))
        with cgutils.if_unlikely(builder, is_due):
            _emit_signal_check(context, builder)

    return types.void(), emit
