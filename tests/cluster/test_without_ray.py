"""`--workers 0`, and what a match tells of its players' effort."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from in_process import answer
from processes import json_of, wait_until
from tiny_runs import local_digest, tiny_flags

from ludogen.cluster import api

EACH_COMMAND = """
import json, sys
from ludogen.cluster.cli.main import main
for words in json.loads(sys.argv[1]):
    sys.argv = ["ludogen", *words, "--workers", "0", "--json"]
    try:
        main()
    except SystemExit as ended:
        assert ended.code == 0, words
    assert "ray" not in sys.modules, words
"""


def test_every_command_that_plays_does_so_without_importing_ray(shell):
    commands = [
        ["evolve", "--out", "run", "--generations", "1", *tiny_flags()],
        ["resume", "run", "--generations", "2"],
        ["match", "simple", "random", "--games", "20", "--out", "match"],
        ["resume", "match", "--games", "40"],
        ["tournament", "simple", "random", "race:depth=1", "--games", "10"],
        ["brain", "train", "--game", "ewn", "--games", "10", "--depth", "1", "--out", "brain"],
        ["analyse", "mc"],
    ]
    done = shell.run("-c", EACH_COMMAND, json.dumps(commands), program=[sys.executable])
    assert done.returncode == 0, done.stderr
    assert api.status(shell.folder / "run").digest == local_digest("classic", 2)
    here = api.match(["simple", "random"], games=40)
    assert api.status(shell.folder / "match").digest == here.digest


def test_a_detached_run_needs_no_ray_either(shell):
    words = ("evolve", "--out", "run", "--generations", 3, "--workers", 0, "--detach", "--json")
    json_of(shell.run(*words, *tiny_flags()))
    wait_until(lambda: api.status(shell.folder / "run").state != "running", "it has ended")
    assert api.status(shell.folder / "run").digest == local_digest("classic", 3)


def test_adjudication_cuts_level_games_short_and_its_records_replay(tmp_path):
    words = ("match", "--game", "checkers", "search:depth=4", "search:depth=4", "--games", 10)
    draws, plies = [], []
    for number, flags in enumerate([(), ("--adjudicate", 12)]):
        record = tmp_path / f"{number}.jsonl"
        draws.append(answer(*words, *flags, "--record", record)["players"][0]["draws"])
        plies.append(answer("replay", record)["plies"])
    assert draws[0] < draws[1] and plies[0] > plies[1]


def test_the_kernels_script_needs_only_what_its_list_names():
    root = Path(__file__).parents[2]
    listed = (root / "benchmarks/kernels.txt").read_text().splitlines()
    wanted = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    absent = {re.match(r"\w+", one)[0] for one in wanted} - set(listed)
    assert "ray" in absent
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent})); "
        f"runpy.run_path({str(root / 'benchmarks/kernels.py')!r})"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
