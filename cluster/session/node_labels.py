"""Naming the node on which an actor or a task is to run."""

from typing import Any

import ray

NODE_LABEL = "ray.io/node-id"

_HEAD_RESOURCE = "node:__internal_head__"


def on_node(node: str) -> dict[str, Any]:
    """The options that pin a service actor to a node, where it takes no core from the games."""
    return {"num_cpus": 0, "label_selector": {NODE_LABEL: node}}


def head_node() -> str:
    nodes = ray.nodes()
    return next(n["NodeID"] for n in nodes if n["Alive"] and _HEAD_RESOURCE in n["Resources"])


def is_on_head() -> bool:
    if ray.util.client.ray.is_connected():
        return False
    return bool(ray.get_runtime_context().get_node_id() == head_node())
