"""Translating calls, and the loops that stand for `range`, generators, `sum` and their like."""

import ast
import contextlib
import copy
import dataclasses
import functools
import inspect
import operator
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from types import FunctionType, MethodType
from typing import Any, cast

import numpy as np

from ludogen.games.compiling import containers, effects, library, operators
from ludogen.games.compiling.classes import (
    ORDERS,
    fields_of,
    is_below,
    is_named_tuple,
    is_record,
    is_users,
    written_methods,
)
from ludogen.games.compiling.containers import (
    class_of,
    converted,
    kind_of,
    new_object,
    row_of,
    store,
)
from ludogen.games.compiling.operators import AT_LEAST, AT_MOST, GREATER, LESS, is_true, whole
from ludogen.games.compiling.routines import ENDLESS, Routine
from ludogen.games.compiling.sources import definition_of
from ludogen.games.compiling.words import (
    ARRAY,
    COUNTER,
    DATA,
    DICT,
    FALSE,
    HEADER,
    INSTANCE,
    INTEGER,
    LIST,
    NONE,
    OBJECT,
    RECORD,
    SET,
    TEXT,
    TRUE,
    TUPLE,
    UNSET,
    Unfit,
    array_kind,
)
from ludogen.games.compiling.writer import PLAIN_VALUES, VARYING, Atom, Ready, Value, Writer
from ludogen.games.core.jit_cache import is_ours

Advance = Callable[[], Value]
"""Writes the step that takes an iterable's next item or else leaves the loop; returns the item."""

_KINDS: dict[Any, tuple[int, int]] = {list: (LIST, LIST), tuple: (TUPLE, TUPLE), str: (TEXT, TEXT)}
_KINDS |= {int: (INTEGER, INTEGER), set: (SET, SET), dict: (DICT, COUNTER), np.ndarray: (ARRAY, 99)}
_ORDERS = dict(zip(ORDERS, (LESS, AT_MOST, GREATER, AT_LEAST), strict=True))
_BINARY: dict[Any, ast.operator] = {operator.add: ast.Add(), operator.sub: ast.Sub()}
_BINARY |= {operator.mul: ast.Mult(), operator.xor: ast.BitXor()}
_BINARY |= {operator.and_: ast.BitAnd(), operator.or_: ast.BitOr(), pow: ast.Pow()}
_BUILT_IN_MODULES = ("builtins", "itertools", "_functools")
_MOST_DEPTH = 800
_WRITE_A_LOOP = "Write a loop that does the same."


def is_method(member: Any) -> bool:
    return callable(member) or hasattr(member, "__func__")


@dataclass(frozen=True, eq=False)
class Nested:
    """A function that is defined inside another. It is passed the outer variables that it reads."""

    definition: ast.FunctionDef | ast.Lambda
    outer: "Calls"


class Calls(Writer):
    """The part of the translator that handles calls and iteration."""

    definition: effects.Definition
    nested: dict[str, Nested]
    shared: dict[str, Atom]
    """The variables that nested functions read, by their names in the outer function."""
    own: str | None
    """The name that is sure to be the game's instance, such as `self`."""

    @abstractmethod
    def value(self, node: ast.expr) -> Value:
        """Write an expression's code."""

    @abstractmethod
    def test(self, node: ast.expr) -> str:
        """Write an expression's code, and return a variable that tells whether it is true."""

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None:
        """Write an assignment."""

    def atom(self, node: ast.expr) -> Atom:
        return self.packed(self.value(node))

    def is_own(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self.scope.get(node.id, "")[2:] == self.own

    # Iteration

    def stream(self, node: ast.expr) -> Advance:
        """Write the start of an iteration."""
        callee = self._plain_callee(node)
        if isinstance(node, ast.Call) and not any(isinstance(a, ast.Starred) for a in node.args):
            named = {word.arg: word.value for word in node.keywords}
            if callee is enumerate and node.args:
                items = self.stream(node.args[0])
                start = self.atom([*node.args[1:], named.get("start", ast.Constant(0))][0])
                numbers = self._counting(self.call(whole, start), None, "2")
                return lambda: [numbers(), items()]
            if callee is zip and node.args:
                return self._zipping(node.args, self.known(named.get("strict", ast.Constant(0))))
        if isinstance(node, ast.Call) and callee is range:
            parts = [self.call(whole, part) for part in self._spread(node.args, 3)]
            step = self.known(node.args[2]) if len(node.args) == 3 else VARYING
            start, stop, *rest = parts if len(parts) > 1 else ["0", *parts]
            stride = self.constant(step) if type(step) is int else [*rest, "2"][0]
            return self._counting(start, stop, stride)
        known = self.known(node)
        if isinstance(known, tuple | str):
            row = str(int(self.constant(list(known))) >> 3)
            count, data = str(len(known)), f"{row} + {HEADER}"
        else:
            row = self.call(row_of, self.atom(node))
            count, data = f"m[{row}]", f"m[{row} + {DATA}]"
        number = self.variable(0)

        def advance() -> Value:
            self.emit(f"if {number} >= {count}: break")
            item = self.variable(f"m[{data} + {number}]")
            self.emit(f"{number} += 1")
            return item

        return advance

    def _counting(self, start: Atom, stop: Atom | None, step: Atom) -> Advance:
        number = self.variable(start)
        if step != "2":
            self.require(f"{step} != 0")

        def advance() -> Value:
            if stop and step == "2":
                self.emit(f"if {number} >= {stop}: break")
            elif stop:
                self.emit(f"if ({number} >= {stop} if {step} > 0 else {number} <= {stop}): break")
            item = self.variable(number)
            self.emit(f"{number} += {step}")
            return item

        return advance

    def _zipping(self, nodes: Sequence[ast.expr], is_strict: object) -> Advance:
        if is_strict:
            rows = [self.call(containers.listed, self.atom(node)) for node in nodes]
            self.require(" == ".join(f"m[{row} >> 3]" for row in [*rows, rows[0]]))
            nodes = [*map(Ready, rows)]
        streams = [*map(self.stream, nodes)]
        return lambda: [advance() for advance in streams]

    @contextlib.contextmanager
    def each(self, node: ast.expr, done: str | None = None) -> Iterator[Value]:
        """Write the loops over an iterable, and yield its item. Setting `done` ends them all."""
        if isinstance(node, ast.GeneratorExp) or (isinstance(node, ast.ListComp) and not done):
            with self.comprehension(node.generators, node.elt, done) as item:
                yield item
        else:
            advance = self.stream(node)
            with self.loop(done):
                yield advance()

    @contextlib.contextmanager
    def comprehension(
        self, clauses: Sequence[ast.comprehension], element: ast.expr, done: str | None = None
    ) -> Iterator[Value]:
        outer = self.scope
        with contextlib.ExitStack() as loops:
            for clause in clauses:
                advance = self.stream(clause.iter)
                loops.enter_context(self.loop(done))
                names = (part.id for part in ast.walk(clause.target) if isinstance(part, ast.Name))
                self.scope = self.scope | {name: self.variable() for name in names}
                self.assign(clause.target, advance())
                for condition in clause.ifs:
                    self.emit(f"if not {self.test(condition)}: continue")
            item = self.value(element)
            self.scope = outer
            yield item

    def gathered(self, nodes: Sequence[ast.expr], kind: int = LIST) -> Atom:
        """Return a new list, tuple or set of some expressions, any of which may have a star."""
        made = self.list_of([])
        made = self.call(converted, SET << 1, made) if kind == SET else made
        for node in nodes:
            items = self.each(node.value) if isinstance(node, ast.Starred) else None
            with items or contextlib.nullcontext(self.value(node)) as item:
                if kind == SET:
                    self.call(containers.add_to_set, made, self.packed(item))
                else:
                    self.push(made, self.packed(item))
        return self.call(converted, TUPLE << 1, made) if kind == TUPLE else made

    def disturbs_generator(self, loop: ast.For) -> bool:
        """Whether a loop's body may change what the generator function that feeds it reads."""
        resolve = functools.partial(self._definitions, self.function)
        if not isinstance(loop.iter, ast.Call) or not any(
            effects.is_lazy_reader(definition) for definition, _ in resolve(loop.iter)
        ):
            return False
        passed = {node.id for node in ast.walk(loop.iter) if isinstance(node, ast.Name)}
        private = effects.private_names(self.definition) - passed - self.shared.keys()
        return effects.may_change_others(loop.body, private, resolve, set())

    def _definitions(
        self, caller: FunctionType, call: ast.Call
    ) -> Iterator[tuple[effects.Definition, effects.Resolver]]:
        """Yield the user's functions that a call may run, going by its name alone."""
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        if caller is self.function and self._is_nested(call.func):
            yield self.nested[name].definition, functools.partial(self._definitions, caller)
            return
        if isinstance(call.func, ast.Attribute):
            module = caller.__globals__.get(ast.unparse(call.func.value))
            members = [member for _, member in self.unit.classes.members(name)]
            members += [self.member(name), getattr(module, name, None)]
        else:
            members = [inspect.getclosurevars(caller).nonlocals.get(name)]
            members.append(caller.__globals__.get(name))
        for member in members:
            function = inspect.unwrap(getattr(member, "__func__", member))
            if isinstance(function, FunctionType) and is_users(function):
                resolve = functools.partial(self._definitions, function)
                yield definition_of(function.__code__), resolve

    # Operators of the user's classes

    def overloaded(self, name: str, left: Atom, right: Atom, otherwise: Callable[[], Atom]) -> Atom:
        """Write an operator such as `__add__`, to which the left value's class may give meaning."""
        meanings = self.unit.classes.operators(name)
        if not meanings:
            return otherwise()
        result = self.variable(UNSET)
        for kind, meaning in meanings:
            with self.block(f"if {self._is_instance(left, kind)}"):
                if isinstance(meaning, list):
                    self.require(self._is_instance(right, kind))
                    fields = [
                        ast.Tuple([ast.Attribute(Ready(word), field) for field in meaning])
                        for word in (left, right)
                    ]
                    word = self.call(operators.compare, _ORDERS[name], *map(self.atom, fields))
                else:
                    word = self.call_function(meaning, [Ready(left), Ready(right)], {}, name)
                self.emit(f"{result} = {word}")
        with self.block(f"if {result} == {UNSET}"):
            self.emit(f"{result} = {otherwise()}")
        return result

    def _is_instance(self, word: Atom, kind: Any) -> str:
        """Write the test for an object of just this class. A named tuple goes by its length."""
        if not is_named_tuple(kind):
            return f"{self.call(class_of, word)} == {self.unit.classes.objects.index(kind) << 1}"
        is_met = self.variable(f"{self.call(kind_of, word)} == {TUPLE}")
        with self.block(f"if {is_met}"):
            self.emit(f"{is_met} = {self.call(containers.length, word)} == {2 * len(kind._fields)}")
        return is_met

    # Calls

    def _is_nested(self, function: ast.expr) -> bool:
        return isinstance(function, ast.Name) and function.id in self.nested

    def _plain_callee(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.Call) or self._is_nested(node.func):
            return VARYING
        return self.known(node.func)

    def call_of(self, node: ast.Call) -> Value:
        """Write a call of any function or method."""
        function, callee = node.func, self._plain_callee(node)
        named = {word.arg or "**": word.value for word in node.keywords}
        if isinstance(function, ast.Name) and function.id in self.nested:
            return self._call_nested(self.nested[function.id], node.args, named)
        if isinstance(function, ast.Lambda):
            return self._applied(function, [*map(self.value, node.args)])
        if callee is VARYING:
            if not isinstance(function, ast.Attribute):
                self.refuse("a call of a function that is chosen in play", "Choose with `if`.")
            return self._call_method(function, node.args, named)
        if callable(callee):
            handler = getattr(self, f"_builtin_{getattr(callee, '__name__', '')}", None)
            if handler and getattr(callee, "__module__", "") in _BUILT_IN_MODULES:
                try:
                    inspect.signature(handler).bind(node, *node.args, **named)
                except TypeError:
                    self.refuse(f"{ast.unparse(function)} with these arguments", _WRITE_A_LOOP)
                return handler(node, *node.args, **named)
            if callee in _BINARY and len(node.args) == 2 and not named:
                return self.value(ast.BinOp(node.args[0], _BINARY[callee], node.args[1]))
            if callee is dataclasses.replace and len(node.args) == 1 and "**" not in named:
                return self._replaced(self.atom(node.args[0]), named)
            self.unit.makes_instances |= callee in (copy.copy, copy.deepcopy)
            callee = library.FUNCTIONS.get(callee, callee)
        return self.call_function(callee, node.args, named, ast.unparse(function))

    def _call_method(
        self, method: ast.Attribute, arguments: list[ast.expr], named: dict[str, ast.expr]
    ) -> Value:
        owner, name, member = method.value, method.attr, self.member(method.attr)
        if self._plain_callee(owner) is super:
            defining = self.known(ast.Name("__class__"))
            order = (self.unit.kind if self.own and self.unit.kind else defining).__mro__
            later = order[order.index(defining) + 1 :]
            member = next((vars(base)[name] for base in later if name in vars(base)), VARYING)
            first = ast.Name(self.function.__code__.co_varnames[0])
            return self._call_member(member, first, arguments, named, name)
        if self.is_own(owner):
            return self._call_member(member, owner, arguments, named, name)
        receiver = Ready(word := self.atom(owner))
        if self.function is is_below:
            return self.overloaded(name, word, self.atom(arguments[0]), lambda: str(NONE))

        if name == "_replace" and not arguments and "**" not in named:
            return self._replaced(word, named)

        def on_container() -> Atom:
            if name == "sort" and not arguments and named.keys() <= {"key", "reverse"}:
                self._sort(word, **named)
                return str(NONE)
            return self.call_function(library.METHODS[name], [receiver, *arguments], named, name)

        return self.dispatch(
            word,
            name,
            lambda member: self._call_member(member, receiver, arguments, named, name),
            on_container if name == "sort" or name in library.METHODS else None,
        )

    def _call_member(
        self,
        member: Any,
        owner: ast.expr,
        arguments: list[ast.expr],
        named: dict[str, ast.expr],
        name: str,
    ) -> Atom:
        if isinstance(member, staticmethod):
            return self.call_function(member.__func__, arguments, named, name)
        member = member.__func__ if isinstance(member, classmethod) else member
        return self.call_function(member, [owner, *arguments], named, f"the method {name}")

    def dispatch(
        self,
        owner: Atom,
        name: str,
        use: Callable[[Any], Atom],
        otherwise: Callable[[], Atom] | None,
        is_wanted: Callable[[Any], bool] = is_method,
    ) -> Atom:
        """Write a branch that will `use` the member of this name for each class that has one."""
        classes, branches = self.unit.classes, list[tuple[str, Any]]()
        members = [(self.unit.kind, self.member(name)), *classes.members(name)]
        for kind, member in members if self.unit.kind else ():
            if member is VARYING or not is_wanted(member):
                continue
            if kind in classes.objects:
                test = f"{self.call(class_of, owner)} == {classes.objects.index(kind) << 1}"
            elif kind is self.unit.kind:
                test = f"{self.call(kind_of, owner)} == {INSTANCE}"
            elif is_named_tuple(kind):
                test = f"{self.call(kind_of, owner)} == {TUPLE}"
            else:
                test = f"{self.call(operators.contains, self.constant(kind), owner)} != {FALSE}"
            if any(
                other in classes.values
                and kind in classes.values
                and other is not kind
                and theirs != member
                for other, theirs in members
            ):
                self.refuse(f"{name}, which two named tuples or enums have,", "Rename one of them.")
            branches.append((test, member))
        if not branches:
            return otherwise() if otherwise else self.refuse(f".{name}", _WRITE_A_LOOP)
        result = self.variable(NONE)
        for number, (test, member) in enumerate(branches):
            with self.block(f"{'elif' if number else 'if'} {test}"):
                self.emit(f"{result} = {use(member)}")
        with self.block("else"):
            if otherwise:
                self.emit(f"{result} = {otherwise()}")
            else:
                self.require("False")
        return result

    def _construct(
        self, kind: Any, arguments: Sequence[ast.expr], named: dict[str, ast.expr]
    ) -> Atom:
        """Write the call of one of the user's other classes."""
        classes, name = self.unit.classes, kind.__name__
        if issubclass(kind, Enum):
            [value] = self._bound(inspect.signature(lambda value: 0), arguments, named, name, False)
            self.require(f"{self.call(operators.contains, self.constant(kind), value)} != {FALSE}")
            return value
        if is_named_tuple(kind):
            return self.packed(self._bound(inspect.signature(kind), arguments, named, name, False))
        shape = RECORD if is_record(kind) else OBJECT
        made = self.call(new_object, shape, classes.objects.index(kind), len(classes.slots))
        methods = dict(reversed(written_methods(kind)))
        if "__init__" in methods:
            self.call_function(methods["__init__"], [Ready(made), *arguments], named, name)
        elif fields := fields_of(kind):
            signature = inspect.signature(kind)
            given = [*[*signature.parameters][: len(arguments)], *named]
            factories = {
                field.name: ast.Call(ast.Constant(cast(Any, field.default_factory)), [], [])
                for field in fields
                if field.default_factory is not dataclasses.MISSING and field.name not in given
            }
            words = self._bound(signature, arguments, named | factories, name, False)
            for field, word in zip(signature.parameters, words, strict=True):
                self.call(store, f"({made} >> 3) + {HEADER + 1 + classes.slots.index(field)}", word)
            if "__post_init__" in methods:
                self.call_function(methods["__post_init__"], [Ready(made)], {}, name)
        return made

    def _replaced(self, original: Atom, changes: dict[str, ast.expr]) -> Atom:
        """Write `dataclasses.replace`, or a named tuple's `_replace`."""
        given: dict[str, ast.expr] = {name: Ready(self.atom(new)) for name, new in changes.items()}
        result = self.variable(UNSET)
        for kind in (*self.unit.classes.objects, *self.unit.classes.values):
            names = getattr(
                kind, "_fields", [field.name for field in fields_of(kind) if field.init]
            )
            if names and given.keys() <= {*names}:
                with self.block(f"if {self._is_instance(original, kind)}"):
                    # Two named tuples of one length cannot be told apart.
                    self.require(f"{result} == {UNSET}")
                    kept = {name: ast.Attribute(Ready(original), name) for name in names}
                    self.emit(f"{result} = {self._construct(kind, [], {**kept, **given})}")
        self.require(f"{result} != {UNSET}")
        return result

    def call_function(
        self, callee: Any, arguments: Sequence[ast.expr], named: dict[str, ast.expr], what: str
    ) -> Atom:
        """Write a call of a user's function, of the library's, or of a kernel."""
        if isinstance(callee, functools._lru_cache_wrapper):
            callee = callee.__wrapped__
        if isinstance(callee, MethodType) and callee.__self__ is self.unit.kind and self.own:
            callee, arguments = callee.__func__, [ast.Name(self.own), *arguments]
        if isinstance(callee, Routine) or (hasattr(callee, "py_func") and is_ours(callee)):
            function = callee.make() if isinstance(callee, Routine) else callee.py_func
            if named or len(arguments) != function.__code__.co_argcount - 1:
                self.refuse(f"{what} with these arguments", _WRITE_A_LOOP)
            return self.call(callee, *map(self.atom, arguments))
        if (
            isinstance(callee, type)
            and callee in self.unit.classes.objects + self.unit.classes.values
        ):
            return self._construct(callee, arguments, named)
        module = (getattr(callee, "__module__", None) or "").partition(".")[0]
        if not isinstance(callee, FunctionType) or module in ("numpy", "random", "copy", "heapq"):
            if isinstance(callee, type) and (is_users(callee) or module == "collections"):
                self.refuse(f"making a {callee.__name__}", PLAIN_VALUES)
            self.refuse(what, "Take it out." if callee is print else _WRITE_A_LOOP)
        signature = inspect.signature(callee, follow_wrapped=False)
        words = self._bound(signature, arguments, named, what, is_ours(callee))
        return self.call(callee, *words) if is_ours(callee) else self._call_users(callee, words)

    def _call_users(self, callee: FunctionType | Nested, words: list[Atom]) -> Atom:
        """A user's function is also passed the depth of the call, which ends a recursion."""
        self.require(f"depth < {_MOST_DEPTH}", ENDLESS)
        result = self.call(callee, "depth + 1", *words)
        self.note_line()
        return result

    def _call_nested(
        self, nested: Nested, arguments: Sequence[ast.expr], named: dict[str, ast.expr]
    ) -> Atom:
        own = nested.definition.args
        defaults = [*map(nested.outer.known, own.defaults)]
        if any(default is VARYING for default in defaults):
            self.refuse("an inner function's default that is no constant", "Pass the argument.")
        defaults[:0] = [inspect.Parameter.empty] * (len(own.args) - len(defaults))
        parameters = [
            inspect.Parameter(arg.arg, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)
            for arg, default in zip(own.args, defaults, strict=True)
        ]
        words = self._bound(inspect.Signature(parameters), arguments, named, "this call", False)
        return self._call_users(nested, [*words, *self.shared.values()])

    def _bound(
        self,
        signature: inspect.Signature,
        arguments: Sequence[ast.expr],
        named: dict[str, ast.expr],
        what: str,
        is_library: bool,
    ) -> list[Atom]:
        """Write the arguments, and return a word for each parameter in turn."""
        parameters = signature.parameters
        needed = sum(p.default is p.empty and p.name not in named for p in parameters.values())
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            arguments = [*map(Ready, self._spread(arguments, needed))]
        try:
            given = signature.bind(*arguments, **named).arguments
        except TypeError:
            self.refuse(f"{what} with these arguments", _WRITE_A_LOOP)
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
            self.refuse(f"{what}, which takes any number of arguments,", "Pass it a list.")
        words: dict[int, Atom] = {}
        for node in (*arguments, *named.values()):
            is_type = is_library and node is given.get("dtype") and self.unit.kind
            words[id(node)] = self._dtype(node) if is_type else self.atom(node)
        return [
            words[id(given[name])] if name in given else self.constant(parameter.default)
            for name, parameter in parameters.items()
        ]

    def _dtype(self, node: ast.expr) -> Atom:
        try:
            return self.constant(array_kind(self.known(node)))
        except (Unfit, TypeError):
            self.refuse(f"an array of {ast.unparse(node)}", "Use int, float or bool.")

    def _spread(self, nodes: Sequence[ast.expr], count: int) -> list[Atom]:
        """Write some arguments. One with a star is taken to bring their number up to `count`."""
        words: list[Atom] = []
        for at, node in enumerate(nodes):
            if isinstance(node, ast.Starred):
                missing = max(0, count - len(words) - len(nodes[at + 1 :]))
                words += self.unpacked(self.atom(node.value), missing)
            else:
                words.append(self.atom(node))
        return words

    def unpacked(self, value: Atom, count: int) -> list[Atom]:
        source = self.call(containers.unpackable, value, count)
        return [self.call(containers.part, source, number) for number in range(count)]

    def _applied(self, function: ast.expr | None, items: list[Value]) -> Value:
        """Write the call of a `key` or the like, which may be a lambda or `None`."""
        if function is None or (not self._is_nested(function) and self.known(function) is None):
            return items[0]
        if isinstance(function, ast.Call) and (getter := self._getter(function, items[0])):
            return self.value(getter)
        if not isinstance(function, ast.Lambda):
            return self.call_of(ast.Call(function, [*map(Ready, items)], []))
        names, outer = [arg.arg for arg in function.args.args], self.scope
        if len(names) != len(items):
            self.refuse("a lambda with other arguments", "Give it just those that it is passed.")
        self.scope = outer | {name: self.variable() for name in names}
        for name, item in zip(names, items, strict=True):
            self.assign(ast.Name(name), item)
        result = self.value(function.body)
        self.scope = outer
        return result

    def _getter(self, call: ast.Call, item: Value) -> ast.expr | None:
        """Return what an `itemgetter` or an `attrgetter` reads of an item, or else `None`."""
        maker, owner, names = self._plain_callee(call), Ready(item), [*map(self.known, call.args)]
        parts: list[ast.expr] = []
        if maker is operator.itemgetter:
            parts = [ast.Subscript(owner, key) for key in call.args]
        elif maker is operator.attrgetter and all(isinstance(name, str) for name in names):
            parts = [ast.Attribute(owner, name) for name in names]
        return ast.Tuple(parts) if parts[1:] else next(iter(parts), None)

    # Built-in functions, which become loops

    def _builtin_list(self, call: ast.Call, items: ast.expr | None = None) -> Value:
        return self.gathered([ast.Starred(items)] if items else [])

    def _builtin_tuple(self, call: ast.Call, items: ast.expr | None = None) -> Value:
        return self.gathered([ast.Starred(items)] if items else [], TUPLE)

    def _builtin_set(self, call: ast.Call, items: ast.expr | None = None) -> Value:
        return self.gathered([ast.Starred(items)] if items else [], SET)

    _builtin_frozenset = _builtin_set

    def _builtin_range(self, call: ast.Call, *parts: ast.expr, **named: ast.expr) -> Value:
        return self.gathered([ast.Starred(call)], TUPLE)

    def _builtin_enumerate(self, call: ast.Call, items: ast.expr, start: Any = None) -> Value:
        return self.gathered([ast.Starred(call)])

    def _builtin_zip(self, call: ast.Call, *rows: ast.expr, strict: Any = None) -> Value:
        if not rows or any(isinstance(row, ast.Starred) for row in rows):
            return self.call(library.zipped, self.gathered(rows))
        return self.gathered([ast.Starred(call)])

    def _builtin_product(self, call: ast.Call, *rows: ast.expr, repeat: Any = None) -> Value:
        made = self.gathered(rows)
        return self.call(library.product, made, self.atom(repeat or ast.Constant(1)))

    def _builtin_chain(self, call: ast.Call, *rows: ast.expr) -> Value:
        return self.call(library.chained, self.gathered(rows))

    def _builtin_reversed(self, call: ast.Call, items: ast.expr) -> Value:
        made = self.gathered([ast.Starred(items)])
        self.call(library.reverse, made)
        return made

    def _builtin_map(self, call: ast.Call, function: ast.expr, *rows: ast.expr) -> Value:
        made, advance = self.list_of([]), self._zipping(rows, False)
        with self.loop():
            self.push(made, self.packed(self._applied(function, [*advance()])))
        return made

    def _builtin_filter(self, call: ast.Call, function: ast.expr, items: ast.expr) -> Value:
        made = self.list_of([])
        with self.each(items) as item:
            item = self.packed(item)
            with self.block(f"if {self.test(Ready(self._applied(function, [item])))}"):
                self.push(made, item)
        return made

    def _builtin_groupby(self, call: ast.Call, items: ast.expr, key: Any = None) -> Value:
        groups = self.list_of([])
        with self.each(items) as item:
            item = self.packed(item)
            self.call(library.add_to_groups, groups, self.packed(self._applied(key, [item])), item)
        return groups

    def _builtin_reduce(
        self, call: ast.Call, function: ast.expr, items: ast.expr, initial: Any = None
    ) -> Value:
        result = self.variable(self.atom(initial) if initial else UNSET)
        with self.each(items) as item:
            step = self.variable(self.packed(item))
            with self.block(f"if {result} != {UNSET}"):
                self.emit(f"{step} = {self.packed(self._applied(function, [result, step]))}")
            self.emit(f"{result} = {step}")
        self.require(f"{result} != {UNSET}")
        return result

    def _builtin_bool(self, call: ast.Call, value: ast.expr) -> Value:
        return self.variable(f"{TRUE} if {self.test(value)} else {FALSE}")

    def _builtin_float(self, call: ast.Call, value: ast.expr) -> Value:
        if isinstance(text := self.known(value), str):
            return self.constant(float(text))
        return self.call(library.real, self.atom(value))

    def _builtin_any(self, call: ast.Call, items: ast.expr) -> Value:
        return self.variable(f"{TRUE} if {self._is_met(items, '')} else {FALSE}")

    def _builtin_all(self, call: ast.Call, items: ast.expr) -> Value:
        return self.variable(f"{FALSE} if {self._is_met(items, 'not ')} else {TRUE}")

    def _is_met(self, items: ast.expr, negation: str) -> str:
        done = self.variable(False)
        with self.each(items, done) as item:
            self.emit(f"{done} = {negation}{self.call(is_true, self.packed(item))}")
        return done

    def _builtin_next(self, call: ast.Call, items: ast.expr, default: Any = None) -> Value:
        if isinstance(items, ast.Call) and self._plain_callee(items) is iter:
            items = items.args[0]
        elif not isinstance(items, ast.GeneratorExp | ast.Call):
            self.refuse("next of a stored iterator", "Keep a list and an index.")
        result, done = self.variable(self.atom(default) if default else UNSET), self.variable(False)
        with self.each(items, done) as item:
            self.emit(f"{result}, {done} = {self.packed(item)}, True")
        self.require(f"{result} != {UNSET}")
        return result

    def _builtin_sum(self, call: ast.Call, items: ast.expr, start: Any = None) -> Value:
        total = self.variable(self.atom(start) if start else 0)
        with self.each(items) as item:
            self.emit(f"{total} = {self.atom(ast.BinOp(Ready(total), ast.Add(), Ready(item)))}")
        return total

    def _builtin_min(
        self, call: ast.Call, *items: ast.expr, key: Any = None, default: Any = None
    ) -> Value:
        op = ast.Lt() if self.known(call.func) is min else ast.Gt()
        best, best_key = self.variable(UNSET), self.variable(UNSET)

        def consider(item: Atom) -> None:
            rank, is_better = self.packed(self._applied(key, [item])), self.variable(True)
            with self.block(f"if {best} != {UNSET}"):
                verdict = self.atom(ast.Compare(Ready(rank), [op], [Ready(best_key)]))
                self.emit(f"{is_better} = {self.call(is_true, verdict)}")
            self.emit(f"if {is_better}: {best}, {best_key} = {item}, {rank}")

        if len(items) > 1 and not any(isinstance(item, ast.Starred) for item in items):
            for atom in [*map(self.atom, items)]:
                consider(atom)
            return best
        is_one = len(items) == 1 and not isinstance(items[0], ast.Starred)
        with self.each(items[0] if is_one else Ready(self.gathered(items))) as item:
            consider(self.packed(item))
        if default:
            self.emit(f"{best} = {self.atom(default)} if {best} == {UNSET} else {best}")
        self.require(f"{best} != {UNSET}")
        return best

    _builtin_max = _builtin_min

    def _builtin_sorted(
        self, call: ast.Call, items: ast.expr, key: Any = None, reverse: Any = None
    ) -> Value:
        return self._sort(self.gathered([ast.Starred(items)]), key, reverse)

    def _sort(self, items: Atom, key: Any = None, reverse: Any = None) -> Atom:
        self.require(f"{self.call(kind_of, items)} == {LIST}")
        keys = self.list_of([]) if key else items
        if key:
            with self.each(Ready(items)) as item:
                self.push(keys, self.packed(self._applied(key, [item])))
        return self.call(library.sort, items, keys, self.atom(reverse) if reverse else FALSE)

    def _builtin_isinstance(self, call: ast.Call, value: ast.expr, kinds: ast.expr) -> Value:
        word, objects = self.atom(value), self.unit.classes.objects
        kind, tests = self.call(kind_of, word), []
        names = (part for part in ast.walk(kinds) if isinstance(part, ast.Name | ast.Attribute))
        for wanted in (known for known in map(self.known, names) if not inspect.ismodule(known)):
            if wanted in objects:
                numbers = [2 * at for at, other in enumerate(objects) if issubclass(other, wanted)]
                tests += [f"{self.call(class_of, word)} == {number}" for number in numbers]
            elif isinstance(wanted, type) and wanted in _KINDS:
                tests.append(f"{_KINDS[wanted][0]} <= {kind} <= {_KINDS[wanted][1]}")
            else:
                self.refuse(ast.unparse(call), "Test for int, str, tuple or list, or use ==.")
        return self.variable(f"{TRUE} if {' or '.join(tests)} else {FALSE}")
