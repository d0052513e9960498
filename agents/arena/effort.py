"""What the players of a batch spent on their moves."""

import contextlib
import time
from collections.abc import Iterator

import numpy as np

from ludogen.agents.arena.batch import COUNT, SEAT, Batch
from ludogen.agents.arena.player import Thoughts
from ludogen.games.core.jit import Array, kernel

CHOICES, NANOSECONDS, NODES = range(3)
"""The columns of an effort. Only a move with more than one option is a choice."""


class Stopwatch:
    """The games of one call share its time equally."""

    def __init__(self, batch: Batch, seats: int) -> None:
        self._batch = batch
        self.effort = np.zeros((len(batch.states), seats, 3), np.int64)

    @contextlib.contextmanager
    def timing(self, games: Array) -> Iterator[None]:
        started = time.perf_counter_ns()
        yield
        _share(self._batch, games, time.perf_counter_ns() - started, self.effort)

    def count_nodes(self, games: Array, thoughts: Thoughts) -> None:
        self.effort[games, self._batch.counters[games, SEAT], NODES] += thoughts.nodes


@kernel
def _share(batch: Batch, games: Array, nanoseconds: int, effort: Array) -> None:
    choices = 0
    for game in games:
        choices += batch.counters[game, COUNT] > 1
    for game in games:
        if batch.counters[game, COUNT] > 1:
            effort[game, batch.counters[game, SEAT], CHOICES] += 1
            effort[game, batch.counters[game, SEAT], NANOSECONDS] += nanoseconds // choices
