"""The nodes that a pool may use. A new one is checked, warmed and given its GPU actor first."""

import contextlib
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

import ray

from ludogen.agents.gpu.devices import HOW_TO_INSTALL
from ludogen.cluster.actors.gpu import GpuActor, gpu_name
from ludogen.cluster.session.node_labels import NODE_LABEL, on_node
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.ray_errors import cause_of
from ludogen.cluster.session.ray_internals import post_note
from ludogen.cluster.session.resources import room_on
from ludogen.cluster.session.version_check import build_finder, objection_to
from ludogen.games.authoring.hangs import telling_hangs
from ludogen.games.core.errors import InputError, LudogenError

_ATTEMPTS = 5
_ADMISSION_SECONDS = 600

Admission = Generator[Any, Any, None]
"""Admits a node in steps. It yields each call that it waits for, and is sent the result."""


@dataclass
class Node:
    """A node that has cores, as a pool sees it."""

    id: str
    name: str
    cores: int
    room: int = 0
    """The bytes that a run may share in its object store."""

    state: str = "joining"
    """One of joining, ready and refused."""

    refusal: LudogenError | None = None
    is_new: bool = False
    """Whether it joined a run under way, and no game actor has been sent to it yet."""

    gpu: Any = None
    has_device: bool = True
    seen: float = field(default_factory=time.monotonic)

    @property
    def is_overdue(self) -> bool:
        """Whether it has been joining, or refused, for longer than an admission may take."""
        return self.state != "ready" and time.monotonic() > self.seen + _ADMISSION_SECONDS


class NodeList:
    """Follows the cluster's nodes, and admits new ones without making the pool wait for them."""

    def __init__(
        self,
        placement: Placement,
        warm_up: Callable[[], None],
        note: Callable[[str], None],
        namespace: str,
        buffer_bytes: int = 0,
    ) -> None:
        self._placement, self._warm_up, self._note = placement, warm_up, note
        self._namespace, self._buffer_bytes = namespace, buffer_bytes
        self.nodes: dict[str, Node] = {}
        self.alive: set[str] = set()
        """The ids of all living nodes, including those that have no cores."""

        self.lost = 0
        self._admissions: dict[Any, tuple[Node, Admission]] = {}

    @property
    def ready(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.state == "ready"]

    @property
    def cores(self) -> int:
        return sum(node.cores for node in self.ready)

    @property
    def refused(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.state == "refused"]

    @property
    def is_worth_adding_to(self) -> bool:
        """Whether to ask for more nodes: not while some are joining, nor if most are refused."""
        nodes = self.nodes.values()
        is_growing = any(node.state == "joining" and not node.is_overdue for node in nodes)
        return not is_growing and len(self.refused) < max(1, len(self.ready))

    @property
    def calls(self) -> list[Any]:
        """The Ray calls that admissions are waiting for. Pass each to `step` once it has ended."""
        return list(self._admissions)

    def selector(self) -> dict[str, str]:
        """Return the label selector that lets Ray choose among the nodes that are ready."""
        return {NODE_LABEL: f"in({','.join(node.id for node in self.ready)})"}

    def refresh(self) -> None:
        """Forget the nodes that have left, and begin to admit those that have joined."""
        alive = {record["NodeID"]: record for record in ray.nodes() if record["Alive"]}
        is_first, self.alive = not self.alive, set(alive)
        for id in self.nodes.keys() - alive.keys():
            self._forget(self.nodes.pop(id))
        for node in self.refused:
            # A refused node is tried again now and then, since it may have been mended.
            if node.is_overdue:
                node.state, node.seen = "joining", time.monotonic()
                self._advance(node, self._admit(node), None)
        for id, record in alive.items():
            if id not in self.nodes and (cores := int(record["Resources"].get("CPU", 0))):
                name = f"{record['NodeManagerHostname']} ({record['NodeManagerAddress']})"
                node = self.nodes[id] = Node(id, name, cores, room_on(record), is_new=not is_first)
                if not is_first:
                    self._note(f"Node {name} has joined.")
                self._advance(node, self._admit(node), None)

    def step(self, call: Any) -> bool:
        """Go on with the admission that waited for this call. Returns whether there was one."""
        if call not in self._admissions:
            return False
        self._advance(*self._admissions.pop(call), call)
        return True

    def check_is_usable(self) -> None:
        """Raise the reason for a refusal if every node has been refused."""
        if self.nodes and len(self.refused) == len(self.nodes):
            raise self.refused[0].refusal or LudogenError("Every node was refused.")

    def check_has_device(self) -> None:
        """Raise `InputError` if `--device opencl` was given and no node has a working device."""
        if not self._admissions and self.ready and not any(n.has_device for n in self.ready):
            raise InputError(
                f"No node has an OpenCL device that works. {HOW_TO_INSTALL} Or use --device cpu."
            )

    def close(self) -> None:
        """End the nodes' GPU actors."""
        for node in self.nodes.values():
            if node.gpu:
                ray.kill(node.gpu)

    def _advance(self, node: Node, admission: Admission, call: Any) -> None:
        try:
            try:
                result = call and ray.get(call)
            except ray.exceptions.RayError as error:
                following = admission.throw(error)
            else:
                following = admission.send(result)
            self._admissions[following] = node, admission
        except StopIteration:
            node.state = "ready"
        except (LudogenError, ray.exceptions.RayError) as error:
            self._refuse(node, getattr(error, "cause", error))

    def _admit(self, node: Node) -> Admission:
        if node.room < self._buffer_bytes:
            raise InputError(
                f"Its object store has room for {node.room // 10**6:,} MB, and the run's window "
                f"takes {self._buffer_bytes // 10**6:,} MB. Raise its --object-store-memory."
            )
        # An embedded Ray's one node is the command's own, which has compiled the kernels.
        if self._placement.cluster_address():
            options = {**on_node(node.id), "max_retries": _ATTEMPTS}
            build = yield ray.remote(build_finder()).options(**options).remote()
            if objection := objection_to("It", build):
                raise InputError(objection)
            yield ray.remote(max_calls=1)(_call).options(**options).remote(self._warm_up)
        if self._placement.device == "cpu":
            return
        actor = ray.remote(max_restarts=-1, max_task_retries=_ATTEMPTS)(GpuActor)
        named = {"name": gpu_name(node.id), "namespace": self._namespace}
        node.gpu = node.gpu or actor.options(**named, **on_node(node.id)).remote(node.cores)
        if self._placement.device == "opencl":
            try:
                self._note(f"Networks run on {(yield node.gpu.open.remote())}, through OpenCL.")
            except (LudogenError, ray.exceptions.RayActorError) as error:
                node.has_device = False
                self._note(f"Node {node.name}: {cause_of(error)}.")

    def _refuse(self, node: Node, cause: Exception) -> None:
        if any(record["NodeID"] == node.id and record["Alive"] for record in ray.nodes()):
            kind = InputError if isinstance(cause, InputError) else LudogenError
            node.state, node.refusal = "refused", kind(f"Node {node.name} is refused. {cause}")
            self._note(str(node.refusal))

    def _forget(self, node: Node) -> None:
        self.lost += 1
        self._note(f"Node {node.name} has left.")
        self._admissions = {
            call: pair for call, pair in self._admissions.items() if pair[0] is not node
        }
        if node.gpu:
            with contextlib.suppress(ray.exceptions.RayError):
                ray.kill(node.gpu)


def _call(function: Callable[[], None]) -> None:
    with telling_hangs(post_note):
        function()
