"""The engines that tests play against, and the check that none is left running."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from processes import is_alive

from ludogen.agents.players.engines.process import stop_engines

PYTHON = f"{shlex.quote(sys.executable)} -S"
SCRIPTED = shlex.quote(str(Path(__file__).with_name("scripted_engine.py")))
_PACKAGES = {"gtp-rhino": "grhino"}


def installed(program):
    """Debian keeps games in a folder that is not on every PATH."""
    path = shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), "/usr/games"]))
    if path is None:
        pytest.skip(f"needs {program}: install the package {_PACKAGES.get(program, program)}")
    return path


def scripted(protocol, name, script, options=""):
    """The spec of a scripted engine, whose log has its name."""
    return f"{protocol}:cmd=[{PYTHON} {SCRIPTED} {protocol} {name} {script}],name={name},{options}"


def heard(name):
    return [line.partition(" ")[2] for line in Path(name).read_text().splitlines()]


def survivors(folder):
    everyone = psutil.process_iter(["cwd"])
    return [
        process
        for process in everyone
        if process.info["cwd"] == str(folder.resolve())
        and process.pid != os.getpid()
        and is_alive(process)
    ]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    stop_engines()
    assert not survivors(tmp_path)
