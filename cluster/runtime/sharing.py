"""A run's share of a cluster's cores, and its request to the autoscaler for more."""

import math
import time
from collections.abc import Mapping
from typing import Any

import ray

from ludogen.cluster.runtime.clerk import NODE_LABEL
from ludogen.cluster.runtime.placement import Placement

_CLAIMANT = "coordinator"
_TURN_SECONDS = 30
# A shortage that passes sooner would be over before a machine had started.
_SHORTAGE_SECONDS = 5
_APPETITE_SECONDS = 120


def claimant_name(placement: Placement) -> str:
    """A coordinator's name tells the others how many cores it wants, for as long as it lives."""
    return f"{_CLAIMANT}-of-{placement.workers}" if placement.workers else _CLAIMANT


def fair_shares(cores: int, wants: Mapping[str, float], turn: int) -> dict[str, int]:
    """Equal shares, except that what one does not want goes to the others.

    If there are more claimants than cores, they take turns.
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
    """By tasks and actors that any one free core would serve. A run's own name their nodes."""
    from ray.autoscaler.v2.sdk import get_cluster_resource_state

    state = get_cluster_resource_state(ray._private.worker.global_worker.gcs_client)
    return sum(
        pending.count
        for pending in state.pending_resource_requests
        if set(bundle := dict(pending.request.resources_bundle)) == {"CPU"} and bundle["CPU"] <= 1
        if not any(one.label_constraints for one in pending.request.label_selectors)
    )


class Demand:
    """Tasks that no present node may run, which is how Ray's autoscaler learns of waiting work.

    Unlike `request_resources`, they end with the run, and do not replace another run's request.
    """

    def __init__(self) -> None:
        self._tasks: list[Any] = []
        self._nodes: set[str] = set()
        self._appetite, self._appetite_since = 1, 0.0
        self._short_since = math.inf

    @property
    def cores(self) -> int:
        return len(self._tasks)

    def notice(self, jobs: int) -> None:
        """Some work could keep this many cores busy."""
        if jobs >= self._appetite or time.monotonic() > self._appetite_since + _APPETITE_SECONDS:
            self._appetite, self._appetite_since = max(1, jobs), time.monotonic()

    def update(self, share: int, want: float, nodes: set[str]) -> None:
        # At most doubling, since a small cluster is a poor judge of what a large one could do.
        missing = int(min(min(want, self._appetite) - share, max(1, share)))
        self._short_since = min(self._short_since, time.monotonic()) if missing > 0 else math.inf
        if time.monotonic() < self._short_since + _SHORTAGE_SECONDS:
            missing = 0
        if nodes != self._nodes:
            self.keep(0)
            self._nodes = nodes
        self.keep(missing)
        options = {"num_cpus": 1, "label_selector": {NODE_LABEL: f"!in({','.join(nodes)})"}}
        self._tasks += [_wanted.options(**options).remote() for _ in range(missing - self.cores)]

    def keep(self, cores: int) -> None:
        while len(self._tasks) > cores:
            ray.cancel(self._tasks.pop())


@ray.remote
def _wanted() -> None:
    pass
