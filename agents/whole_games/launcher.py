"""Plays orders on a device, in launches that are as large as its memory and its watchdog allow."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from ludogen.agents.accelerator import Accelerator
from ludogen.agents.arena import Outcomes
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.opencl import OpenClEvaluator
from ludogen.agents.networks.program import STACK_CELLS
from ludogen.agents.whole_games.order import GAME, NOTE, Kind, Notes, Order
from ludogen.agents.whole_games.source import TREE_LANES, rules_record, whole_games_source
from ludogen.games.ewn import Ewn
from ludogen.games.ewn.rules import DIE, MOVER, NOBODY, STATE_SIZE, STONES, WINNER
from ludogen.games.jit import Array

# Twelve stones each have 8 rows and columns to go, and a capture backward can add 2 and a move.
_LONGEST_GAME = 2 * STONES * (8 + 3)
_MOST_BYTES = 128 << 20
_CELL_BYTES = 2 * TREE_LANES


class Allowance:
    """The operations that one launch may take. Windows resets a GPU that is busy for 2 s."""

    _SHORT_SECONDS, _LONG_SECONDS = 0.1, 0.4
    # Fewer work items than this leave a GPU partly idle, and end no sooner.
    _FULL_ITEMS = 4096

    def __init__(self, operations: int = 1 << 32) -> None:
        self.operations = operations

    def items(self, step_cost: int) -> int:
        return self.operations // step_cost

    def steps(self, step_cost: int, items: int) -> int:
        return max(1, min(self.operations // (step_cost * max(items, self._FULL_ITEMS)), 1 << 30))

    def observe(self, seconds: float, was_cut_short: bool) -> None:
        if seconds > self._LONG_SECONDS:
            self.operations = max(1, int(self.operations * 2 * self._SHORT_SECONDS / seconds))
        elif seconds < self._SHORT_SECONDS and was_cut_short:
            self.operations *= 2


class Launcher(Accelerator):
    """A device in this process, which is given all that it can take."""

    def __init__(self, device: OpenClEvaluator) -> None:
        self.allowance, self.launches = Allowance(), 0
        self._device, self._group_size = device, device.group_size
        while True:
            source = whole_games_source(self._group_size)
            self._kernels = device.build(source, "play_alone", "play_together")
            # A device that is short of registers runs these kernels in smaller groups.
            if (most := device.largest_group(self._kernels)) >= self._group_size:
                break
            self._group_size = most

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        return self._device.evaluate(bank, networks, features)

    def play(
        self, work: str, order: Callable[[], Order], on_cpu: Callable[[], Outcomes]
    ) -> Outcomes:
        return self.play_all([order()])[0]

    def play_all(self, orders: Sequence[Order]) -> list[Outcomes]:
        """Play orders of one layout together."""
        order = orders[0].joined(orders[1:])
        fixed = [rules_record(order.rules), order.contestants, order.genomes]
        buffers = [self._device.upload(array) for array in fixed]
        # Neighbours then run the same player at every step, so that a GPU's lanes stay together.
        places = np.lexsort([order.games[name] for name in ("mover", "black", "white")])
        ended, notes, start = np.empty_like(order.games), [], 0
        while start < len(places):
            part = places[start : start + self._games_at_once(order)]
            games = order.games.take(part)
            notes.append((part, self._finish(order, buffers, games, len(part) < len(places))))
            ended.put(part, games)
            start += len(part)
        ends = np.cumsum([len(one.games) for one in orders]).tolist()
        spans = [slice(end - len(one.games), end) for one, end in zip(orders, ends, strict=True)]
        table = _table_of(notes, ended) if order.is_noted else None
        return [_outcomes(ended[one], None if table is None else table[:, one]) for one in spans]

    def _games_at_once(self, order: Order) -> int:
        team = self._team(order)
        size = GAME.itemsize + 4 * Ewn.max_moves + _CELL_BYTES * team * _cells(order)
        size += order.is_noted * _LONGEST_GAME * NOTE.itemsize
        return max(1, min(_MOST_BYTES // size, self.allowance.items(_step_cost(order)) // team))

    def _team(self, order: Order) -> int:
        """The work items that play one game."""
        return self._group_size if order.has_rollouts else 1

    def _finish(self, order: Order, fixed: list[Any], games: Array, is_part: bool) -> Array:
        """Play `games` to the end, in place. Returns the notes, [move, game], if any are wanted."""
        device, kernel, cells = self._device, self._kernels[order.has_rollouts], _cells(order)
        items = -(-len(games) * self._team(order) // self._group_size) * self._group_size
        rows = device.upload(games, is_written=True)
        notes = device.room(order.is_noted * len(games) * _LONGEST_GAME * NOTE.itemsize)
        totals = np.zeros((order.has_rollouts * len(games), Ewn.max_moves), np.int32)
        written = [
            rows,
            device.room(_CELL_BYTES * cells * items),
            notes,
            device.upload(totals, True),
        ]
        is_first = True
        while is_first or (games["winner"] == NOBODY).any():
            steps = self.allowance.steps(_step_cost(order), items)
            numbers = map(np.int32, (len(games), steps, cells, order.is_noted))
            started = time.perf_counter()
            kernel(device.queue, (items,), (self._group_size,), *numbers, *fixed, *written)
            cl.enqueue_copy(device.queue, games, rows)
            self.launches += 1
            is_live = games["winner"] == NOBODY
            # A launch in which most games were over already says little about the speed.
            was_cut_short = (is_first and (is_part or is_live.any())) or is_live.mean() > 0.5
            self.allowance.observe(time.perf_counter() - started, bool(was_cut_short))
            is_first = False
        noted = np.empty((order.is_noted * games["made"].max(), len(games)), NOTE)
        if noted.size:
            cl.enqueue_copy(device.queue, noted, notes)
        return noted


def _cells(order: Order) -> int:
    neurons = int(order.contestants["neurons"].max())
    return neurons and neurons + STACK_CELLS


def _step_cost(order: Order) -> int:
    """Roughly the operations of one work item in the dearest step: a move or a rollout."""
    kind, size = order.contestants["kind"], order.contestants["size"].astype(np.int64)
    network = np.where(kind == Kind.SPARSE, 40 * size, 80 * size).max()
    return max(3000 if order.has_rollouts else 200, int(network))


def _table_of(parts: list[tuple[Array, Array]], games: Array) -> Array:
    table = np.empty((games["made"].max(initial=0), len(games)), f"V{NOTE.itemsize}")
    for places, notes in parts:
        table[: len(notes), places] = notes.view(table.dtype)
    return table


def _outcomes(games: Array, table: Array | None) -> Outcomes:
    places = (games["winner"][:, None] != np.arange(2)).astype(np.int64)
    plies, traces = games["plies"].astype(np.int64), games["trace"].astype(np.int64)
    return Outcomes(places, plies, traces, notes=None if table is None else _notes(games, table))


def _notes(games: Array, table: Array) -> Notes:
    was_made = np.arange(len(table))[:, None] < games["made"]
    notes = table[was_made].view(NOTE)
    rows, seats = np.arange(len(notes)), notes["seat"]
    after = np.empty((len(notes), STATE_SIZE), np.int64)
    after[rows, seats], after[rows, 1 - seats] = notes["own"], notes["enemy"]
    steps, owners = np.nonzero(was_made)
    is_last = steps == games["made"][owners] - 1
    after[:, MOVER], after[:, DIE] = 1 - seats, 0
    after[:, WINNER] = np.where(is_last, games["winner"][owners], NOBODY)
    columns = (notes[name].copy() for name in ("seat", "move", "best", "explored"))
    return Notes(was_made.sum(axis=1), owners, after, *columns)
