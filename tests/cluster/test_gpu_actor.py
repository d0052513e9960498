"""The GPU actor: merged launches, and banks that it has lost."""

import asyncio

import numpy as np
import ray
from live_actors import actors
from processes import kill

from ludogen.agents.evolution.variation import random_genome
from ludogen.agents.networks.genome import Shape
from ludogen.agents.networks.program import compile_genomes
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.cluster.runtime.gpu_actor import GpuActor
from ludogen.cluster.runtime.node_evaluator import NodeEvaluator
from ludogen.games.rng import Stream


def request(seed, inputs=12):
    """Its bank, its networks' size and its number of positions are like no other seed's."""
    shape = Shape((inputs, 4 + seed, 3), (40, 20))
    bank = compile_genomes([random_genome(shape, Stream(seed, one)) for one in range(2 + seed)])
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
        first = await asyncio.gather(*(gpu.evaluate(one[0].key, *one) for one in requests))
        again = [gpu.evaluate(bank.key, None, *rest) for bank, *rest in requests]
        return [*first, *await asyncio.gather(*again)], await gpu.counts()

    answers, counts = asyncio.run(ask_twice())
    for answer, asked in zip(answers, requests * 2, strict=True):
        assert_right(answer, asked)
    # Each time the first goes alone, and the other four wait for it.
    assert counts == {"requests": 10, "launches": 6, "positions": sum(map(len, answers))}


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
