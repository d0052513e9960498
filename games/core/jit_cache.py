"""The disk cache of compiled kernels.

numba's own cache misses a change in a callee's file, and shares one index among all of a
function's signatures, which concurrent workers and removed plug-ins can spoil. Here each entry
has its own index, named after everything that its machine code depends on.

The entries are code that gets run, so the folder is used only if nobody else can write to it.
"""

import contextlib
import hashlib
import logging
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import IndexDataCacheFile, NullCache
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
# The process that holds a lock may have been suspended.
_LONGEST_WAIT_SECONDS = 30


def is_ours(definition: Any) -> bool:
    """Whether a function or class is Ludogen's own, and not a user's."""
    module = f"{getattr(definition, '__module__', '')}."
    return module.startswith(tuple(f"ludogen.{name}." for name in _PACKAGES))


def cache_root() -> Path:
    """Return the folder under which Ludogen keeps its caches."""
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("ludogen")).absolute()


@cache
def kernel_folder() -> Path:
    """Create and return the cache for these sources, numba and Python. Delete unused ones."""
    name = f"{hash_files(kernel_sources())}-{numba.__version__}-{sys.implementation.cache_tag}"
    folder = cache_root() / "kernels" / name
    # A cache that cannot be written only costs time.
    with contextlib.suppress(OSError):
        for level in (cache_root(), folder.parent, folder):
            level.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.utime(folder)
        for other in folder.parent.iterdir():
            if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    return folder


def is_private(status: os.stat_result) -> bool:
    """Whether the folder with this status belongs to this user, and nobody else may write to it."""
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


@cache
def _trusted_folder() -> str | None:
    """Return a path to the kernel folder, or `None` if that is missing or is not private.

    The path leads through an open descriptor, so whoever may write to a parent folder cannot
    put another folder in the place of the one that was checked.
    """
    try:
        descriptor = os.open(kernel_folder(), os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return None
    if is_private(os.fstat(descriptor)):
        return f"/proc/self/fd/{descriptor}"
    os.close(descriptor)
    logging.getLogger(__name__).warning(
        "The kernel cache %s is not used, because another user owns it or may write to it. "
        "Delete it, or set %s to a folder of your own.",
        kernel_folder(),
        CACHE_VARIABLE,
    )
    return None


def kernel_sources() -> set[Path]:
    """Return the files in which an edit makes all kernels compile again."""

    def within(folders: Iterable[str]) -> set[Path]:
        return {path for name in folders for path in (PACKAGES_ROOT / name).rglob("*.py")}

    return within(_PACKAGES) - within(_WITHOUT_KERNELS)


def hash_files(paths: Iterable[Path]) -> str:
    """Return 16 hexadecimal digits that depend on the content of every file."""
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


class KernelCache(NullCache):
    """The cache of one function. numba calls it in place of its own, for each signature.

    `library` is the class of the compiled code, which packs and unpacks an entry.
    """

    def __init__(self, function: Callable[..., Any], library: Any) -> None:
        self._name = f"{library.__name__} {function.__module__}.{function.__qualname__}"
        self._library = library

    @contextlib.contextmanager
    def taking_turns(self, signature: Any, context: Any) -> Iterator[None]:
        """Wait while another process compiles this entry, so as to load it and not repeat it."""
        with contextlib.ExitStack() as held:
            if _is_cacheable(signature):
                entry = self._entry(signature, context.codegen())
                path = entry._data_path(entry._data_name(1))
                if not Path(path).exists():
                    from filelock import FileLock

                    # A timeout is an OSError too. Without the lock, only time is lost.
                    with contextlib.suppress(OSError):
                        held.enter_context(FileLock(f"{path}.lock", _LONGEST_WAIT_SECONDS))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not `context.refresh()`, which imports all of numba's library for a compiler to use.
        rtsys.initialize(context)
        if not _is_cacheable(signature):
            return None
        try:
            payload = self._entry(signature, context.codegen()).load("code")
            return payload and self._library.unpack(context, *payload)
        except Exception:
            # However an entry was damaged, compiling again mends it.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not _is_cacheable(signature) or not (payload := compiled.library.pack(compiled)):
            return
        entry = self._entry(signature, compiled.codegen)
        with contextlib.suppress(OSError):
            entry.flush()
            entry.save("code", payload)

    def _entry(self, signature: Any, codegen: Any) -> IndexDataCacheFile:
        flags = codegen.magic_tuple(), numba.config.BOUNDSCHECK
        identity = repr((self._name, str(signature), flags))
        name = hashlib.sha256(identity.encode()).hexdigest()[:32]
        return IndexDataCacheFile(_trusted_folder(), name, source_stamp=None)


def _is_cacheable(signature: Any) -> bool:
    return UNCACHEABLE not in str(signature) and _trusted_folder() is not None
