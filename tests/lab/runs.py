"""A run that the lab's laptop drives, and that must end as if nothing had happened to it."""

import contextlib
import functools
import json
import time

import psutil
from processes import json_of
from tiny_runs import ENDLESS, TINY

from lab.cluster import poll
from ludogen.agents.evolution.registry import DEFAULT_RECIPE
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.settings.evolution import Request, new_recipe

# The default recipe with its whole population, in small rounds and short seasons. It is sized for
# so many cores that a learner's training asks for several.
_POPULATION = {
    "cores": 8,
    "play.positions": 500,
    "learning.rounds": 1,
    "selection.season": 3,
    "strength.games": 0,
    "window.megabytes": 2,
}


def _choice(recipe):
    """The name and the settings of a tiny recipe, or for `None` those of the default one."""
    return (recipe, TINY[recipe]) if recipe else (DEFAULT_RECIPE, _POPULATION)


@functools.cache
def _undisturbed(recipe):
    """The digests so far, and the source of more."""

    def digests(name, settings):
        chosen, _ = new_recipe(Request(None, settings, None, {"recipe": name}))
        workers, generation, digest = LocalWorkers(), None, ""
        while True:
            yield digest
            generation = chosen.advance(generation, workers)
            digest = generation.digest_after(digest)

    return [], digests(*_choice(recipe))


def _signal(processes, act):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            act(process)


class RemoteRun:
    def __init__(self, lab, folder="run", recipe="classic", device="cpu"):
        self.lab, self.folder, self.recipe, self.device = lab, folder, recipe, device

    def words(self):
        limits = ("--out", self.folder, "--generations", ENDLESS)
        name, settings = _choice(self.recipe)
        flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        return ["evolve", *limits, "--recipe", name, *flags, "--device", self.device, "--json"]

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
