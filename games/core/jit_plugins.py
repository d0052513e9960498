"""Keeps the compiled code of classes from outside Ludogen apart, and never stale.

numba tells `NamedTuple` classes apart by their names and fields, and so does the kernel cache. So
an outside class gets a random name when a function is first registered for it, and nothing is
cached for it. Once a plug-in has loaded, each of its classes is named after a fingerprint of
all that its functions compile in, even tables and helpers that come from other files.
"""

import hashlib
import secrets
import sys
from collections.abc import Callable
from typing import Any

from numba.core.registry import cpu_target

from ludogen.games.core.jit_cache import UNCACHEABLE, is_ours

_pending: dict[type, dict[str, Callable[..., Any]]] = {}
_fingerprinted: set[type] = set()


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


def fingerprint(package: str, source_hash: str, hash_code: Callable[[Any], str]) -> None:
    """Let code be cached for the classes that a module or package defines.

    `hash_code` hashes functions together with all that they refer to.
    """
    kinds = [kind for kind in _pending if _is_global_of(package, kind)]
    try:
        code_hash = hash_code([(kind, _pending[kind]) for kind in kinds])
    except Exception:
        # The rules use something that cannot be hashed, so they are compiled in every process.
        return
    digest = hashlib.sha256(f"{package} {source_hash} {code_hash}".encode()).hexdigest()
    for number, kind in enumerate(kinds):
        kind.__name__ = f"{kind.__qualname__}_{digest[:24]}_{number}"
        del _pending[kind]
        _fingerprinted.add(kind)


def _is_global_of(package: str, kind: type) -> bool:
    """A cache entry refers to a class by its module and name."""
    found = getattr(sys.modules.get(kind.__module__), kind.__qualname__, None)
    return found is kind and kind.__module__.partition(".")[0] == package
