"""A copy of a user's object, as it was when it was passed in, that can go to any worker.

`hold` takes the copy and returns a name for specs, and `held` finds the copy by that name. The
copy is pickled. It travels between the processes of a run, but it is never stored.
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
from typing import Any

from numba import cloudpickle
from numba.core.dispatcher import Dispatcher
from pydantic import BaseModel

from ludogen.games import interface
from ludogen.games.authoring.definitions import Inventory, is_own, module_name_of, rules_of
from ludogen.games.authoring.source import MAX_FILE_BYTES, blaming
from ludogen.games.compiling.sources import remember_source, text_of
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.jit import Dispatched, inline, kernel
from ludogen.games.core.jit_cache import is_ours
from ludogen.games.core.spec import ObjectName, parse_spec

_held: dict[ObjectName, "Snapshot"] = {}


@dataclass(frozen=True)
class Snapshot:
    """A user's game, player or strategy, pickled with all the code and globals that it needs."""

    role: str
    label: str
    hash: str
    files: frozenset[str] = field(compare=False)
    """The scripts, modules and notebook cells in which its code was written."""

    content: bytes = field(compare=False, repr=False)
    texts: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)
    """For a game, the name and text of each of the `files`, from which a class is compiled."""

    def restore(self) -> tuple[Any, ModuleType]:
        """Unpickle the object, once in a process.

        Returns the object, and a module that holds its classes as if a file had defined them.
        """
        # The same code in another cell has its errors at other places, so `files` is in the key.
        return _restore(self, self.files)


def hold(role: str, value: Any) -> str:
    """Copy an object that is to serve as a game, a player or a strategy. Returns its name."""
    label = re.sub(r"[^\w-]", "", getattr(value, "__name__", type(value).__name__))[:60]
    label = label or "unnamed"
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
    functions = (found for found in inventory.definitions if isinstance(found, FunctionType))
    files = frozenset(function.__code__.co_filename for function in functions)
    name = ObjectName(role, label, inventory.hash)
    texts = tuple((file, text_of(file)) for file in sorted(files) if role == "game")
    _held[name] = Snapshot(role, label, inventory.hash, files, content, texts)
    return str(name)


def held(role: str, name: ObjectName) -> Snapshot:
    """Return the copy that `hold` took. Raises `InputError` if this process has none."""
    if name.role != role or name not in _held:
        raise InputError(f"{name} is no {role} that this process has been given. Pass the object.")
    return _held[name]


@functools.cache
def _restore(snapshot: Snapshot, files: frozenset[str]) -> tuple[Any, ModuleType]:
    module = ModuleType(f"ludogen_{snapshot.role}_{snapshot.hash}")
    for file, text in snapshot.texts:
        remember_source(file, text)
    with blaming(f"Cannot load the {snapshot.role} {snapshot.label}", snapshot.role):
        value, definitions, rules = cloudpickle.loads(snapshot.content)
        for definition in definitions:
            _adopt(module, definition)
        for rules_class, functions in rules:
            for name, function in functions.items():
                getattr(interface, name).register(rules_class)(function)
    return value, module


def _adopt(module: ModuleType, definition: Any) -> None:
    if isinstance(definition, FunctionType):
        definition.__module__ = definition.__globals__["__name__"] = module.__name__
    elif isinstance(definition, type):
        definition.__module__ = module.__name__
        setattr(module, definition.__name__, definition)


def _pickled(value: Any, definitions: list[Any]) -> bytes:
    classes = [definition for definition in definitions if isinstance(definition, type)]
    for kind in classes:
        if issubclass(kind, BaseModel):
            # Until its first use a model has a placeholder for a validator, which cannot be copied.
            kind.model_rebuild()
    rules = [(kind, rules_of(kind)) for kind in classes]
    with _by_value(definitions), io.BytesIO() as content:
        _Pickler(content).dump((value, definitions, rules))
        return content.getvalue()


@contextlib.contextmanager
def _by_value(definitions: list[Any]) -> Iterator[None]:
    """Pickle the code of the user's modules too, since a worker may be unable to import them."""
    names = set(map(module_name_of, definitions))
    with contextlib.ExitStack() as undoing:
        for name in names & sys.modules.keys():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undoing.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


class _Pickler(cloudpickle.Pickler):
    """Adds what cloudpickle lacks: kernels, games and cached functions."""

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
    """Find a kernel's name in its module, which may differ from that of its Python function."""
    members = vars(sys.modules[compiled.__module__])
    return f"{compiled.__module__}:{next(name for name in members if members[name] is compiled)}"


def _as_new_class(kind: type, make: Any, arguments: tuple[Any, ...], *rest: Any) -> Any:
    """Drop the id by which cloudpickle would give this process the original class back.

    The original goes on reading the user's globals, which may change while the workers' do not.
    """
    first, _, *middle, _, extra = arguments
    return make, (first, kind.__qualname__.rpartition(".")[2], *middle, None, extra), *rest


def _game(kind: type[interface.Game], spec: str) -> interface.Game:
    return kind.checked(parse_spec(spec)[1], f"Game {kind.name}")


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
