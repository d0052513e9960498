"""The GPU actor: merged launches, banks that it has lost, and when a game actor uses it."""

import asyncio
import copy
import os
from collections import Counter
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import ray
from live_actors import actors
from processes import kill, wait_until

from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.play import Context
from ludogen.agents.gpu.devices import open_best_device
from ludogen.agents.gpu.ewn.packing import EwnAccelerator
from ludogen.agents.gpu.speed import Pairing, named, sparse_team, tree_team
from ludogen.agents.gpu.training import sample_lesson
from ludogen.agents.learning.training import Crew
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.tree.architecture import compile_genomes
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.cluster.actors import game as node_evaluator, gpu as gpu_module
from ludogen.cluster.actors.game import NodeEvaluator
from ludogen.cluster.actors.gpu import GpuActor
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.games.ewn import Ewn
from ludogen.games.rng import Stream


def request(seed, inputs=12):
    """Its bank, its networks' size and its number of positions are like no other seed's."""
    shape = Shape((inputs, 4 + seed, 3), (40, 20))
    bank = compile_genomes(
        [random_genome(shape, Stream(seed, member)) for member in range(2 + seed)]
    )
    random, positions = np.random.default_rng(seed), 30 + 7 * seed
    features = random.integers(-10_000, 10_000, (positions, inputs), np.int16)
    return bank, random.integers(len(bank), size=positions), features


def assert_right(answer, asked):
    expected = CpuEvaluator().evaluate(*asked)
    assert len(np.unique(expected)) > 10
    np.testing.assert_array_equal(answer, expected)


def test_waiting_requests_share_a_launch_for_each_layout(opencl):
    # Without Ray, whose timing would decide which requests meet.
    gpu = GpuActor(clients=2)
    requests = [request(0), request(1), request(2, inputs=9), request(3), request(4, inputs=9)]

    async def ask_twice():
        first = await asyncio.gather(*(gpu.evaluate(asked[0].key, *asked) for asked in requests))
        again = [gpu.evaluate(bank.key, None, *rest) for bank, *rest in requests]
        return [*first, *await asyncio.gather(*again)], await gpu.counts()

    answers, counts = asyncio.run(ask_twice())
    for answer, asked in zip(answers, requests * 2, strict=True):
        assert_right(answer, asked)
    # Each time the first goes alone, and the other four wait for it.
    positions = sum(map(len, answers))
    assert +Counter(counts) == {"requests": 10, "launches": 6, "positions": positions}


def test_bank_is_sent_again_after_a_restart(shared_ray, opencl):
    options = {"num_cpus": 0, "max_restarts": 1, "max_task_retries": -1, "name": "lone-gpu"}
    gpu = ray.remote(GpuActor).options(**options).remote(1)
    client, asked = NodeEvaluator("opencl", gpu), request(0)

    def ask_without_bank():
        return ray.get(gpu.evaluate.remote(asked[0].key, None, *asked[1:]))

    assert_right(client.evaluate(*asked), asked)
    assert_right(ask_without_bank(), asked)
    kill(actors("lone-gpu")[0]["Pid"])
    assert ask_without_bank() is None
    assert_right(client.evaluate(*asked), asked)
    assert (ray.get(gpu.counts.remote())["requests"], client.notes) == (1, [])


def test_a_gpu_actor_that_dies_while_warming_up_is_used_after_its_restart(shared_ray, opencl):
    class Doomed(GpuActor):
        async def warm_up(self, work, packed):
            if not ray.get_runtime_context().was_current_actor_reconstructed:
                os._exit(1)
            return await super().warm_up(work, packed)

    gpu = ray.remote(Doomed).options(num_cpus=0, max_restarts=1, max_task_retries=5).remote(1)
    client, asked = NodeEvaluator("opencl", gpu), request(0)
    assert_right(client.evaluate(*asked), asked)
    assert (ray.get(gpu.counts.remote())["requests"], client.notes) == (1, [])


def test_clients_are_dealt_to_all_the_devices(opencl, monkeypatch):
    monkeypatch.setattr(gpu_module, "open_devices", lambda: [opencl, open_best_device()])
    gpu, requests = GpuActor(clients=3), [request(seed) for seed in range(3)]

    async def client(asked):
        number, _, _ = await gpu.warm_up("Networks", None)
        assert_right(await gpu.evaluate(asked[0].key, *asked, number), asked)

    async def ask():
        await asyncio.gather(*map(client, requests))
        return await gpu.open(), await gpu.counts()

    names, counts = asyncio.run(ask())
    assert (names, counts["requests"]) == (f"2 of {opencl.name}", 3)
    assert [queue.counts["requests"] for queue in gpu._queues] == [2, 1]


class Batch(EwnAccelerator):
    """Some games as the arena would hand them over, and how they go on the CPU."""

    evaluate = None

    def __init__(self, players, games, log=None):
        Pairing(Ewn(), players).play(games, Context.on(self), log)

    def play(self, work, order, on_cpu, log):
        self.order, self.outcomes = copy.deepcopy(order()), on_cpu()
        return self.outcomes

    def is_like(self, outcomes):
        return np.array_equal(outcomes.summary(), self.outcomes.summary())


def test_waiting_orders_share_a_launch(opencl):
    game, gpu, logs = Ewn(), GpuActor(clients=2), [Log() for _ in range(4)]
    simple, tree = named(game, "simple"), tree_team(game, ("board",), links=60)
    tables = [(simple, simple), (sparse_team(game, 32), tree), (tree, simple), (tree, tree)]
    batches = [Batch(*given) for given in zip(tables, (5, 70, 9, 33), logs, strict=True)]

    async def ask():
        return await asyncio.gather(
            *(gpu.play(batch.order) for batch in batches)
        ), await gpu.counts()

    answers, counts = asyncio.run(ask())
    for batch, answer, log in zip(batches, answers, logs, strict=True):
        assert batch.is_like(answer)
        ours, theirs = (made.moves[made.games == 4] for made in (answer.moves, log.moves()))
        assert ours.tolist() == theirs.tolist() != []
    assert (counts["requests"], counts["launches"], counts["games"]) == (4, 2, 117)


@pytest.fixture(scope="module")
def gpu(shared_ray, opencl):
    class Fallible(GpuActor):
        async def play(self, order, device):
            outcomes = await super().play(order, device)
            if len(order) == 14:
                raise MemoryError("The device is full")
            return replace(outcomes, game_hashes=outcomes.game_hashes + (len(order) == 13))

    actor = ray.remote(Fallible).options(num_cpus=0).remote(1)
    yield actor
    ray.kill(actor)


def random_games(count):
    return Batch((named(Ewn(), "random"),) * 2, count)


@pytest.mark.parametrize(
    ("games", "cause"), [(13, "does not compute what the CPU does"), (14, "The device is full")]
)
def test_a_wrong_or_failing_device_is_given_up(gpu, games, cause):
    client = NodeEvaluator("opencl", gpu)
    for batch in (random_games(games), random_games(20)):
        answer = client.play("Games", lambda one=batch: one.order, lambda one=batch: one.outcomes)
        assert answer is batch.outcomes
    (note,) = client.notes
    assert note.endswith(f"{cause}, so networks run on the CPU.")


def test_auto_takes_the_faster_for_each_kind_of_work(gpu, monkeypatch):
    client, batch, clock = NodeEvaluator("auto", gpu), random_games(20), [0.0]
    monkeypatch.setattr(node_evaluator, "time", SimpleNamespace(perf_counter=lambda: clock[0]))

    def play(work, device_seconds, cpu_seconds):
        def taking(seconds, value):
            clock[0] += seconds
            return value

        order = partial(taking, device_seconds, batch.order)
        return client.play(work, order, partial(taking, cpu_seconds, batch.outcomes))

    wait_until(lambda: play("Dear games", 0, 1) and client.notes, "the device has won")
    wait_until(lambda: play("Cheap games", 1, 0.1) and client.notes[1:], "the CPU has won")
    assert "which beat the CPU" in client.notes[0]
    assert client.notes[1].startswith("Cheap games run on the CPU")
    started = clock[0]
    assert batch.is_like(play("Dear games", 0, 1))
    assert play("Cheap games", 1, 0) is batch.outcomes
    assert clock[0] == started


def test_auto_sends_only_the_batches_of_positions_that_the_device_wins(gpu, monkeypatch):
    client, (bank, networks, features), clock = NodeEvaluator("auto", gpu), request(0), [0.0]
    send, sent = client._evaluate_on_gpu, []

    def costly_launch(bank, networks, *rest):
        clock[0] += 1
        sent.append(len(networks))
        return send(bank, networks, *rest)

    def costly_positions(networks, features):
        clock[0] += len(networks) / 10_000
        return CpuEvaluator().evaluate(bank, networks, features)

    def evaluate(count):
        rows = np.arange(count) % len(networks)
        client.evaluate(timed, networks[rows], features[rows])

    timed = SimpleNamespace(layout=bank.layout, evaluate=costly_positions)
    monkeypatch.setattr(node_evaluator, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    client._evaluate_on_gpu = lambda timed, *rest: costly_launch(bank, *rest)
    large = 20_000 * max(1, os.cpu_count())
    wait_until(lambda: evaluate(100) or client.notes, "the CPU has won")
    wait_until(lambda: evaluate(large) or client.notes[1:], "the device has won")
    assert "whichever is faster" in client.notes[1]
    sent.clear()
    evaluate(100), evaluate(large)
    assert sent == [large]


def test_lessons_go_to_the_gpu_actor_once_it_has_matched_the_cpu(gpu):
    client, lesson = NodeEvaluator("opencl", gpu), sample_lesson()
    expected = Crew().learn(lesson.state.copy(), *lesson[1:])
    assert client.train(lambda: lesson, lambda: expected) is expected
    assert client.train(lambda: lesson, on_cpu=None).equals(expected)
    assert client.notes == []


@pytest.mark.parametrize(("recipe", "is_of_use"), [("learn", True), ("classic", False)])
def test_a_run_whose_champion_searches_wants_a_gpu_only_if_it_trains(tmp_path, recipe, is_of_use):
    request = Request(None, {"network.depth": 3}, "checkers", {"recipe": recipe})
    assert EvolutionExperiment(new_recipe(request)[0], tmp_path).has_networks == is_of_use
