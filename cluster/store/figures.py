"""How a live run is doing on its cluster. The coordinator rewrites this every few seconds."""

import contextlib

from pydantic import BaseModel, ValidationError

from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, read_bytes, write_atomically

_VERSION = 1


class NodeFigures(BaseModel):
    name: str
    state: str
    """joining, ready or refused."""

    cores: int
    workers: int
    device: str
    """Where its networks are evaluated: an OpenCL device's name, or CPU."""

    launches_per_second: float = 0
    batch_size: float = 0
    """Positions in a launch on the device."""


class ClusterFigures(BaseModel):
    version: int = _VERSION
    time: float
    nodes: list[NodeFigures]
    workers: int
    cores_wanted: int
    """Asked of the autoscaler, beyond those in use."""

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
    """Of coordinators since the run was last started; and since the last of those, of all else."""

    services: dict[str, dict[str, float]]
    """Such as brain shards, by name."""

    ray_dashboard: str | None


def write_figures(folder: RunFolder, figures: ClusterFigures) -> None:
    with contextlib.suppress(OSError):
        write_atomically(folder.figures, figures.model_dump_json().encode())


def read_figures(folder: RunFolder) -> ClusterFigures | None:
    """The last that were written, which for an ended run are old."""
    try:
        figures = ClusterFigures.model_validate_json(read_bytes(folder.figures, 4 * MEBIBYTE))
    except (InputError, ValidationError):
        return None
    return figures if figures.version == _VERSION else None
