"""Nodes that are slow, different or missing, and runs that meet on one cluster."""

import contextlib
import shutil
import threading
import time

import psutil
import pytest
from lab.cluster import DEPLOY, poll
from lab.runs import RemoteRun
from processes import json_of

PAUSE_SECONDS = 5


@pytest.fixture
def other_ludogen(tmp_path):
    """A value for PYTHONPATH."""
    for package in ("games", "agents", "cluster"):
        shutil.copytree(DEPLOY.parent / package, tmp_path / "other/ludogen" / package)
    with (tmp_path / "other/ludogen/cluster/settings/evolution.py").open("a") as source:
        source.write("# A later release.\n")
    return str(tmp_path / "other")


@contextlib.contextmanager
def slowed(machine):
    """Its game actors run for a tenth of a second between pauses."""
    ended = threading.Event()

    def throttle():
        while not ended.wait(0.1):
            actors = machine.processes_named("GameActor")
            for act, seconds in (
                (psutil.Process.suspend, PAUSE_SECONDS),
                (psutil.Process.resume, 0),
            ):
                for actor in actors:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        act(actor)
                ended.wait(seconds)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def test_slow_node_does_not_hold_up_generations(lab):
    run, generations = RemoteRun(lab).start(), 60
    run.await_play_on(*lab.workers)
    with slowed(lab.workers[0]):
        began = time.monotonic()
        run.advance(generations)
        pauses = (time.monotonic() - began) / PAUSE_SECONDS
    # Each generation has jobs for both nodes, so one that waited would last a whole pause.
    assert pauses < generations / 5
    assert run.figures()["late_jobs"] > 0
    run.finish()


def test_node_without_opencl_plays_on_its_cpu(bare_lab):
    lab = bare_lab.start(workers=1)
    (plain,) = lab.add_workers(OCL_ICD_VENDORS="/run/work")
    run = RemoteRun(lab, device="opencl").start()
    run.await_log(f"({plain.ip}): ")
    run.await_play_on(plain)
    run.await_device_on(lab.workers[0])
    run.finish()


def test_other_version_is_refused_by_name(bare_lab, other_ludogen):
    lab = bare_lab.start(workers=1)
    run = RemoteRun(lab).start()
    (stranger,) = lab.add_workers(PYTHONPATH=other_ludogen)
    run.await_log(f"Node {stranger.name} ({stranger.ip}) is refused. It has Ludogen")
    run.advance(5)
    assert not lab.actors("game-", on=stranger)

    refused = lab.laptop.run("status", run.folder, PYTHONPATH=other_ludogen)
    assert (refused.returncode, refused.stderr.count("(build ")) == (2, 2)
    run.finish()


def test_two_runs_and_a_match_share_the_cores(lab):
    first = RemoteRun(lab, "first").start()
    first.await_play_on(*lab.workers)
    second = RemoteRun(lab, "second", "learn").start()
    poll(lambda: first.figures()["workers"] == second.figures()["workers"] == 1, "each has one")
    first.advance(5)
    match = ("match", "simple", "random", "--games", 1000, "--json")
    assert json_of(lab.laptop.run(*match))["games"] == 1000
    first.finish()
    poll(lambda: second.figures()["workers"] == 2, "the second run has both cores")
    second.finish()


def test_waiting_work_asks_the_autoscaler(bare_lab):
    lab = bare_lab.start(workers=0)
    words = ("evolve", "--out", "run", "--generations", 1000, "--device", "cpu", "--detach")
    assert lab.laptop.run(*words).returncode == 0
    poll(lambda: lab.observe("demand") > 0, "a run without cores asks for one")

    lab.add_workers()
    run = RemoteRun(lab)
    run.advance(1)
    poll(lambda: run.figures()["cores_wanted"] and lab.observe("demand"), "it asks for more")
    run.command("stop")
    poll(lambda: lab.observe("demand") == 0, "the request has ended with the run")
