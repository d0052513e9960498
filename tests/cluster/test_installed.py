"""Ludogen installed away from its checkout. Building it fetches setuptools, as pip always does."""

import shutil
import site
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from processes import json_of
from tiny_runs import local_digest, tiny_flags

from ludogen.cluster import api

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("games", "agents", "cluster", "champions")


def call(*words, folder=None):
    finished = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.fixture
def source(tmp_path):
    """A copy, since a build leaves files about and reuses stale ones."""
    copy, junk = tmp_path / "source", shutil.ignore_patterns("__pycache__", ".*")
    for package in PACKAGES:
        shutil.copytree(CHECKOUT / package, copy / package, ignore=junk)
    for file in CHECKOUT.glob("[!.]*"):
        if file.is_file():
            shutil.copy(file, copy)
    return copy


def install(requirement, shell):
    """The `ludogen` of a new venv, which borrows this one's other packages."""
    folder = shell.folder / "venv"
    python = folder / "bin" / "python"
    shell.environment.pop("PYTHONPATH", None)
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", python]
    installed = shell.run("install", "--no-deps", requirement, program=pip)
    assert installed.returncode == 0, installed.stderr
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    shutil.rmtree(shell.folder / "source")

    where = shell.run("-c", "import ludogen.cluster as c; print(c.__file__)", program=[python])
    assert Path(where.stdout.strip()).is_relative_to(packages)
    return [folder / "bin" / "ludogen"]


def test_wheel_holds_everything_and_evolves(source, opencl, shell):
    files = [file for package in PACKAGES for file in (source / package).rglob("*.*")]
    expected = {f"ludogen/{file.relative_to(source)}" for file in files}
    assert "ludogen/agents/networks/tree/network.cl" in expected
    call(sys.executable, "-m", "build", "--wheel", "--outdir", shell.folder, source)
    (wheel,) = shell.folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected

    words = ("evolve", "--generations", 2, "--workers", 1, "--device", "opencl", "--json")
    run = json_of(shell.run(*words, *tiny_flags(), program=install(wheel, shell)))
    assert run["digest"] == local_digest("classic", 2)


def test_git_url(source, git, shell):
    call(git, "init", folder=source)
    call(git, "add", ".", folder=source)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    call(git, *author, "commit", "--no-gpg-sign", "-m", "Copy", folder=source)
    ludogen = install(f"git+{source.as_uri()}", shell)
    played = json_of(shell.run("match", "simple", "random", "--json", program=ludogen))
    assert played["digest"] == api.match(["simple", "random"]).digest
