"""Machines, links, processes and disks are lost under a run that a laptop started."""

import collections
import random
import subprocess
import time

import pytest
from lab import drills
from lab.cluster import poll
from lab.runs import RemoteRun
from processes import PATIENCE, is_alive, json_of, wait_until

KILLS, SEED = 50, 7


@pytest.mark.parametrize(
    ("drill", "recipe", "device"),
    [
        (drills.kill_worker_node, "learn", "cpu"),
        (drills.cut_off_and_restart_node, "classic", "cpu"),
        (drills.add_node, "classic", "opencl"),
        (drills.kill_coordinator, "learn", "cpu"),
        (drills.kill_gpu_actor, "learn", "opencl"),
        (drills.kill_cluster_and_resume_on_another, "learn", "cpu"),
        (drills.fill_disk_and_resume, "classic", "cpu"),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_evolution(lab, drill, recipe, device):
    run = RemoteRun(lab, recipe=recipe, device=device).start()
    drill(run)
    run.finish()


def test_every_worker_node_lost_for_a_while(lab):
    run = RemoteRun(lab).start()
    run.await_play_on(*lab.workers)
    for worker in lab.workers:
        worker.kill()
    run.await_log("Waiting for a node")
    drills.add_node(run)
    run.finish()


def test_brain_shard_killed(lab):
    train = ("brain", "train", "--depth", 2, "--round-games", 50, "--seed", 3, "--json")
    words = (*train, "--games", 600, "--out", "brain")
    training = lab.laptop.start(*words, "--shards", 2)
    poll(lambda: lab.actors("brain-") and lab.observe("status", "brain")["games"], "it trains")
    lab.kill_actor("brain-")
    finished = lab.laptop.finish(training)
    assert "was lost" in finished.stderr
    alone = json_of(lab.laptop.run(*words, "--address", "local", "--shards", 1))
    assert json_of(finished)["digest"] == alone["digest"]


def kill_in_a_write(run, chance):
    """strace kills the coordinator as it enters one of its next writes to the database."""
    coordinator = run.lab.await_actor("coordinator").process
    inject = f"inject=pwrite64:signal=KILL:when={chance.randint(2, 40)}"
    command = ["strace", "-f", "-y", "-e", "trace=pwrite64", "-e", inject, "-p", coordinator.pid]
    traced = subprocess.run(map(str, command), capture_output=True, text=True, timeout=PATIENCE)
    assert "run.sqlite" in [line for line in traced.stderr.splitlines() if "pwrite64(" in line][-1]
    wait_until(lambda: not is_alive(coordinator), "the coordinator is dead")


def kill_one(prefix):
    def kill(run, chance):
        chance.choice(poll(lambda: run.lab.actors(prefix), f"{prefix} is alive")).kill()

    return kill


def kill_driver(run, chance):
    for driver in run.lab.actors("driver"):
        driver.kill()
    poll(lambda: run.status()["state"] == "interrupted", "the run is interrupted")
    run.resume()


def reboot_node(run, chance):
    run.lab.restart(chance.choice(run.lab.workers))


VICTIMS = {
    "coordinator in a write": (kill_in_a_write, 14),
    "coordinator": (kill_one("coordinator"), 8),
    "game actor": (kill_one("game-"), 12),
    "GPU actor": (kill_one("gpu-"), 10),
    "driver": (kill_driver, 3),
    "worker node": (reboot_node, 3),
}


def test_kills_at_random_moments(lab):
    chance, run = random.Random(SEED), RemoteRun(lab, device="opencl").start()
    names = [name for name, (_, times) in VICTIMS.items() for _ in range(times)]
    assert len(names) == KILLS
    chance.shuffle(names)
    for number, name in enumerate(names, 1):
        time.sleep(chance.uniform(0, 3))
        print(number, name, run.status(), flush=True)
        VICTIMS[name][0](run, chance)
        # Kills land on recoveries too, but a run gives up after five without any progress.
        if number % 3 == 0:
            run.advance(1)
    stopped = run.finish()
    print(collections.Counter(names), stopped["generation"], stopped["digest"])
