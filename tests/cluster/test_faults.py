"""Processes are really killed, and the run comes out the same or says why it cannot."""

import os
import signal

import pytest
from live_actors import actors, assert_stayed_on_opencl, gpu_counts
from processes import kill, read_until, wait_until
from tiny_runs import ENDLESS, evolve_through, local_digest, tiny, tiny_flags

from ludogen.agents.workers import Work
from ludogen.cluster import api
from ludogen.cluster.experiments.evolution import EvolutionExperiment


def survive_killing(prefix, folder, recipe, check=lambda: None, **placement):
    """Kill an actor midway, see that another process has taken its place, and return the notes."""
    before, notes = [], []

    def kill_one():
        before.extend(actor["Pid"] for actor in actors(prefix))
        kill(before[0])

    def check_replaced():
        def newcomers():
            return {actor["Pid"] for actor in actors(prefix)} - set(before)

        assert len(wait_until(newcomers, "the actor is replaced")) == 1
        check()

    run = evolve_through(
        folder, recipe, kill_one, check_replaced, on_note=notes.append, **placement
    )
    assert run.digest == local_digest(recipe, run.generation)
    assert [one.generation for one in api.history(folder)] == list(range(1, run.generation + 1))
    return notes


def test_game_actor_killed(shared_ray, each_recipe, tmp_path):
    notes = survive_killing("game-", tmp_path, each_recipe, workers=2, device="cpu")
    assert any("game actor was lost" in note for note in notes)


def test_gpu_actor_killed(shared_ray, opencl, each_recipe, tmp_path):
    def check_successor_works():
        assert gpu_counts()["positions"] > 0

    placement = {"workers": 2, "device": "opencl"}
    notes = survive_killing("gpu-", tmp_path, each_recipe, check_successor_works, **placement)
    assert_stayed_on_opencl(notes)


def test_coordinator_killed(shared_ray, each_recipe, tmp_path):
    notes = survive_killing("coordinator", tmp_path, each_recipe, workers=1, device="cpu")
    assert any("coordinator was lost" in note for note in notes)


def test_command_killed_outright_and_resumed(shared_ray, each_recipe, shell):
    limits = ("--generations", ENDLESS, "--workers", 1, "--device", "cpu")
    command = shell.start("evolve", "--out", "run", *limits, *tiny_flags(each_recipe))
    read_until(command, "generation   2")
    command.kill()
    assert shell.finish(command).returncode == -signal.SIGKILL
    wait_until(lambda: not shell.leftovers(), "Ray and its folder have followed the command")

    killed = api.status(shell.folder / "run")
    assert killed.state == "interrupted"
    total = killed.generation + 2
    run = api.resume(killed.folder, generations=total, workers=1, device="cpu")
    assert (run.state, run.digest) == ("finished", local_digest(each_recipe, total))


def fail_with(run, cause, folder, monkeypatch):
    """Evolve, with `run` in the place of the generations."""

    class Doomed(EvolutionExperiment):
        def warm_up(self):
            pass

        def run(self, workers, on_progress):
            run(workers)

    monkeypatch.setattr("ludogen.cluster.api.runs.EvolutionExperiment", Doomed)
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
