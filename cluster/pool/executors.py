"""The two ways in which a pool runs jobs: on game actors, and as Ray tasks."""

import itertools
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import ray

from ludogen.agents.workers import Job
from ludogen.cluster.actors.game import GameActor, run_on_cpu
from ludogen.cluster.pool.nodes import NodeList
from ludogen.cluster.session import ray_internals
from ludogen.cluster.session.node_labels import NODE_LABEL
from ludogen.cluster.session.placement import Device
from ludogen.cluster.session.ray_errors import plain
from ludogen.games.core.errors import LudogenError

_FAILED_STARTS_EACH = 5
_STALE_SECONDS = 20


@dataclass(eq=False)
class Slot:
    """Room for one job at a time: a game actor, or the right to have one task under way."""

    actor: Any = None
    node: str | None = None
    is_slow: bool = False
    """Whether another slot overtook it on its last job."""

    cores: int = 1
    """The cores that its job has. The actors that hold the others are parked meanwhile."""

    asked: float = field(default_factory=time.monotonic)
    selector: dict[str, str] = field(default_factory=dict)


class Executor(Protocol):
    """Keeps a number of slots, and runs jobs in them."""

    idle: list[Slot]

    def resize(self, size: int) -> None:
        """Start or end slots until there are `size`. A busy slot ends after its job."""

    def idle_slot_avoiding(self, nodes: set[str | None]) -> Slot | None:
        """Return an idle slot on none of these nodes, or on one of them if no other node has any.

        `None` means that the job should wait, because every suitable slot is busy.
        """

    def idle_slot_for(self, cores: int) -> Slot:
        """Return the best idle slot for a job that could use so many cores."""

    def issue(self, slot: Slot, job: Job[Any], cores: int) -> Any:
        """Give an idle slot a job and up to so many cores. Returns the reference to its `Done`."""

    def take_back(self, slot: Slot) -> None:
        """Make a slot idle again after its job has ended."""

    def dismiss(self, slot: Slot, call: Any) -> None:
        """End a busy slot that has died, or whose job nobody wants."""


class ActorExecutor:
    """Runs jobs on game actors, which belong to this process and die with it.

    A job that gets several cores starts its threads at once. As other actors of its node fall idle,
    one for each further core is parked: it gets no job until that one has ended.
    """

    def __init__(
        self, node_list: NodeList, device: Device, warm_up: Callable[[], None], namespace: str
    ) -> None:
        self._node_list, self._device, self._namespace = node_list, device, namespace
        self._warm_up, self._actor_class = ray.put(warm_up), ray.remote(GameActor)
        self._size, self._numbers, self._failed_starts = 0, itertools.count(1), 0
        self.idle: list[Slot] = []
        self.busy: set[Slot] = set()
        self.parked: list[Slot] = []
        self._lent: Counter[str | None] = Counter()
        self._team_size = 1
        self.starting: dict[Any, Slot] = {}

    def resize(self, size: int) -> None:
        self._size, selector = size, self._node_list.selector()
        # For a minute Ray takes a lost node for a free one, and an actor that it sends there waits
        # that long. So the first actors after a node has joined may go only to that node.
        newcomers = [node for node in self._node_list.ready if node.is_new]
        places = [{NODE_LABEL: node.id} for node in newcomers for _ in range(node.cores)]
        for node in newcomers:
            node.is_new = False
        for call, slot in list(self.starting.items()):
            # An actor that still waits for a core may not use nodes that joined after it was made.
            is_stale = slot.selector != selector and time.monotonic() > slot.asked + _STALE_SECONDS
            if self._surplus > 0 or ((is_stale or newcomers) and not _is_placed(slot)):
                ray.kill(self.starting.pop(call).actor)
        for slots in (self.idle, self.parked):
            slots[:] = [slot for slot in slots if slot.node in self._node_list.alive]
            while slots and self._surplus > 0:
                ray.kill(slots.pop(0).actor)
        for _ in range(-self._surplus):
            named = {"name": f"game-{next(self._numbers)}", "namespace": self._namespace}
            place = places.pop() if places else selector
            options = self._actor_class.options(num_cpus=1, label_selector=place, **named)
            actor = options.remote(self._device, self._namespace)
            self.starting[actor.prepare.remote(self._warm_up)] = Slot(actor, selector=place)

    def idle_slot_avoiding(self, nodes: set[str | None]) -> Slot | None:
        if elsewhere := [slot for slot in self.idle if slot.node not in nodes]:
            return elsewhere[-1]
        is_worth_waiting = any(slot.node not in nodes for slot in self.busy)
        return self.idle[-1] if self.idle and not is_worth_waiting else None

    def has_any_placed(self) -> bool:
        """Return whether Ray has found a core for any of the actors that are starting."""
        return any(map(_is_placed, self.starting.values()))

    def welcome(self, call: Any) -> None:
        """Make an actor idle whose start-up `call` has ended. Raises if actors keep failing."""
        slot = self.starting.pop(call)
        try:
            slot.node = ray.get(call)
        except ray.exceptions.RayError as error:
            ray.kill(slot.actor)
            self._failed_starts += 1
            if isinstance(cause := getattr(error, "cause", None), LudogenError):
                raise cause from None
            if self._failed_starts >= _FAILED_STARTS_EACH * max(1, self._size):
                raise LudogenError(f"Game actors keep failing to start: {plain(error)}") from None
        else:
            self._failed_starts = 0
            self.idle.append(slot)
            self._park()

    def form_teams(self, size: int) -> None:
        """From now on, park all but one of every `size` actors of a node, and any left over."""
        if size != self._team_size:
            self._team_size = size
            self._park()

    def idle_slot_for(self, cores: int) -> Slot:
        if cores == 1:
            return self.idle[-1]
        room, idle = self._room(), Counter(slot.node for slot in self.idle)
        return max(self.idle[::-1], key=lambda slot: (min(cores, room[slot.node]), idle[slot.node]))

    def issue(self, slot: Slot, job: Job[Any], cores: int) -> Any:
        if self._team_size > 1:
            cores = min(self._team_size, self._actors()[slot.node])
        elif cores > 1:
            cores = slot.cores = max(1, min(cores, self._room()[slot.node]))
        self.idle.remove(slot)
        self.busy.add(slot)
        self._lent[slot.node] += slot.cores - 1
        self._park()
        return slot.actor.run.remote(job, cores)

    def take_back(self, slot: Slot) -> None:
        if self._surplus > 0:
            self.dismiss(slot, None)
        else:
            # Jobs go to the end of this list first.
            self.idle.insert(0 if slot.is_slow else len(self.idle), slot)
            self._release(slot)

    def dismiss(self, slot: Slot, call: Any) -> None:
        ray.kill(slot.actor)
        self._release(slot)

    def _release(self, slot: Slot) -> None:
        self.busy.remove(slot)
        self._lent[slot.node] -= slot.cores - 1
        slot.cores = 1
        self._park()

    def _actors(self) -> Counter[str | None]:
        return Counter(slot.node for slot in (*self.idle, *self.busy, *self.parked))

    def _room(self) -> Counter[str | None]:
        """Count each node's cores that no job with several cores holds."""
        leaders = Counter(slot.node for slot in self.busy if slot.cores > 1)
        return self._actors() - leaders - self._lent

    def _park(self) -> None:
        """Park or wake idle actors, until one is parked for each core that is lent or in a team."""
        wanted = +self._lent
        if self._team_size > 1 and (actors := self._actors()):
            size = min(self._team_size, max(actors.values()))
            wanted.update({node: count - count // size for node, count in actors.items()})
        if not (wanted or self.parked):
            return
        # The slow actors come first among the idle ones, and so are the first to be parked.
        free, self.parked = [*self.parked, *self.idle], []
        self.idle.clear()
        for slot in free:
            wanted[slot.node] -= 1
            (self.parked if wanted[slot.node] >= 0 else self.idle).append(slot)

    @property
    def _surplus(self) -> int:
        return sum(map(len, (self.idle, self.busy, self.parked, self.starting))) - self._size


def _is_placed(slot: Slot) -> bool:
    record = ray_internals.actor_record(slot.actor)
    return bool(record.get("Pid")) or record.get("State") == "ALIVE"


class TaskExecutor:
    """Runs each job as a Ray task, which holds a core only while it lasts."""

    def __init__(self, node_list: NodeList, has_claim: bool) -> None:
        self._node_list, self._has_claim = node_list, has_claim
        self._task = ray.remote(num_cpus=1, max_retries=0)(run_on_cpu)
        self._size = self._busy = 0
        self._selector: dict[str, str] = {}
        self.idle: list[Slot] = []

    def resize(self, size: int) -> None:
        self._size, self.idle = size, [Slot() for _ in range(size - self._busy)]
        # Other runs make room for a waiting task only if its selector lists no nodes to run on.
        unfit = ",".join(node.id for node in self._node_list.refused)
        loose = {NODE_LABEL: f"!in({unfit})"} if unfit else {}
        self._selector = self._node_list.selector() if self._has_claim else loose

    def idle_slot_avoiding(self, nodes: set[str | None]) -> Slot | None:
        return self.idle[-1] if self.idle else None

    def idle_slot_for(self, cores: int) -> Slot:
        return self.idle[-1]

    def issue(self, slot: Slot, job: Job[Any], cores: int) -> Any:
        self.idle.remove(slot)
        self._busy += 1
        return self._task.options(label_selector=self._selector or None).remote(job)

    def take_back(self, slot: Slot) -> None:
        self._busy -= 1
        if self._busy + len(self.idle) < self._size:
            self.idle.append(Slot())

    def dismiss(self, slot: Slot, call: Any) -> None:
        cancel_unfinished([call], force=True)
        self.take_back(slot)


def cancel_unfinished(tasks: list[Any], force: bool = False) -> None:
    """Cancel those tasks that have not ended. Cancelling one that just has can make Ray abort."""
    if tasks:
        for task in ray.wait(tasks, num_returns=len(tasks), timeout=0, fetch_local=False)[1]:
            ray.cancel(task, force=force)
