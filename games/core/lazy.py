"""Public names that are imported on first use, since numba is slow to import."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


def lazy_exports(package: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__all__`, `__getattr__` and `__dir__`, from its `if TYPE_CHECKING` imports.

    So the names are listed once, and type checkers see the very ones that a program gets.
    """
    source = ast.parse(Path(str(sys.modules[package].__file__)).read_bytes())
    (block,) = (node.body for node in source.body if isinstance(node, ast.If))
    imports = (node for node in block if isinstance(node, ast.ImportFrom))
    homes = {alias.name: str(node.module) for node in imports for alias in node.names}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return sorted(homes), find, lambda: sorted(homes)
