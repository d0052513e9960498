"""Choosing who drives a stored run: this process, one in the background, or an actor."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ludogen.cluster.driver.stored import Begin, run_stored
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.folder import RunFolder


def drive(
    host: Host,
    experiment: Experiment,
    placement: Placement,
    begin: Begin,
    detach: bool,
    listeners: Listeners,
) -> None:
    """Run an experiment to its end; or with `detach`, until it is going in the background.

    `begin` runs on the host, under the folder's lock: it creates the store, or marks it running.
    """
    folder = RunFolder(experiment.folder)
    movable: Any = experiment
    experiment = replace(movable, folder=host.call(Path.absolute, folder.path))
    if host.is_local and not detach:
        with folder.driving():
            begin(folder)
            listeners.on_start()
            run_stored(experiment, placement, listeners)
        return
    if not host.is_cluster:
        from ludogen.cluster.driver.detach import start_in_background

        start_in_background(experiment, placement, begin)
        return
    from ludogen.cluster.driver.actor import follow, start_driver

    driver = start_driver(experiment, placement.but(address=host.address or "auto"), begin)
    if not detach:
        follow(driver, host, folder, listeners)
