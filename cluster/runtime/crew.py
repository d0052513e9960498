"""The two kinds of hand that take a pool's jobs: game actors, and Ray tasks."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import ray
from ray._private import state

from ludogen.agents.workers import Job
from ludogen.cluster.runtime.clerk import NODE_LABEL
from ludogen.cluster.runtime.game_actor import GameActor, run_on_cpu
from ludogen.cluster.runtime.nodes import Roster
from ludogen.cluster.runtime.placement import Device
from ludogen.games.errors import LudogenError

_FAILED_STARTS_EACH = 5
_STALE_SECONDS = 20


@dataclass(eq=False)
class Hand:
    actor: Any = None
    node: str | None = None
    is_slow: bool = False
    """Another hand overtook it on its last job."""

    asked: float = field(default_factory=time.monotonic)
    selector: dict[str, str] = field(default_factory=dict)


class Crew(Protocol):
    idle: list[Hand]

    def resize(self, size: int) -> None: ...

    def idle_hand_avoiding(self, nodes: set[str | None]) -> Hand | None:
        """One that is on none of these nodes, unless all are. `None` means that it is busy."""
        ...

    def issue(self, hand: Hand, job: Job[Any]) -> Any:
        """Give an idle hand a job, and return the reference to its `Done`."""
        ...

    def take_back(self, hand: Hand) -> None: ...

    def dismiss(self, hand: Hand, call: Any) -> None:
        """End a busy hand that has died, or whose job nobody wants."""
        ...


class Actors:
    """They belong to the process that made them, and die with it."""

    def __init__(
        self, roster: Roster, device: Device, rehearse: Callable[[], None], namespace: str
    ) -> None:
        self._roster, self._device, self._namespace = roster, device, namespace
        self._rehearse, self._actor_class = ray.put(rehearse), ray.remote(GameActor)
        self._size, self._numbers, self._failed_starts = 0, itertools.count(1), 0
        self.idle: list[Hand] = []
        self.busy: set[Hand] = set()
        self.starting: dict[Any, Hand] = {}

    def resize(self, size: int) -> None:
        self._size, selector = size, self._roster.selector()
        for call, hand in list(self.starting.items()):
            # One that still waits for a core cannot take that of a node which came later.
            is_stale = hand.selector != selector and time.monotonic() > hand.asked + _STALE_SECONDS
            if is_stale or self._surplus > 0:
                ray.kill(self.starting.pop(call).actor)
        self.idle = [hand for hand in self.idle if hand.node in self._roster.alive]
        while self.idle and self._surplus > 0:
            ray.kill(self.idle.pop(0).actor)
        for _ in range(-self._surplus):
            named = {"name": f"game-{next(self._numbers)}", "namespace": self._namespace}
            options = self._actor_class.options(num_cpus=1, label_selector=selector, **named)
            actor = options.remote(self._device, self._namespace)
            self.starting[actor.prepare.remote(self._rehearse)] = Hand(actor, selector=selector)

    def idle_hand_avoiding(self, nodes: set[str | None]) -> Hand | None:
        if elsewhere := [hand for hand in self.idle if hand.node not in nodes]:
            return elsewhere[-1]
        is_worth_waiting = any(hand.node not in nodes for hand in self.busy)
        return self.idle[-1] if self.idle and not is_worth_waiting else None

    def has_any_placed(self) -> bool:
        """Whether Ray has found a core for one of those that are starting."""
        records = (state.actors(hand.actor._actor_id.hex()) for hand in self.starting.values())
        return any(record.get("Pid") or record.get("State") == "ALIVE" for record in records)

    def welcome(self, call: Any) -> None:
        hand = self.starting.pop(call)
        try:
            hand.node = ray.get(call)
        except ray.exceptions.RayError as error:
            ray.kill(hand.actor)
            self._failed_starts += 1
            if isinstance(cause := getattr(error, "cause", None), LudogenError):
                raise cause from None
            if self._failed_starts >= _FAILED_STARTS_EACH * max(1, self._size):
                raise LudogenError(f"Game actors keep failing to start: {error}") from None
        else:
            self._failed_starts = 0
            self.idle.append(hand)

    def issue(self, hand: Hand, job: Job[Any]) -> Any:
        self.idle.remove(hand)
        self.busy.add(hand)
        return hand.actor.run.remote(job)

    def take_back(self, hand: Hand) -> None:
        if self._surplus > 0:
            self.dismiss(hand, None)
        else:
            self.busy.remove(hand)
            # The last is the first to be given a job.
            self.idle.insert(0 if hand.is_slow else len(self.idle), hand)

    def dismiss(self, hand: Hand, call: Any) -> None:
        self.busy.remove(hand)
        ray.kill(hand.actor)

    @property
    def _surplus(self) -> int:
        return len(self.idle) + len(self.busy) + len(self.starting) - self._size


class Tasks:
    """A hand here is only the right to have one task under way."""

    def __init__(self, roster: Roster, has_claim: bool) -> None:
        self._roster, self._has_claim = roster, has_claim
        self._task = ray.remote(num_cpus=1, max_retries=0)(run_on_cpu)
        self._size = self._busy = 0
        self._selector: dict[str, str] = {}
        self.idle: list[Hand] = []

    def resize(self, size: int) -> None:
        self._size, self.idle = size, [Hand() for _ in range(size - self._busy)]
        # Runs make room only for waiting tasks that name no nodes.
        unfit = ",".join(node.id for node in self._roster.refused)
        loose = {NODE_LABEL: f"!in({unfit})"} if unfit else {}
        self._selector = self._roster.selector() if self._has_claim else loose

    def idle_hand_avoiding(self, nodes: set[str | None]) -> Hand | None:
        return self.idle[-1] if self.idle else None

    def issue(self, hand: Hand, job: Job[Any]) -> Any:
        self.idle.remove(hand)
        self._busy += 1
        return self._task.options(label_selector=self._selector or None).remote(job)

    def take_back(self, hand: Hand) -> None:
        self._busy -= 1
        if self._busy + len(self.idle) < self._size:
            self.idle.append(Hand())

    def dismiss(self, hand: Hand, call: Any) -> None:
        ray.cancel(call, force=True)
        self.take_back(hand)
