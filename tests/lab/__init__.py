"""A cluster of namespaces, for tests and benchmarks. It needs root or user namespaces.

with Lab() as lab:
    lab.start(workers=2)
    lab.laptop.run("evolve", "--out", "run", "--detach")
    lab.workers[0].kill()
"""

from lab.cluster import Lab

__all__ = ["Lab"]
