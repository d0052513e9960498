"""An embedded Ray ends with its driver, so `--detach` leaves a second driver behind."""

import contextlib
import subprocess
import sys
import threading
import time

from ray import cloudpickle

from ludogen.cluster.experiments.experiment import StoredExperiment
from ludogen.cluster.runtime.driving import attend
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.errors import LudogenError


def start_in_background(experiment: StoredExperiment, placement: Placement) -> None:
    """The experiment goes through a pipe, as it would to any worker, and never to a file."""
    folder = RunFolder(experiment.folder)
    with folder.log.open("ab") as log:
        driver = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    assert driver.stdin is not None
    with contextlib.suppress(BrokenPipeError), driver.stdin:
        cloudpickle.dump((experiment, placement), driver.stdin)
    threading.Thread(target=driver.wait, daemon=True).start()
    while driver.returncode is None and not folder.is_driven():
        time.sleep(0.1)
    if driver.returncode:
        raise LudogenError(f"The run failed to start in the background: see {folder.log}.")


def _main() -> int:
    experiment, placement = cloudpickle.load(sys.stdin.buffer)
    with RunFolder(experiment.folder).driving():
        try:
            attend(experiment, placement)
        except (LudogenError, KeyboardInterrupt):
            # The log has the cause already.
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main())
