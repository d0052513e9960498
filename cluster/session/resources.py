"""What a run would have to play on, whether that is a cluster or this machine alone."""

from typing import Any, NamedTuple

from ludogen.cluster.session.capacity import Capacity, room_in_store
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.start import is_in_session


class Resources(NamedTuple):
    """The cores that a run may use now, and the room for the values that it shares."""

    cores: int
    room: int | None
    """The bytes that fit in the smallest object store, or `None` for a run without Ray."""

    where: str
    """Names the machine that has that store."""


def find_resources(placement: Placement, host: Host) -> Resources:
    """Return the resources for a run with this placement. It starts no Ray to find out."""
    if placement.workers == 0:
        return Resources(1, None, "this machine")
    return host.call(_found_here, placement.workers)


def room_on(node: dict[str, Any]) -> int:
    """Return the bytes that a run may share on a node, given its record from `ray.nodes`."""
    return room_in_store(int(node["Resources"].get("object_store_memory", 0)))


def _found_here(workers: int | None) -> Resources:
    if not is_in_session():
        capacity = Capacity.here()
        return Resources(workers or capacity.actors, capacity.most_shared_bytes, "this machine")
    import ray

    here = ray.get_runtime_context().get_node_id()
    nodes = [node for node in ray.nodes() if node["Alive"]]
    cores = sum(int(node["Resources"].get("CPU", 0)) for node in nodes)
    used = (node for node in nodes if "CPU" in node["Resources"] or node["NodeID"] == here)
    smallest = min(used, key=room_on)
    where = f"the node {smallest['NodeManagerAddress']}"
    return Resources(min(cores, workers or cores), room_on(smallest), where)
