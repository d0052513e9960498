"""Every call that Ray does not make public. Check each when Ray's version changes."""

import contextlib
from collections.abc import Iterator
from typing import Any

import ray
from ray._private import ray_constants, state
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader


def actor_record(actor: Any) -> dict[str, Any]:
    return state.actors(actor._actor_id.hex())


def dashboard_address() -> str | None:
    return ray._private.worker.get_dashboard_url()


def pending_requests() -> Any:
    """What the cluster's tasks and actors are waiting for."""
    from ray.autoscaler.v2.sdk import get_cluster_resource_state

    client = ray._private.worker.global_worker.gcs_client
    return get_cluster_resource_state(client).pending_resource_requests


def forget_token() -> None:
    """Ray keeps the first token that it saw."""
    AuthenticationTokenLoader.instance().reset_cache()


@contextlib.contextmanager
def on_loopback() -> Iterator[None]:
    """Otherwise Ray, in this process, turns a loopback address into the machine's LAN address."""
    usual, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = usual


@contextlib.contextmanager
def without_idle_helpers() -> Iterator[None]:
    """Ray would start a dashboard that serves nothing, and a forwarder of logs nobody reads."""
    usual = {name: getattr(Node, name) for name in ("start_api_server", "start_log_monitor")}
    for name in usual:
        setattr(Node, name, lambda *arguments, **named: None)
    try:
        yield
    finally:
        for name, method in usual.items():
            setattr(Node, name, method)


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
