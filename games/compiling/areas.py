"""Views of the memory that tell the optimiser which words cannot be the same.

All values lie in one block, so after any write the optimiser would read every word again. Here
`items(m)[i]` is the word `m[i]`, with the promise that no other view reaches it. A plain `m[i]`
promises nothing, and is always safe.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_builtin
from numba.extending import intrinsic, models, register_model


class _Area(types.CPointer):
    def __init__(self, name: str) -> None:
        super().__init__(types.int64)
        self.name = f"{name}*"

    @property
    def key(self) -> str:
        return self.name

    def mark(self, access: Any) -> Any:
        """Give a load or a store the tag of this area, for LLVM's type-based alias analysis."""
        node, offset = access.module.add_metadata, ir.IntType(64)(0)
        area = node([self.name, node(["memory"]), offset])
        access.set_metadata("tbaa", node([area, area, offset]))
        return access


register_model(_Area)(models.PointerModel)


@lower_builtin(operator.getitem, _Area, types.Integer)
def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return signature.args[0].mark(builder.load(builder.gep(args[0], [args[1]])))


@lower_builtin(operator.setitem, _Area, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, args: Any) -> None:
    signature.args[0].mark(builder.store(args[2], builder.gep(args[0], [args[1]])))


def _view(name: str) -> Any:
    def view(typing_context: Any, memory: Any) -> Any:
        return _Area(name)(memory), lambda context, builder, signature, args: args[0]

    view.__name__ = name
    return intrinsic(view)


registers, headers, items = _view("registers"), _view("headers"), _view("items")
attributes = _view("attributes")
"""Those of the game's instance."""
draft = _view("draft")
"""The header and the items of a list that nothing else can see before `end_draft`."""


@intrinsic
def end_draft(typing_context: Any, memory: Any) -> Any:
    """Let other views reach the words of a `draft`. It costs no instruction."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.fence("seq_cst", "singlethread")

    return types.void(memory), emit
