"""Runs on the head. Each line of input names a function here, and gets its answer as JSON."""

import json
import logging
import sys

import ray
from ray._private import state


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


if __name__ == "__main__":
    ray.init(address="auto", log_to_driver=False, logging_level=logging.ERROR)
    for line in sys.stdin:
        print(json.dumps(globals()[line.strip()]()), flush=True)
