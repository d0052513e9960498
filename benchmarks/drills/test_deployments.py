"""The files in deploy/, run by their real tools, on machines that have Ludogen installed."""

import os
import re
import shutil
import sys

import pytest
import yaml
from lab.cluster import DEPLOY, RAY, SMALL_STORE, poll
from lab.machines import HOME, TEMP
from lab.runs import RemoteRun
from processes import json_of
from tiny_runs import ENDLESS, tiny_flags

NODE = (DEPLOY / "node.sh",)
PATH = os.pathsep.join([f"{sys.prefix}/bin", *os.get_exec_path(), "/usr/sbin"])
TWO_CORES = sorted(os.sched_getaffinity(0))[:2]


def need(*programs):
    if missing := [name for name in programs if not shutil.which(name, path=PATH)]:
        pytest.skip(f"needs {' and '.join(missing)}")


def succeeds(finished):
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def add_servers(lab, *names):
    """Machines on which root can log in, and on which tools may take /tmp for their own."""
    machines = [lab.add_machine(name, PATH=PATH) for name in names]
    for machine in (lab.laptop, *machines):
        machine.kill()
        machine.boot()
        machine.script(f"""
            sed 's#:/root:#:{HOME}:#' /etc/passwd > /run/passwd
            mount --bind /run/passwd /etc/passwd
            mount --bind {TEMP} /tmp""")
    return machines


def dashboard_status(head, **headers):
    ask = f"requests.get('http://127.0.0.1:8265/api/jobs/', headers={headers})"
    script = f"import requests; print({ask}.status_code)"
    return int(succeeds(head.run(script, program=(sys.executable, "-c"))))


def await_nodes(lab, count):
    poll(lambda: len(lab.observe("nodes")) == count, f"the cluster has {count} nodes")


def test_node_script_brings_back_a_node_that_was_cut_off(bare_lab):
    lab = bare_lab
    head, worker = add_servers(lab, "head", "worker1")
    for machine, role, cpus in ((head, ["head"], 0), (worker, ["worker", head.ip], 1)):
        options = (f"--node-ip-address={machine.ip}", f"--num-cpus={cpus}", SMALL_STORE)
        succeeds(machine.run(*role, *options, program=NODE))
    assert "already runs" in worker.run("worker", head.ip, program=NODE).stderr
    lab.use_head(head)
    token = (head.home / ".ray/auth_token").read_text()
    assert dashboard_status(head) == 401
    assert dashboard_status(head, Authorization=f"Bearer {token}") == 200

    run = RemoteRun(lab).start()
    worker.cut_off()
    await_nodes(lab, 1)
    worker.reconnect()
    await_nodes(lab, 2)
    run.await_play_on(worker)
    run.finish()

    for machine in (worker, head):
        succeeds(machine.run("stop", program=NODE))
        poll(lambda on=machine: not on.processes_named("raylet"), "Ray ends")


def start_sshd(machine, key):
    (machine.home / ".ssh").mkdir()
    (machine.home / ".ssh/authorized_keys").write_text(key)
    passed_on = re.compile("RAY_(USAGE|ENABLE|TMP).*|PYTHONPATH|LUDOGEN_CACHE_DIR|XDG_CACHE_HOME")
    variables = [f"{k}={v}" for k, v in machine.environment.items() if passed_on.fullmatch(k)]
    (machine.folder / "sshd_config").write_text(
        f"HostKey {HOME}/host_key\nStrictModes no\nSetEnv {' '.join(variables)}\n"
    )
    machine.script(f"""
        mkdir /run/sshd
        ssh-keygen -q -t ed25519 -N '' -f ~/host_key
        taskset -c {",".join(map(str, TWO_CORES))} "$(command -v sshd)" -f "$PWD/sshd_config" """)


def test_launcher_over_ssh(bare_lab):
    need("sshd", "rsync")
    lab, laptop = bare_lab, bare_lab.laptop
    head, *workers = add_servers(lab, "head", "worker1", "worker2")
    key = laptop.script("ssh-keygen -q -t ed25519 -N '' -f ~/key; cat ~/key.pub")
    for machine in (head, *workers):
        start_sshd(machine, key)
        (machine.home / ".ray/auth_token").unlink()

    config = yaml.safe_load((DEPLOY / "launcher/ssh.yaml").read_text())
    config["provider"] |= {"head_ip": head.ip, "worker_ips": [one.ip for one in workers]}
    config["auth"] = {"ssh_user": "root", "ssh_private_key": "~/key"}
    # These machines reach no package index.
    config["setup_commands"][0] = f"ln -sfn {sys.prefix} ~/ludogen/.venv"
    for commands in (config["head_start_ray_commands"], config["worker_start_ray_commands"]):
        commands[-1] += f" --node-ip-address=$(hostname -i) {SMALL_STORE}"
    (laptop.home / "ssh.yaml").write_text(yaml.safe_dump(config))

    def launcher(verb):
        in_checkout = ("env", f"--chdir={DEPLOY.parent}", *RAY)
        succeeds(laptop.run(verb, "--yes", f"{HOME}/ssh.yaml", program=in_checkout))

    launcher("up")
    lab.use_head(head)
    await_nodes(lab, 3)
    assert lab.observe("cores") == 3 * len(TWO_CORES) - 1
    run = RemoteRun(lab).start()
    run.await_play_on(*workers)

    workers[0].cut_off()
    await_nodes(lab, 2)
    workers[0].reconnect()
    await_nodes(lab, 3)
    run.await_play_on(*workers)
    run.finish()
    launcher("down")


SLURM = """
ClusterName=lab
SlurmctldHost=head
AuthType=auth/munge
ProctrackType=proctrack/linuxproc
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm/spool
SlurmdParameters=config_overrides
MpiDefault=none
NodeName=head,worker1 CPUs=2 RealMemory=4000
PartitionName=all Nodes=ALL Default=YES
"""


def test_slurm_job_stopped_for_time_and_submitted_again(bare_lab):
    need("munged", "slurmctld", "slurmd", "sbatch")
    head, worker = add_servers(bare_lab, "head", "worker1")
    key = os.urandom(64)
    for machine in (head, worker):
        machine.environment["SLURM_CONF"] = f"{HOME}/slurm.conf"
        (machine.home / "slurm.conf").write_text(SLURM)
        (machine.home / "munge.key").write_bytes(key)
        machine.script(f"""
            ln -s {DEPLOY} deploy
            mkdir -p /run/munge /run/slurm/spool
            munged --force --key-file ~/munge.key --log-file ~/munge.log --seed-file ~/munge.seed
            {"slurmctld" if machine is head else ""}
            slurmd""")

    def saved():
        finished = head.run("status", "kept", "--json")
        return json_of(finished) if finished.returncode == 0 else {"generation": 0}

    generations = 0
    for job in (1, 2):
        words = ("--nodes=2", "--wait", "deploy/slurm/evolve.sbatch", "kept")
        run = ("--generations", ENDLESS, "--device", "cpu", *tiny_flags())
        waiting = head.start(*words, *run, program=("sbatch",), SAVE_SECONDS="10")

        def has_saved_more(waiting=waiting, job=job, before=generations):
            assert waiting.poll() is None, (head.folder / f"slurm-{job}.out").read_text()
            return saved()["generation"] > before

        poll(has_saved_more, "the job has copied its run")
        poll(lambda: worker.processes_named("GameActor"), "both play")
        head.script(f"scancel --batch --signal=USR1 {job}")
        assert head.finish(waiting).returncode == 0, (head.folder / f"slurm-{job}.out").read_text()
        status = saved()
        assert status["state"] == "stopped"
        RemoteRun(bare_lab, "kept").check(status)
        generations = status["generation"]
    assert "resum" in (head.folder / "slurm-2.out").read_text().lower()
