"""The modules beside a game's file that it imports. They are hashed and sent along with it.

They become submodules of the game's own module, and never enter `sys.modules` by their bare names.
So two games, or two editions of one, can each have their own `rules.py` in the same process.
"""

import ast
import builtins
import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE

MAX_MODULES_BYTES = 16 * MEBIBYTE


class Neighbour(NamedTuple):
    """A module by its dotted name. A folder without `__init__.py` is a package with no text."""

    name: str
    path: str
    text: str

    @property
    def is_package(self) -> bool:
        return Path(self.path).name == "__init__.py"


def find_neighbours(path: Path, text: str, read: Callable[[Path], str]) -> tuple[Neighbour, ...]:
    """Return the modules that a file imports from its folder, even through others. None is run."""
    found: dict[str, Neighbour] = {}
    # A file chess.py that imports chess means the library.
    elsewhere = {path.stem, "ludogen", *sys.stdlib_module_names}
    waiting = [*_imported_names(Neighbour(path.stem, str(path), text))]
    while waiting:
        parts = waiting.pop().split(".")
        files = [_file_of(path.parent, parts[:end]) for end in range(1, len(parts) + 1)]
        # A folder of other things, such as data, must not hide an installed package of its name.
        if parts[0] in elsewhere or not (files[-1] and files[-1].is_file() and all(files)):
            continue
        for end, file in enumerate(files, 1):
            if file and (name := ".".join(parts[:end])) not in found:
                found[name] = Neighbour(name, str(file), read(file) if file.is_file() else "")
                waiting += _imported_names(found[name])
    if sum(len(module.text) for module in found.values()) > MAX_MODULES_BYTES:
        raise InputError(
            f"The modules that {path} imports from its folder have over "
            f"{MAX_MODULES_BYTES // MEBIBYTE} MiB. Install them as a package on every machine."
        )
    return tuple(found[name] for name in sorted(found))


def _file_of(folder: Path, parts: Sequence[str]) -> Path | None:
    """Return the file that Python would run for a dotted name. A bare folder's does not exist."""
    package = folder.joinpath(*parts, "__init__.py")
    module = folder.joinpath(*parts[:-1], f"{parts[-1]}.py")
    if module.is_file() and not package.is_file():
        return module
    return package if package.parent.is_dir() else None


def _imported_names(module: Neighbour) -> Iterator[str]:
    """Yield every dotted name that an import statement may mean, with those of its packages."""
    package = module.name.split(".")[: None if module.is_package else -1]
    nodes: list[ast.AST] = []
    # Running the module will report this, with its line.
    with contextlib.suppress(SyntaxError, ValueError):
        nodes = [*ast.walk(ast.parse(module.text))]
    for node in nodes:
        if isinstance(node, ast.Import):
            names = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            names = [[*base, alias.name] for alias in node.names]
        else:
            continue
        yield from (".".join(name[:end]) for name in names for end in range(1, len(name) + 1))


class NeighbourImporter:
    """Lets a module import its neighbours from their texts, as it loads or in a later call."""

    def __init__(self, root: ModuleType, neighbours: Sequence[Neighbour]) -> None:
        self._root = root.__name__
        self._modules = {f"{self._root}.{module.name}": module for module in neighbours}
        self._builtins = vars(builtins) | {"__import__": self._import}
        vars(root).update(__path__=[], __package__=self._root, __builtins__=self._builtins)
        sys.meta_path.insert(0, self)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = f"{self._root}.{name.partition('.')[0]}"
        if level or top not in self._modules:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self._root}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[top]

    # Python's import system calls the three methods below.

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        module: Any = self._modules.get(name)
        loader: Any = self
        return module and ModuleSpec(name, loader, is_package=module.is_package)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _, path, text = self._modules[module.__name__]
        vars(module).update(__file__=path, __builtins__=self._builtins)
        exec(compile(text, path, "exec", dont_inherit=True), vars(module))
