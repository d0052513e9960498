"""Rewrites one Python function as a function over words, which numba can compile.

There are three steps, all taken in one walk over the syntax tree. Each expression is broken into
single operations, in Python's order. Each operation becomes a call of `operators`, `containers` or
`library`. And comprehensions and the built-in functions that iterate become loops, in `calls`.

    self.heights[x] += 1      t1 = m[(v_self >> 3) + 4]
                              t2 = item(m, t1, v_x)
                              t3 = add(m, 32, t2, 2)
                              t4 = set_item(m, t1, v_x, t3)
"""

import ast
import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import FunctionType
from typing import Any

from ludogen.games.compiling import containers, library, operators as ops
from ludogen.games.compiling.areas import end_draft
from ludogen.games.compiling.calls import Calls, Nested, is_method
from ludogen.games.compiling.containers import converted
from ludogen.games.compiling.routines import ENDLESS
from ludogen.games.compiling.sources import definition_of
from ludogen.games.compiling.words import (
    DICT,
    FALSE,
    HEADER,
    INSTANCE,
    NONE,
    RECORD,
    SET,
    TRUE,
    TUPLE,
    UNSET,
    Encoder,
    is_index,
)
from ludogen.games.compiling.writer import VARYING, Atom, Ready, Unit, Value

_OPERATORS: dict[type, tuple[Any, int]] = {
    ast.Add: (ops.add, ops.ADD),
    ast.Sub: (ops.subtract, ops.SUBTRACT),
    ast.Mult: (ops.multiply, ops.MULTIPLY),
    ast.Div: (ops.operate, ops.DIVIDE),
    ast.FloorDiv: (ops.divide_whole, ops.FLOOR_DIVIDE),
    ast.Mod: (ops.divide_whole, ops.MODULO),
    ast.Pow: (ops.operate, ops.POWER),
    ast.BitAnd: (ops.combine_bits, ops.AND),
    ast.BitOr: (ops.combine_bits, ops.OR),
    ast.BitXor: (ops.combine_bits, ops.XOR),
    ast.LShift: (ops.shift, ops.SHIFT_LEFT),
    ast.RShift: (ops.shift, ops.SHIFT_RIGHT),
    ast.Eq: (ops.equate, ops.EQUAL),
    ast.NotEq: (ops.equate, ops.UNEQUAL),
    ast.Lt: (ops.compare, ops.LESS),
    ast.LtE: (ops.compare, ops.AT_MOST),
    ast.Gt: (ops.compare, ops.GREATER),
    ast.GtE: (ops.compare, ops.AT_LEAST),
}
_OPERATOR_METHODS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
"""The operators that the user's other classes may define."""
_IN_ATTRIBUTES = "Keep the value in an attribute of the instance, or return it."
_REFUSED: dict[type, tuple[str, str]] = {
    ast.Try: ("try", "Test for the case with `if` instead."),
    ast.With: ("with", "Do its steps in plain statements."),
    ast.Global: ("global", _IN_ATTRIBUTES),
    ast.Nonlocal: ("nonlocal", "Return the value, or keep it in a list."),
    ast.Import: ("an import in a function", "Move it to the top of the file."),
    ast.ImportFrom: ("an import in a function", "Move it to the top of the file."),
    ast.Lambda: ("a lambda as a value", "Call a function by its name."),
    ast.Starred: ("a star here", "Use indices or slices."),
}
_SCOPES = ast.FunctionDef | ast.Lambda | ast.ClassDef
_MOST_UNROLLED = 1000
"""All the copies of an unrolled loop may have so many nodes of the syntax tree."""
_MOST_TURNS, _MOST_COMPARED = 1 << 24, 6
"""After so many turns of `while` loops, a function hands over to Python, which can be stopped."""


def translated(unit: Unit, callee: FunctionType | Nested, name: str) -> str:
    """Return the source of a function `name` of the memory and of words. Raises `Obstacle`."""
    if isinstance(callee, Nested):
        return Translator(unit, callee.outer.function).written(
            callee.definition, name, callee.outer
        )
    return Translator(unit, callee).written(definition_of(callee.__code__), name, None)


def _walk(nodes: Sequence[Any]) -> Iterator[ast.AST]:
    """Yield the nodes of a function's own scope: not the insides of others, nor loop variables."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from _walk([node.iter, *node.ifs])
        elif not isinstance(node, _SCOPES):
            yield from _walk([*ast.iter_child_nodes(node)])


def _is_data(member: Any) -> bool:
    return not is_method(member)


class Translator(Calls):
    """Walks one function. `_Name` writes a node of the class `ast.Name`, and so on."""

    def written(self, definition: ast.FunctionDef | ast.Lambda, name: str, outer: Any) -> str:
        self.definition, body = definition, definition.body
        body = body if isinstance(body, list) else [ast.copy_location(ast.Return(body), body)]
        nodes, own = [*_walk(body)], definition.args
        parameters = [arg.arg for arg in (*own.posonlyargs, *own.args, *own.kwonlyargs)]
        stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        stored |= {node.name for node in nodes if isinstance(node, ast.MatchAs) and node.name}
        self.scope = {local: f"v_{local}" for local in (*parameters, *sorted(stored))}
        self.assigned = {f"v_{parameter}" for parameter in parameters}
        self._may_rebind = any(isinstance(node, ast.NamedExpr) for node in nodes)
        self._find_nested(nodes, outer)
        if not outer:
            has_own = parameters and parameters[0] not in stored and self._is_method()
            self.own = parameters[0] if has_own else None
        elif self.own in (*parameters, *stored):
            self.own = None
        for local in sorted(stored.difference(parameters)):
            self.emit(f"v_{local} = {UNSET}")
        if self.own and self.unit.assumptions and self.unit.assumptions.own:
            self.emit(f"v_{self.own} = {self.unit.assumptions.own}")
        self._turns = self.variable(0)
        self._broken: list[str | None] = []
        is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
        self._yielded = self.list_of([]) if is_generator else None
        self._statements(body)
        self.emit(f"return {self._yielded or NONE}")
        words = [*(f"v_{local}" for local in parameters), *(self.shared.values() if outer else ())]
        first = ["m", "depth"] if self.unit.kind else ["m"]
        return "\n".join([f"def {name}({', '.join([*first, *words])}):", *self.lines, ""])

    def _is_method(self) -> bool:
        members = [vars(base).values() for base in (self.unit.kind or object).__mro__]
        return any(
            self.function in (member, getattr(member, "fget", None), getattr(member, "fset", None))
            for values in members
            for member in values
            if isinstance(member, FunctionType | property)
        )

    def _find_nested(self, nodes: list[ast.AST], outer: Any) -> None:
        found: list[tuple[str, Any]] = []
        for node in nodes:
            if isinstance(node, ast.FunctionDef):
                found.append((node.name, node))
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
                found.append((ast.unparse(node.targets[0]), node.value))
        for name, node in found:
            self.line = node.lineno
            is_plain = name.isidentifier() and not getattr(node, "decorator_list", None)
            if outer or not is_plain or sum(other == name for other, _ in found) > 1:
                self.refuse("this inner function", "Make it a method, or move it to the top.")
            own = node.args
            if own.posonlyargs or own.kwonlyargs or own.vararg or own.kwarg:
                self.refuse("an inner function with * or /", "Give it ordinary parameters.")
        if outer:
            self.nested, self.own = outer.nested, outer.own
            self.shared = {name: f"o_{name}" for name in outer.shared}
            self.scope = self.shared | self.scope
            return
        self.nested = {name: Nested(node, self) for name, node in found}
        read = {n.id for _, node in found for n in ast.walk(node) if isinstance(n, ast.Name)}
        self.shared = {name: variable for name, variable in self.scope.items() if name in read}

    def _visit(self, node: Any) -> Any:
        handler = getattr(self, f"_{type(node).__name__}", None)
        if handler is None:
            shown = ast.unparse(node).partition("\n")[0][:60]
            self.refuse(*_REFUSED.get(type(node), (shown, "Write it with simpler statements.")))
        return handler(node)

    # Statements

    def _statements(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            is_idle = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if not (is_idle or isinstance(node, ast.Pass | ast.FunctionDef)):
                self.line = node.lineno
                self.note_line()
                self._visit(node)

    def _Expr(self, node: ast.Expr) -> None:
        if not (self._yielded and isinstance(node.value, ast.Yield | ast.YieldFrom)):
            self.value(node.value)
        elif isinstance(node.value, ast.Yield):
            self.push(self._yielded, self.atom(node.value.value or ast.Constant(None)))
        else:
            self.call(library.extend, self._yielded, self.atom(node.value.value))

    def _Return(self, node: ast.Return) -> None:
        result = self.atom(node.value or ast.Constant(None))
        self.emit(f"return {self._yielded or result}")

    def _Raise(self, node: ast.Raise) -> None:
        self.require("False")

    def _Assert(self, node: ast.Assert) -> None:
        self.require(self.test(node.test))

    def _Assign(self, node: ast.Assign) -> None:
        if isinstance(node.value, ast.Lambda):
            return
        value = self.value(node.value)
        if len(node.targets) > 1:
            value = self.variable(self.packed(value))
        for target in node.targets:
            self.assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        read, write = self._reference(node.target)
        # A slice of an array is a copy here, so it is not changed in place but written back.
        is_slice = any(isinstance(part, ast.Slice) for part in ast.walk(node.target))
        old = read()
        write(self._operation(node.op, old, self.atom(node.value), 0 if is_slice else ops.IN_PLACE))

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                self.refuse("del of a name or an attribute", "Assign None instead.")
            if isinstance(target.slice, ast.Slice):
                self.assign(target, self.list_of([]))
            else:
                self.call_function(library.pop, [target.value, target.slice], {}, "del")

    def _If(self, node: ast.If) -> None:
        assigned = []
        for head, body in ((f"if {self.test(node.test)}", node.body), ("else", node.orelse)):
            with self.block(head):
                self._statements(body)
                if not (body and isinstance(body[-1], ast.Return | ast.Break | ast.Continue)):
                    assigned.append(self.assigned)
        self.assigned = set.intersection(*assigned or [self.assigned])

    def _While(self, node: ast.While) -> None:
        def advance() -> None:
            self.emit(f"{self._turns} += 1")
            self.require(f"{self._turns} < {_MOST_TURNS}", ENDLESS)
            self.emit(f"if not {self.test(node.test)}: break")

        self._loop(node, advance)

    def _For(self, node: ast.For) -> None:
        if self.disturbs_generator(node):
            self.refuse(
                "a loop that may change what its generator reads",
                f"If the items can be listed first, loop over list({ast.unparse(node.iter)}).",
            )
        advance = self.stream(node.iter)
        if words := self._few_words(node):
            self._unroll(node, words)
        else:
            self._loop(node, lambda: self.assign(node.target, advance()))

    def _few_words(self, node: ast.For) -> list[int]:
        """Return the items of a loop that the quick form unrolls, such as one over directions."""
        source, parts = node.iter, [*ast.walk(node)]
        known = self.known(ast.Tuple(source.elts) if isinstance(source, ast.List) else source)
        is_innermost = sum(isinstance(part, ast.For) for part in parts) == 1
        if not (self.unit.assumptions and is_innermost and type(known) in (tuple, list)):
            return []
        words = [*map(Encoder(self.unit.classes).word, known)]
        is_short = len(words) * len(parts) <= _MOST_UNROLLED and not node.orelse
        return words if is_short and not any(map(is_index, words)) else []

    def _unroll(self, node: ast.For, words: list[int]) -> None:
        """Repeat a loop's body for each item, in a loop of one turn that `continue` can end."""
        item, is_done, broken = self.variable(), self.variable(), self.variable(False)
        start = len(self.lines)
        self._broken.append(broken)
        with self.loop(is_done):
            self.emit(f"{is_done} = True")
            self.assign(node.target, item)
            self._statements(node.body)
        self._broken.pop()
        self.lines, body = self.lines[:start], self.lines[start:]
        for word in words:
            self.emit(f"{item}, {is_done} = {word}, {broken}")
            self.lines += body

    def _loop(self, node: ast.For | ast.While, advance: Callable[[], None]) -> None:
        broken = self.variable(False) if node.orelse else None
        self._broken.append(broken)
        with self.loop():
            if isinstance(node, ast.While):
                self.note_line()
            advance()
            self._statements(node.body)
        self._broken.pop()
        if broken:
            with self.block(f"if not {broken}"):
                self._statements(node.orelse)

    def _Break(self, node: ast.Break) -> None:
        self.emit(f"{self._broken[-1]} = True; break" if self._broken[-1] else "break")

    def _Continue(self, node: ast.Continue) -> None:
        self.emit("continue")

    # Names, attributes and items

    def assign(self, target: ast.expr, value: Value) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            word = self.packed(value)
            self._reference(target)[1](word)
            return
        stars = [at for at, part in enumerate(target.elts) if isinstance(part, ast.Starred)]
        if stars:
            counts = map(self.constant, (stars[0], len(target.elts) - stars[0] - 1))
            parts = self.call(library.split_at_star, self.packed(value), *counts)
            items = self.unpacked(parts, len(target.elts))
        elif isinstance(value, list) and len(value) == len(target.elts):
            # As in `a, b = b, a`, all are read before any is written.
            items = [self.variable(self.packed(item)) for item in value]
        else:
            items = self.unpacked(self.packed(value), len(target.elts))
        for part, item in zip(target.elts, items, strict=True):
            self.assign(part.value if isinstance(part, ast.Starred) else part, item)

    def _reference(self, node: ast.expr) -> tuple[Callable[[], Atom], Callable[[Atom], object]]:
        """Write the operands of a name, attribute or item. Return how to read and to write it."""
        if isinstance(node, ast.Name):
            return lambda: self._read(node.id), lambda word: self._write(node.id, word)
        if isinstance(node, ast.Attribute):
            return self._attribute(node)
        if not isinstance(node, ast.Subscript):
            self._visit(node)
        assert isinstance(node, ast.Subscript)
        known, key = self.known(node.value), node.slice
        is_table = isinstance(known, str | tuple) and not isinstance(key, ast.Slice)
        source = self.constant(list(known)) if is_table else self.atom(node.value)
        parts = key.elts if isinstance(key, ast.Tuple) else []
        reader: Any
        writer: Any
        if isinstance(key, ast.Slice):
            reader, writer, keys = library.sliced, library.set_slice, self._bounds(key)
        elif any(isinstance(part, ast.Slice) for part in parts):
            # A list stands for a slice here, so any other index must be an integer.
            items = [
                self.list_of(self._bounds(part))
                if isinstance(part, ast.Slice)
                else self.call(ops.whole, self.atom(part))
                for part in parts
            ]
            reader, writer, keys = library.part, library.set_part, [self.list_of(items)]
        elif len(parts) == 2:
            reader, writer, keys = containers.cell, containers.set_cell, [*map(self.atom, parts)]
        else:
            reader, writer, keys = containers.item, containers.set_item, [self.atom(key)]
        return (
            lambda: self.call(reader, source, *keys),
            lambda word: self.call(writer, source, *keys, word),
        )

    def _bounds(self, key: ast.Slice) -> list[Atom]:
        return [self.atom(part or ast.Constant(None)) for part in (key.lower, key.upper, key.step)]

    def _read(self, name: str) -> Atom:
        variable = self.scope[name]
        if name in self.nested:
            self.refuse(f"{name} as a value", "Call each function by its own name.")
        if variable not in self.assigned:
            self.require(f"{variable} != {UNSET}")
        return self.variable(variable) if self._may_rebind else variable

    def _write(self, name: str, word: Atom) -> None:
        self.emit(f"{self.scope[name]} = {word}")
        self.assigned.add(self.scope[name])

    def _attribute(
        self, node: ast.Attribute
    ) -> tuple[Callable[[], Atom], Callable[[Atom], object]]:
        name, member = node.attr, self.member(node.attr)

        def refuse(word: Atom = "") -> Atom:
            if name.startswith("__") and not name.endswith("__"):
                self.refuse(ast.unparse(node), "Begin its name with one underscore.")
            self.refuse(ast.unparse(node), "Keep the position in attributes that __init__ sets.")

        if inspect.isclass(self.known(node.value)):
            refuse()
        owner = self.atom(node.value)
        if not self.is_own(node.value):
            return partial(self._read_other, owner, name), partial(self._write_other, owner, name)
        if isinstance(member, property):
            return (
                lambda: self.call_function(member.fget, [Ready(owner)], {}, name),
                lambda word: self.call_function(member.fset, [Ready(owner), Ready(word)], {}, name),
            )
        if name not in self.unit.slots:
            return lambda: refuse() if member is VARYING else self.constant(member), refuse
        place = f"({owner} >> 3) + {HEADER + self.unit.slots.index(name)}"

        def write(word: Atom) -> None:
            self.unit.replaced.add(name)
            self.call(containers.set_own_attribute, place, word)

        def read() -> Atom:
            if self.unit.assumptions and name in self.unit.assumptions.attributes:
                return str(self.unit.assumptions.attributes[name])
            word = self.call(containers.own_attribute, place)
            if name in self.unit.set_at_start:
                return word
            if member is VARYING or inspect.ismemberdescriptor(member):
                self.require(f"{word} != {UNSET}")
                return word
            return self.variable(f"{self.constant(member)} if {word} == {UNSET} else {word}")

        return read, write

    def _slot(self, owner: Atom, name: str) -> Atom | None:
        """Write the index of an attribute in any object, if some class has one of this name."""
        lists = self.unit.slots, ["", *self.unit.classes.slots]
        slots = [names.index(name) if name in names else -1 for names in lists]
        return self.call(containers.slot_of, owner, *slots) if max(slots) >= 0 else None

    def _read_other(self, owner: Atom, name: str) -> Atom:
        """Write `owner.name`, where the owner may be an array, a named tuple or any object."""
        is_stored = name in (*self.unit.slots, *self.unit.classes.slots)
        names = self.unit.classes.member_names() if name == "name" else {}

        def use(member: Any) -> Atom:
            if isinstance(member, property):
                return self.call_function(member.fget, [Ready(owner)], {}, name)
            if any(name in getattr(kind, "_fields", ()) for kind in self.unit.classes.values):
                return self.call(containers.item, owner, member << 1)
            word = self.variable(f"m[{self._slot(owner, name)}]" if is_stored else UNSET)
            if inspect.ismemberdescriptor(member):
                return word
            return self.variable(f"{self.constant(member)} if {word} == {UNSET} else {word}")

        def otherwise() -> Atom:
            word, kind = self.variable(UNSET), self.call(containers.kind_of, owner)
            if is_stored:
                with self.block(f"if {RECORD} <= {kind} <= {INSTANCE}"):
                    self.emit(f"{word} = m[{self._slot(owner, name)}]")
            with self.block(f"if {word} == {UNSET}"):
                if name in library.ATTRIBUTES:
                    self.emit(f"{word} = {self.call(library.ATTRIBUTES[name], owner)}")
                elif name == "value":
                    self.emit(f"{word} = {owner}")
                elif name == "name" and names:
                    self.emit(f"{word} = {self.call(containers.item, self.constant(names), owner)}")
            return word

        if name in library.ATTRIBUTES and not (is_stored or self.unit.classes.members(name)):
            return self.call(library.ATTRIBUTES[name], owner)
        is_known = is_stored or names or name in (*library.ATTRIBUTES, "value")
        word = self.dispatch(owner, name, use, otherwise if is_known else None, _is_data)
        self.require(f"{word} != {UNSET}")
        return word

    def _write_other(self, owner: Atom, name: str, word: Atom) -> None:
        is_property = any(isinstance(one, property) for _, one in self.unit.classes.members(name))
        place = None if is_property else self._slot(owner, name)
        if not place:
            self.refuse(f"assigning to .{name}", "Make it a plain attribute, set in __init__.")
        self.unit.replaced.add(name)
        self.call(containers.set_attribute, place, word)

    def _Match(self, node: ast.Match) -> None:
        subject, is_open = self.variable(self.atom(node.subject)), self.variable(True)
        for case in node.cases:
            with self.block(f"if {is_open}"), contextlib.ExitStack() as tests:
                self._pattern(case.pattern, subject, tests)
                if case.guard:
                    tests.enter_context(self.block(f"if {self.test(case.guard)}"))
                self.emit(f"{is_open} = False")
                self._statements(case.body)

    def _pattern(self, node: ast.pattern, subject: Atom, tests: contextlib.ExitStack) -> None:
        """Enter a block that runs if the subject matches, with the pattern's names assigned."""
        options = node.patterns if isinstance(node, ast.MatchOr) else [node]
        if isinstance(node, ast.MatchAs):
            if node.pattern:
                self._pattern(node.pattern, subject, tests)
            if node.name:
                self._write(node.name, subject)
        elif isinstance(node, ast.MatchSequence):
            tests.enter_context(
                self.block(f"if {self.call(containers.kind_of, subject)} <= {TUPLE}")
            )
            count = len(node.patterns)
            tests.enter_context(
                self.block(f"if {self.call(containers.length, subject)} == {2 * count}")
            )
            for pattern, item in zip(node.patterns, self.unpacked(subject, count), strict=True):
                self._pattern(pattern, item, tests)
        elif all(
            isinstance(option, ast.MatchValue) or getattr(option, "value", 0) is None
            for option in options
        ):
            values = [getattr(option, "value", None) or ast.Constant(None) for option in options]
            is_met = self.call(ops.is_true, self._membership(subject, ast.Tuple(values)))
            tests.enter_context(self.block(f"if {is_met}"))
        else:
            self.refuse(f"the pattern {ast.unparse(node)}", "Use `if` and `elif`.")

    # Expressions

    def value(self, node: ast.expr) -> Value:
        if isinstance(node, Ready):
            return node.value
        if isinstance(node, ast.Name) and node.id in self.nested:
            self.refuse(f"{node.id} as a value", "Call each function by its own name.")
        known = self.known(node)
        if known is NotImplemented:
            self.require("False")
            return str(NONE)
        if known is not VARYING:
            return self.constant(known)
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            return self._reference(node)[0]()
        return self._visit(node)

    def test(self, node: ast.expr) -> str:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.variable(f"not {self.test(node.operand)}")
        if isinstance(node, ast.BoolOp):
            result = self.variable(self.test(node.values[0]))
            for operand in node.values[1:]:
                with self.block(f"if {'not ' if isinstance(node.op, ast.Or) else ''}{result}"):
                    self.emit(f"{result} = {self.test(operand)}")
            return result
        return self.call(ops.is_true, self.atom(node))

    def _operation(self, op: ast.AST, left: Atom, right: Atom, in_place: int = 0) -> Atom:
        if type(op) not in _OPERATORS:
            self.refuse("the operator @", "Write a loop that does the same.")
        function, number = _OPERATORS[type(op)]
        usual = partial(self.call, function, number + in_place, left, right)
        if type(op) not in _OPERATOR_METHODS:
            return usual()
        name = _OPERATOR_METHODS[type(op)]
        plain = partial(self.overloaded, f"__{name}__", left, right, usual)
        return self.overloaded(f"__i{name}__", left, right, plain) if in_place else plain()

    def _BinOp(self, node: ast.BinOp) -> Value:
        return self._operation(node.op, self.atom(node.left), self.atom(node.right))

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.variable(f"{FALSE} if {self.test(node.operand)} else {TRUE}")
        if isinstance(node.op, ast.Invert):
            return self.call(library.inverted, self.atom(node.operand))
        op = ast.Sub() if isinstance(node.op, ast.USub) else ast.Add()
        return self._operation(op, "0", self.atom(node.operand))

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        result = self.variable(self.atom(node.values[0]))
        for operand in node.values[1:]:
            is_true = self.call(ops.is_true, result)
            with self.block(f"if {'not ' if isinstance(node.op, ast.Or) else ''}{is_true}"):
                self.emit(f"{result} = {self.atom(operand)}")
        return result

    def _Compare(self, node: ast.Compare) -> Value:
        return self._chain(self.atom(node.left), node.ops, node.comparators)

    def _chain(self, left: Atom, chain: Sequence[ast.cmpop], operands: Sequence[ast.expr]) -> Atom:
        op, operand = chain[0], operands[0]
        if isinstance(op, ast.In | ast.NotIn) and len(chain) == 1:
            result = self._membership(left, operand)
            return self.variable(f"{result} ^ {TRUE}") if isinstance(op, ast.NotIn) else result
        right = self.atom(operand)
        if isinstance(op, ast.Is | ast.IsNot):
            if isinstance(self.known(operand), bool):
                self.refuse("`is True` or `is False`", "Test the value itself, or use ==.")
            same = self.call(containers.are_identical, left, right)
            result = self.variable(f"{same} ^ {TRUE if isinstance(op, ast.IsNot) else FALSE}")
        else:
            result = self._operation(op, left, right)
        if chain[1:]:
            with self.block(f"if {self.call(ops.is_true, result)}"):
                self.emit(f"{result} = {self._chain(right, chain[1:], operands[1:])}")
        return result

    def _membership(self, item: Atom, source: ast.expr) -> Atom:
        options = source.elts if isinstance(source, ast.Tuple | ast.List | ast.Set) else []
        if not 0 < len(options) <= _MOST_COMPARED or any(
            isinstance(option, ast.Starred) for option in options
        ):
            return self.call(ops.contains, self.atom(source), item)
        tests = [
            ast.Compare(Ready(item), [ast.Eq()], [Ready(self.atom(option))]) for option in options
        ]
        return self.variable(f"{TRUE} if {self.test(ast.BoolOp(ast.Or(), [*tests]))} else {FALSE}")

    def _IfExp(self, node: ast.IfExp) -> Value:
        result = self.variable()
        for head, branch in ((f"if {self.test(node.test)}", node.body), ("else", node.orelse)):
            with self.block(head):
                self.emit(f"{result} = {self.atom(branch)}")
        return result

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, word := self.atom(node.value))
        return word

    def _Call(self, node: ast.Call) -> Value:
        return self.call_of(node)

    def _Tuple(self, node: ast.Tuple) -> Value:
        if any(isinstance(item, ast.Starred) for item in node.elts):
            return self.gathered(node.elts, TUPLE)
        return [*map(self.value, node.elts)]

    def _List(self, node: ast.List) -> Value:
        return self.gathered(node.elts)

    def _Set(self, node: ast.Set) -> Value:
        return self.gathered(node.elts, SET)

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> Value:
        *others, last = node.generators
        if not (last.ifs and self._is_harmless(node.elt, node.generators)):
            return self.gathered([ast.Starred(node)])
        # Whether a cell is free is hard to predict, so its move is made first and kept only if so.
        *earlier, condition = last.ifs
        clauses = [*others, ast.comprehension(last.target, last.iter, earlier, 0)]
        made, both = self.list_of([]), ast.Tuple([condition, node.elt])
        with self.comprehension(clauses, both) as pair:
            verdict, item = pair if isinstance(pair, list) else self.unpacked(pair, 2)
            is_wanted = self.call(ops.is_true, self.packed(verdict))
            self.call(containers.push_if, f"{made} >> 3", self.packed(item), is_wanted)
        self.call(end_draft)
        return made

    def _is_harmless(self, element: ast.expr, clauses: Sequence[ast.comprehension]) -> bool:
        """Whether an element is made of constant integers and the variables of ranges alone."""
        counters = {
            ast.unparse(clause.target)
            for clause in clauses
            if isinstance(clause.iter, ast.Call) and ast.unparse(clause.iter.func) == "range"
        }
        return all(
            isinstance(part, ast.Tuple | ast.BinOp | ast.Add | ast.Sub | ast.Mult | ast.Load)
            or (isinstance(part, ast.Name) and part.id in counters)
            or (isinstance(part, ast.Constant) and type(part.value) is int)
            for part in ast.walk(element)
        ) and not any(isinstance(part, ast.Tuple) for part in [*ast.walk(element)][1:])

    _GeneratorExp = _ListComp

    def _SetComp(self, node: ast.SetComp) -> Value:
        return self.gathered([ast.Starred(ast.GeneratorExp(node.elt, node.generators))], SET)

    def _Dict(self, node: ast.Dict) -> Value:
        made = self.call(converted, DICT << 1, self.list_of([]))
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.call(library.update, made, self.atom(value))
            else:
                self.call(containers.set_item, made, self.atom(key), self.atom(value))
        return made

    def _DictComp(self, node: ast.DictComp) -> Value:
        made = self.call(converted, DICT << 1, self.list_of([]))
        with self.comprehension(node.generators, ast.List([node.key, node.value])) as entry:
            self.call(containers.set_item, made, *self.unpacked(self.packed(entry), 2))
        return made

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        return self.call(library.join, self.constant(""), self.gathered(node.values))

    def _FormattedValue(self, node: ast.FormattedValue) -> Value:
        if node.format_spec or node.conversion != -1:
            self.refuse("a format such as {x:2} or {x!r}", "Write plain {x}, or use a tuple.")
        return self.call(library.text, self.atom(node.value))
