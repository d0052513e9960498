"""Testing that a machine or a cluster is fit to run Ludogen."""

import os
import platform
from dataclasses import dataclass, replace
from importlib.metadata import version

from ludogen.agents.gpu import devices
from ludogen.agents.gpu.speed import Speed, measure
from ludogen.agents.networks.registry import cpu_matches_reference
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.start import ray_session
from ludogen.cluster.session.version_check import objection_to, own_build
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit_cache import CACHE_VARIABLE, kernel_folder

_NODE_SECONDS = 300


@dataclass(frozen=True)
class Finding:
    subject: str
    state: str
    """ok; warning, if Ludogen works without it; or failed."""

    detail: str
    """What was found, and how to mend it."""

    speed: Speed | None = None
    """Of the OpenCL device that was named last."""


def doctor(address: str | None = None) -> list[Finding]:
    """Test Ray, and on each node the kernels and every OpenCL device's results and speed."""
    placement = Placement.given(address, None, None)
    versions = ", ".join(f"{name} {version(name)}" for name in ("ray", "numba", "pyopencl"))
    findings = [Finding("Python", "ok", f"{platform.python_version()}, with {versions}")]
    try:
        with ray_session(placement):
            return findings + _examine_cluster()
    except InputError:
        raise
    except Exception as error:
        advice = "Check that the temporary folder and /dev/shm are writable and have room."
        return [*findings, Finding("Ray", "failed", f"{error} {advice}"), *_examine_node()[1]]


def _examine_cluster() -> list[Finding]:
    import ray

    from ludogen.cluster.session.node_labels import on_node

    nodes = [node for node in ray.nodes() if node["Alive"]]
    cores = int(ray.cluster_resources().get("CPU", 0))
    state, advice = ("ok", "") if cores else ("failed", " Add a node that has cores.")
    findings = [Finding("Ray", state, f"Nodes: {len(nodes)}. Cores: {cores}.{advice}")]
    examine = ray.remote(_examine_node)
    calls = [examine.options(**on_node(node["NodeID"])).remote() for node in nodes]
    for node, call in zip(nodes, calls, strict=True):
        name = f"Node {node['NodeManagerAddress']}"
        try:
            build, found = ray.get(call, timeout=_NODE_SECONDS)
        except ray.exceptions.RayError as error:
            reason = str(error).strip().splitlines()[-1]
            findings.append(Finding(name, "failed", f"{reason} Install Ludogen there."))
            continue
        if objection := objection_to("It", build):
            findings.append(Finding(name, "failed", objection))
        findings += [replace(one, subject=f"{name}: {one.subject}") for one in found]
    return findings


def _examine_node() -> tuple[str, list[Finding]]:
    """The node's build of Ludogen, and what its tests found."""
    return own_build(), [_examine_cache(), _examine_cpu(), *_examine_devices()]


def _examine_cache() -> Finding:
    if os.access(kernel_folder(), os.W_OK):
        return Finding("kernel cache", "ok", str(kernel_folder()))
    detail = f"Cannot write {kernel_folder()}, so every command compiles. Set {CACHE_VARIABLE}."
    return Finding("kernel cache", "warning", detail)


def _examine_cpu() -> Finding:
    if cpu_matches_reference():
        return Finding("CPU", "ok", "The SIMD kernel matches the reference.")
    detail = "The SIMD kernel differs from the reference. Try NUMBA_CPU_NAME=generic."
    return Finding("CPU", "failed", detail)


def _examine_devices() -> list[Finding]:
    findings = []
    for device in devices.list_devices():
        try:
            opened = devices.open_device(device)
            speeds = list(measure(opened))
            findings.append(Finding("OpenCL", "ok", f"{opened.name} matches the CPU."))
            findings += [_finding_of(speed) for speed in speeds]
        except devices.DeviceError as error:
            findings.append(Finding("OpenCL", "failed", f"{error}. {devices.HOW_TO_INSTALL}"))
    missing = f"{devices.NO_OPENCL}, so networks run on the CPU. {devices.HOW_TO_INSTALL}"
    return findings or [Finding("OpenCL", "warning", missing)]


def _finding_of(speed: Speed) -> Finding:
    detail = (
        f"{speed.work}: {speed.on_device:,.0f} {speed.unit}/s, "
        f"{speed.on_device / speed.on_one_core:,.2f} times one core's {speed.on_one_core:,.0f}."
    )
    return Finding("OpenCL", "ok", detail, speed)
