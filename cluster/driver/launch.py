"""The steps from a checked experiment to its result: kernels, devices, Ray, the coordinator."""

import contextlib
from typing import Any

from numba.core import event

from ludogen.agents.arena.play import Context
from ludogen.agents.players.engines.pool import stop_engines
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.listeners import Listeners, Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.process_state import terminate_as_interrupt
from ludogen.cluster.session.start import ray_session
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.core.errors import InputError


class _CompileAnnouncer(event.Listener):
    def __init__(self, notify: Notify) -> None:
        self._notify: Notify | None = notify

    def on_start(self, started: Any) -> None:
        if self._notify:
            self._notify("Compiling kernels for this game and these players. This happens once.")
            self._notify = None

    def on_end(self, ended: Any) -> None:
        pass


def announcing_compiles(notify: Notify) -> Any:
    """A context in which the first kernel that is not in the cache is announced."""
    return event.install_listener("numba:compile", _CompileAnnouncer(notify))


def prepare(experiment: Experiment, placement: Placement, notify: Notify) -> Placement:
    """Do all that can fail before Ray starts, and compile once for all of this node's workers."""
    for note in dict.fromkeys(note for one in experiment.fixed_players() for note in one.notes):
        notify(note)
    if placement.workers == 0 and placement.device == "auto":
        placement = placement.but(device="cpu")
    if placement.cluster_address() is None:
        placement.check_fits_this_machine()
        if placement.device == "opencl" or (placement.device == "auto" and experiment.has_networks):
            placement = _check_opencl(placement, notify)
    with announcing_compiles(notify), blaming_games():
        experiment.warm_up()
    is_of_use = experiment.has_networks or placement.device == "opencl"
    return placement if is_of_use else placement.but(device="cpu")


def _check_opencl(placement: Placement, notify: Notify) -> Placement:
    from ludogen.agents.gpu.choice import candidates
    from ludogen.agents.gpu.devices import HOW_TO_INSTALL, NO_OPENCL

    if candidates():
        return placement
    if placement.device == "opencl":
        raise InputError(f"{NO_OPENCL}. {HOW_TO_INSTALL} Or use --device cpu.")
    notify(f"{NO_OPENCL}, so networks run on the CPU.")
    return placement.but(device="cpu")


def _own_context(placement: Placement) -> Context:
    if placement.device != "opencl":
        return Context()
    from ludogen.agents.gpu.devices import open_best_device
    from ludogen.agents.gpu.ewn.launcher import Launcher

    return Context.on(Launcher(open_best_device()))


def launch(experiment: Experiment, placement: Placement, listeners: Listeners) -> None:
    if placement.workers == 0:
        with terminate_as_interrupt(), blaming_games(), contextlib.ExitStack() as ending:
            ending.callback(stop_engines)
            workers = LocalWorkers(_own_context(placement), listeners.on_note)
            experiment.run(workers, listeners.on_progress)
        return
    with ray_session(placement, experiment.shared_bytes()):
        from ludogen.cluster.coordinator.side_by_side import coordinate_all

        coordinate_all(experiment, placement, listeners)
