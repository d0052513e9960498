"""Connecting to a cluster, and saying within seconds why that cannot be done."""

import contextlib
import ipaddress
import socket
from collections.abc import Iterator, Mapping
from typing import Any

import psutil
import ray

from ludogen.cluster.session import ray_internals
from ludogen.cluster.session.process_state import deferring_signals, environment
from ludogen.games.core.errors import InputError, LudogenError, shown

_CLIENT = "ray://"
_CONNECT_SECONDS, _PING_SECONDS = 5, 10
# The head's proxy for clients now and then drops a new connection.
_CLIENT_ATTEMPTS = 3
_TOKEN_ADVICE = "Copy the head's ~/.ray/auth_token to this machine, or set RAY_AUTH_TOKEN_PATH."


def is_loopback(address: str) -> bool:
    """Return whether a Ray address is on this machine's loopback interface.

    Raises `InputError` if it is malformed or nothing answers, as Ray would keep trying for minutes.
    """
    if address == "auto":
        return False
    host, _, port = address.removeprefix(_CLIENT).rpartition(":")
    if not (host and "/" not in host and port.isdecimal() and int(port) < 1 << 16):
        raise InputError(
            f"The address should be ray://HEAD:10001, or on a node auto or HEAD:6379; "
            f"not {shown(address)}."
        )
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS) as link:
            return ipaddress.ip_address(link.getpeername()[0]).is_loopback
    except (OSError, UnicodeError) as error:
        raise InputError(f"No Ray cluster answers at {address}: {error}.") from None


def _join(address: str, options: Mapping[str, Any]) -> None:
    is_client = address.startswith(_CLIENT)
    if not is_client:
        _check_is_on_a_node(address)
    for attempts_left in reversed(range(_CLIENT_ATTEMPTS if is_client else 1)):
        try:
            if is_client:
                _check_serves_clients(address)
            with deferring_signals():
                ray_internals.init(address=address, **options)
            return
        except ray.exceptions.AuthenticationError as error:
            reason = str(error).strip().splitlines()[0].partition(". ")[0].rstrip(".")
            raise InputError(
                f"The Ray cluster at {address} does not accept this machine's token: {reason}. "
                + _TOKEN_ADVICE
            ) from None
        except (ConnectionError, ValueError, RuntimeError) as error:
            ray.shutdown()
            if not (attempts_left and isinstance(error, ConnectionAbortedError)):
                raise InputError(f"Cannot join the Ray cluster at {address}: {error}") from None


def _check_serves_clients(address: str) -> None:
    """An open port proves little: Ray's other ports accept too, as does a tunnel to nowhere."""
    if not ray_internals.serves_clients(address.removeprefix(_CLIENT), _PING_SECONDS):
        raise InputError(
            f"No Ray cluster answers at {address}, though the port is open. Ray's port "
            "for clients is usually 10001. If this is a tunnel, check its far end."
        )


def _check_is_on_a_node(address: str) -> None:
    if not any(process.info["name"] == "raylet" for process in psutil.process_iter(["name"])):
        head = address.rpartition(":")[0] or "HEAD"
        raise InputError(
            f"The address {address} works only on a node of the cluster, and no Ray runs on this "
            f"machine. Use --address {_CLIENT}{head}:10001."
        )


class LinkLostError(LudogenError):
    """The connection to a cluster broke. Its runs go on."""


@contextlib.contextmanager
def naming_lost_link() -> Iterator[None]:
    """Turn a `ConnectionError` in the block into a `LinkLostError`."""
    try:
        yield
    except ConnectionError as error:
        raise LinkLostError(f"The connection to the cluster was lost: {error}") from None


@contextlib.contextmanager
def joined_ray(address: str, options: Mapping[str, Any]) -> Iterator[None]:
    """Stay connected to a cluster for the length of the block. `options` go to `ray.init`."""
    try:
        with ray_internals.on_loopback() if is_loopback(address) else contextlib.nullcontext():
            _join(address, options)
        # Calls within the block that name no address mean this cluster.
        with environment({"RAY_ADDRESS": address}):
            yield
    finally:
        ray.shutdown()
