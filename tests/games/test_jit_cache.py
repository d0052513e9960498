"""Stale machine code would be silent, so these edit a copy of the sources and run it."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from ludogen.games.core.files import PACKAGES_ROOT
from ludogen.games.core.jit import kernel
from ludogen.games.core.jit_cache import CACHE_VARIABLE, is_private, kernel_sources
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


def test_the_cache_is_private_and_is_not_loaded_once_others_may_write_to_it(tmp_path):
    cache = tmp_path / "cache"

    def run():
        variables = os.environ | {CACHE_VARIABLE: str(cache)}
        words = [sys.executable, "-c", PROGRAM]
        return subprocess.run(words, env=variables, umask=0, capture_output=True, text=True)

    assert run().stderr == ""
    (folder,) = (cache / "kernels").iterdir()
    assert {level.stat().st_mode & 0o777 for level in (cache, folder.parent, folder)} == {0o700}
    assert any(folder.iterdir())
    folder.chmod(0o770)
    shared = run()
    assert shared.stdout.split() == [str(below(1, 2, 1000)), "True"]
    assert shared.stderr.count(f"{folder} is not used, because another user") == 1


def test_only_a_folder_that_this_user_alone_may_write_to_is_private(tmp_path, monkeypatch):
    for mode, expected in [(0o775, False), (0o757, False), (0o755, True), (0o700, True)]:
        tmp_path.chmod(mode)
        assert is_private(tmp_path.stat()) is expected
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    assert not is_private(tmp_path.stat())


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


class Switches(NamedTuple):
    most: int
    is_on: bool


def test_a_users_while_loop_compiles_beside_a_tuple_with_booleans():
    @kernel
    def doubled(switches):
        number = 1
        while switches.is_on and number < switches.most:
            number *= 2
        return number

    assert doubled(Switches(100, True)) == 128
