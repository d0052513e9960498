"""A Ray of this command's own, which keeps to this machine and leaves nothing behind."""

import contextlib
import os
import secrets
import signal
import site
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil
import ray

from ludogen.cluster.session import cleanup, ray_internals
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.process_state import environment, handling
from ludogen.games.core.jit_cache import CACHE_VARIABLE, cache_root

_EMBEDDED = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ROTATION_MAX_BYTES": str(16 << 20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
    # Ray's record of every job is for its dashboard, and grows by megabytes a minute.
    "RAY_task_events_report_interval_ms": "0",
    "RAY_worker_niceness": "0",
    "RAY_max_direct_call_object_size": "1000000",
    # Or a process that renames itself wipes the HOME by which the clean-up knows it.
    "SPT_NOENV": "1",
}
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("NUMBA", "OMP", "OPENBLAS", "MKL")}
# Ray adds about 70 characters to this folder's path, and a socket's path is limited to 103.
_LONGEST_TEMP_ROOT = 16
_STORE_BYTES, _STORE_BYTES_PER_WORKER = 128 << 20, 32 << 20


@contextlib.contextmanager
def embedded_ray(
    placement: Placement, shared_bytes: int, options: Mapping[str, Any]
) -> Iterator[None]:
    placement.check_fits_this_machine()
    temp_root = tempfile.gettempdir()
    short_root = temp_root if len(temp_root) <= _LONGEST_TEMP_ROOT else "/tmp"
    folder = Path(tempfile.mkdtemp(prefix="ludogen-", dir=short_root))
    with cleanup.standing_by(folder):
        try:
            with _private_ray(folder), ray_internals.without_idle_helpers():
                cores = placement.workers or psutil.cpu_count() or 1
                # What finds no room is mapped from a file instead, which only costs time.
                extra = min(shared_bytes, psutil.virtual_memory().available // 4)
                ray.init(
                    address="local",
                    num_cpus=placement.workers,
                    object_store_memory=_STORE_BYTES + cores * _STORE_BYTES_PER_WORKER + extra,
                    include_dashboard=False,
                    _temp_dir=str(folder),
                    **options,
                )
            yield
        finally:
            with handling(signal.SIG_IGN, signal.SIGINT, signal.SIGTERM):
                _shut_down(folder)


@contextlib.contextmanager
def _private_ray(home: Path) -> Iterator[None]:
    """What Ray's processes inherit. Only this file in their HOME stops a probe for a cloud."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = {} if "RAY_AUTH_TOKEN_PATH" in os.environ else {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    kept_places = {
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),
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
