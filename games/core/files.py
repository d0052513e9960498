"""Reading the files that users name, and writing files so that a crash loses nothing."""

import contextlib
import os
import secrets
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ludogen.games.core.errors import InputError
from ludogen.games.core.text import decode

MEBIBYTE = 1 << 20
PACKAGES_ROOT = Path(__file__).resolve().parents[2]
"""The folder that holds `games`, `agents`, `cluster` and `champions`."""


def expand_home(path: str) -> Path:
    """Expand `~` in a path from a spec, which no shell has seen. An unknown user stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def as_texts(given: Iterable[str | Path] | str | Path) -> list[str]:
    """Return a list of strings, given several paths or specs, or just one."""
    return [str(given)] if isinstance(given, str | Path) else [*map(str, given)]


def read_bytes(path: Path, limit: int) -> bytes:
    """Return a file's content. Raises `InputError` if it is unreadable or over `limit` bytes."""
    with naming_os_error(f"Cannot read {path}"), path.open("rb") as file:
        content = file.read(limit + 1) if os.fstat(file.fileno()).st_size <= limit else None
    if content is None or len(content) > limit:
        raise InputError(f"{path} is over the limit of {limit / MEBIBYTE:g} MiB for such a file.")
    return content


def read_text(path: Path, limit: int) -> str:
    """Return a file's text. Raises `InputError` as `read_bytes` does."""
    return decode(read_bytes(path, limit))


def check_is_new(path: Path, option: str) -> None:
    """Raise `InputError`, naming `option`, unless `write_new` is likely to succeed later."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Choose another file for {option}.")
    folder = next(filter(os.path.lexists, path.absolute().parents))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that you can write to.")


def check_differ(paths: Collection[Path]) -> None:
    """Raise `InputError` if two of the paths lead to the same file."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two options name the same file. Give each a file of its own.")


def write_new(path: Path, content: bytes) -> None:
    """Create a file and its folders. Raises `InputError` if it exists or cannot be written."""
    with naming_os_error(f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
        try:
            with file:
                file.write(content)
        except BaseException:
            # A partial file could be taken for a whole one, and would block a second try.
            path.unlink()
            raise


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file at `path`. Even after a power cut, it holds the old content or the new."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        _sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # Some file systems cannot sync a folder. The file is whole either way.
    with contextlib.suppress(OSError):
        _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def naming_os_error(failure: str) -> Iterator[None]:
    """Turn an `OSError` into an `InputError`: `failure`, such as "Cannot read X", and why."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{failure}: {error.strerror}.") from None
