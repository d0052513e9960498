"""A Ray of this command's own, which keeps to this machine and leaves nothing behind."""

import contextlib
import os
import secrets
import signal
import site
import socket
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import ray

from ludogen.cluster.session import cleanup, ray_internals
from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.process_state import deferring_signals, environment, handling
from ludogen.cluster.session.ray_errors import cause_of
from ludogen.games.core.errors import LudogenError
from ludogen.games.core.jit_cache import CACHE_VARIABLE, cache_root

_START_SECONDS = 180
_ADVICE = (
    "The machine may be overloaded, or short of memory or of room in the temporary folder. "
    "--workers 0 plays without Ray."
)
_EMBEDDED = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_gcs_server_port_wait_time_s": str(_START_SECONDS),
    "RAY_worker_register_timeout_seconds": str(_START_SECONDS),
    # Without this, Ray refuses a large store where /dev/shm is small, as in a container.
    "RAY_OBJECT_STORE_ALLOW_SLOW_STORAGE": "1",
    "RAY_ROTATION_MAX_BYTES": str(16 << 20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
    # Ray's record of every job is for its dashboard, and grows by megabytes a minute.
    "RAY_task_events_report_interval_ms": "0",
    # Nothing collects metrics from a private Ray.
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_worker_niceness": "0",
    "RAY_max_direct_call_object_size": "1000000",
    # Without this, a process that renames itself wipes the HOME by which the clean-up finds it.
    "SPT_NOENV": "1",
}
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("NUMBA", "OMP", "OPENBLAS", "MKL")}
# Ray adds about 70 characters to this folder's path, and a socket's path is limited to 103.
_LONGEST_TEMP_ROOT = 16
_POLL_SECONDS = 0.05


@contextlib.contextmanager
def embedded_ray(
    placement: Placement, shared_bytes: int, options: Mapping[str, Any]
) -> Iterator[None]:
    """Run a private Ray for the length of the block.

    Its object store has room for `shared_bytes` more than usual, and `options` go to `ray.init`.
    """
    placement.check_fits_this_machine()
    capacity = Capacity.here()
    actors = placement.workers or capacity.actors
    sizes = {"num_cpus": actors, "object_store_memory": capacity.store_bytes(actors, shared_bytes)}
    with contextlib.ExitStack() as running:
        try:
            try:
                running.enter_context(_running({**options, **sizes}, ports=[]))
            except ray_internals.RayletEndedError:
                # Ports are named only now, since another program could take one before Ray does.
                running.enter_context(_running({**options, **sizes}, _free_ports()))
        except Exception as error:
            raise LudogenError(f"Ray did not start: {cause_of(error)}. {_ADVICE}") from error
        yield


@contextlib.contextmanager
def _running(options: Mapping[str, Any], ports: list[int]) -> Iterator[None]:
    temp_root = tempfile.gettempdir()
    short_root = temp_root if len(temp_root) <= _LONGEST_TEMP_ROOT else "/tmp"
    folder = Path(tempfile.mkdtemp(prefix="ludogen-", dir=short_root))
    with cleanup.standing_by(folder):
        try:
            with _private_ray(folder):
                _start(folder, options, ports)
            yield
        finally:
            with handling(signal.SIG_IGN, signal.SIGINT, signal.SIGTERM):
                _shut_down(folder)


def _start(folder: Path, options: Mapping[str, Any], ports: list[int]) -> None:
    deadline = time.monotonic() + _START_SECONDS

    def pause() -> None:
        heed_signals()
        if time.monotonic() > deadline:
            raise TimeoutError(f"it was not ready after {_START_SECONDS} s")
        time.sleep(_POLL_SECONDS)

    # Ctrl-C at an arbitrary point of `ray.init` leaves Ray in a state that crashes the process.
    with (
        deferring_signals() as heed_signals,
        ray_internals.without_idle_helpers(),
        ray_internals.awaiting_raylet(pause, ports),
    ):
        ray_internals.init(
            address="local", include_dashboard=False, _temp_dir=str(folder), **options
        )


def _free_ports() -> list[int]:
    with contextlib.ExitStack() as held:
        servers = (socket.create_server(("127.0.0.1", 0)) for _ in ray_internals.AGENT_PORTS)
        return [held.enter_context(server).getsockname()[1] for server in servers]


@contextlib.contextmanager
def _private_ray(home: Path) -> Iterator[None]:
    """Set the environment that Ray's processes inherit.

    They get a HOME of their own, since only a `ray_bootstrap_config.yaml` there stops Ray from
    probing for a cloud.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = {} if "RAY_AUTH_TOKEN_PATH" in os.environ else {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    kept_places = {
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),
        "CUDA_CACHE_PATH": str(Path.home() / ".nv" / "ComputeCache"),
        "PYTHONUSERBASE": site.getuserbase(),
        **token,
    }
    defaults = {name: value for name, value in kept_places.items() if name not in os.environ}
    ours = {"HOME": str(home), CACHE_VARIABLE: str(cache_root())}
    with ray_internals.on_loopback(), environment(defaults | _EMBEDDED | ONE_THREAD | ours):
        ray_internals.forget_token()
        yield


def _shut_down(home: Path) -> None:
    try:
        ray.shutdown()
    finally:
        ray_internals.forget_token()
        cleanup.sweep(home, os.getsid(0))
