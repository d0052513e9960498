"""The user's other classes, such as a `Card` or a `Player`, as compiled code knows them.

A member of an `Enum` is its value, and a named tuple is a tuple. Any other object has its class's
number as its first word, and then a slot for each attribute that any of these classes has.
"""

import dataclasses
import inspect
import sys
from enum import Enum
from itertools import islice
from types import FunctionType
from typing import Any

from ludogen.games.compiling.sources import assigned_attributes

ORDERS = ("__lt__", "__le__", "__gt__", "__ge__")
_ITEMS_TRIED = 100
_MAGIC = {"getattr", "getattribute", "setattr", "bool", "len", "eq", "new"}


def is_named_tuple(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def written_methods(kind: type) -> list[tuple[str, FunctionType]]:
    """Return the methods and setters that people wrote for a class, and not a decorator."""
    members = (entry for base in kind.__mro__ for entry in vars(base).items())
    functions = ((name, getattr(member, "fset", member)) for name, member in members)
    return [
        (name, function)
        for name, function in functions
        if isinstance(function, FunctionType)
        and function.__code__.co_filename != "<string>"
        and is_users(function)
    ]


def magic_method(kind: type, but: str = "") -> FunctionType | None:
    """Return a method by which the class changes what Python's own operations mean, if any."""
    names = {f"__{name}__" for name in _MAGIC - {but}}
    return next((function for name, function in written_methods(kind) if name in names), None)


def fields_of(kind: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()


def is_record(kind: type) -> bool:
    """Whether two objects of the class are equal if their attributes are."""
    return kind.__eq__ is not object.__eq__


def is_below(a: Any, b: Any) -> Any:
    """Return `a < b` for an object. It is compiled with a class, and gives `None` for no order."""
    return a.__lt__(b)


def operator_of(kind: type, name: str) -> FunctionType | list[str] | None:
    """Return what gives an operator such as `__lt__` its meaning for a class, if anything does.

    That is a method that the user wrote, or the fields that an ordered dataclass compares.
    """
    method: Any = getattr(kind, name, None)
    if (name, method) in written_methods(kind):
        return method
    if isinstance(method, FunctionType) and method.__code__.co_filename == "<string>":
        owner = next(base for base in kind.__mro__ if name in vars(base))
        return [field.name for field in fields_of(owner) if field.compare]
    return None


def attribute_names(kind: type) -> set[str]:
    """Return a class's fields, and all the attributes to which its methods assign."""
    names = {field.name for field in fields_of(kind)}
    names.update(*(assigned_attributes(function.__code__) for _, function in written_methods(kind)))
    return {name for name in names if not isinstance(getattr(kind, name, None), property)}


class Classes:
    """The classes that a game's methods can name, in an order that is the same everywhere."""

    def __init__(self, game: type | None) -> None:
        found = dict[type, None]()
        if game:
            self._find(game, found)
        kinds = (kind for kind in found if isinstance(kind, type))
        own = sorted((kind for kind in kinds if kind not in (game or object).__mro__), key=_name)
        self.values = [kind for kind in own if issubclass(kind, Enum) or is_named_tuple(kind)]
        """The enumerations and the named tuples."""
        self.objects = [kind for kind in own if _is_plain(kind)]
        """The other classes, by their numbers."""
        self.slots = sorted(set[str]().union(*map(attribute_names, self.objects)))

    def operators(self, name: str) -> list[tuple[type, FunctionType | list[str]]]:
        """Return each class that gives this operator a meaning, with its `operator_of`."""
        # Compiled code sorts a named tuple as any other tuple, so it has only its own arithmetic.
        kinds = [*self.objects, *filter(is_named_tuple, () if name in ORDERS else self.values)]
        return [(kind, meaning) for kind in kinds if (meaning := operator_of(kind, name))]

    def member_names(self) -> dict[Enum, str]:
        """Return the names of those members of enumerations that their values alone identify."""
        members = [member for kind in self.values if issubclass(kind, Enum) for member in kind]
        values = [member.value for member in members]
        return {member: member.name for member in members if values.count(member.value) == 1}

    def members(self, name: str) -> list[tuple[type, Any]]:
        """Return each class that has a member of this name, with that member."""
        found = ((kind, inspect.getattr_static(kind, name, self)) for kind in self.objects)
        members = [(kind, member) for kind, member in found if member is not self]
        for kind in self.values:
            member = vars(kind).get(name)
            if name in (fields := getattr(kind, "_fields", ())):
                members.append((kind, fields.index(name)))
            elif isinstance(member, FunctionType | property):
                members.append((kind, member))
        return members

    def _find(self, value: Any, found: dict[Any, None]) -> None:
        """Follow the globals that the code names. A class on a worker may have no others."""
        is_definition = isinstance(value, type | FunctionType)
        if isinstance(value, list | tuple | dict):
            for item in islice(value.values() if isinstance(value, dict) else value, _ITEMS_TRIED):
                self._find(item if callable(item) else type(item), found)
        if not is_definition or value in found or not is_users(value):
            return
        found[value] = None
        if isinstance(value, type):
            members = [member for base in value.__mro__ for member in vars(base).values()]
            functions = (getattr(member, "__func__", member) for member in members)
            parts = [getattr(function, "fget", function) for function in functions]
            parts += [field.default_factory for field in fields_of(value)]
        else:
            codes = [value.__code__]
            parts = [cell.cell_contents for cell in value.__closure__ or ()]
            for code in codes:
                codes += filter(inspect.iscode, code.co_consts)
                parts += map(value.__globals__.get, code.co_names)
        for part in parts:
            self._find(part, found)


def is_users(definition: Any) -> bool:
    """Whether a function or class is not Python's, numpy's or Ludogen's."""
    package = str(definition.__module__).partition(".")[0]
    return package not in sys.stdlib_module_names and package not in ("numpy", "ludogen")


def _name(kind: Any) -> str:
    return kind.__qualname__


def _is_plain(kind: Any) -> bool:
    is_ordinary = isinstance(kind, type) and kind.__new__ is object.__new__
    return is_ordinary and magic_method(kind) is None
