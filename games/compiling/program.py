"""A class's methods, and all that they call, as routines."""

import contextlib
import hashlib
import inspect
import math
import re
from collections.abc import Callable, Iterable
from functools import partial
from types import FunctionType
from typing import Any

from ludogen.games.compiling import library
from ludogen.games.compiling.calls import Nested
from ludogen.games.compiling.classes import Classes, attribute_names, is_below, magic_method
from ludogen.games.compiling.operators import on_containers
from ludogen.games.compiling.routines import Routine
from ludogen.games.compiling.sources import Obstacle, place_of
from ludogen.games.compiling.translator import translated
from ludogen.games.compiling.words import Encoder
from ludogen.games.compiling.writer import Assumptions
from ludogen.games.core.jit import inline

_MOST_INLINED_LINES = 300
ORDERING = "__lt__"
"""Stands among the methods for `is_below`, which sorts the objects of the user's other classes."""
_WRITTEN = FunctionType | Nested

_routines: dict[str, Routine] = {}
"""By name. Equal code is loaded once in a process, whatever the game's options."""


class Program:
    """The functions that are translated together: a class's, or one of the library's."""

    def __init__(
        self,
        kind: type | None = None,
        attributes: Iterable[str] = (),
        assumptions: Assumptions | None = None,
    ) -> None:
        """`attributes` are those that an instance has at the start. See `Unit` for the rest."""
        self.kind, self.set_at_start, self.assumptions = kind, set(attributes), assumptions
        self.replaced, self.makes_instances = set[str](), False
        self.methods: dict[str, str] = {}
        """For each method that was added, its name in the written code."""
        self._tried: list[tuple[str, int]] = []
        if kind and (magic := magic_method(kind, but="eq")):
            problem = f"a class with {magic.__name__} cannot be compiled"
            raise Obstacle(place_of(magic.__code__), problem, "Use a plain method instead.")
        self.slots = sorted(self.set_at_start | attribute_names(kind)) if kind else []
        self.classes = Classes(kind)
        self.constants, self.places = Encoder(self.classes), list[str]()
        self.sources: dict[str, str] = {}
        """The written code of each function, by its name there."""
        self._names: dict[Any, str] = {}
        # The kernel cache serves only Ludogen's own functions, and imports their module to load
        # them. So the written functions count as this module's. Their names cover their content.
        self._namespace: dict[str, Any] = {"__name__": __name__}

    def name_of(self, callee: Any) -> str:
        if callee not in self._names:
            if isinstance(callee, FunctionType) and callee.__module__ == library.__name__:
                return self.name_of(_LIBRARY[callee])
            if isinstance(callee, _WRITTEN):
                self._names[callee] = f"f{sum(isinstance(one, _WRITTEN) for one in self._names)}"
            else:
                self._names[callee] = callee.__name__
                self._namespace[callee.__name__] = callee
        return self._names[callee]

    def add(self, method: str, arguments: int) -> None:
        """Translate a method with all that it calls. Raises `Obstacle`."""
        self._tried.append((method, arguments))
        function, before = inspect.getattr_static(self.kind, method, None), self._names.copy()
        if method == ORDERING:
            function = is_below
        if not isinstance(function, FunctionType) or function.__code__.co_argcount != arguments:
            problem = f"{method} is not a plain method with the usual arguments"
            raise Obstacle(self.place, problem, "Define it with def, and give it no others.")
        try:
            name = self.name_of(function)
            while pending := [one for one in self._names.items() if not self._is_known(one[1])]:
                self._translate(*pending[0])
        except Obstacle:
            self._names = before
            self.sources = {
                name: self.sources[name] for name in {*before.values()} & {*self.sources}
            }
            raise
        self.methods[method] = name

    def quicker(self, assumptions: Assumptions) -> "Program":
        """Return the same code, with the same constants, in a form that assumes more."""
        twin = Program(self.kind, self.set_at_start, assumptions)
        for method, arguments in self._tried:
            with contextlib.suppress(Obstacle):
                twin.add(method, arguments)
        return twin

    @property
    def place(self) -> str:
        """Where the class is, for an obstacle that is in no one line."""
        members: list[Any] = [getattr(self.kind, name, None) for name in ("__init__", "moves")]
        codes = (member.__code__ for member in members if hasattr(member, "__code__"))
        return next(map(place_of, codes), getattr(self.kind, "__name__", ""))

    @property
    def hash(self) -> str:
        """Differs whenever the written code does."""
        return hashlib.sha256(repr(sorted(self.sources.items())).encode()).hexdigest()[:24]

    def routines(self) -> dict[str, Routine]:
        """Return the methods by name. Each function is compiled when it is first called."""
        digest, routines = self.hash, {}
        for name in self.sources:
            unique = f"{name}_{digest}"
            if unique not in _routines:
                _routines[unique] = Routine(unique, partial(self._function, name, unique))
            routines[name] = self._namespace[name] = _routines[unique]
        if self.assumptions:
            sizes: dict[str, float] = {}
            for name in self.sources:
                if self._inlined_lines(name, sizes) <= _MOST_INLINED_LINES:
                    self._namespace[name] = inline(self._function(name, f"{name}_{digest}_inline"))
        return {method: routines[name] for method, name in self.methods.items()}

    def _inlined_lines(self, name: str, sizes: dict[str, float]) -> float:
        """Return a function's length with all its callees in it. A recursive one has no end."""
        if name not in sizes:
            sizes[name], source = math.inf, self.sources[name]
            callees = re.findall(r"= (f\d+)\(", source)
            sizes[name] = source.count("\n") + sum(self._inlined_lines(f, sizes) for f in callees)
        return sizes[name]

    def _is_known(self, name: str) -> bool:
        return name in self.sources or name in self._namespace

    def _translate(self, callee: FunctionType | Nested, name: str) -> None:
        try:
            compile(source := translated(self, callee, name), "", "exec")
        except (SyntaxError, RecursionError):
            function = callee.outer.function if isinstance(callee, Nested) else callee
            problem = f"{function.__name__} has too many loops or branches inside each other"
            raise Obstacle(place_of(function.__code__), problem, "Split it up.") from None
        self.sources[name] = source

    def _function(self, name: str, unique: str) -> Callable[..., int]:
        made: dict[str, Any] = {}
        exec(compile(self.sources[name], f"<{unique}>", "exec"), self._namespace, made)
        made[name].__qualname__ = unique
        return made[name]


def _library_function(function: Any) -> Callable[..., int]:
    program = Program()
    program._translate(function, "f")
    assert not program.constants.words, function
    return program._function("f", f"library_{function.__name__}_{program.hash}")


on_containers.make = partial(_library_function, library.on_containers)
_LIBRARY: dict[Any, Routine] = {
    function: Routine(f"library_{name}", partial(_library_function, function))
    for name, function in vars(library).items()
    if isinstance(function, FunctionType) and function.__module__ == library.__name__
}
