"""ZIP files, in which a champion travels with its brain."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, naming_os_error

SUFFIX = ".zip"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def is_archive(path: Path) -> bool:
    """Whether `path` names a ZIP file, going by its suffix."""
    return path.suffix.lower() == SUFFIX and not path.is_dir()


def archive_of(members: Mapping[str, bytes]) -> bytes:
    """Return the content of a ZIP file that holds these members, by their names."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def read_member(path: Path, name: str, limit: int) -> bytes:
    """Return one member of a ZIP file, of up to `limit` bytes. Raises `InputError`."""
    with naming_os_error(f"Cannot read {path}"):
        try:
            with zipfile.ZipFile(path) as archive, archive.open(name) as member:
                content = member.read(limit + 1)
        except KeyError:
            raise InputError(f"{path} holds no {name}.") from None
        except _UNREADABLE as error:
            raise InputError(f"{path} is damaged: {error}. Download it again.") from None
    if len(content) > limit:
        raise InputError(f"{name} in {path} is over the limit of {limit / MEBIBYTE:g} MiB.")
    return content
