"""Reading and running a user's Python file."""

import ast
import contextlib
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from ludogen.games.authoring.neighbours import Neighbour, NeighbourImporter
from ludogen.games.authoring.tracebacks import explain
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, read_bytes

MAX_FILE_BYTES = 4 * MEBIBYTE


def read_source(path: Path) -> str:
    """Read a Python file as Python would, or raise `InputError`."""
    try:
        return decode_source(read_bytes(path, MAX_FILE_BYTES))
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"Python cannot read {path}: {error}. Save it as UTF-8.") from None


def leaf_classes(classes: Collection[type]) -> list[Any]:
    """Return those of the classes from which none of the others derives."""
    return [kind for kind in classes if not any(kind in other.__mro__[1:] for other in classes)]


def run_source(kind: str, path: str, text: str, neighbours: Sequence[Neighbour] = ()) -> ModuleType:
    """Run a user's file as a module of its own. `kind` says what it holds, such as a game."""
    module = ModuleType(f"ludogen_{kind}_{hash_files(text, neighbours)}")
    if neighbours:
        NeighbourImporter(module, neighbours)
    module.__file__ = path
    sys.modules[module.__name__] = module
    try:
        with blaming(f"Cannot load the {kind} {path}", kind):
            exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        forget(module)
        raise
    return module


def forget(module: ModuleType) -> None:
    """Remove a file that failed to load, with its neighbours, from `sys.modules`."""
    for name in [name for name in sys.modules if name.partition(".")[0] == module.__name__]:
        del sys.modules[name]


def hash_files(text: str, neighbours: Sequence[Neighbour]) -> str:
    """Hash a file's text together with the modules that it imports from its folder."""
    return hash_source([text, *(f"{module.name}\0{module.text}" for module in neighbours)])


def hash_source(texts: Iterable[str]) -> str:
    """Hash decoded source, so that a file's encoding and line endings make no difference."""
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def line_of_class(kind: type, text: str) -> int:
    """Return the line of `text` on which a class is defined, or 1 if it is not there."""
    classes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ClassDef))
    return next((node.lineno for node in classes if node.name == kind.__name__), 1)


@contextlib.contextmanager
def blaming(what: str, kind: str = "game") -> Iterator[None]:
    """Turn what a user's code raises into an `InputError` that starts with `what`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError):
            beside = ", and modules in its own folder" if kind == "game" else ""
            error.add_note(f"A {kind} can import only what is installed on every machine{beside}.")
        raise InputError(f"{what}: {explain(error)}") from error
