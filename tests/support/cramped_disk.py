"""Run in a mount namespace: put runs on a small disk, spoil that, and print what commands say.

Arguments: the folder of runs, and the commands as JSON. Each way of spoiling gets a folder of its
own to work in, where the runs are under `disk/`.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from in_process import ludogen


def make_read_only():
    subprocess.run(["mount", "-o", "remount,bind,ro", "disk"], check=True)


def fill():
    with contextlib.suppress(OSError):
        Path("disk/filler").write_bytes(bytes(8 << 20))
    assert shutil.disk_usage("disk").free == 0


def outcomes(spoil, runs, commands):
    Path(spoil.__name__, "disk").mkdir(parents=True)
    with contextlib.chdir(spoil.__name__):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", "disk"], check=True)
        shutil.copytree(runs, "disk", dirs_exist_ok=True)
        spoil()
        return [ludogen(*words) for words in commands]


if __name__ == "__main__":
    runs, commands = os.path.realpath(sys.argv[1]), json.loads(sys.argv[2])
    print(
        json.dumps({way.__name__: outcomes(way, runs, commands) for way in (make_read_only, fill)})
    )
