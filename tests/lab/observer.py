"""Runs on the head. Each line of input is a function's name and arguments, as a JSON list."""

import json
import logging
import os
import sys
from pathlib import Path

import ray
from ray._private import state
from ray.autoscaler.v2.sdk import get_cluster_resource_state

from ludogen.cluster import api
from ludogen.cluster.store.figures import read_figures
from ludogen.cluster.store.folder import RunFolder


def actors():
    return [
        {
            "name": one["Name"],
            "kind": one["ActorClassName"],
            "ip": one["Address"]["IPAddress"],
            "pid": one["Pid"],
        }
        for one in state.actors().values()
        if one["State"] == "ALIVE"
    ]


def nodes():
    """The addresses of those that Ray takes to be alive."""
    return [one["NodeManagerAddress"] for one in ray.nodes() if one["Alive"]]


def cores():
    return ray.cluster_resources().get("CPU", 0)


def status(folder):
    """Much quicker than a command on the laptop."""
    run = api.status(Path.home() / folder)
    return {name: getattr(run, name, None) for name in ("state", "generation", "games", "error")}


def is_driven(folder):
    """Unlike `status`, it needs no room on the disk."""
    return RunFolder(Path.home() / folder).is_driven()


def must_stop(folder):
    return RunFolder(Path.home() / folder).must_stop()


def figures(folder):
    found = read_figures(RunFolder(Path.home() / folder))
    return found and found.model_dump()


def demand():
    """The cores that Ray's autoscaler is being asked for."""
    cluster = get_cluster_resource_state(ray._private.worker.global_worker.gcs_client)
    waiting = cluster.pending_resource_requests
    return sum(one.count * one.request.resources_bundle.get("CPU", 0) for one in waiting)


if __name__ == "__main__":
    # Ray prints the loss of a node, among much else, and would block on a pipe that nobody reads.
    answers = os.fdopen(os.dup(1), "w")
    with Path("observer.out").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    ray.init(address="auto", log_to_driver=False, logging_level=logging.ERROR)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), file=answers, flush=True)
