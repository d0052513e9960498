"""How many cores a run gets: its share of those that there are, and its request for more."""

import math
import time
from collections.abc import Mapping
from typing import Any

import ray

from ludogen.cluster.pool.executors import cancel_unfinished
from ludogen.cluster.session import ray_internals
from ludogen.cluster.session.node_labels import NODE_LABEL
from ludogen.cluster.session.placement import Placement

_CLAIMANT = "coordinator"
_TURN_SECONDS = 30
# A shortage that passes sooner would be over before a machine had started.
_SHORTAGE_SECONDS = 5
# For so long, a run asks for as many cores as its largest recent work could have used.
_APPETITE_SECONDS = 120
# This rules out a node without a GPU, but is so little that cores decide how many nodes come.
_GPUS_PER_CORE = 0.001


def claimant_name(placement: Placement) -> str:
    """Return a name for a coordinator, from which other runs can read how many cores it wants."""
    return f"{_CLAIMANT}-of-{placement.workers}" if placement.workers else _CLAIMANT


def fair_shares(cores: int, wants: Mapping[str, float], turn: int) -> dict[str, int]:
    """Divide cores equally among claimants, and give what one does not want to the others.

    If there are more claimants than cores, they take turns, and `turn` says whose it is.
    """
    names = sorted(wants)
    if len(names) > cores:
        served = {names[(turn + core) % len(names)] for core in range(cores)}
        return {name: int(name in served) for name in names}
    shares = {}
    for place, name in enumerate(sorted(names, key=wants.__getitem__)):
        shares[name] = int(min(wants[name], cores // (len(names) - place)))
        cores -= shares[name]
    return shares


def share_of(namespace: str, want: float, cores: int) -> int:
    """Return how many of the cluster's `cores` the run in this namespace may use now."""
    wants: dict[str, float] = {}
    for actor in ray.util.list_named_actors(all_namespaces=True):
        role, _, limit = actor["name"].partition("-of-")
        if role == _CLAIMANT and actor["namespace"].startswith("ludogen-"):
            wants[actor["namespace"]] = int(limit) if limit.isdecimal() else math.inf
    if namespace not in wants:
        # Work without a coordinator queues like anyone's, and the runs make room for it.
        return int(min(want, cores))
    if waiting := _cores_awaited_by_others():
        wants["others"] = waiting
    return fair_shares(cores, wants, int(time.time() / _TURN_SECONDS))[namespace]


def _cores_awaited_by_others() -> int:
    """Count the waiting tasks and actors that any free core would serve.

    A run's own are left out, since they name the nodes that they may run on.
    """
    return sum(
        pending.count
        for pending in ray_internals.pending_requests()
        if set(bundle := dict(pending.request.resources_bundle)) == {"CPU"} and bundle["CPU"] <= 1
        if not any(selector.label_constraints for selector in pending.request.label_selectors)
    )


class Demand:
    """Asks Ray's autoscaler for more cores, by submitting tasks that no present node may run.

    Unlike `request_resources`, these end with the run, and do not replace another run's request.
    """

    def __init__(self, needs_gpus: bool = False) -> None:
        self.needs_gpus = needs_gpus
        self._tasks: list[Any] = []
        self._nodes: set[str] = set()
        self._appetite, self._appetite_since = 1, 0.0
        self._short_since = math.inf

    @property
    def cores(self) -> int:
        """The number of cores that are being asked for."""
        return len(self._tasks)

    def notice(self, jobs: int) -> None:
        """Take note that some work could keep `jobs` cores busy."""
        if jobs >= self._appetite or time.monotonic() > self._appetite_since + _APPETITE_SECONDS:
            self._appetite, self._appetite_since = max(1, jobs), time.monotonic()

    def update(self, share: int, want: float, nodes: set[str]) -> None:
        """Ask for the cores that the run wants and could use beyond its `share` of `nodes`."""
        # Ask to double at most, since a small cluster is a poor judge of what a large one could do.
        missing = int(min(min(want, self._appetite) - share, max(1, share)))
        self._short_since = min(self._short_since, time.monotonic()) if missing > 0 else math.inf
        if time.monotonic() < self._short_since + _SHORTAGE_SECONDS:
            missing = 0
        if nodes != self._nodes:
            self.keep(0)
            self._nodes = nodes
        self.keep(missing)
        options = {
            "num_cpus": 1,
            "num_gpus": _GPUS_PER_CORE if self.needs_gpus else 0,
            "label_selector": {NODE_LABEL: f"!in({','.join(nodes)})"},
        }
        self._tasks += [_wanted.options(**options).remote() for _ in range(missing - self.cores)]

    def keep(self, cores: int) -> None:
        """Withdraw the request for all but this many cores."""
        cancel_unfinished(self._tasks[cores:])
        del self._tasks[cores:]


@ray.remote
def _wanted() -> None:
    pass
