"""Reading the files that users name, and writing files so that a crash loses nothing."""

import codecs
import os
import secrets
from collections.abc import Collection, Iterable
from pathlib import Path

from ludogen.games.errors import InputError, shown

MEBIBYTE = 1 << 20


def expand_home(path: str) -> Path:
    """A path from inside a spec, where no shell expands `~`. An unknown user is no error yet."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def as_texts(given: Iterable[str | Path] | str | Path) -> list[str]:
    """Where the API takes several paths or specs, it also takes one alone."""
    return [str(given)] if isinstance(given, str | Path) else [*map(str, given)]


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, refused if it is over `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1) if os.fstat(file.fileno()).st_size <= limit else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if content is None or len(content) > limit:
        raise InputError(f"{path} is over the limit of {limit / MEBIBYTE:g} MiB for such a file.")
    return content


def decode(content: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or Latin-1, with any line ending."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        content = content.removeprefix(codecs.BOM_UTF8)
        try:
            text = content.decode("utf-8")
        except UnicodeDecodeError:
            text = content.decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit))


def check_version(found: object, known: int, source: object) -> None:
    if found != known:
        raise InputError(
            f"{source} has format version {shown(found)}, and this Ludogen reads version {known}. "
            "Upgrade Ludogen."
        )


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
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path`, so that a reader sees the old content or the new and never a part."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
