"""A run's share of a cluster's cores."""

import math
import time
from collections.abc import Mapping

import ray

from ludogen.cluster.session import ray_internals
from ludogen.cluster.session.placement import Placement

_CLAIMANT = "coordinator"
_TURN_SECONDS = 30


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
    return sum(
        pending.count
        for pending in ray_internals.pending_requests()
        if set(bundle := dict(pending.request.resources_bundle)) == {"CPU"} and bundle["CPU"] <= 1
        if not any(one.label_constraints for one in pending.request.label_selectors)
    )
