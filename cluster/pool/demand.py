"""A run's request to the autoscaler for more cores."""

import math
import time
from typing import Any

import ray

from ludogen.cluster.pool.cancelling import cancel_unfinished
from ludogen.cluster.session.node_labels import NODE_LABEL

# A shortage that passes sooner would be over before a machine had started.
_SHORTAGE_SECONDS = 5

_APPETITE_SECONDS = 120
# Enough to rule out a node without a GPU, and so little that cores decide how many nodes come.
_GPUS_PER_CORE = 0.001


class Demand:
    """Tasks that no present node may run, which is how Ray's autoscaler learns of waiting work.

    Unlike `request_resources`, they end with the run, and do not replace another run's request.
    """

    def __init__(self, needs_gpus: bool = False) -> None:
        self.needs_gpus = needs_gpus
        self._tasks: list[Any] = []
        self._nodes: set[str] = set()
        self._appetite, self._appetite_since = 1, 0.0
        self._short_since = math.inf

    @property
    def cores(self) -> int:
        return len(self._tasks)

    def notice(self, jobs: int) -> None:
        """Some work could keep this many cores busy."""
        if jobs >= self._appetite or time.monotonic() > self._appetite_since + _APPETITE_SECONDS:
            self._appetite, self._appetite_since = max(1, jobs), time.monotonic()

    def update(self, share: int, want: float, nodes: set[str]) -> None:
        # At most doubling, since a small cluster is a poor judge of what a large one could do.
        missing = int(min(min(want, self._appetite) - share, max(1, share)))
        self._short_since = min(self._short_since, time.monotonic()) if missing > 0 else math.inf
        if time.monotonic() < self._short_since + _SHORTAGE_SECONDS:
            missing = 0
        if nodes != self._nodes:
            self.keep(0)
            self._nodes = nodes
        self.keep(missing)
        options = {
            "num_cpus": 1,
            "num_gpus": _GPUS_PER_CORE if self.needs_gpus else 0,
            "label_selector": {NODE_LABEL: f"!in({','.join(nodes)})"},
        }
        self._tasks += [_wanted.options(**options).remote() for _ in range(missing - self.cores)]

    def keep(self, cores: int) -> None:
        cancel_unfinished(self._tasks[cores:])
        del self._tasks[cores:]


@ray.remote
def _wanted() -> None:
    pass
