"""Whole games in one launch, beside a launch for each ply: one GPU actor, on one device."""

import statistics
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import ray

from ludogen.agents.arena.play import Context
from ludogen.agents.gpu.ewn.sample import Pairing, named, sparse_team, tree_team
from ludogen.agents.learning.self_play import Style, play_self
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.cluster import api
from ludogen.cluster.actors.device_choice import NodeEvaluator
from ludogen.cluster.actors.gpu import GpuActor
from ludogen.games.core.jit import Array
from ludogen.games.ewn import Ewn

TARGET = 3
EWN = Ewn()


class PlyByPly(NetworkPlayer):
    """The kernel does not know this class, so it is served as in any other game."""


def self_play(network: NetworkPlayer, games: int, context: Context) -> Array:
    return play_self(network, Style(0.05, 0.5, 1), games, 0, 1, context).targets


def against_simple(network: NetworkPlayer, games: int, context: Context) -> Array:
    return Pairing(EWN, (network, named(EWN, "simple"))).play(games, context).summary()


# The networks and batches are as large as in the recipes.
WORK = {
    "sparse networks in self-play": (self_play, sparse_team(EWN), 1000),
    "sparse networks against simple": (against_simple, sparse_team(EWN), 8192),
    "tree networks against simple": (against_simple, tree_team(EWN, ("board",)), 8192),
}


def timed(play: Callable[[], Array], expected: Array) -> float:
    started, results = time.perf_counter(), play()
    seconds = time.perf_counter() - started
    assert np.array_equal(results, expected)
    return seconds


def measure(options: Namespace) -> Iterator[str]:
    with api.connect(workers=1):
        gpu = ray.remote(GpuActor).options(num_cpus=0).remote(1)
        yield f"device: {ray.get(gpu.open.remote())}"
        client = NodeEvaluator("opencl", gpu)
        full, unoverlapped = Context.on(client), Context(client)
        for name, (play, network, games) in WORK.items():
            ways = [(network, full), (PlyByPly(**vars(network)), full), (network, unoverlapped)]
            plays = [partial(play, player, games, context) for player, context in ways]
            # The first time, each compiles and is checked against the CPU.
            expected, *_ = (one() for one in plays)
            rounds = [[timed(one, expected) for one in plays] for _ in range(options.rounds)]
            whole, *by_ply = (games / statistics.median(way) for way in zip(*rounds, strict=True))
            yield (
                f"{name}: {whole:,.0f} games/s; ply by ply {by_ply[0]:,.0f}, or without overlap "
                f"{by_ply[1]:,.0f}: {whole / max(by_ply):.1f} times the faster (target {TARGET})"
            )
        assert not client.notes, client.notes
