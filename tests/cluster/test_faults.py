"""Processes are really killed, and the run comes out the same or says why it cannot."""

import os
import signal
import threading

import local_runs
import pytest
from live_actors import actors, assert_stayed_on_opencl, gpu_counts
from processes import kill, read_until, wait_until
from tiny_runs import ENDLESS, assert_like_straight, tiny, tiny_flags

from ludogen.agents.workers import Work
from ludogen.cluster import api
from ludogen.cluster.experiments.evolution import EvolutionExperiment


def evolve_through(folder, recipe, steps, **arguments):
    """Take `steps` in a live run, which goes on for some generations at each `yield`. Stop it."""
    stopper, due = threading.Thread(target=api.stop, args=(folder,), daemon=True), 2

    def on_generation(report):
        nonlocal due
        if report.generation != due:
            return
        if next(steps, "over") == "over":
            stopper.start()
        else:
            # The run may be far ahead of this callback.
            due = api.status(folder).generation + 3

    run = api.evolve(
        out=folder, generations=ENDLESS, on_generation=on_generation, **tiny(recipe), **arguments
    )
    stopper.join()
    assert run.state == "stopped"
    return run


def killing(prefix):
    """Kill an actor, and see that one other process takes its place."""
    before = [actor["Pid"] for actor in actors(prefix)]
    kill(before[0])
    yield
    newcomers = wait_until(
        lambda: {actor["Pid"] for actor in actors(prefix)} - set(before), f"{prefix} is replaced"
    )
    assert len(newcomers) == 1


def count_actors():
    return len(actors("game-")), len(actors("gpu-"))


def test_a_run_outlives_each_kind_of_actor_and_resumes_on_other_workers(
    shared_ray, opencl, tmp_path
):
    folder, notes, seen = tmp_path / "run", [], []

    def steps():
        assert count_actors() == (2, 1)
        for prefix in ("gpu-", "coordinator", "game-"):
            assert gpu_counts()["positions"] > 0
            yield from killing(prefix)

    placement = {"workers": 2, "device": "opencl"}
    stopped = evolve_through(folder, "learn", steps(), on_note=notes.append, **placement)
    assert_stayed_on_opencl(notes)
    for lost in ("game actor", "coordinator"):
        assert any(f"{lost} was lost" in note for note in notes)

    total = stopped.generation + 3
    resumed = api.resume(folder, generations=total, workers=1, on_generation=seen.append)
    assert [report.generation for report in seen] == [total - 2, total - 1, total]
    assert_like_straight(resumed, "learn", tmp_path / "straight")


def test_command_killed_outright_and_resumed(shell):
    limits = ("--generations", ENDLESS, "--workers", 1, "--device", "cpu")
    command = shell.start("evolve", "--out", "run", *limits, *tiny_flags())
    read_until(command, "generation   2")
    command.kill()
    assert shell.finish(command).returncode == -signal.SIGKILL
    wait_until(lambda: not shell.leftovers(), "Ray and its folder have followed the command")

    killed = api.status(shell.folder / "run")
    assert killed.state == "interrupted"
    run = local_runs.resume(killed.folder, generations=killed.generation + 2)
    assert_like_straight(run, "classic", shell.folder / "straight")


def fail_with(run, cause, folder, monkeypatch):
    """Evolve, with `run` in the place of the generations."""

    class Doomed(EvolutionExperiment):
        def warm_up(self):
            pass

        def run(self, workers, on_progress):
            run(workers)

    monkeypatch.setattr("ludogen.cluster.api.evolution.EvolutionExperiment", Doomed)
    with pytest.raises(api.LudogenError, match=cause) as caught:
        api.evolve(out=folder, generations=1, workers=1, device="cpu", **tiny())
    status = api.status(folder)
    assert (status.state, status.error) == ("failed", str(caught.value))


def test_job_that_always_kills_its_actor(shared_ray, tmp_path, monkeypatch):
    def run(workers):
        list(workers.map(Work("fatal", range(1), lambda units: lambda evaluator: os._exit(1))))

    fail_with(run, "5 game actors died on the same job", tmp_path, monkeypatch)


def test_coordinator_that_always_dies(shared_ray, tmp_path, monkeypatch):
    class FatalOnArrival:
        def __reduce__(self):
            return os._exit, (1,)

    fail_with(FatalOnArrival(), "5 coordinators died", tmp_path, monkeypatch)
