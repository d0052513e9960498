"""The machines that the cluster tests stand on are as separate as those tests assume."""

import json
import sys
from pathlib import Path

import psutil
from lab import Lab
from processes import is_alive, read_until, wait_until

SH, PYTHON = ("sh", "-c"), (sys.executable, "-c")


def test_machines_share_no_disk_and_have_no_way_out(own_network, ip):
    with Lab() as lab:
        other = lab.add_machine("other")
        assert lab.laptop.run("touch a ~/b $TMPDIR/c", program=SH).returncode == 0
        assert other.run("find /run -name '?'", program=SH).stdout == ""
        other.kill()
        lab.laptop.kill()
        lab.laptop.boot()
        assert len(lab.laptop.run("find /run -name '?'", program=SH).stdout.split()) == 3
        routes = json.loads(lab.laptop.run("-json", "route", program=(ip,)).stdout)
        assert [route["dst"] for route in routes] == ["10.77.0.0/24"]


def test_disk_fills_though_it_is_being_written(own_network, ip):
    with Lab() as lab:
        laptop = lab.laptop
        grow = "while head -c 4096 /dev/zero >> ~/growing; do sleep 0.02; done"
        for _ in range(10):
            writer = laptop.start(grow, program=SH, LC_ALL="C")
            wait_until((laptop.home / "growing").exists, "the writer has begun")
            laptop.fill_disk()
            assert "No space" in laptop.finish(writer).stderr
            laptop.free_disk()
            (laptop.home / "growing").unlink()


def test_nothing_outlives_a_killed_lab(own_network, ip, shell):
    script = f"""
import sys, time
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from lab import Lab
lab = Lab()
lab.laptop.run("setsid sleep 1000 >/dev/null 2>&1 &", program={SH})
print("running", file=sys.stderr)
time.sleep(1000)"""
    owner = shell.start(script, program=PYTHON)
    read_until(owner, "running")
    inside = psutil.Process(owner.pid).children(recursive=True)
    wait_until(lambda: "sleep" in [one.name() for one in inside], "the orphan has started")
    owner.kill()
    shell.finish(owner)
    wait_until(lambda: not any(map(is_alive, inside)), "the lab has followed its owner")
