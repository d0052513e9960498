"""An embedded Ray ends with its driver, so `--detach` leaves a second driver behind."""

import contextlib
import os
import subprocess
import sys
import threading

from numba import cloudpickle

from ludogen.cluster.driver.stored import Begin, run_stored
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.log import open_log
from ludogen.games.core.errors import LudogenError


def start_in_background(experiment: Experiment, placement: Placement, begin: Begin) -> None:
    """The experiment goes through a pipe, as it would to any worker, and never to a file."""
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


def _main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    experiment, placement, begin = cloudpickle.load(sys.stdin.buffer)
    folder = RunFolder(experiment.folder)

    def reply(refusal: LudogenError | None) -> None:
        with contextlib.suppress(BrokenPipeError), replies:
            cloudpickle.dump(refusal, replies)

    try:
        with folder.driving():
            begin(folder)
            reply(None)
            # The log gets the cause of either.
            with contextlib.suppress(LudogenError, KeyboardInterrupt):
                run_stored(experiment, placement, Listeners())
    except LudogenError as refusal:
        reply(refusal)


if __name__ == "__main__":
    _main()
