"""Machines made of Linux namespaces, on a network that has no way out.

Each has its own processes, address, host name and disk. The disks are memory inside an outer
namespace, which ends when the pipe from this process closes: nothing outlives even a SIGKILL.
"""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import psutil
from processes import LUDOGEN, Shell, wait_until

# Every machine sees its own disk here, and no other.
HOME, WORK, TEMP = "/run/home", "/run/work", "/run/tmp"
_SUBNET = "10.77.0"
_PATH = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
_LISTENING = "0A"
_IS_ROOT = os.geteuid() == 0
_UNSHARE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", "--mount"]

_OUTER = """
mount -t tmpfs lab /run
ip link set lo up
ip link add name switch type bridge
ip link set switch up
"""
_BOOT = """
mount --rbind "/run/$1" /run
mount -t tmpfs shm /dev/shm
hostname "$2"
mount --bind /run/hosts /etc/hosts
[ ! -e /etc/resolv.conf ] || mount --bind /dev/null /etc/resolv.conf
ip link set lo up
"""


class _Namespace:
    """Lasts as long as its first process: a shell that reaps orphans until its input ends."""

    def __init__(self, unshare, setup, *arguments):
        script = f"{setup}\necho ready\ncat\nexit"
        self._starter = subprocess.Popen(
            [*unshare, "sh", "-ec", script, "sh", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": _PATH},
            cwd="/",
            start_new_session=True,
        )
        assert self._starter.stdout.readline() == b"ready\n", "The namespace was not set up"
        started = psutil.Process(self._starter.pid).children(recursive=True)
        self.first = next(one for one in started if one.name() == "sh")
        self.root = Path(f"/proc/{self.first.pid}/root")

    def entered(self, *kinds):
        """The words that run a command inside."""
        user = [] if _IS_ROOT else ["--user", "--preserve-credentials"]
        return [shutil.which("nsenter", path=_PATH), f"--target={self.first.pid}", *user, *kinds]

    def script(self, text, *kinds):
        subprocess.run([*self.entered(*kinds), "sh", "-ec", text], env={"PATH": _PATH}, check=True)

    def end(self):
        """The kernel kills every process inside."""
        self._starter.communicate()


class Network:
    """The switch, and the disks, which outlast their machines."""

    def __init__(self):
        self.outer = _Namespace([*_UNSHARE, *([] if _IS_ROOT else ["--map-root-user"])], _OUTER)
        self.addresses = {}
        self._cables = 0

    def address_for(self, name):
        return self.addresses.setdefault(name, f"{_SUBNET}.{10 + len(self.addresses)}")

    def disk(self, name):
        """The disk as this process reaches it. SQLite cannot open such a path."""
        folder = self.outer.root / "run" / name
        if not folder.exists():
            for part in (HOME, WORK, TEMP):
                (folder / Path(part).name).mkdir(parents=True)
            self.outer.script(f"mount -t tmpfs home /run/{name}/home", "--mount")
        return folder

    def plug_in(self, inner, ip):
        """Returns the name of the cable's end at the switch."""
        self._cables += 1
        cable = f"cable{self._cables}"
        # A machine that boots again keeps its hardware address, which its neighbours remember.
        hardware = f"02:00:00:00:00:{int(ip.rpartition('.')[2]):02x}"
        peer = f"peer name eth0 address {hardware} netns {inner.first.pid}"
        self.ip(f"link add name {cable} type veth {peer}")
        self.ip(f"link set {cable} master switch up")
        inner.script(f"ip address add {ip}/24 dev eth0; ip link set eth0 up", "--net")
        return cable

    def ip(self, words):
        self.outer.script(f"ip {words}", "--net")

    def close(self):
        self.outer.end()


class Machine(Shell):
    """`run` and `start` are the shell's. `home`, `folder` and `temp` reach its disk from here."""

    def __init__(self, network, name, environment, disk=None):
        self.name, self.ip = name, network.address_for(name)
        self.disk, self._network, self._inner = disk or name, network, None
        root = network.disk(self.disk)
        self.home, self.folder, self.temp = (root / Path(one).name for one in (HOME, WORK, TEMP))
        self.environment = environment | {"HOME": HOME, "TMPDIR": TEMP, "PWD": WORK}
        self.boot()

    @property
    def is_on(self):
        return self._inner is not None

    def boot(self):
        hosts = {"localhost": "127.0.0.1", **self._network.addresses}
        lines = [f"{ip} {name}\n" for name, ip in hosts.items()]
        self.home.with_name("hosts").write_text("".join(lines))
        unshare = [*self._network.outer.entered("--pid", "--net", "--mount"), *_UNSHARE, "--uts"]
        self._inner = _Namespace(unshare, _BOOT, self.disk, self.name)
        self._cable = self._network.plug_in(self._inner, self.ip)

    def kill(self):
        """A power cut: no packet tells the others, and the disk stays."""
        if self.is_on:
            self._network.ip(f"link delete {self._cable}")
            self._inner.end()
            self._inner = None

    def cut_off(self):
        """Packets vanish both ways, while the machine sees nothing wrong with its link."""
        self._network.ip(f"link set {self._cable} nomaster")

    def reconnect(self):
        self._network.ip(f"link set {self._cable} master switch")

    def fill_disk(self):
        """Leave no room in the home folder, even while something writes there."""

        def has_shrunk():
            # The kernel compares and shrinks in one step. If the files have grown since they were
            # measured it refuses, and nothing has changed.
            with contextlib.suppress(subprocess.CalledProcessError):
                self._resize_home(max(4096, shutil.disk_usage(self.home).used))
                return True

        wait_until(has_shrunk, f"the disk of {self.name} is full")

    def free_disk(self):
        self._resize_home("50%")

    def _resize_home(self, size):
        self._network.outer.script(f"mount -o remount,size={size} /run/{self.disk}/home", "--mount")

    def entered(self):
        """The words that run a command on this machine, in its working folder."""
        inside = self._inner.entered("--pid", "--net", "--mount", "--uts")
        return [*inside, "env", f"--chdir={WORK}"]

    def start(self, *words, program=LUDOGEN, stdin=subprocess.DEVNULL, **variables):
        """The process is a wrapper of the command: signal both, with `os.killpg`."""
        return subprocess.Popen(
            [str(word) for word in (*self.entered(), *program, *words)],
            env=self.environment | variables,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def script(self, text):
        """What a shell script prints. It must succeed."""
        finished = self.run(text, program=("sh", "-ec"))
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    def is_listening(self, port):
        tables = Path(f"/proc/{self._inner.first.pid}/net").glob("tcp*")
        rows = [line.split() for table in tables for line in table.read_text().splitlines()]
        return any(row[1].endswith(f":{port:04X}") and row[3] == _LISTENING for row in rows)

    def processes(self):
        return list(self.numbered_processes().values())

    def processes_named(self, part):
        """Any process may end between being listed and being asked its name."""
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [process] if part in process.name() else []
        return found

    def numbered_processes(self):
        """By the numbers that they have on this machine."""
        theirs = self._inner.root.joinpath("proc/1/ns/pid").readlink()
        found = {}
        for process in psutil.process_iter():
            try:
                if Path(f"/proc/{process.pid}/ns/pid").readlink() == theirs:
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    found[int(status.partition("NSpid:")[2].splitlines()[0].split()[-1])] = process
            except OSError:
                continue
        return found
