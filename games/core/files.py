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
"""Holds `games`, `agents`, `cluster` and `champions`, in a checkout and once installed."""


def expand_home(path: str) -> Path:
    """A path from inside a spec, where no shell expands `~`. An unknown user is no error yet."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def as_texts(given: Iterable[str | Path] | str | Path) -> list[str]:
    """Where the API takes several paths or specs, it also takes one alone."""
    return [str(given)] if isinstance(given, str | Path) else [*map(str, given)]


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, refused if it is over `limit` bytes."""
    with naming_os_error(f"Cannot read {path}"), path.open("rb") as file:
        content = file.read(limit + 1) if os.fstat(file.fileno()).st_size <= limit else None
    if content is None or len(content) > limit:
        raise InputError(f"{path} is over the limit of {limit / MEBIBYTE:g} MiB for such a file.")
    return content


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit))


def check_is_new(path: Path, option: str) -> None:
    """Raise `InputError` unless `write_new` is likely to succeed, before work is done for it."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Choose another file for {option}.")
    folder = next(one for one in path.absolute().parents if os.path.lexists(one))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that you can write to.")


def check_differ(paths: Collection[Path]) -> None:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two options name the same file. Give each a file of its own.")


def write_new(path: Path, content: bytes) -> None:
    with naming_os_error(f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
        try:
            with file:
                file.write(content)
        except BaseException:
            # A part would pass for the whole, and stand in the way of a second try.
            path.unlink()
            raise


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path`, so that a reader sees the old content or the new and never a part."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def naming_os_error(failure: str) -> Iterator[None]:
    """`failure` is such as "Cannot read FILE", and the system's reason follows it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{failure}: {error.strerror}.") from None
