"""A cluster of namespaces, for tests and benchmarks. It needs root or user namespaces.

with Lab() as lab:
    lab.start(workers=2)
    lab.laptop.run("evolve", "--out", "run", "--detach")
    lab.workers[0].kill()
"""

import sys
from pathlib import Path

# pytest would do this, but the lab also runs without it.
sys.path.append(str(Path(__file__).parents[1] / "support"))

from lab.cluster import Lab

__all__ = ["Lab"]
