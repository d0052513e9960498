"""What may befall a live run. Each drill sees the harm done, and then the run going on."""

from lab.cluster import poll


def kill_worker_node(run):
    victim = run.lab.workers[-1]
    run.await_play_on(victim)
    victim.kill()
    run.advance()
    return victim


def cut_off_and_restart_node(run):
    lab, victim = run.lab, run.lab.workers[-1]
    run.await_play_on(victim)
    victim.cut_off()
    run.advance(5)
    poll(lambda: victim.ip not in lab.observe("nodes"), "Ray has given up on the node")
    run.await_log(f"({victim.ip}) has left")
    victim.reconnect()
    lab.restart(victim)
    run.await_play_on(victim)


def add_node(run, cpus=1):
    with run.amid_a_long_job():
        (added,) = run.lab.add_workers(cpus=cpus)
    run.await_play_on(added)
    if run.device == "opencl":
        run.await_device_on(added)


def kill_actor(run, prefix):
    """Another of its kind must then appear."""
    lab = run.lab
    lab.await_actor(prefix)
    before = {one.process for one in lab.actors(prefix)}
    victim = lab.kill_actor(prefix)
    run.advance()
    poll(lambda: {one.process for one in lab.actors(prefix)} - before, f"{prefix} is replaced")
    run.advance()
    return victim


def kill_coordinator(run):
    kill_actor(run, "coordinator")
    run.await_log("The coordinator was lost")


def kill_gpu_actor(run):
    run.await_device_on(kill_actor(run, "gpu-").machine)


def kill_cluster_and_resume_on_another(run, workers=2):
    """The new head has another address, and the old one's disk."""
    lab, old = run.lab, run.lab.head
    lab.kill_cluster()
    lab.start(workers, name=f"{old.name}-next", disk=old.disk)
    assert run.status()["state"] == "interrupted"
    run.resume()


def fill_disk_and_resume(run):
    run.lab.head.fill_disk()
    poll(lambda: not run.lab.actors("coordinator"), "the coordinator has ended")
    # The driver records the failure only after that.
    poll(lambda: not run.lab.observe("is_driven", run.folder), "the run has ended")
    ended = run.command("status")
    assert ended["state"] == "failed", ended
    assert "full" in ended["error"] or "No space" in ended["error"]
    run.check(ended)
    run.lab.head.free_disk()
    run.resume()
