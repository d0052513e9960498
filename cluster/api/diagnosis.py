"""`doctor`: testing that a machine or a cluster is fit to run Ludogen."""

import os
import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from ludogen.agents.evolution.trainer.scale import MOST_TRAINING_CORES
from ludogen.agents.gpu import devices
from ludogen.agents.gpu.speed import Speed, measure, measure_training
from ludogen.agents.networks.registry import cpu_matches_reference
from ludogen.cluster.api.notebook import shown_as_table
from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.ray_errors import cause_of, plain
from ludogen.cluster.session.start import ray_session
from ludogen.cluster.session.version_check import build_finder, objection_to
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit_cache import CACHE_VARIABLE, is_private, kernel_folder

_NODE_SECONDS = 300


@dataclass(frozen=True)
class Finding:
    """The outcome of one of `doctor`'s tests."""

    subject: str
    state: str
    """One of "ok", "failed", and "warning" for something that Ludogen can do without."""

    detail: str
    """What was found, and how to mend it."""

    speed: Speed | None = None
    """For a timing, the speed of the OpenCL device that an earlier finding named."""


@shown_as_table
def doctor(address: str | None = None) -> list[Finding]:
    """Test Ray, and each node's kernels and OpenCL devices. Returns a finding for each test."""
    placement = Placement.given(address, None, None)
    findings = [Finding("Python", "ok", _versions())]
    try:
        with ray_session(placement):
            return findings + _examine_cluster()
    except InputError:
        raise
    except Exception as error:
        return [*findings, Finding("Ray", "failed", plain(error)), *_examine_machine()]


def _versions() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in ("ray", "numba", "pyopencl"))
    return f"{platform.python_version()}, with {packages}"


def _examine_cluster() -> list[Finding]:
    import ray

    from ludogen.cluster.session.node_labels import on_node

    nodes = [node for node in ray.nodes() if node["Alive"]]
    cores = int(ray.cluster_resources().get("CPU", 0))
    state, advice = ("ok", "") if cores else ("failed", " Add a node that has cores.")
    findings = [Finding("Ray", state, f"Nodes: {len(nodes)}. Cores: {cores}.{advice}")]
    places = [on_node(node["NodeID"]) for node in nodes]
    builds = [ray.remote(build_finder()).options(**place).remote() for place in places]
    examine, versions = ray.remote(_examine_node), _versions()
    tests = [examine.options(**place).remote(versions) for place in places]
    for node, build, test in zip(nodes, builds, tests, strict=True):
        findings += _findings_from(f"Node {node['NodeManagerAddress']}", build, test)
    return findings


def _findings_from(node: str, build: Any, test: Any) -> list[Finding]:
    import ray

    try:
        if objection := objection_to("It", ray.get(build, timeout=_NODE_SECONDS)):
            return [Finding(node, "failed", objection)]
        found = ray.get(test, timeout=_NODE_SECONDS)
    except ray.exceptions.GetTimeoutError:
        return [Finding(node, "failed", f"It gave no answer in {_NODE_SECONDS} s.")]
    except ray.exceptions.RayError as error:
        return [Finding(node, "failed", f"Its tests broke off: {cause_of(error)}.")]
    return [replace(finding, subject=f"{node}: {finding.subject}") for finding in found]


def _examine_node(wanted_versions: str) -> list[Finding]:
    detail = f"It has {_versions()}, unlike this command. Install the same on both."
    unlike = [] if _versions() == wanted_versions else [Finding("Python", "warning", detail)]
    return unlike + _examine_machine()


def _examine_machine() -> list[Finding]:
    return [_examine_cache(), _examine_cpu(), _examine_training(), *_examine_devices()]


def _examine_cache() -> Finding:
    if os.access(kernel_folder(), os.W_OK) and is_private(kernel_folder().stat()):
        return Finding("kernel cache", "ok", str(kernel_folder()))
    detail = (
        f"Cannot write {kernel_folder()}, or another user can, so every command compiles. "
        f"Set {CACHE_VARIABLE}."
    )
    return Finding("kernel cache", "warning", detail)


def _examine_cpu() -> Finding:
    if cpu_matches_reference():
        return Finding("CPU", "ok", "The SIMD kernel matches the reference.")
    detail = "The SIMD kernel differs from the reference. Try NUMBA_CPU_NAME=generic."
    return Finding("CPU", "failed", detail)


def _examine_training() -> Finding:
    cores = min(Capacity.here().cores, MOST_TRAINING_CORES)
    on_all, on_one, agrees = measure_training(cores)
    if not agrees:
        return Finding("training", "failed", f"Its results on {cores} cores are not those on one.")
    speed = f"{on_all:,.0f} examples/s, {on_all / on_one:,.2f} times one core's {on_one:,.0f}"
    return Finding("training", "ok", f"Cores: {cores}. One learner takes {speed}.")


def _examine_devices() -> list[Finding]:
    findings, listed, working = [], devices.list_devices(), []
    for device in listed:
        try:
            opened = devices.open_device(device)
            speeds = list(measure(opened))
            findings.append(Finding("OpenCL", "ok", f"{opened.name} matches the CPU."))
            findings += [_finding_of(speed) for speed in speeds]
            working.append(device)
        except devices.DeviceError as error:
            findings.append(Finding("OpenCL", "failed", f"{error}. {devices.HOW_TO_INSTALL}"))
    if not listed:
        missing = f"{devices.NO_OPENCL}, so networks run on the CPU. {devices.HOW_TO_INSTALL}"
        return [Finding("OpenCL", "warning", missing)]
    return findings + _examine_choice(listed, working)


def _examine_choice(listed: list[Any], working: list[Any]) -> list[Finding]:
    try:
        teams = [[device for device in team if device in working] for team in devices.candidates()]
    except InputError as error:
        return [Finding("OpenCL", "failed", str(error))]
    used = next(filter(None, teams), [])
    return [
        Finding(
            "OpenCL",
            "ok",
            f"Device {number} is {'used' if device in used else 'not used'}: "
            f"{device.name.strip()} ({devices.kind_of(device)}).",
        )
        for number, device in enumerate(listed)
    ]


def _finding_of(speed: Speed) -> Finding:
    detail = (
        f"{speed.work}: {speed.on_device:,.0f} {speed.unit}/s, "
        f"{speed.on_device / speed.on_one_core:,.2f} times one core's {speed.on_one_core:,.0f}."
    )
    return Finding("OpenCL", "ok", detail, speed)
