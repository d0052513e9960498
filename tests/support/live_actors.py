"""Finding a live run's actors by their names."""

import ray
from ray._private import state


def actors(prefix):
    """Ray's record of each, with its `Name`, `Pid` and `NumRestarts`."""
    everyone = state.actors().values()
    return [one for one in everyone if one["State"] == "ALIVE" and one["Name"].startswith(prefix)]


def ever_started(prefix):
    """Ray's id of each, ended or not. A short run's actors can come and go between two looks."""
    return {id for id, one in state.actors().items() if one["Name"].startswith(prefix)}


def gpu_counts():
    (record,) = actors("gpu-")
    named = ray.util.list_named_actors(all_namespaces=True)
    (place,) = [one for one in named if one["name"] == record["Name"]]
    return ray.get(ray.get_actor(**place).counts.remote())


def assert_stayed_on_opencl(notes):
    assert any("through OpenCL" in note for note in notes)
    assert not any("run on the CPU" in note for note in notes)
