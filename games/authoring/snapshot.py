"""A user's object as it was when it was handed over, in a form that can go to any worker.

It stands in for a file: it has a hash, and a name such as `Greedy@0123456789abcdef.py` that specs
can hold. That name means something only in the process that was given the object, and the bytes
travel between processes but are never stored.
"""

import contextlib
import copyreg
import functools
import io
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, Self

from numba import cloudpickle
from numba.core.dispatcher import Dispatcher
from pydantic import BaseModel

from ludogen.games import interface
from ludogen.games.authoring.definitions import Inventory, is_own, rules_of
from ludogen.games.authoring.source import MAX_FILE_BYTES, blaming
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.jit import Dispatched, inline, kernel
from ludogen.games.core.jit_cache import is_ours
from ludogen.games.core.spec import parse_spec

_NAME = re.compile(r"([\w-]+)@([0-9a-f]{16})\.py")
_held: dict[str, "Snapshot"] = {}


class Thawed(NamedTuple):
    value: Any
    module: ModuleType
    """It holds the copies of the user's classes, as if a file had defined them."""


@dataclass(frozen=True)
class Snapshot:
    label: str
    hash: str
    files: frozenset[str] = field(compare=False)
    """Where its code was written: scripts, modules and cells."""

    content: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, value: Any, label: str) -> Self:
        label = re.sub(r"[^\w-]", "", label)[:60] or "unnamed"
        try:
            inventory = Inventory(value)
            content = _pickled(value, inventory.definitions)
        except Exception as error:
            raise InputError(
                f"Cannot copy {label} for the workers: {type(error).__name__}: {error}. Keep "
                "such things as locks and connections out of its attributes and its globals."
            ) from error
        if len(content) > MAX_FILE_BYTES:
            raise InputError(
                f"{label}, with the globals that it reads, has {len(content) / MEBIBYTE:.1f} MiB, "
                f"and the limit is {MAX_FILE_BYTES // MEBIBYTE}. Pass a class whose constructor "
                "loads the data from a file that every machine has."
            )
        functions = (one for one in inventory.definitions if isinstance(one, FunctionType))
        files = {one.__code__.co_filename for one in functions}
        return cls(label, inventory.hash, frozenset(files), content)

    def hold(self) -> str:
        """Returns the name by which `held` finds it from now on."""
        _held[name := held_name(self.label, self.hash)] = self
        return name

    def thawed(self, kind: str) -> Thawed:
        """A copy, made once in a process. `kind` says what it is, such as a game."""
        return _thawed(self, self.files, kind)


def held_name(label: str, hash: str) -> str:
    return f"{label}@{hash}.py"


def held(name: str) -> Snapshot | None:
    return _held.get(name)


def hash_in(name: str) -> str | None:
    found = _NAME.fullmatch(name)
    return found and found[2]


def label_of(name: str) -> str:
    """Without the hash, if it is a snapshot's."""
    found = _NAME.fullmatch(name)
    return found[1] if found else name


@functools.cache
def _thawed(snapshot: Snapshot, files: frozenset[str], kind: str) -> Thawed:
    """By its `files` too, since the same code in another cell has errors at other places."""
    module = ModuleType(f"ludogen_{kind}_{snapshot.hash}")
    with blaming(f"Cannot load the {kind} {snapshot.label}", kind):
        value, definitions, rules = cloudpickle.loads(snapshot.content)
        for definition in definitions:
            _adopt(module, definition)
        for rules_class, functions in rules:
            for name, function in functions.items():
                getattr(interface, name).register(rules_class)(function)
    return Thawed(value, module)


def _adopt(module: ModuleType, definition: Any) -> None:
    if isinstance(definition, FunctionType):
        definition.__module__ = definition.__globals__["__name__"] = module.__name__
    elif isinstance(definition, type):
        definition.__module__ = module.__name__
        setattr(module, definition.__name__, definition)


def _pickled(value: Any, definitions: list[Any]) -> bytes:
    classes = [one for one in definitions if isinstance(one, type)]
    for one in classes:
        if issubclass(one, BaseModel):
            # What stands in for a model's validator until its first use cannot be copied.
            one.model_rebuild()
    rules = [(one, rules_of(one)) for one in classes]
    with _by_value(definitions), io.BytesIO() as content:
        _Pickler(content).dump((value, definitions, rules))
        return content.getvalue()


@contextlib.contextmanager
def _by_value(definitions: list[Any]) -> Iterator[None]:
    """A module beside the user's script may be missing on a worker."""
    names = {one.__name__ if isinstance(one, ModuleType) else one.__module__ for one in definitions}
    with contextlib.ExitStack() as undoing:
        for name in names & sys.modules.keys():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undoing.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Dispatched | Dispatcher) and is_ours(value):
            return pkgutil.resolve_name, (_exported_name(value),)
        if isinstance(value, Dispatcher) and value.targetoptions.get("_nrt") is False:
            return inline if value.targetoptions["forceinline"] else kernel, (value.py_func,)
        if isinstance(value, interface.Game) and type(value) not in copyreg.dispatch_table:
            return _game, (type(value), value.spec)
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, functools._lru_cache_wrapper) and is_own(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        is_whole_class = isinstance(value, type) and is_own(value) and reduced is not NotImplemented
        return _as_new_class(value, *reduced) if is_whole_class else reduced


def _exported_name(compiled: Any) -> str:
    """It may differ from that of the function that was compiled."""
    members = vars(sys.modules[compiled.__module__])
    return f"{compiled.__module__}:{next(name for name in members if members[name] is compiled)}"


def _as_new_class(kind: type, make: Any, arguments: tuple[Any, ...], *rest: Any) -> Any:
    """Without the id by which cloudpickle would give this process the original class back.

    That one goes on reading the user's globals, which may change while the workers' do not.
    """
    first, _, *middle, _, extra = arguments
    return make, (first, kind.__qualname__.rpartition(".")[2], *middle, None, extra), *rest


def _game(kind: type[interface.Game], spec: str) -> interface.Game:
    return kind.checked(parse_spec(spec)[1], f"Game {kind.name}")


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
