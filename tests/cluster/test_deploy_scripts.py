"""What the scripts in deploy/ ask of Ray, and what the Slurm job does with its run.

Small programs stand in for Ray here. benchmarks/drills runs the scripts with the real tools.
"""

import os
import re
import resource
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml
from processes import PATIENCE

from ludogen.cluster.session.capacity import Capacity

DEPLOY = Path(__file__).parents[2] / "deploy"
OPEN_FILES = min(65536, resource.getrlimit(resource.RLIMIT_NOFILE)[1])


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "ludogen"
    shutil.copytree(DEPLOY, folder / "deploy")
    (folder / ".venv/bin").mkdir(parents=True)
    return folder


def stand_in(checkout, name, script):
    program = checkout / ".venv/bin" / name
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


def bash(checkout, script, **variables):
    path = f"{checkout}/.venv/bin:{sysconfig.get_path('scripts')}:/usr/bin:/bin"
    environment = {**os.environ, "HOME": str(checkout.parent), "PATH": path, **variables}
    command = ["bash", "-c", script]
    return subprocess.run(
        command, cwd=checkout, env=environment, capture_output=True, text=True, timeout=PATIENCE
    )


def launcher_command(role):
    config = yaml.safe_load((DEPLOY / "launcher/ssh.yaml").read_text())
    return config[f"{role}_start_ray_commands"][-1]


@pytest.mark.parametrize(
    ("command", "spare"),
    [
        (launcher_command("head"), 1),
        (launcher_command("worker"), 0),
        ("deploy/node.sh --foreground head", 1),
        ("deploy/node.sh --foreground worker head", 0),
    ],
    ids=["ssh head", "ssh worker", "node.sh head", "node.sh worker"],
)
def test_a_node_gets_its_cores_and_enough_open_files(checkout, command, spare):
    # It ends its caller, since node.sh would start it again.
    stand_in(checkout, "ray", 'echo "$* files=$(ulimit -Sn)"; kill $PPID')
    variables = {"OMP_NUM_THREADS": "1", "RAY_AUTH_TOKEN": "secret"}
    started = bash(checkout, f"ulimit -Sn 1024; {command}; true", **variables)
    cores = Capacity.here().actors - spare
    assert re.findall(r"--num-cpus=(\S+)", started.stdout) == [str(cores)], started.stderr
    assert f"files={OPEN_FILES}\n" in started.stdout


def slurm_job(checkout, fetch, temp):
    stand_in(checkout, "ray", "")
    stand_in(checkout, "node.sh", 'echo "sockets in $RAY_TMPDIR"')
    stand_in(
        checkout, "evolve-or-resume.sh", 'mkdir "$1"; echo evolved >"$1/run.sqlite"; echo "$1"'
    )
    stand_in(checkout, "ludogen", fetch)
    slurm = {"SLURMD_NODENAME": "node1", "SLURM_JOB_NUM_NODES": "1"}
    places = {"TMPDIR": str(temp), "SLURM_TMPDIR": "", "RAY_TMPDIR": ""}
    job = bash(checkout, "bash deploy/slurm/evolve.sbatch kept", **slurm, **places)
    return job, Path(job.stdout.splitlines()[1])


def test_slurm_job_passes_over_a_temporary_folder_that_is_no_local_disk(checkout):
    share = checkout / ("far" * 40)
    share.mkdir()
    stand_in(checkout, "stat", 'case "$*" in *farfar*) echo nfs ;; *) echo xfs ;; esac')
    job, live = slurm_job(checkout, 'cp -R "$2" "$3"', temp=share)
    assert job.returncode == 0, job.stderr
    assert job.stdout.startswith("sockets in /tmp\n")
    assert (live.parents[1], live.parent.exists()) == (Path("/tmp"), False)
    assert (checkout / "kept/run.sqlite").read_text() == "evolved\n"


def test_slurm_job_keeps_a_run_that_it_could_not_save(checkout, tmp_path):
    stand_in(checkout, "stat", "echo xfs")
    job, live = slurm_job(checkout, "exit 1", temp=tmp_path)
    assert job.returncode == 1
    assert f"It is in node1:{live}." in job.stderr
    assert (live.parents[1], (live / "run.sqlite").read_text()) == (tmp_path, "evolved\n")
