"""Each file in deploy/ passes the schema or linter of the tool that reads it."""

import json
import re
import shlex
import subprocess
import sysconfig
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
KUBERNETES = "1.34"


def load(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def lint(program, *arguments, text=None):
    command = [Path(sysconfig.get_path("scripts"), program), *arguments]
    finished = subprocess.run(command, input=text, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_shell_scripts():
    lint("shellcheck", "--external-sources", *DEPLOY.glob("*.sh"), DEPLOY / "slurm/evolve.sbatch")


def test_dockerfile():
    lint("hadolint", "--failure-threshold=style", DEPLOY / "Dockerfile")


def test_image_has_the_environment_of_other_nodes():
    script = ["sh", "-c", '. "$0"; exec env', DEPLOY / "environment.sh"]
    lines = subprocess.check_output(script, env={}, text=True).splitlines()
    wanted = {line for line in lines if line.startswith(("RAY_", "GRPC_"))}
    assert "RAY_AUTH_MODE=token" in wanted
    assert set(re.findall(r"(?:RAY|GRPC)_\w+=\S+", (DEPLOY / "Dockerfile").read_text())) == wanted


@pytest.mark.parametrize("name", ["ssh", "aws"])
def test_launcher_file(name):
    config = load(f"launcher/{name}.yaml")
    jsonschema.validate(
        config, json.loads((files("ray") / "autoscaler/ray-schema.json").read_text())
    )
    assert config["auth_mode"] == "token"
    commands = [line for key in config if key.endswith("_commands") for line in config[key]]
    for script in re.findall(r"~/ludogen/(deploy/\S+)", " ".join(commands)):
        assert (ROOT / script).is_file()
    # The launcher sets $RAY_HEAD_IP, and ~/.bashrc is meant to get an unexpanded $PATH.
    excused = "--exclude=SC1090,SC2016,SC2086"
    lint("shellcheck", "--shell=bash", excused, "-", text="\n".join(commands))


def test_kubernetes_objects():
    """KubeRay's own schema is in no package, so this checks the pods and the volume inside it."""
    volume, cluster, job = (load(f"kuberay/{name}.yaml") for name in ("volume", "cluster", "job"))
    spec = cluster["spec"]
    assert job["spec"]["rayClusterSpec"] == spec
    assert (spec["authOptions"]["mode"], spec["rayVersion"]) == ("token", version("ray"))
    assert spec["autoscalerOptions"] == {"version": "v2"}
    # In any other mode, the loss of the head ends in a failure that is never retried.
    assert (job["spec"]["submissionMode"], job["spec"]["backoffLimit"]) == ("SidecarMode", 10)
    assert (DEPLOY / shlex.split(job["spec"]["entrypoint"])[0]).is_file()

    pods = [group["template"] for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"])]
    for one in (volume, *({"apiVersion": "v1", "kind": "Pod", **pod} for pod in pods)):
        kubernetes_validate.validate(one, KUBERNETES, strict=True)

    head = pods[0]["spec"]
    assert head["volumes"][0]["persistentVolumeClaim"]["claimName"] == volume["metadata"]["name"]
    mounted_at = head["containers"][0]["volumeMounts"][0]["mountPath"]
    assert f"LUDOGEN_ROOT={mounted_at} " in (DEPLOY / "Dockerfile").read_text()


@pytest.mark.parametrize(
    ("words", "advice"),
    [([], "Usage"), (["worker"], "head's address"), (["head"], "token"), (["stop"], "No node")],
)
def test_node_script_refuses_before_it_starts_ray(own_network, tmp_path, words, advice):
    environment = {"HOME": str(tmp_path), "PATH": f"{sysconfig.get_path('scripts')}:/usr/bin:/bin"}
    command = [*own_network, DEPLOY / "node.sh", *words]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert finished.returncode == 2
    assert advice in finished.stderr
