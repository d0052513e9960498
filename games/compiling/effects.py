"""Whether a loop over a generator function may be compiled as a loop over a list.

Compiled code runs a generator to its end before the loop begins. That is the same as in Python
unless the loop's body changes something that the generator has still to read.
"""

import ast
from collections.abc import Callable, Container, Iterable, Iterator

Definition = ast.FunctionDef | ast.Lambda
Resolver = Callable[[ast.Call], Iterable[tuple[Definition, "Resolver"]]]
"""Gives each of the user's functions that a call may run, with the resolver for its own calls."""

_CHANGING_METHODS = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault"}
_CHANGING_METHODS |= {"pop", "popleft", "remove", "discard", "clear", "subtract"}
_CHANGING_METHODS |= {"sort", "reverse", "rotate", "fill"}
_NEW_VALUES = ast.Constant | ast.List | ast.Set | ast.Dict | ast.ListComp | ast.SetComp
_NEW_VALUES |= ast.DictComp | ast.BinOp | ast.UnaryOp
_NEW_CONTAINERS = {"list", "set", "dict", "sorted", "Counter", "deque"}


def _nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for root in roots:
        yield from ast.walk(root)


def _body(definition: Definition) -> list[ast.AST]:
    return [*definition.body] if isinstance(definition.body, list) else [definition.body]


def is_lazy_reader(definition: Definition) -> bool:
    """Whether a function is a generator that looks into containers."""
    nodes = [*_nodes(_body(definition))]
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes) and any(
        isinstance(node, ast.Subscript | ast.In | ast.NotIn) for node in nodes
    )


def private_names(definition: Definition) -> set[str]:
    """Return the variables that hold only values which the function makes, and does not store."""
    made: set[str] = set()
    others = {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)}
    judged: set[ast.AST] = set()
    for node in _nodes(_body(definition)):
        if isinstance(node, ast.AugAssign):
            judged.add(node.target)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for target, value in _pairs(targets[0], node.value):
                if isinstance(value, ast.Name):
                    others.add(value.id)
                elif isinstance(target, ast.Name) and len(targets) == 1 and _is_new(value):
                    made.add(target.id)
                    judged.add(target)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in judged:
            others.add(node.id)
    return made - others


def _pairs(target: ast.expr, value: ast.expr) -> Iterable[tuple[ast.expr, ast.expr]]:
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        return zip(target.elts, value.elts, strict=False)
    return [(target, value)]


def _is_new(value: ast.expr) -> bool:
    is_container = isinstance(value, ast.Call) and ast.unparse(value.func) in _NEW_CONTAINERS
    return is_container or isinstance(value, _NEW_VALUES)


def may_change_others(
    body: Iterable[ast.AST], private: Container[str], resolve: Resolver, seen: set[Definition]
) -> bool:
    """Whether some code, or what it calls, may change a value that is in no `private` variable."""
    for node in _nodes(body):
        changed: ast.expr | None = None
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            changed = node.value
        elif isinstance(node, ast.AugAssign) and not isinstance(node.value, ast.Constant):
            changed = node.target if isinstance(node.target, ast.Name) else None
        elif isinstance(node, ast.Call):
            if isinstance(node.func, ast.Attribute) and node.func.attr in _CHANGING_METHODS:
                changed = node.func.value
            for callee, resolve_there in resolve(node):
                if callee not in seen:
                    seen.add(callee)
                    if may_change_others(_body(callee), private_names(callee), resolve_there, seen):
                        return True
        if changed and not (isinstance(changed, ast.Name) and changed.id in private):
            return True
    return False
