"""Starting an embedded Ray that keeps to this machine, or joining a cluster."""

import contextlib
import logging
import os
import secrets
import signal
import site
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil

from ludogen.cluster.runtime import janitor
from ludogen.cluster.runtime.joining import is_loopback, join
from ludogen.cluster.runtime.placement import Placement
from ludogen.games.kernel_cache import CACHE_VARIABLE, cache_root

# Left to its defaults, Ray listens on every interface and reports on its use.
_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_EMBEDDED = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ROTATION_MAX_BYTES": str(16 << 20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
    # Ray's record of every job is for its dashboard, and grows by megabytes a minute.
    "RAY_task_events_report_interval_ms": "0",
    "RAY_worker_niceness": "0",
    "RAY_max_direct_call_object_size": "1000000",
    # Or a process that renames itself wipes the HOME by which the janitor knows it.
    "SPT_NOENV": "1",
}
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("NUMBA", "OMP", "OPENBLAS", "MKL")}

_QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}
# Ray adds about 70 characters to this folder's path, and a socket's path is limited to 103.
_LONGEST_TEMP_ROOT = 16
_STORE_BYTES, _STORE_BYTES_PER_WORKER = 128 << 20, 32 << 20


@contextlib.contextmanager
def ray_session(placement: Placement, shared_bytes: int = 0) -> Iterator[None]:
    """Ray, for as long as the block lasts. One that this process already uses is left as it is.

    An embedded one gets room for `shared_bytes` more in its object store.
    """
    address = placement.cluster_address()
    with _environment(_PRIVATE):
        import ray

        if ray.is_initialized():
            yield
            return
        session = _joined(address) if address else _embedded(placement, shared_bytes)
        # `ray.init` installs a handler of its own: the inner replaces it, the outer removes it.
        with _terminate_as_interrupt(), session, _terminate_as_interrupt():
            yield


def is_in_session() -> bool:
    """Whether this process uses a Ray already. If it has not imported Ray, this does not."""
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


@contextlib.contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    with _on_loopback() if is_loopback(address) else contextlib.nullcontext():
        join(address, _QUIET)
    try:
        # Calls within the block that name no address mean this cluster.
        with _environment({"RAY_ADDRESS": address}):
            yield
    finally:
        ray.shutdown()


@contextlib.contextmanager
def _embedded(placement: Placement, shared_bytes: int) -> Iterator[None]:
    import ray

    placement.check_fits_this_machine()
    temp_root = tempfile.gettempdir()
    short_root = temp_root if len(temp_root) <= _LONGEST_TEMP_ROOT else "/tmp"
    folder = Path(tempfile.mkdtemp(prefix="ludogen-", dir=short_root))
    with janitor.standing_by(folder):
        try:
            with _private_ray(folder):
                cores = placement.workers or psutil.cpu_count() or 1
                # What finds no room is mapped from a file instead, which only costs time.
                extra = min(shared_bytes, psutil.virtual_memory().available // 4)
                ray.init(
                    address="local",
                    num_cpus=placement.workers,
                    object_store_memory=_STORE_BYTES + cores * _STORE_BYTES_PER_WORKER + extra,
                    include_dashboard=False,
                    _temp_dir=str(folder),
                    **_QUIET,
                )
            yield
        finally:
            with _handling(signal.SIG_IGN, signal.SIGINT, signal.SIGTERM):
                _shut_down(folder)


@contextlib.contextmanager
def _private_ray(home: Path) -> Iterator[None]:
    """What Ray's processes inherit. Only this file in their HOME stops a probe for a cloud."""
    from ray._raylet import AuthenticationTokenLoader

    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = {} if "RAY_AUTH_TOKEN_PATH" in os.environ else {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    kept_places = {
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),
        "PYTHONUSERBASE": site.getuserbase(),
        **token,
    }
    defaults = {name: value for name, value in kept_places.items() if name not in os.environ}
    ours = {"HOME": str(home), CACHE_VARIABLE: str(cache_root())}
    with _on_loopback(), _environment(defaults | _EMBEDDED | ONE_THREAD | ours):
        # Ray keeps the first token that it saw.
        AuthenticationTokenLoader.instance().reset_cache()
        yield


@contextlib.contextmanager
def _on_loopback() -> Iterator[None]:
    """Otherwise Ray, in this process, turns a loopback address into the machine's LAN address."""
    from ray._private import ray_constants

    usual, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = usual


def _shut_down(home: Path) -> None:
    import ray
    from ray._raylet import AuthenticationTokenLoader

    try:
        ray.shutdown()
    finally:
        AuthenticationTokenLoader.instance().reset_cache()
        janitor.sweep(home, os.getsid(0))


@contextlib.contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _terminate_as_interrupt() -> contextlib.AbstractContextManager[None]:
    return _handling(signal.default_int_handler, signal.SIGTERM)


@contextlib.contextmanager
def _handling(handler: Any, *numbers: signal.Signals) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        numbers = ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous or signal.SIG_DFL)
