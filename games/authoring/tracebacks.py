"""Short explanations of an exception in a game author's code, with its file and line."""

import inspect
import re
import traceback
from collections.abc import Collection
from pathlib import Path
from typing import Any

from numba.core.errors import NumbaError, UnsupportedBytecodeError

from ludogen.games.core.errors import LudogenError
from ludogen.games.core.files import PACKAGES_ROOT

_NUMBA_PLACE = re.compile(r"^.*(?: at|Raised from) (.+?\.py) \((\d+)\)$", re.MULTILINE)
_PACKAGES = ("games", "agents", "cluster")
_LIBRARIES = {"numba", "numpy", "pydantic", "importlib"}
_STANDARD_LIBRARY = Path(traceback.__file__).parent
_ALLOCATION_SIGNS = ("NRT required", "Only accept returning of array")


def explain(error: BaseException) -> str:
    """Return an exception in one line, such as `game.py, line 7: KeyError: 'x'`."""
    if isinstance(error, SyntaxError):
        return _at([(str(error.filename), error.lineno or 1)], f"{error.msg}.")
    if isinstance(error, NumbaError | UnsupportedBytecodeError):
        return _at(_numba_places(error), _numba_reason(_uncoloured(error)))
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno or 1) for frame in reversed(frames)]
    reason = str(error).strip().partition("\n")[0]
    if isinstance(error, LudogenError) and not any(is_outside(file) for file, _ in places):
        return str(error)
    summary = f"{type(error).__name__}: {reason}".rstrip(": .") + "."
    return _at(places, " ".join([summary, *getattr(error, "__notes__", [])]))


def place_of(function: Any) -> str | None:
    """Return where a user's function starts, such as `game.py, line 7`; `None` for all else."""
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    is_own = code is not None and is_outside(code.co_filename)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code and is_own else None


def is_authors(error: BaseException, modules: Collection[str]) -> bool:
    """Whether an error came through one of these modules, or from compiling their rules."""
    if isinstance(error, NumbaError | UnsupportedBytecodeError):
        return any(is_outside(file) for file, _ in _numba_places(error))
    for frame, _ in traceback.walk_tb(error.__traceback__):
        module, file = frame.f_globals.get("__name__", ""), frame.f_code.co_filename
        # For a compiled `raise`, numba makes up a frame that belongs to no module.
        is_compiled = not module and file.endswith(".py") and is_outside(file)
        if is_compiled or module.partition(".")[0] in modules:
            return True
    return False


def _uncoloured(error: BaseException) -> str:
    """numba puts a terminal's codes into its messages wherever colorama can be imported."""
    return re.sub(r"\x1b\[\d*m", "", str(error))


def _numba_places(error: BaseException) -> list[tuple[str, int]]:
    places = [(file, int(line)) for file, line in _NUMBA_PLACE.findall(_uncoloured(error))]
    if location := getattr(error, "loc", None):
        places.append((location.filename, location.line))
    return places


def _at(places: list[tuple[str, int]], reason: str) -> str:
    """Put the innermost place that is the author's own before `reason`."""
    own = (f"{file}, line {line}: {reason}" for file, line in places if is_outside(file))
    return next(own, reason)


def is_outside(file: str) -> bool:
    """Whether a file is a user's, and not Ludogen's, Python's or a library's."""
    path = Path(file)
    is_ours = any(path.resolve().is_relative_to(PACKAGES_ROOT / name) for name in _PACKAGES)
    is_pythons = file.startswith("<frozen") or path.parent == _STANDARD_LIBRARY
    return not (is_ours or is_pythons or _LIBRARIES.intersection(path.parts[-4:]))


def _numba_reason(message: str) -> str:
    if any(sign in message for sign in _ALLOCATION_SIGNS):
        return (
            "compiled rules cannot create an array or a list, even a temporary one as in "
            "a[:2] = b[:2] or (a == 1).sum(). Write a loop, or use a module-level table."
        )
    if name := re.search(r"Untyped global name '(\w+)'", message):
        return (
            f"compiled rules cannot use {name[1]}. Decorate a function with @inline, "
            "and make a table a numpy array."
        )
    if call := re.search(r">>> (.+)", message):
        return f"numba cannot compile {call[1]}. Check the types of these arguments."
    lines = (line for line in message.splitlines() if not line.startswith("Failed in nopython"))
    return f"numba cannot compile this: {next(lines, '').strip()[:300].rstrip('.')}."
