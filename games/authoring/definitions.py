"""Hashing a user's code and data, with the same result in every process.

The hash covers all that an object refers to. The user's classes and functions count by their
bytecode and the globals that they read, but not by comments, line numbers or file names. Those of
libraries count only by their names. Runs store these hashes, so a change here must keep them.
"""

import copyreg
import dis
import hashlib
import logging
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from io import IOBase
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

from ludogen.games import interface
from ludogen.games.core.jit import Dispatched

_PLAIN = (bool, int, float, complex, str, bytes, type(None), type(...))
_WRAPPED = ("py_func", "__wrapped__", "__func__")
_NOT_COMPILED_IN = {"ludogen", "numba", "numpy", *sys.stdlib_module_names}
_METHODS = (FunctionType, classmethod, staticmethod, property)


def module_name_of(definition: Any) -> str:
    """Return the name of a module, or of the module that defines a class or function."""
    if isinstance(definition, ModuleType):
        return definition.__name__
    return str(getattr(definition, "__module__", None))


def is_own(definition: Any) -> bool:
    """Whether a module, class or function is the user's, and so may be missing on a worker."""
    name = module_name_of(definition)
    if name == "__main__" or name not in sys.modules:
        return True
    file = Path(getattr(sys.modules[name], "__file__", None) or "")
    is_installed = (
        name.partition(".")[0] == "ludogen"
        or {"site-packages", "dist-packages"}.intersection(file.parts)
        or file.is_relative_to(sysconfig.get_path("stdlib"))
    )
    return file.suffix == ".py" and not is_installed


def rules_of(kind: type) -> dict[str, FunctionType]:
    """Return the functions that are registered for a class, by the names of their rules."""
    rules = {name: rule for name, rule in vars(interface).items() if isinstance(rule, Dispatched)}
    return {name: rule.registered(kind) for name, rule in rules.items() if rule.is_registered(kind)}


def hash_for_kernels(value: Any) -> str:
    """Hash all that numba would compile into kernels for `value`, for the kernel cache.

    Helpers and tables of other installed packages count by their content too, since an upgrade
    of such a package must not leave stale machine code in use.
    """

    def is_compiled_in(definition: Any) -> bool:
        return module_name_of(definition).partition(".")[0] not in _NOT_COMPILED_IN

    return Inventory(value, is_compiled_in).hash


class Inventory:
    """Walks all that `value` refers to, and gives its `hash` and its `definitions`.

    `is_own` chooses the modules, classes and functions that count by their content.
    """

    def __init__(self, value: Any, is_own: Callable[[Any], bool] = is_own) -> None:
        self.definitions: list[Any] = []
        """The modules, classes and functions that were counted by their content."""

        self._is_own = is_own
        # By id, each value's number and the value itself, so that Python cannot reuse the id.
        self._seen: dict[int, tuple[int, Any]] = {}
        self.hash = self._digest(value).hex()[:16]

    def _digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            parts = [(hex(value) if type(value) is int else ascii(value)).encode()]
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            parts = [f"{value.dtype}{value.shape}".encode(), value.tobytes()]
        elif type(value) in (set, frozenset):
            parts = sorted(map(self._unordered, value))
        elif type(value) is tuple:
            parts = [*map(self._digest, value)]
        elif id(value) in self._seen:
            parts = [b"again %d" % self._seen[id(value)][0]]
        else:
            self._seen[id(value)] = len(self._seen), value
            parts = [*map(self._digest, self._contents(value))]
        return hashlib.sha256(b"\0".join([type(value).__qualname__.encode(), *parts])).digest()

    def _unordered(self, item: Any) -> bytes:
        """Hash an item of a set, forgetting what it visits: a set's order varies by process."""
        before = len(self._seen)
        digest = self._digest(item)
        while len(self._seen) > before:
            self._seen.popitem()
        return digest

    def _contents(self, value: Any) -> Iterable[Any]:
        if isinstance(value, ModuleType | type | FunctionType):
            return self._definition(value)
        if isinstance(value, list):
            return [*value, getattr(value, "__dict__", None)]
        if isinstance(value, Mapping) and not self._is_own(type(value)):
            return value.items()
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
        if isinstance(value, CellType):
            return [] if value == CellType() else [value.cell_contents]
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, property | cached_property):
            return [getattr(value, name, None) for name in ("fget", "fset", "func")]
        if isinstance(value, interface.Game):
            # A game that was loaded from a file has a hash already, in its pickled form.
            travel: Any = copyreg.dispatch_table.get(type(value))
            return travel(value)[1][:-1] if travel else (type(value), value.spec)
        if isinstance(value, IOBase | logging.Logger):
            return []
        wrapped = [getattr(value, name) for name in _WRAPPED if name in dir(value)]
        return wrapped[:1] if wrapped and not self._is_own(type(value)) else _reduced(value)

    def _definition(self, value: Any) -> Iterable[Any]:
        if not self._is_own(value):
            name = getattr(value, "__qualname__", value.__name__)
            # What a library's decorator made of a user's function counts with the function.
            closure = getattr(value, "__closure__", None) if "<locals>" in name else None
            return getattr(value, "__module__", None), name, closure
        self.definitions.append(value)
        if isinstance(value, FunctionType):
            read = {name: value.__globals__.get(name) for name in _globals_of(value.__code__)}
            return value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, read
        members = {name: item for name, item in vars(value).items() if _is_written(name, item)}
        if isinstance(value, ModuleType):
            return [members]
        fields = value.model_fields if issubclass(value, BaseModel) else {}
        defaults = {name: field.get_default() for name, field in fields.items()}
        return value.__bases__, members, defaults, rules_of(value)


def _is_written(name: str, member: Any) -> bool:
    """Whether the user wrote a member. Python and libraries add their own, some on first use."""
    is_special = name.startswith("__") or name in ("_abc_impl", "model_config")
    is_slot = hasattr(type(member), "__objclass__")
    return not is_slot and (not is_special or isinstance(member, _METHODS))


def _globals_of(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_of(constant)


def _reduced(value: Any) -> list[Any]:
    """Return the parts from which `copy` would rebuild a value."""
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]
