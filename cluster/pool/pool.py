"""`Workers` on Ray: hands out jobs, and hands out again those that are lost or late."""

import math
import secrets
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any

import ray

from ludogen.agents.workers import Handle, JobSizer, R, Service, Work
from ludogen.cluster.actors.game import Done
from ludogen.cluster.actors.services import RayService, share
from ludogen.cluster.pool.executors import ActorExecutor, Executor, Slot, TaskExecutor
from ludogen.cluster.pool.fair_share import Demand, share_of
from ludogen.cluster.pool.jobs import Call, JobQueue, Part, Timings
from ludogen.cluster.pool.nodes import NodeList
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.ray_errors import plain
from ludogen.cluster.session.ray_internals import take_note
from ludogen.games.core.errors import LudogenError

_MOST_ATTEMPTS, _MOST_NODES_LOST = 5, 25
_AHEAD_PER_WORKER = 8
_TIMINGS_KEPT = 15
_POLL_SECONDS, _SURVEY_SECONDS = 0.2, 2
_STRAGGLER_SECONDS = 10
_UNWANTED_SECONDS = _STARVED_SECONDS = 30


class Pool:
    """The `Workers` that play on a share of a Ray cluster. Use a pool from one thread.

    `warm_up` loads the kernels in each new process, and `note` is given messages for the user.
    `namespace` is the Ray namespace of the run's coordinator, if it has one. A node is refused
    if its object store cannot hold a replay buffer of `buffer_bytes`.
    """

    def __init__(
        self,
        placement: Placement,
        warm_up: Callable[[], None],
        note: Callable[[str], None],
        namespace: str | None = None,
        buffer_bytes: int = 0,
    ) -> None:
        self._want, self._note = placement.workers or math.inf, note
        self.is_on_cluster = placement.cluster_address() is not None
        self._namespace = namespace or f"ludogen-{secrets.token_hex(6)}"
        self.node_list = NodeList(placement, warm_up, note, self._namespace, buffer_bytes)
        self.actors = ActorExecutor(self.node_list, placement.device, warm_up, self._namespace)
        self._tasks = TaskExecutor(self.node_list, has_claim=namespace is not None)
        self._executor: Executor = self._tasks
        self.demand, self._pace = Demand(needs_gpus=placement.device == "opencl"), JobSizer()
        self._timings: dict[str, Timings] = defaultdict(lambda: deque(maxlen=_TIMINGS_KEPT))
        self._calls: dict[Any, Call] = {}
        self._foreseen: dict[str | None, JobQueue[Any]] = {}
        self._share, self._surveyed = 0, -math.inf
        self._told: set[str] = set()
        self._is_warm = False
        self.services: dict[str, RayService] = {}
        self.counts: Counter[str] = Counter()

    @property
    def size(self) -> int:
        self._wait_for(lambda: self.node_list.cores > 0)
        return max(1, self._share)

    def wait_until_ready(self) -> None:
        """Wait for one game actor, and briefly for the rest. Later ones join in when they can."""
        self._employ(self.actors)
        if self._is_warm:
            return
        self._wait_for(lambda: bool(self.actors.idle or self.actors.parked))
        deadline = time.monotonic() + _STRAGGLER_SECONDS
        self._wait_for(
            lambda: (
                not (self.actors.starting or self.node_list.calls) or time.monotonic() > deadline
            )
        )
        self.node_list.check_has_device()
        self._is_warm = True

    def map(self, work: Work[R]) -> Iterator[R]:
        self.wait_until_ready()
        yield from self._spread(work, self.actors)

    def foresee(self, work: Work[Any]) -> None:
        if work.name not in self._foreseen:
            self._foreseen[work.name] = self._queue(work)

    def start_afresh(self) -> None:
        while self._foreseen:
            self._foreseen.popitem()[1].abandon()
        self._pace = JobSizer()
        self._timings.clear()

    def fan_out(self, work: Work[R]) -> Iterator[R]:
        return self._spread(work, self._tasks)

    def share(self, value: R) -> Handle[R]:
        return share(value)

    def keep(self, name: str, factory: Callable[[], object]) -> Service:
        if name in self.services:
            self.services[name].close()
        self.services[name] = RayService(name, factory, self._service_options, self._note_loss)
        return self.services[name]

    def close(self) -> None:
        """End every job, actor and service that this pool started."""
        self.demand.keep(0)
        for reference, call in self._calls.items():
            call.executor.dismiss(call.slot, reference)
        self._calls.clear()
        self.actors.resize(0)
        for service in self.services.values():
            service.close()
        self.node_list.close()

    def tell(self, note: str) -> None:
        """Pass a note on to the user, unless it has been passed on before."""
        if note not in self._told:
            self._told.add(note)
            self._note(note)

    def _queue(self, work: Work[R]) -> JobQueue[R]:
        return JobQueue(work, self._pace.cut(work, self.size), self._timings[work.kind])

    def _spread(self, work: Work[R], executor: Executor) -> Iterator[R]:
        queue = self._foreseen.pop(work.name, None) or self._queue(work)
        try:
            while not queue.is_done:
                self._employ(executor)
                self.actors.form_teams(work.cores if work.needs_cores else 1)
                self._wait_for(lambda: self._hand_out(queue, executor))
                yield queue.deliver()
        finally:
            queue.abandon()
            self.actors.form_teams(1)

    def _hand_out(self, queue: JobQueue[Any], executor: Executor) -> bool:
        """Give every idle slot something to do. Returns whether the next result is in."""
        self._issue_due(queue, executor)
        for later in self._foreseen.values() if executor is self.actors else ():
            self._issue_due(later, executor)
        if not queue.has_result:
            for part, slot in queue.copies_due(executor.idle):
                self.counts["late_jobs"] += 1
                self._issue(queue, part, executor, slot)
        return queue.has_result

    def _issue_due(self, queue: JobQueue[Any], executor: Executor) -> None:
        for part, slot in queue.retries_due(executor):
            self._issue(queue, part, executor, slot)
        while executor.idle and (fresh := queue.next_part(_AHEAD_PER_WORKER * max(1, self._share))):
            self._issue(queue, fresh, executor, executor.idle_slot_for(queue.work.cores))

    def _issue(self, queue: JobQueue[Any], part: Part, executor: Executor, slot: Slot) -> None:
        call = Call(queue, part, executor, slot)
        part.calls.append(call)
        job = queue.work.job_for(part.units)
        self._calls[executor.issue(slot, job, queue.work.cores)] = call

    def _employ(self, executor: Executor) -> None:
        """Move the run's share of cores to this executor. Only one holds cores at a time."""
        if executor is not self._executor:
            self._executor.resize(0)
            self._executor = executor
            executor.resize(self._share)

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        """Collect results and follow the cluster until the condition holds."""
        busy_at = time.monotonic()
        while True:
            if time.monotonic() > self._surveyed + _SURVEY_SECONDS:
                self._survey()
            if condition():
                return
            self._listen()
            if self._calls or self.node_list.calls:
                busy_at = time.monotonic()
            elif time.monotonic() > busy_at + _STARVED_SECONDS:
                busy_at = time.monotonic()
                self._say_what_is_missing()

    def _say_what_is_missing(self) -> None:
        if not self.node_list.cores:
            only = " An autoscaler is asked only for nodes with a GPU." * self.demand.needs_gpus
            self.tell(f"Waiting for a node: the cluster has no cores.{only}")
        elif not (self._share and self.actors.has_any_placed()):
            self.tell("Waiting for a free core: every core of the cluster is in use.")

    def _survey(self) -> None:
        """Look at the cluster's nodes and its other work, and adjust this run's share to them."""
        self._surveyed = time.monotonic()
        self.node_list.refresh()
        self.node_list.check_is_usable()
        if note := take_note():
            self.tell(note)
        self._share = share_of(self._namespace, self._want, self.node_list.cores)
        for reference, call in list(self._calls.items()):
            if self._surveyed > (call.part.unwanted_since or math.inf) + _UNWANTED_SECONDS:
                call.executor.dismiss(self._calls.pop(reference).slot, reference)
        self._executor.resize(self._share)
        if self.is_on_cluster:
            want = self._want if self.node_list.is_worth_adding_to else 0
            self.demand.update(self._share, want, self.node_list.alive)

    def _listen(self) -> None:
        """Wait briefly for any job, actor or admission, and deal with all that have ended."""
        awaited = [*self._calls, *self.actors.starting, *self.node_list.calls]
        if not awaited:
            time.sleep(_POLL_SECONDS)
            return
        ready, rest = ray.wait(awaited, timeout=_POLL_SECONDS)
        if ready and len(rest) > _AHEAD_PER_WORKER:
            # A wait costs more the more is awaited, so one serves all that have ended meanwhile.
            ready += ray.wait(rest, num_returns=len(rest), timeout=0)[0]
        for reference in ready:
            if reference in self._calls:
                self._collect(self._calls.pop(reference), reference)
            elif reference in self.actors.starting:
                self.actors.welcome(reference)
            elif self.node_list.step(reference):
                self._surveyed = -math.inf

    def _collect(self, call: Call, reference: Any) -> None:
        call.part.calls.remove(call)
        try:
            done = ray.get(reference)
        except ray.exceptions.RayError as error:
            call.executor.dismiss(call.slot, reference)
            self._surveyed = -math.inf
            self._recover(call, error)
        else:
            if call.part.unwanted_since is None:
                self._accept(call, done)
            call.executor.take_back(call.slot)

    def _accept(self, call: Call, done: Done) -> None:
        queue, units = call.queue, len(call.part.units)
        queue.finish(call, done.result)
        queue.timings.append((units, time.monotonic() - call.started))
        self._pace.observe(queue.work.kind, units, done.seconds)
        self.demand.notice(self._pace.jobs_in(queue.work) * queue.work.cores)
        self.counts.update(jobs=1, job_milliseconds=round(1000 * done.seconds * call.slot.cores))
        for note in done.notes:
            self.tell(note)

    def _recover(self, call: Call, error: Exception) -> None:
        """Queue a failed job again, or raise if it failed for good."""
        part, has_raised = call.part, isinstance(error, ray.exceptions.RayTaskError)
        if not has_raised:
            self.counts["worker_restarts"] += 1
            self.tell("A game actor was lost. Another takes its place.")
        if part.unwanted_since is not None:
            return
        if isinstance(cause := getattr(error, "cause", None), LudogenError):
            raise cause from None
        call.queue.lose(call, is_blamed=has_raised or not self._is_node_lost(call.slot, error))
        if part.failures >= _MOST_ATTEMPTS and has_raised:
            raise LudogenError(f"A job failed {part.failures} times: {plain(error)}")
        if part.failures >= _MOST_ATTEMPTS:
            raise LudogenError(f"{part.failures} game actors died on the same job: {error}")
        if len(part.failed_on) >= _MOST_NODES_LOST:
            raise LudogenError(f"{len(part.failed_on)} nodes were lost on the same job: {error}")

    def _is_node_lost(self, slot: Slot, error: Exception) -> bool:
        """Return whether a job failed with its node. Several may, before Ray gives the node up."""
        if isinstance(error, ray.exceptions.ActorUnavailableError | ray.exceptions.NodeDiedError):
            return True
        self.node_list.refresh()
        return slot.node is not None and slot.node not in self.node_list.alive

    def _service_options(self) -> dict[str, Any]:
        self._surveyed = -math.inf
        self._wait_for(lambda: self.node_list.cores > 0)
        placed = {"label_selector": self.node_list.selector(), "scheduling_strategy": "SPREAD"}
        return {"num_cpus": 0, "namespace": self._namespace, **placed}

    def _note_loss(self, service: str) -> None:
        self.counts["service_restarts"] += 1
        self._note(f"The actor {service} was lost. Another takes its place.")
