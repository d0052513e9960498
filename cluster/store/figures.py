"""How a live run is doing on its cluster. The coordinator rewrites this every few seconds."""

import contextlib

from pydantic import BaseModel, ValidationError

from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, read_bytes, write_atomically

_VERSION = 1


class NodeFigures(BaseModel):
    """How one node of the cluster is doing."""

    name: str
    state: str
    """One of joining, ready and refused."""

    cores: int
    workers: int
    device: str
    """Where its networks are evaluated: an OpenCL device's name, or CPU."""

    launches_per_second: float = 0
    batch_size: float = 0
    """The mean number of positions in a launch on the device."""


class ClusterFigures(BaseModel):
    """How the whole cluster is doing at a `time`, as the dashboard shows it."""

    version: int = _VERSION
    time: float
    nodes: list[NodeFigures]
    workers: int
    cores_wanted: int
    """The cores that are asked of the autoscaler, beyond those in use."""

    games_per_second: float
    jobs_per_second: float
    job_seconds: float
    """The mean length of a job."""

    busy: float
    """The share of the game actors' time that went into jobs."""

    coordinator_load: float
    """The share of one core that the coordinator uses."""

    late_jobs: int
    restarts: dict[str, int]
    """By kind of actor. Coordinators count from the run's start, others from the last of those."""

    services: dict[str, dict[str, float]]
    """The figures of each service, such as a brain shard, by its name."""

    ray_dashboard: str | None


def write_figures(folder: RunFolder, figures: ClusterFigures) -> None:
    """Replace a run's figures. A failure is ignored, since no result depends on them."""
    with contextlib.suppress(OSError):
        write_atomically(folder.figures, figures.model_dump_json().encode())


def read_figures(folder: RunFolder) -> ClusterFigures | None:
    """Return the figures that were last written, or `None`. Those of an ended run are old."""
    try:
        figures = ClusterFigures.model_validate_json(read_bytes(folder.figures, 4 * MEBIBYTE))
    except (InputError, ValidationError):
        return None
    return figures if figures.version == _VERSION else None
