"""Clears away an embedded Ray's processes and folder, even after its driver is killed outright."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

_MOST_SWEEPS = 5


@contextlib.contextmanager
def standing_by(home: Path) -> Iterator[None]:
    """Start a watcher that calls `sweep` if this process dies within the block.

    The watcher runs this file as a program, and learns of the death when its pipe closes.
    """
    sweeper = subprocess.Popen(
        [sys.executable, "-P", __file__, str(home), str(os.getsid(0))],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        sweeper.kill()
        sweeper.communicate()


def sweep(home: Path, session: int) -> None:
    """Kill the processes of a login session whose HOME is `home`, and remove that folder.

    Ray's agents and workers outlive their parents, so following the process tree would miss them.
    """
    for _ in range(_MOST_SWEEPS):
        found = [process for process in psutil.process_iter() if _lives_in(process, home, session)]
        if not found:
            break
        for process in found:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(found, timeout=1)
    shutil.rmtree(home, ignore_errors=True)


def _lives_in(process: psutil.Process, home: Path, session: int) -> bool:
    try:
        return os.getsid(process.pid) == session and process.environ().get("HOME") == str(home)
    except (OSError, psutil.Error):
        return False


if __name__ == "__main__":
    sys.stdin.buffer.read()
    sweep(Path(sys.argv[1]), int(sys.argv[2]))
