"""Start a cluster of namespaces, and run a command on its laptop: `cd tests; python -m lab`."""

import argparse
import subprocess
import sys

from lab import Lab

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--workers", type=int, default=2)
parser.add_argument("--dashboard", action="store_true", help="enable Ray's own dashboard")
parser.add_argument("--on", default="laptop", help="or head, worker1, ...")
parser.add_argument("command", nargs=argparse.REMAINDER, help="by default, a shell")
arguments = parser.parse_args()

with Lab() as lab:
    machine = lab.start(arguments.workers, dashboard=arguments.dashboard).machines[arguments.on]
    command = [*machine.entered(), *(arguments.command or ["bash"])]
    sys.exit(subprocess.call(command, env=machine.environment))
