"""Running the `ludogen` command as a user does, and seeing what it leaves behind."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

LUDOGEN = (sys.executable, "-m", "ludogen.cluster")
# Only so that a hang ends: a busy machine that must also compile stays well within it.
PATIENCE = 300


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting until {what}"
        time.sleep(0.02)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(pid):
    process = psutil.Process(pid)
    assert is_alive(process)
    process.kill()
    wait_until(lambda: not is_alive(process), f"process {pid} is dead")


def json_of(finished):
    """The one object that a successful command printed."""
    assert finished.returncode == 0, finished.stderr
    answer = json.loads(finished.stdout)
    assert isinstance(answer, dict)
    return answer


class Shell:
    """Has a working folder and a temporary folder of its own, which every descendant inherits."""

    def __init__(self, folder, temp):
        self.folder, self.temp = Path(folder).resolve(), Path(temp)
        self.environment = {**os.environ, "TMPDIR": str(temp)}

    def start(self, *words, program=LUDOGEN, **variables):
        return subprocess.Popen(
            [str(word) for word in (*program, *words)],
            cwd=self.folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *words, **options):
        return self.finish(self.start(*words, **options))

    def finish(self, process):
        output, errors = process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def processes(self):
        """Those that were started from here, even if they have lost their parents."""
        everyone = psutil.process_iter(["cwd"])
        return [one for one in everyone if one.info["cwd"] == str(self.folder) and is_alive(one)]

    def leftovers(self):
        return [*self.processes(), *self.temp.iterdir()]

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def read_until(process, text):
    """Wait for a line of a command's standard error, and return those before it."""
    lines = []
    for line in process.stderr:
        if text in line:
            return lines
        lines.append(line)
    raise AssertionError(f"The command ended without saying {text!r}:\n{''.join(lines)}")
