"""A real Ray cluster on one computer: a head, workers, and a laptop that is no node."""

import contextlib
import json
import os
import secrets
import selectors
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from processes import PATIENCE, is_alive, wait_until

from lab.machines import HOME, TEMP, Machine, Network
from ludogen.games.core.jit_cache import CACHE_VARIABLE, cache_root

DEPLOY = Path(__file__).parents[2] / "deploy"
RAY = (sys.executable, "-m", "ray.scripts.scripts")
TOKEN = ".ray/auth_token"
_OBSERVER = Path(__file__).with_name("observer.py")
_STARTUP = Path(__file__).with_name("startup")
_CLIENT_PORT = 10001
_QUIET_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_TOKEN_PATH": f"{HOME}/{TOKEN}",
    "RAY_TMPDIR": TEMP,
}
_NODE = {"RAY_worker_niceness": "0"}
_AS_DEPLOYED = ("sh", "-c", '. "$0"; exec "$@"', DEPLOY / "environment.sh")
SMALL_STORE = "--object-store-memory=200000000"
IMPATIENT = {"RAY_health_check_period_ms": "500", "RAY_health_check_timeout_ms": "2000"}
"""With these Ray gives up a node after five missed checks in 12 s, rather than in a minute."""


def poll(condition, what):
    """Like `wait_until`, for a question that costs the cluster something."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting until {what}"
        time.sleep(0.2)
    return result


@dataclass(frozen=True)
class Actor:
    name: str
    kind: str
    """The name of its class."""
    machine: Machine
    process: psutil.Process

    def kill(self):
        """It may have just ended by itself, as those of a lost coordinator do."""
        with contextlib.suppress(psutil.NoSuchProcess):
            self.process.kill()
        wait_until(lambda: not is_alive(self.process), f"{self.name} is dead")


class Lab:
    """Machines share only the installation and the caches of compiled kernels.

    `variables` go to every node. Commands on the laptop find the head by `RAY_ADDRESS`.
    """

    def __init__(self, **variables):
        self._network = Network()
        self._token, self._variables, self._observer = secrets.token_hex(32), variables, None
        self.machines, self.head = {}, None
        self._network.address_for("head")
        self.laptop = self.add_machine("laptop")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for machine in self.machines.values():
            machine.kill()
        self._stop_observer()
        self._network.close()

    def start(self, workers=2, **head_options):
        self.start_head(**head_options)
        self.add_workers(workers)
        return self

    @property
    def address(self):
        return f"ray://{self.head.ip}:{_CLIENT_PORT}"

    @property
    def workers(self):
        """Those that are on."""
        return [one for one in self.machines.values() if one.name[:6] == "worker" and one.is_on]

    def add_machine(self, name, disk=None, **variables):
        """One with Ludogen and the token, and nothing running."""
        inherited = {key: value for key, value in os.environ.items() if key[:4] != "RAY_"}
        paths = filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")])
        quick = {
            "PYTHONPATH": os.pathsep.join(paths),
            "OPENBLAS_NUM_THREADS": "1",
            CACHE_VARIABLE: str(cache_root()),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        }
        machine = Machine(self._network, name, inherited | quick | _QUIET_RAY | variables, disk)
        # Only this file stops Ray's probe for a cloud.
        (machine.home / "ray_bootstrap_config.yaml").write_text("{}")
        (machine.home / TOKEN).parent.mkdir(exist_ok=True)
        (machine.home / TOKEN).write_text(self._token)
        (machine.home / TOKEN).chmod(0o600)
        self.machines[name] = machine
        return machine

    def start_head(self, name="head", disk=None, cpus=0, dashboard=False):
        """`disk` names an earlier machine, whose disk this one takes over."""
        head = self.add_machine(name, disk, **_NODE | self._variables)
        options = ["--head", "--port=6379", f"--ray-client-server-port={_CLIENT_PORT}"]
        options += ["--disable-usage-stats", f"--include-dashboard={dashboard}"]
        _await_start(head, self._start_ray(head, cpus, *options, "--dashboard-host=0.0.0.0"))
        # `ray start` does not wait for this one of its servers.
        wait_until(lambda: head.is_listening(_CLIENT_PORT), "the head serves clients")
        self.use_head(head)
        return head

    def use_head(self, head):
        self._stop_observer()
        self.head = head
        self.laptop.environment["RAY_ADDRESS"] = self.address

    def add_workers(self, count=1, cpus=1, **variables):
        taken = sum(name.startswith("worker") for name in self.machines)
        names = [f"worker{taken + 1 + index}" for index in range(count)]
        added = [self.add_machine(name, **_NODE | self._variables | variables) for name in names]
        self._join(added, cpus)
        return added

    def restart(self, worker, cpus=1):
        worker.kill()
        worker.boot()
        self._join([worker], cpus)

    def kill_cluster(self):
        for machine in (self.head, *self.workers):
            machine.kill()
        self._stop_observer()

    def save_logs(self, folder):
        """The disks end with the lab."""
        for name, machine in self.machines.items():
            patterns = ("tmp/ray/session_2*/logs/*.*", "*/*/run.log", "work/*.out", "home/**/*.log")
            for log in (one for each in patterns for one in machine.home.parent.glob(each)):
                copy = folder / name / log.relative_to(machine.home.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(OSError):
                    shutil.copyfile(log, copy)

    def _join(self, workers, cpus):
        address = f"--address={self.head.ip}:6379"
        for worker, starting in [(one, self._start_ray(one, cpus, address)) for one in workers]:
            _await_start(worker, starting)

    def _start_ray(self, machine, cpus, *options):
        own = (f"--node-ip-address={machine.ip}", f"--num-cpus={cpus}", SMALL_STORE)
        # Ludogen never asks for its workers' output, so no process need forward it.
        own += ("--include-log-monitor=false",)
        return machine.start("start", *own, *options, program=(*_AS_DEPLOYED, *RAY))

    def observe(self, *question):
        """The answer of a function in `observer.py`."""
        if self._observer is None:
            self._observer = self.head.start(
                _OBSERVER, program=(sys.executable, "-P"), stdin=subprocess.PIPE
            )
        print(json.dumps(question), file=self._observer.stdin, flush=True)
        answers, log = self._observer.stdout, self.head.folder / "observer.out"
        with selectors.DefaultSelector() as selector:
            selector.register(answers, selectors.EVENT_READ)
            assert selector.select(PATIENCE), f"The observer gave no answer to {question}"
        answer = answers.readline()
        assert answer, self._observer.stderr.read() or log.read_text()
        return json.loads(answer)

    def _stop_observer(self):
        if self._observer:
            self._observer.communicate()
            self._observer = None

    def actors(self, prefix="", on=None):
        """The live ones whose names start so."""
        records = [one for one in self.observe("actors") if one["name"].startswith(prefix)]
        hosts = {one["ip"] for one in records}
        found = []
        for machine in [on] if on else filter(lambda one: one.is_on, self.machines.values()):
            processes = machine.numbered_processes() if machine.ip in hosts else {}
            found += [
                Actor(one["name"], one["kind"], machine, processes[one["pid"]])
                for one in records
                if one["ip"] == machine.ip and one["pid"] in processes
            ]
        return sorted((one for one in found if is_alive(one.process)), key=lambda one: one.name)

    def await_actor(self, prefix, on=None):
        return poll(lambda: self.actors(prefix, on), f"an actor {prefix}... is alive")[0]

    def kill_actor(self, prefix):
        actor = self.await_actor(prefix)
        actor.kill()
        return actor


def _await_start(machine, starting):
    finished = machine.finish(starting)
    assert finished.returncode == 0, finished.stdout + finished.stderr
