"""Naming the node on which an actor or a task is to run."""

from typing import Any

import ray

NODE_LABEL = "ray.io/node-id"

_HEAD_RESOURCE = "node:__internal_head__"


def on_node(node: str) -> dict[str, Any]:
    """Return Ray's options for an actor or task that runs on this node, and takes no core."""
    return {"num_cpus": 0, "label_selector": {NODE_LABEL: node}}


def head_node() -> str:
    """Return the id of the cluster's head."""
    nodes = ray.nodes()
    return next(n["NodeID"] for n in nodes if n["Alive"] and _HEAD_RESOURCE in n["Resources"])


def is_on_head() -> bool:
    """Return whether this process runs on the head, and not through Ray Client."""
    if ray.util.client.ray.is_connected():
        return False
    return bool(ray.get_runtime_context().get_node_id() == head_node())
