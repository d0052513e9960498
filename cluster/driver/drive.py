"""Choosing who drives a run: this process, a background process, or an actor on the head."""

import contextlib
import os
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from numba import cloudpickle

from ludogen.cluster.driver.run import Begin, run_experiment
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.folder import RunFolder, open_log
from ludogen.games.core.errors import LudogenError


def drive(
    host: Host,
    experiment: Experiment,
    placement: Placement,
    begin: Begin,
    detach: bool,
    listeners: Listeners,
) -> None:
    """Have `run_experiment` called on the `host`, the machine that holds the run's folder.

    Returns when the run has ended, or with `detach` as soon as it is going in the background.
    """
    folder = RunFolder(experiment.folder)
    movable: Any = experiment
    experiment = replace(movable, folder=host.call(Path.absolute, folder.path))
    if host.is_local and not detach:
        run_experiment(experiment, placement, begin, listeners)
    elif not host.is_cluster:
        _start_in_background(experiment, placement, begin)
    else:
        from ludogen.cluster.driver.on_head import follow_driver, start_driver  # It imports Ray.

        driver = start_driver(experiment, placement.but(address=host.address or "auto"), begin)
        if not detach:
            follow_driver(driver, host, folder, listeners)


def _start_in_background(experiment: Experiment, placement: Placement, begin: Begin) -> None:
    """Leave a process behind to drive the run, since an embedded Ray ends with its driver.

    The experiment may hold a user's code, so it goes through a pipe and never into a file.
    """
    folder = RunFolder(experiment.folder)
    with open_log(folder) as log:
        driver = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    assert driver.stdin and driver.stdout
    with contextlib.suppress(BrokenPipeError), driver.stdin:
        cloudpickle.dump((experiment, placement, begin), driver.stdin)
    threading.Thread(target=driver.wait, daemon=True).start()
    with driver.stdout:
        reply = driver.stdout.read()
    if not reply:
        raise LudogenError(f"The run failed to start in the background: see {folder.log}.")
    if refusal := cloudpickle.loads(reply):
        raise refusal


def _drive_in_background() -> None:
    """Be that process. Its one reply is `None` once the run is going, or else the error."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    experiment, placement, begin = cloudpickle.load(sys.stdin.buffer)

    def reply(refusal: LudogenError | None = None) -> None:
        with contextlib.suppress(BrokenPipeError), replies:
            cloudpickle.dump(refusal, replies)

    # Once the run is going, its log tells of any failure or interruption.
    with contextlib.suppress(KeyboardInterrupt):
        try:
            run_experiment(experiment, placement, begin, Listeners(on_start=reply))
        except LudogenError as error:
            if not replies.closed:
                reply(error)


if __name__ == "__main__":
    _drive_in_background()
