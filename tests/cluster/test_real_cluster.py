"""A laptop drives a head and two workers. benchmarks/drills has the rest, which take longer."""

import local_runs
import pytest
from lab import Lab, drills
from lab.cluster import IMPATIENT
from lab.runs import RemoteRun
from processes import json_of


@pytest.fixture(scope="module")
def lab(own_network, ip):
    with Lab(**IMPATIENT) as lab:
        yield lab.start(workers=2)


def test_wrong_token_and_wrong_port_are_named(lab):
    for variables, cause in [
        ({"RAY_AUTH_TOKEN": "0" * 64}, "token"),
        ({"RAY_ADDRESS": f"ray://{lab.head.ip}:6379"}, "10001"),
    ]:
        refused = lab.laptop.run("runs", **variables)
        assert refused.returncode == 2
        assert cause in refused.stderr


def test_the_default_recipe_outlives_one_loss_after_another(lab, opencl):
    laptop, run = lab.laptop, RemoteRun(lab, "runs/mine", recipe=None, device="opencl").start()
    laptop.kill()
    lost = drills.kill_worker_node(run)
    drills.add_node(run, cpus=2)
    run.await_log(f"({lost.ip}) has left")
    laptop.boot()
    drills.fill_disk_and_resume(run)
    stopped = run.finish()

    assert run.command("fetch", "copy")["digest"] == stopped["digest"]
    assert not (laptop.folder / "runs").exists()
    # One player is only on the head, and the other only on the laptop.
    players = (f"{path}:depth=1" for path in (run.folder, "copy/champion.json"))
    match = laptop.run("match", *players, "--games", 20, "--json")
    assert json_of(match)["games"] == 20


def test_local_address_overrides_the_variable(tmp_path, monkeypatch):
    local_runs.evolve(tmp_path, generations=1)
    monkeypatch.setenv("RAY_ADDRESS", "no address at all")
    assert local_runs.resume(tmp_path, generations=2, address="local").generation == 2
