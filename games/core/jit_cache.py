"""The disk cache of compiled kernels.

numba's own cache misses a change in a callee's file, and shares one index among all of a
function's signatures, which concurrent workers and removed plug-ins can spoil. Here each entry
has its own index, named after everything that its machine code depends on.
"""

import contextlib
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from ludogen.games.core.files import PACKAGES_ROOT

CACHE_VARIABLE = "LUDOGEN_CACHE_DIR"
UNCACHEABLE = "_uncacheable_"
"""In the name of a class, marks that no hash tells when code compiled for it is stale."""

_PACKAGES = ("games", "agents")
# No kernel is defined in these or imports from them, so an edit there keeps the cache.
_WITHOUT_KERNELS = (
    "agents/analysis",
    "agents/evolution",
    "agents/gpu",
    "agents/tournaments",
    "agents/tuning",
)
_UNUSED_SECONDS = 14 * 24 * 3600


def is_ours(definition: Any) -> bool:
    """Whether a function or class is Ludogen's own, and not a user's."""
    module = f"{getattr(definition, '__module__', '')}."
    return module.startswith(tuple(f"ludogen.{name}." for name in _PACKAGES))


def cache_root() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("ludogen")).absolute()


@cache
def kernel_folder() -> Path:
    """The cache for this version of Ludogen, numba and Python."""
    name = f"{hash_files(kernel_sources())}-{numba.__version__}-{sys.implementation.cache_tag}"
    folder = cache_root() / "kernels" / name
    # A cache that cannot be written only costs time.
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        for other in folder.parent.iterdir():
            if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    return folder


def kernel_sources() -> set[Path]:
    def within(folders: Iterable[str]) -> set[Path]:
        return {path for name in folders for path in (PACKAGES_ROOT / name).rglob("*.py")}

    return within(_PACKAGES) - within(_WITHOUT_KERNELS)


def hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


class KernelCache(NullCache):
    """Takes the place of a numba dispatcher's cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not `context.refresh()`, which imports all of numba's library for a compiler to use.
        rtsys.initialize(context)
        if UNCACHEABLE in str(signature):
            return None
        try:
            payload = self._entry(signature, context.codegen()).load("code")
            return payload and CompileResult._rebuild(context, *payload)
        except Exception:
            # However an entry was damaged, compiling again mends it.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals or UNCACHEABLE in str(signature):
            return
        entry = self._entry(signature, compiled.codegen)
        with contextlib.suppress(OSError):
            entry.flush()
            entry.save("code", compiled._reduce())

    def _entry(self, signature: Any, codegen: Any) -> IndexDataCacheFile:
        flags = codegen.magic_tuple(), numba.config.BOUNDSCHECK
        identity = repr((self._name, str(signature), flags))
        name = hashlib.sha256(identity.encode()).hexdigest()[:32]
        return IndexDataCacheFile(str(kernel_folder()), name, source_stamp=None)
