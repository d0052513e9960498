"""Lets Ctrl-C end a `while` loop in a user's compiled code, which may be endless by mistake."""

from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

from ludogen.games.core.interrupts import emit_heeding

# Its low bits are all zero once in about a million turns.
_COUNT, _RARELY = llvm.IntType(32), (1 << 20) - 1


class InterruptibleCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_CountTurns, IRProcessing)
        passes.finalize()
        return [passes]


@register_pass(mutates_CFG=False, analysis_only=False)
class _CountTurns(FunctionPass):
    """Leaves `for` loops alone: they end, and may be vectorised."""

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
        with builder.goto_entry_block():
            turns = cgutils.alloca_once_value(builder, _COUNT(0))
        count = builder.add(builder.load(turns), _COUNT(1))
        builder.store(count, turns)
        is_due = cgutils.is_null(builder, builder.and_(count, _COUNT(_RARELY)))
        with cgutils.if_unlikely(builder, is_due):
            emit_heeding(context, builder)

    return types.void(), emit
