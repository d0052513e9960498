"""Leaving a run to go on in the background."""

import subprocess
import sys
import threading
import time

from ludogen.cluster.api.watching import status
from ludogen.cluster.plan import Request
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reports import RunStatus
from ludogen.games.errors import LudogenError


def detach_run(folder: RunFolder, placement: Placement, request: Request) -> RunStatus:
    """An embedded Ray ends with its driver, so a second driver stays behind in the background."""
    options = placement.changed_options()
    flags = [f"--{key}={value}" for key, value in options.items() if value is not None]
    flags += request.naming_words()
    command = [sys.executable, "-P", "-m", "ludogen.cluster", "resume", *flags, "--", folder.path]
    with folder.log.open("ab") as log:
        driver = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    threading.Thread(target=driver.wait, daemon=True).start()
    while driver.returncode is None and not folder.is_driven():
        time.sleep(0.1)
    if driver.returncode:
        raise LudogenError(f"The run failed to start in the background: see {folder.log}.")
    return status(folder.path)
