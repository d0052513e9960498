"""The embedded Ray keeps to this machine and leaves nothing behind; a running Ray can be joined."""

import os
import platform
import re
import signal
import socket
import sys
import textwrap
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest
import ray
from network_trace import addresses, assert_loopback_only, traced
from processes import LUDOGEN, json_of, read_until, wait_until
from ray._raylet import AuthenticationTokenLoader
from tiny_runs import ENDLESS, local_digest, tiny_flags

from ludogen.cluster import api
from ludogen.cluster.api import diagnosis

LAN_ADDRESS = "10.9.8.7"
EVOLVE = ("evolve", "--out", "run", "--workers", 1, *tiny_flags())
MATCH = ("match", "simple", "random", "--games", 200, "--workers", 1, "--json")


@pytest.fixture
def on_a_lan(own_network, ip):
    """The words that run a command where Ray sees a LAN and a default route. Both lead nowhere."""
    steps = [
        "link set lo up",
        "link add name near type veth peer name far",
        f"address add {LAN_ADDRESS}/24 dev near",
        "link set near up",
        "link set far up",
        "route add default dev near",
    ]
    script = "".join(f"{ip} {step}; " for step in steps) + 'exec "$@"'
    return [*own_network, "sh", "-ec", script, "sh"]


@pytest.fixture
def without_opencl(tmp_path):
    (tmp_path / "no-drivers").mkdir()
    return {"OCL_ICD_VENDORS": str(tmp_path / "no-drivers")}


def test_the_trace_would_show_a_leak(on_a_lan, strace, shell):
    leak = (
        "from socket import *; socket().bind(('', 0)); socket(AF_INET6).bind(('', 0));"
        f"socket(type=SOCK_DGRAM).sendto(b'', ('{LAN_ADDRESS}', 9))"
    )
    log = shell.folder / "trace"
    leaked = shell.run("-c", leak, program=[*on_a_lan, *traced(strace, log), sys.executable])
    assert addresses(log) == {"0.0.0.0", "::", LAN_ADDRESS}, leaked.stderr


def test_a_run_keeps_to_loopback_and_leaves_nothing(on_a_lan, strace, shell):
    log = shell.folder / "trace"
    program = [*on_a_lan, *traced(strace, log), *LUDOGEN]
    run = json_of(shell.run(*EVOLVE, "--generations", 2, "--json", program=program))
    assert shell.leftovers() == []
    assert (run["state"], run["digest"]) == ("finished", local_digest("classic", 2))
    assert_loopback_only(log)


def test_asking_for_missing_opencl_names_the_package(shell, without_opencl):
    refused = shell.run(*EVOLVE, "--device", "opencl", **without_opencl)
    assert refused.returncode == 2
    assert "pocl-opencl-icd" in refused.stderr
    assert not (shell.folder / "run").exists()


def assert_ctrl_c_leaves_nothing(shell, command):
    """Returns the rest of its standard error."""
    assert any(shell.temp.iterdir())
    os.killpg(command.pid, signal.SIGINT)

    interrupted = shell.finish(command)
    assert shell.leftovers() == []
    assert interrupted.returncode == 130, interrupted.stderr
    assert "ludogen resume run" in interrupted.stderr
    assert "Traceback" not in interrupted.stderr
    assert api.status(shell.folder / "run").state == "interrupted"
    return interrupted.stderr.splitlines(keepends=True)


@pytest.mark.parametrize("moment", ["gcs_server", "raylet"])
def test_ctrl_c_leaves_nothing_while_ray_starts(shell, moment):
    command = shell.start(*EVOLVE, "--generations", ENDLESS, "--device", "cpu")
    wait_until(lambda: moment in names_of(shell.processes()), f"Ray starts its {moment}")
    assert_ctrl_c_leaves_nothing(shell, command)


def ludogen_after(code):
    """The command, in a process that first runs some code with `embedded` imported."""
    before = "from ludogen.cluster.session import embedded"
    after = "from ludogen.cluster.cli.main import main; main()"
    return [sys.executable, "-c", "\n".join([before, textwrap.dedent(code), after])]


def test_ctrl_c_inside_rays_own_start_waits_for_its_end(shell):
    program = ludogen_after("""
        import os, signal, ray
        usual = ray._raylet.CoreWorker
        def interrupted(*arguments, **named):
            worker = usual(*arguments, **named)
            os.kill(os.getpid(), signal.SIGINT)
            return worker
        ray._raylet.CoreWorker = interrupted""")
    interrupted = shell.run(*EVOLVE, "--device", "cpu", program=program)
    assert (interrupted.returncode, shell.leftovers()) == (130, []), interrupted.stderr
    assert "Traceback" not in interrupted.stderr


def test_a_start_that_takes_too_long_fails_the_run(shell):
    program = ludogen_after("embedded._START_SECONDS = 0")
    failed = shell.run(*EVOLVE, "--device", "cpu", program=program)
    assert (failed.returncode, shell.leftovers()) == (1, []), failed.stderr
    assert "Traceback" not in failed.stderr
    cause = "Ray did not start: it was not ready after 0 s."
    assert f"Error: {cause}" in failed.stderr
    assert f"Failed: {cause}" in (shell.folder / "run/run.log").read_text()
    assert api.status(shell.folder / "run").state == "failed"


def test_a_run_without_opencl_says_so_and_ctrl_c_leaves_nothing(shell, without_opencl):
    command = shell.start(*EVOLVE, "--generations", ENDLESS, **without_opencl)
    said = read_until(command, "generation   2")
    assert set(psutil.Process(command.pid).children(recursive=True)) < set(shell.processes())
    said += assert_ctrl_c_leaves_nothing(shell, command)
    assert [line for line in said if "OpenCL" in line] == [
        "No OpenCL device was found, so networks run on the CPU.\n"
    ]
    assert api.history(shell.folder / "run")[1].digest == local_digest("classic", 2)


def names_of(processes):
    try:
        return [process.name() for process in processes]
    except psutil.NoSuchProcess:
        return []


def test_joining_a_running_ray(shared_ray, strace, shell):
    address, log = ray.get_runtime_context().gcs_address, shell.folder / "trace"
    token = AuthenticationTokenLoader.instance().get_raw_token()
    program = [*traced(strace, log), *LUDOGEN]
    played = json_of(shell.run(*MATCH, "--address", address, program=program, RAY_AUTH_TOKEN=token))
    assert played["digest"] == api.match(["simple", "random"], games=200).digest
    assert f"htons({address.rpartition(':')[2]})" in log.read_text()
    assert_loopback_only(log)


def test_joining_needs_the_token(shared_ray, shell):
    address = ray.get_runtime_context().gcs_address
    refused = shell.run(*MATCH, RAY_ADDRESS=address, RAY_AUTH_TOKEN="mistyped")
    assert refused.returncode == 2, refused.stderr
    assert address in refused.stderr
    assert "token" in refused.stderr.lower()


def test_a_closed_port_is_named(shell):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        refused = shell.run(*MATCH, "--address", address)
    assert refused.returncode == 2
    assert f"No Ray cluster answers at {address}" in refused.stderr


def test_doctor_counts_only_its_own_cores_and_warns_of_missing_opencl(shell, without_opencl):
    on_one_core = ["taskset", "-c", min(os.sched_getaffinity(0)), *LUDOGEN]
    report = json_of(shell.run("doctor", "--json", program=on_one_core, **without_opencl))
    assert "Nodes: 1. Cores: 1." in [finding["detail"] for finding in report["findings"]]
    (warning,) = [finding for finding in report["findings"] if finding["state"] != "ok"]
    assert (report["ok"], warning["state"]) == (True, "warning")
    assert "pocl-opencl-icd" in warning["detail"]


def test_doctor_finds_all_well(shared_ray, opencl):
    findings = api.doctor()
    assert {finding.state for finding in findings} == {"ok"}
    details = [finding.detail for finding in findings]
    assert {"Nodes: 1. Cores: 3.", f"{opencl.name} matches the CPU."} <= set(details)
    assert any(re.match(rf"Device \d is used: {re.escape(opencl.name)}", one) for one in details)
    speeds = [finding.speed for finding in findings if finding.speed]
    assert {speed.unit for speed in speeds} == {"positions", "games", "examples"}
    assert all(speed.on_device > 0 and speed.on_one_core > 0 for speed in speeds)


def test_doctor_flags_a_node_with_other_versions(monkeypatch):
    monkeypatch.setattr(diagnosis, "_examine_machine", list)
    ours = diagnosis._versions()
    assert diagnosis._examine_node(ours) == []
    for own in (platform.python_version(), version("numba")):
        (finding,) = diagnosis._examine_node(ours.replace(own, "0.1"))
        assert (finding.state, own in finding.detail) == ("warning", True)


def test_rays_workers_keep_the_users_cache_of_nvidia_kernels(shared_ray):
    theirs = ray.get(ray.remote(lambda: dict(os.environ)).remote())
    usual = str(Path.home() / ".nv/ComputeCache")
    assert theirs["HOME"] != str(Path.home())
    assert theirs["CUDA_CACHE_PATH"] == os.environ.get("CUDA_CACHE_PATH", usual)
