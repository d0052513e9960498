"""Every call that Ray does not make public. Check each when Ray's version changes."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import ray
from ray._private import ray_constants, state, utils
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader
from ray.experimental import internal_kv

AGENT_PORTS = (
    "metrics_agent_port",
    "metrics_export_port",
    "dashboard_agent_listen_port",
    "runtime_env_agent_port",
)


def actor_record(actor: Any) -> dict[str, Any]:
    """Return Ray's record of an actor, which has its `State` and `Pid`."""
    return state.actors(actor._actor_id.hex())


def dashboard_address() -> str | None:
    """Return where Ray's own dashboard listens, if there is one."""
    return ray._private.worker.get_dashboard_url()


def pending_requests() -> Any:
    """Return the resources that the cluster's tasks and actors are waiting for."""
    from ray.autoscaler.v2.sdk import get_cluster_resource_state

    client = ray._private.worker.global_worker.gcs_client
    return get_cluster_resource_state(client).pending_resource_requests


def post_note(note: str) -> None:
    """Leave a note for this job's pool. A worker has no other way to it while it is in a job."""
    internal_kv._internal_kv_put(_note_key(), note)


def take_note() -> str | None:
    """Return the note that `post_note` has left, if any, and remove it."""
    if note := internal_kv._internal_kv_get(_note_key()):
        internal_kv._internal_kv_del(_note_key())
    return note.decode() if note else None


def _note_key() -> str:
    return f"ludogen-note-{ray.get_runtime_context().get_job_id()}"


def forget_token() -> None:
    """Make Ray read its token again. Otherwise it keeps the first that it saw."""
    AuthenticationTokenLoader.instance().reset_cache()


def init(**options: Any) -> None:
    """Call `ray.init`, but keep it from installing its own handler for SIGTERM."""
    with _replacing(utils, set_sigterm_handler=_do_nothing):
        ray.init(**options)


def on_loopback() -> contextlib.AbstractContextManager[None]:
    """Within the block, keep Ray from turning a loopback address into the machine's LAN address."""
    return _replacing(ray_constants, ENABLE_RAY_CLUSTER=False)


def without_idle_helpers() -> contextlib.AbstractContextManager[None]:
    """Within the block, keep Ray from starting a dashboard and a log forwarder that nobody uses."""
    return _replacing(Node, start_api_server=_do_nothing, start_log_monitor=_do_nothing)


class RayletEndedError(Exception):
    """One of a node's processes ended while the node was starting."""


def awaiting_raylet(
    pause: Callable[[], None], ports: Iterable[int]
) -> contextlib.AbstractContextManager[None]:
    """Within the block, a starting node waits for its raylet until `pause` raises, not just 30 s.

    A raylet aborts unless its agents report their ports within 15 s, or it is given `ports`.
    """
    usual = Node.start_ray_processes

    def start(node: Any) -> None:
        node._ray_params.update(**dict(zip(AGENT_PORTS, ports, strict=False)))
        usual(node)
        while not node.get_gcs_client().get_all_node_info():
            if ended := node.dead_processes():
                raise RayletEndedError(f"its {ended[0][0]} ended with status {ended[0][1].poll()}")
            pause()

    return _replacing(Node, start_ray_processes=start)


@contextlib.contextmanager
def _replacing(owner: Any, **attributes: Any) -> Iterator[None]:
    usual = {name: getattr(owner, name) for name in attributes}
    for name, value in attributes.items():
        setattr(owner, name, value)
    try:
        yield
    finally:
        for name, value in usual.items():
            setattr(owner, name, value)


def _do_nothing(*arguments: Any, **named: Any) -> None:
    pass


def serves_clients(address: str, seconds: float) -> bool:
    """Whether Ray Client's server answers at HOST:PORT, if only to refuse the token."""
    from grpc import RpcError, StatusCode  # type: ignore[import-untyped]
    from ray._private.grpc_utils import init_grpc_channel
    from ray.core.generated.ray_client_pb2 import ClusterInfoRequest, ClusterInfoType
    from ray.core.generated.ray_client_pb2_grpc import RayletDriverStub

    with init_grpc_channel(address) as channel:
        try:
            ping = ClusterInfoRequest(type=ClusterInfoType.PING)
            RayletDriverStub(channel).ClusterInfo(ping, seconds, wait_for_ready=True)
        except RpcError as error:
            return error.code() == StatusCode.UNAUTHENTICATED
    return True
