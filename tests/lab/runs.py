"""A run that the lab's laptop drives, and that must end as if nothing had happened to it."""

import contextlib
import functools
import time

import psutil
from processes import json_of
from tiny_runs import ENDLESS, local_digests, tiny_flags

from lab.cluster import poll


@functools.cache
def _undisturbed(recipe):
    """The digests so far, and the source of more."""
    return [], local_digests(recipe)


def _signal(processes, act):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            act(process)


class RemoteRun:
    def __init__(self, lab, folder="run", recipe="classic", device="cpu"):
        self.lab, self.folder, self.recipe, self.device = lab, folder, recipe, device

    def words(self):
        limits = ("--out", self.folder, "--generations", ENDLESS)
        return ["evolve", *limits, *tiny_flags(self.recipe), "--device", self.device, "--json"]

    def start(self):
        json_of(self.lab.laptop.run(*self.words(), "--detach"))
        self.advance()
        return self

    def command(self, name, *more):
        return json_of(self.lab.laptop.run(name, self.folder, *more, "--json"))

    def resume(self):
        self.command("resume", "--device", self.device, "--detach")
        self.advance()

    def status(self):
        return self.lab.observe("status", self.folder)

    def figures(self):
        return poll(lambda: self.lab.observe("figures", self.folder), "the run has figures")

    def advance(self, generations=2):
        """Wait until the run has played some more."""

        def reached():
            status = self.status()
            assert status["state"] == "running", status
            return status["generation"]

        goal = reached() + generations
        poll(lambda: reached() >= goal, f"{self.folder} has {goal} generations")

    @contextlib.contextmanager
    def amid_a_long_job(self):
        """The game actors stand still, where they would take every core from a slow step."""
        actors = [one.process for one in self.lab.actors("game-")]
        try:
            _signal(actors, psutil.Process.suspend)
            yield
        finally:
            _signal(actors, psutil.Process.resume)

    def await_log(self, text):
        log = self.lab.head.home / self.folder / "run.log"
        poll(lambda: log.exists() and text in log.read_text(), f"the log says {text!r}")

    def await_play_on(self, *machines):
        """An actor is alive seconds before it has loaded its kernels and is given jobs."""
        for machine in machines:
            self.lab.await_actor("game-", on=machine)
        self._await_figure("workers", machines, time.time())
        self.advance()

    def await_device_on(self, machine):
        """Wait for a launch by the machine's GPU actor, later than this call."""
        self._await_figure("batch_size", [machine], time.time() + 4)

    def _await_figure(self, name, machines, since):
        def is_shown():
            figures = self.figures()
            nodes = " ".join(node["name"] for node in figures["nodes"] if node[name])
            return figures["time"] > since and all(f"({one.ip})" in nodes for one in machines)

        poll(is_shown, f"the figures give {name} for {[one.name for one in machines]}")

    def finish(self):
        self.advance()
        with self.amid_a_long_job():
            stopping = self.lab.laptop.start("stop", self.folder, "--json")
            poll(
                lambda: self.lab.observe("must_stop", self.folder) or stopping.poll() is not None,
                "the run is asked to stop",
            )
        stopped = json_of(self.lab.laptop.finish(stopping))
        assert stopped["state"] == "stopped"
        self.check(stopped)
        return stopped

    def check(self, status):
        """The digest must be that of the same run, played undisturbed in this process."""
        assert status["generation"] > 0
        known, more = _undisturbed(self.recipe)
        while len(known) <= status["generation"]:
            known.append(next(more))
        assert status["digest"] == known[status["generation"]]
