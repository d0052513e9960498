"""Keeps the compiled code of classes from outside Ludogen apart, and never stale.

numba tells `NamedTuple` classes apart by their names and fields, and so does the kernel cache. So
an outside class gets a random name when a function is first registered for it, and nothing is
cached for it. Once a plug-in has loaded, each of its classes is named after a fingerprint of
all that its functions compile in, even tables and helpers that come from other files.
"""

import hashlib
import secrets
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.registry import cpu_target

from ludogen.games.core.jit_cache import UNCACHEABLE, is_ours

_LIBRARIES = {"builtins", "math", "operator", "_operator", "numba", "numpy"}
_pending: dict[type, dict[str, Callable[..., Any]]] = {}
_fingerprinted: set[type] = set()


class _Opaque(Exception):
    """Compiled code uses something whose changes a hash would miss."""


def check_is_open(kind: type, rule: str) -> None:
    """Raise `TypeError` unless an outside function may be registered for `kind`."""
    if is_ours(kind) or kind in _fingerprinted:
        raise TypeError(
            f"{kind.__qualname__} belongs to another game or player, whose {rule} cannot be "
            "changed. Define a NamedTuple class of your own"
        )


def admit(kind: type, rule: str, function: Callable[..., Any]) -> None:
    """Note that an outside function is registered for `kind`."""
    if kind not in _pending:
        # Unlike ours, its cached code may need symbols that only numba's library defines.
        cpu_target.target_context.refresh()
        kind.__name__ += UNCACHEABLE + secrets.token_hex(8)
    _pending.setdefault(kind, {})[rule] = function


def fingerprint(package: str, source_hash: str) -> None:
    """Let code be cached for the classes that a module or package defines."""
    kinds = [kind for kind in _pending if _is_global_of(package, kind)]
    digest, seen = hashlib.sha256(f"{package} {source_hash}".encode()), list[Any](kinds)
    try:
        for kind in kinds:
            for part in _parts(tuple(_pending[kind].items()), (), seen):
                digest.update(hashlib.sha256(part).digest())
    except _Opaque:
        return
    for number, kind in enumerate(kinds):
        kind.__name__ = f"{kind.__qualname__}_{digest.hexdigest()[:24]}_{number}"
        del _pending[kind]
        _fingerprinted.add(kind)


def _is_global_of(package: str, kind: type) -> bool:
    """A cache entry refers to a class by its module and name."""
    found = getattr(sys.modules.get(kind.__module__), kind.__qualname__, None)
    return found is kind and kind.__module__.partition(".")[0] == package


def _parts(value: Any, names: tuple[str, ...], seen: list[Any]) -> Iterator[bytes]:
    """All that numba would compile in for `value`, in a function that mentions `names`."""
    value = getattr(value, "py_func", value)
    library = str(getattr(value, "__module__", None) or type(value).__module__).partition(".")[0]
    if isinstance(value, np.ndarray):
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, int | float | str | bytes | np.generic | None):
        yield repr(value).encode()
    elif isinstance(value, tuple):
        for item in (type(value), len(value), *value):
            yield from _parts(item, names, seen)
    elif isinstance(value, ModuleType):
        yield from _module_parts(value, names, seen)
    elif isinstance(value, CodeType):
        yield from _parts((value.co_code, value.co_consts, value.co_names), (), seen)
    elif callable(value) and (is_ours(value) or library in _LIBRARIES):
        yield f"{library} {getattr(value, '__name__', value)}".encode()
    elif any(value is other for other in seen):
        yield f"again {[value is other for other in seen].index(True)}".encode()
    elif isinstance(value, FunctionType):
        seen.append(value)
        yield from _function_parts(value, seen)
    elif hasattr(value, "_fields") and value not in _pending:
        yield f"{value.__name__}{value._fields}{value._field_defaults}".encode()
    else:
        raise _Opaque


def _function_parts(function: FunctionType, seen: list[Any]) -> Iterator[bytes]:
    names = tuple(_names(function.__code__))
    used = [function.__globals__.get(name) for name in names]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    return _parts((function.__code__, function.__defaults__, *used), names, seen)


def _module_parts(module: ModuleType, names: tuple[str, ...], seen: list[Any]) -> Iterator[bytes]:
    yield module.__name__.encode()
    if module.__name__.partition(".")[0] not in {"ludogen", *_LIBRARIES}:
        for name in names:
            others = tuple(other for other in names if other != name)
            yield from _parts(vars(module).get(name), others, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
