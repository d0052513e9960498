"""The function that is being written for numba: its lines, its variables and its constants."""

import ast
import builtins
import contextlib
import inspect
from collections.abc import Container, Iterator
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, NoReturn, Protocol

from ludogen.games.compiling.classes import Classes
from ludogen.games.compiling.containers import (
    NO_ITEM,
    cell,
    converted,
    new_list,
    pinned_cell,
    push,
    shape,
    short_tuple,
)
from ludogen.games.compiling.routines import UNSUPPORTED, direct, require
from ludogen.games.compiling.sources import Obstacle, place_of
from ludogen.games.compiling.words import LINE, MOST_PACKED_ITEMS, TUPLE, WORK, Encoder, Unfit

Atom = str
"""A variable or a number in the written code, whose value is a word."""
Value = Atom | list[Any]
"""An `Atom`, or the items of a tuple that need not be made if it is unpacked at once."""

VARYING: Any = object()
"""What `Writer.known` gives for an expression whose value is not known before the code runs."""

PLAIN_VALUES = "Use numbers, strings, tuples, lists, sets, plain dicts, arrays or a simple class."


class Ready(ast.expr):
    """An expression whose code has been written already."""

    def __init__(self, value: Value) -> None:
        super().__init__()
        self.value = value


class Assumptions(NamedTuple):
    """What the quick form of a class's code takes for granted. Otherwise the general form runs."""

    detours: Container[int]
    """Only these steps take a detour."""
    attributes: dict[str, int]
    """The words of the attributes that never change, such as options."""
    grids: dict[Atom, tuple[int, int, int]]
    """For such an array of two dimensions, the index of its first cell, and its shape."""
    own: int | None
    """The word of `self`, unless the code may copy the instance."""


class Unit(Protocol):
    """What the functions that are translated together share."""

    kind: type | None
    """The game's class, or `None` in the library."""
    slots: list[str]
    """The names of an instance's attributes, in the order of their words."""
    set_at_start: set[str]
    classes: Classes
    constants: Encoder
    places: list[str]
    """The user's line for each step, by the numbers that the register `LINE` holds."""
    replaced: set[str]
    """The attributes to which the translated code assigns."""
    makes_instances: bool
    """Whether it may copy the game's instance."""
    assumptions: "Assumptions | None"
    """`None` is for the general form of the code, which also counts its work and its detours."""

    def name_of(self, callee: Any) -> str:
        """Return how written code names a kernel, a routine, or a function to be translated."""


class Writer:
    """Collects the lines of one function. A subclass walks the syntax tree."""

    def __init__(self, unit: Unit, function: FunctionType) -> None:
        self.unit, self.function = unit, function
        self.lines: list[str] = []
        self.scope: dict[str, Atom] = {}
        """The variable that stands for each local name."""
        self.assigned: set[Atom] = set()
        """The variables that are sure to have a value at this point."""
        self.line = function.__code__.co_firstlineno
        self._indent, self._variables = 1, 0

    def emit(self, line: str) -> None:
        self.lines.append("    " * self._indent + line)

    @contextlib.contextmanager
    def block(self, head: str) -> Iterator[None]:
        """Indent what is written meanwhile under `head`. That code may never run."""
        self.emit(f"{head}:")
        self._indent, assigned, count = self._indent + 1, self.assigned.copy(), len(self.lines)
        yield
        if len(self.lines) == count:
            self.emit("pass")
        self._indent, self.assigned = self._indent - 1, assigned

    @contextlib.contextmanager
    def loop(self, done: str | None = None) -> Iterator[None]:
        """Write a loop that goes on until a `break`, or until the variable `done` is true."""
        with self.block(f"while not {done}" if done else "while True"):
            if self.unit.assumptions is None:
                self.emit(f"m[{WORK}] += 1")
            yield

    def variable(self, code: object = None) -> Atom:
        """Return a new variable, which is given the value of `code` if there is any."""
        self._variables += 1
        if code is not None:
            self.emit(f"t{self._variables} = {code}")
        return f"t{self._variables}"

    def call(self, callee: Any, *arguments: object) -> Atom:
        """Write a call, and return the variable that holds its result."""
        if self.unit.kind and hasattr(callee, "py_func") and direct(callee) is not callee:
            self.note_line()
            assumed = self.unit.assumptions
            if assumed and len(self.unit.places) - 1 not in assumed.detours:
                grid = assumed.grids.get(str(arguments[0])) if arguments else None
                if grid and callee is shape:
                    return self.constant(grid[1:])
                if grid and callee is cell:
                    callee, arguments = pinned_cell, (*grid, *arguments[1:])
                callee = direct(callee)
        listed = "".join(f", {argument}" for argument in arguments)
        return self.variable(f"{self.unit.name_of(callee)}(m{listed})")

    def require(self, condition: str, reason: int = UNSUPPORTED) -> None:
        self.emit(f"{self.unit.name_of(require)}(m, {condition}, {reason})")

    def note_line(self) -> None:
        """Write the step by which a fault can name the user's line."""
        if self.unit.kind:
            self.unit.places.append(place_of(self.function.__code__, self.line))
            if self.unit.assumptions is None:
                self.emit(f"m[{LINE}] = {len(self.unit.places) - 1}")

    def refuse(self, what: str, advice: str) -> NoReturn:
        place = place_of(self.function.__code__, self.line)
        raise Obstacle(place, f"{what} cannot be compiled", advice)

    def constant(self, value: Any) -> Atom:
        try:
            return str(self.unit.constants.word(value))
        except Unfit as unfit:
            if callable(value):
                self.refuse(f"{unfit} as a value", "Call each function by its own name.")
            self.refuse(str(unfit), PLAIN_VALUES)

    def packed(self, value: Value) -> Atom:
        """Return a value as one word, making the tuple if it is a list of items."""
        if isinstance(value, str):
            return value
        items = [*map(self.packed, value)]
        if len(items) > MOST_PACKED_ITEMS:
            return self.call(converted, TUPLE << 1, self.list_of(items))
        padding = [NO_ITEM] * (MOST_PACKED_ITEMS - len(items))
        return self.call(short_tuple, len(items), *items, *padding)

    def list_of(self, items: list[Atom]) -> Atom:
        made = self.call(new_list)
        for item in items:
            self.push(made, item)
        return made

    def push(self, target: Atom, item: Atom) -> None:
        """Append to a list that this function has made."""
        self.call(push, f"{target} >> 3", item)

    def known(self, node: ast.expr) -> Any:
        """Return the value of a literal, a global or a module's or class's member, or `VARYING`."""
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name) and node.id not in self.scope:
            return self._global(node.id)
        if isinstance(node, ast.Attribute):
            owner = self.known(node.value)
            if isinstance(owner, ModuleType | type | Enum) and hasattr(owner, node.attr):
                return getattr(owner, node.attr)
        if isinstance(node, ast.Tuple):
            items = tuple(map(self.known, node.elts))
            return VARYING if any(item is VARYING for item in items) else items
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            value = self.known(node.operand)
            return -value if isinstance(value, int | float) else VARYING
        return VARYING

    def _global(self, name: str) -> Any:
        cells = zip(
            self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True
        )
        for free, holder in cells:
            if free == name:
                return holder.cell_contents
        value = self.function.__globals__.get(name, getattr(builtins, name, VARYING))
        if value is VARYING:
            self.refuse(f"the unknown name {name}", "Define it at the top of the file.")
        return value

    def member(self, name: str) -> Any:
        """Return what the game's class holds under a name, or `VARYING` if it has nothing."""
        return inspect.getattr_static(self.unit.kind or object, name, VARYING)
