"""The one way to start or join Ray. Ray must first be imported here, with these settings."""

import contextlib
import logging
import sys
from collections.abc import Iterator

from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.process_state import (
    deferring_signals,
    environment,
    terminate_as_interrupt,
)

# Left to its defaults, Ray listens on every interface and reports on its use.
_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Ray would replace the built-in `print`, and numba could then compile no call of it.
    "RAY_TQDM_PATCH_PRINT": "0",
}

_QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}


@contextlib.contextmanager
def ray_session(placement: Placement, shared_bytes: int = 0) -> Iterator[None]:
    """Start or join Ray for the length of the block, unless this process uses one already.

    An embedded Ray gets room for `shared_bytes` more in its object store.
    """
    address = placement.cluster_address()
    with environment(_PRIVATE):
        with deferring_signals():
            import ray

        from ludogen.cluster.session.embedded import embedded_ray
        from ludogen.cluster.session.join import joined_ray

        if ray.is_initialized():
            yield
            return
        if address:
            session = joined_ray(address, _QUIET)
        else:
            session = embedded_ray(placement, shared_bytes, _QUIET)
        with terminate_as_interrupt(), session:
            yield


def is_in_session() -> bool:
    """Return whether this process uses a Ray already, without importing Ray to find out."""
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())
