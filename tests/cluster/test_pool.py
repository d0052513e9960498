"""Handing out jobs: failures, late jobs, and sharing a cluster with other work."""

import contextlib
import math
import os
import random
import threading
import time
from collections import Counter, deque
from functools import partial
from operator import attrgetter
from types import SimpleNamespace

import numpy as np
import pytest
import ray
from live_actors import actors
from processes import PATIENCE, kill, wait_until
from tiny_runs import ENDLESS, local_digest, tiny

from ludogen.agents.workers import ServiceLostError, Work
from ludogen.cluster import api
from ludogen.cluster.pool import fair_share
from ludogen.cluster.pool.executors import ActorExecutor, Slot
from ludogen.cluster.pool.fair_share import fair_shares
from ludogen.cluster.pool.jobs import Call, JobQueue
from ludogen.cluster.pool.pool import Pool
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.figures import read_figures
from ludogen.cluster.store.folder import RunFolder


def test_shares_are_fair_and_waste_nothing():
    draw = random.Random(1)
    for _ in range(2000):
        cores = draw.randint(0, 20)
        wants = {f"run{n}": draw.choice([1, 2, 5, math.inf]) for n in range(draw.randint(1, 6))}
        shares = fair_shares(cores, wants, turn=draw.randrange(9))
        assert sum(shares.values()) == min(cores, sum(wants.values()))
        for name, share in shares.items():
            assert share == wants[name] or max(shares.values()) - 1 <= share < wants[name]


def test_more_runs_than_cores_take_turns():
    served = Counter()
    for turn in range(5):
        served.update(fair_shares(2, dict.fromkeys("abcde", math.inf), turn))
    assert served == dict.fromkeys("abcde", 2)


def under_way(slot, seconds):
    """A queue whose jobs usually take a second, and whose one part a slot has had for so long."""
    queue = JobQueue(Work("any", range(1), None), iter([range(1)]), deque([(1, 1.0)]))
    part = queue.next_part(most_ahead=1)
    part.calls.append(Call(queue, part, None, slot, time.monotonic() - seconds))
    return queue, part


@pytest.mark.parametrize(
    ("seconds", "is_slow", "idle_node", "is_copied"),
    [
        (0, False, "other", False),
        (5, False, "other", True),
        (0, True, "other", True),
        (5, False, "same", False),
        (100, False, "same", True),
    ],
)
def test_which_jobs_are_played_twice(seconds, is_slow, idle_node, is_copied):
    queue, part = under_way(Slot(node="same", is_slow=is_slow), seconds)
    idle = Slot(node=idle_node)
    assert list(queue.copies_due([idle])) == [(part, idle)] * is_copied


def test_a_slot_that_is_overtaken_is_slow():
    first, second = Slot(node="a"), Slot(node="b", is_slow=True)
    queue, part = under_way(first, 5)
    queue.finish(Call(queue, part, None, second), "result")
    assert (first.is_slow, second.is_slow) == (True, False)
    assert (queue.deliver(), queue.is_done) == ("result", True)


def test_a_lost_job_waits_for_another_node_and_is_not_blamed_for_its_own():
    sick, sibling, healthy = Slot(node="a"), Slot(node="a"), Slot(node="b")
    executor = ActorExecutor.__new__(ActorExecutor)
    executor.idle, executor.busy = [sibling], {healthy}
    queue, part = under_way(sick, 0)
    queue.lose(part.calls.pop(), is_blamed=False)
    assert (list(queue.retries_due(executor)), part.failures) == ([], 0)
    executor.idle, executor.busy = [healthy, sibling], set()
    assert list(queue.retries_due(executor)) == [(part, healthy)]


@pytest.fixture(scope="module")
def pool(shared_ray):
    made = Pool(Placement(workers=2, device="cpu"), lambda: None, lambda note: None)
    with contextlib.closing(made):
        yield made


def test_tasks_read_a_shared_value_and_answer_in_order(pool):
    squares = pool.share(np.arange(100_000) ** 2)

    def look_up(units, evaluator):
        assert not squares.get().flags.writeable
        return squares.get()[units.start : units.stop].tolist()

    parts = list(pool.fan_out(Work("squares", range(50), lambda part: partial(look_up, part))))
    assert len(parts) > 1
    assert [square for part in parts for square in part] == [n * n for n in range(50)]


def test_a_job_is_tried_again_but_not_for_ever(pool, tmp_path):
    def fail_until(attempt, file, evaluator):
        with file.open("a") as marks:
            marks.write("x")
        if len(file.read_text()) < attempt:
            raise OSError("the disk is on fire")
        return "done"

    def work(attempt):
        job = partial(fail_until, attempt, tmp_path / str(attempt))
        return Work("flaky", range(1), lambda units: job)

    assert list(pool.fan_out(work(2))) == ["done"]
    with pytest.raises(api.LudogenError, match=r"(?s)failed 5 times.*the disk is on fire"):
        list(pool.fan_out(work(99)))
    assert (tmp_path / "99").read_text() == "x" * 5


def test_a_task_that_has_ended_is_not_cancelled(pool, monkeypatch):
    def fail(evaluator):
        raise OSError("the disk is on fire")

    cancelled = []
    monkeypatch.setattr(ray, "cancel", lambda task, **options: cancelled.append(task))
    with pytest.raises(api.LudogenError):
        list(pool.fan_out(Work("failing", range(1), lambda units: fail)))
    assert cancelled == []


def test_a_lost_service_is_reported_and_replaced(pool):
    service = pool.keep("ledger", list)
    service.submit("append", 7)
    assert service.submit("copy").get() == [7]
    kill(actors("ledger")[0]["Pid"])
    with pytest.raises(ServiceLostError):
        service.submit("copy").get()
    assert service.submit("copy").get() == []


def asked_of_the_autoscaler(resource="CPU"):
    """How many requests name it."""
    from ray.autoscaler.v2.sdk import get_cluster_status

    demands = get_cluster_status(ray.get_runtime_context().gcs_address).resource_demands
    shapes = (shape for kind in demands.ray_task_actor_demand for shape in kind.bundles_by_count)
    return sum(shape.count for shape in shapes if shape.bundle.get(resource))


@pytest.mark.parametrize("needs_gpus", [False, True])
def test_waiting_work_asks_for_at_most_as_many_cores_again(shared_ray, monkeypatch, needs_gpus):
    monkeypatch.setattr(fair_share, "_SHORTAGE_SECONDS", 0)
    demand, nodes = fair_share.Demand(needs_gpus), {node["NodeID"] for node in ray.nodes()}
    demand.notice(jobs=100)
    demand.update(share=3, want=math.inf, nodes=nodes)
    wait_until(lambda: asked_of_the_autoscaler() == 3, "the autoscaler sees the demand")
    assert asked_of_the_autoscaler("GPU") == 3 * needs_gpus
    demand.update(share=3, want=3, nodes=nodes)
    wait_until(lambda: asked_of_the_autoscaler() == 0, "the demand is withdrawn")


@contextlib.contextmanager
def running(folder):
    arguments = {"out": folder, "generations": ENDLESS, "device": "cpu", **tiny()}
    thread = threading.Thread(target=api.evolve, kwargs=arguments, daemon=True)
    thread.start()
    wait_until(lambda: (folder / "champion.json").exists(), "the run has a generation")
    try:
        yield lambda: read_figures(RunFolder(folder))
    finally:
        assert api.stop(folder, now=True).state == "stopped"
        thread.join()


def test_a_run_makes_room_for_a_task_and_for_another_run(shared_ray, tmp_path):
    with running(tmp_path / "first") as first:
        wait_until(lambda: first() and first().workers == 3, "the first run has every core")
        wait_until(lambda: (len(actors("game-")), len(actors("gpu-"))) == (3, 0), "Ray agrees")
        assert ray.get(ray.remote(lambda: os.getpid()).remote(), timeout=PATIENCE) != os.getpid()
        with running(tmp_path / "second") as second:
            before = api.status(tmp_path / "first").generation
            wait_until(
                lambda: second() and {first().workers, second().workers} == {1, 2}, "they share"
            )
            wait_until(lambda: api.status(tmp_path / "first").generation > before, "both go on")
            assert [node.cores for node in first().nodes] == [3]
            assert min(first().games_per_second, first().jobs_per_second, first().busy) > 0
    for name in ("first", "second"):
        early = api.history(tmp_path / name)[:40]
        assert early[-1].digest == local_digest("classic", len(early))


def test_a_job_gets_the_cores_that_it_asks_for_or_all_of_its_node(pool):
    def granted(cores, **more):
        work = Work("wide", range(1), lambda units: attrgetter("cores"), cores=cores, **more)
        return list(pool.map(work))

    pool.wait_until_ready()
    pool._wait_for(lambda: len(pool.actors.idle) == 2)
    assert [granted(1), granted(2), granted(9), granted(9, needs_cores=True)] == [
        [1],
        [2],
        [2],
        [2],
    ]
    assert (len(pool.actors.idle), pool.actors.parked) == (2, [])


def test_actors_are_parked_for_as_long_as_their_cores_are_lent(pool):
    def actor_on(node):
        return Slot(SimpleNamespace(run=SimpleNamespace(remote=lambda job, cores: cores)), node)

    def idle():
        return "".join(sorted(slot.node for slot in executor.idle))

    executor = ActorExecutor(pool.node_list, "cpu", list, "none")
    executor._size, executor.idle = 7, [*map(actor_on, "aaaaabb")]
    narrow = executor.idle[0]
    assert executor.issue(narrow, None, 1) == 1
    wide = executor.idle_slot_for(9)
    assert (executor.issue(wide, None, 9), idle()) == (5, "bb")
    executor.take_back(narrow)
    assert idle() == "bb"
    executor.take_back(wide)
    assert idle() == "aaaaabb"
    for size, teams in [(2, "aab"), (3, "a"), (9, "a"), (1, "aaaaabb")]:
        executor.form_teams(size)
        assert idle() == teams


def test_a_node_whose_object_store_cannot_hold_the_replay_buffer_is_refused(shared_ray):
    made = Pool(Placement(device="cpu"), list, print, buffer_bytes=10**12)
    with contextlib.closing(made), pytest.raises(api.InputError, match="object store has room"):
        made.wait_until_ready()
