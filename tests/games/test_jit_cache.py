"""Stale machine code would be silent, so these edit a copy of the sources and run it."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ludogen.games.core.files import PACKAGES_ROOT
from ludogen.games.core.jit_cache import CACHE_VARIABLE, kernel_sources
from ludogen.games.rng import below

PROGRAM = """
from numba.core import event
from ludogen.games.rng import below
with event.install_recorder("numba:compile") as compiles:
    print(below(1, 2, 1000), bool(compiles.buffer))
"""
KERNEL_MARKS = {"kernel", "inline", "intrinsic", "overload", "required", "optional"}


def test_an_edit_to_a_built_in_kernel_empties_the_cache(tmp_path):
    copy = tmp_path / "ludogen"
    for package in ("games", "agents"):
        shutil.copytree(PACKAGES_ROOT / package, copy / package)
    (copy / "__init__.py").touch()

    def run():
        variables = os.environ | {
            "PYTHONPATH": str(tmp_path),
            CACHE_VARIABLE: str(tmp_path / "cache"),
        }
        words = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(words, env=variables, text=True).split()

    def edit(file, old, new):
        assert old in (copy / file).read_text()
        (copy / file).write_text((copy / file).read_text().replace(old, new))

    assert run() == [str(below(1, 2, 1000)), "True"]
    edit("agents/evolution/recipe.py", "MOST_GAMES = ", "MOST_GAMES = 1 + ")
    assert run() == [str(below(1, 2, 1000)), "False"]
    # In a callee's file, which numba's own cache would miss.
    edit("games/core/bits.py", ">> np.uint64(places)", ">> np.uint64(places + 31)")
    assert run() == ["0", "True"]


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("ludogen."):
            place = PACKAGES_ROOT.joinpath(*node.module.split(".")[1:])
            for alias in node.names:
                files = [
                    place / f"{alias.name}.py",
                    place.with_suffix(".py"),
                    place / "__init__.py",
                ]
                yield next(filter(Path.is_file, files)), alias.name


def compiles(file):
    names = {name for _, name in imports_of(file)}
    return bool(names & KERNEL_MARKS or re.search(r"@[\w.]+\.register\([A-Z_]", file.read_text()))


def test_the_hash_covers_every_file_that_a_kernel_could_use():
    sources = [
        file
        for name in ("games", "agents", "cluster")
        for file in (PACKAGES_ROOT / name).rglob("*.py")
    ]
    reached = {file for file in sources if compiles(file)}
    assert PACKAGES_ROOT / "agents/search/alphabeta.py" in reached
    while more := {used for file in reached for used, _ in imports_of(file)} - reached:
        reached |= more
    assert reached <= kernel_sources()
