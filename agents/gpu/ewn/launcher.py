"""Plays packed games on a device, in launches as large as its memory and its watchdog allow."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from ludogen.agents.arena.outcomes import Log, Moves, Outcomes
from ludogen.agents.gpu.budget import LaunchBudget
from ludogen.agents.gpu.ewn.accelerator import EwnAccelerator
from ludogen.agents.gpu.ewn.packed import GAME, NOTE, Kind, PackedGames
from ludogen.agents.gpu.ewn.source import TREE_LANES, rules_record, whole_games_source
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.learning import explorer
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.tree.program import STACK_CELLS
from ludogen.agents.search.leaves import FINE
from ludogen.games.core.jit import Array
from ludogen.games.ewn import Ewn
from ludogen.games.ewn.rules import DIE, MOVER, NOBODY, STATE_SIZE, STONES, WINNER

# Twelve stones each have 8 rows and columns to go, and a capture backward can add 2 and a move.
_LONGEST_GAME = 2 * STONES * (8 + 3)
_MOST_BYTES = 128 << 20
_CELL_BYTES = 2 * TREE_LANES


class Launcher(EwnAccelerator):
    """A device in this process, which is given all that it can take."""

    def __init__(self, device: OpenClEvaluator) -> None:
        self.budget, self.launches = LaunchBudget(), 0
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
        self,
        work: str,
        packed: Callable[[], PackedGames],
        on_cpu: Callable[[], Outcomes],
        log: Log | None = None,
    ) -> Outcomes:
        return self.play_all([packed()])[0]

    def play_all(self, batches: Sequence[PackedGames]) -> list[Outcomes]:
        """Play batches of one layout together."""
        packed = batches[0].joined(batches[1:])
        fixed = [rules_record(packed.rules), packed.contestants, packed.genomes]
        buffers = [self._device.upload(array) for array in fixed]
        # Neighbours then run the same player at every step, so that a GPU's lanes stay together.
        places = np.lexsort([packed.games[name] for name in ("mover", "black", "white")])
        ended, notes, start = np.empty_like(packed.games), [], 0
        while start < len(places):
            part = places[start : start + self._games_at_once(packed)]
            games = packed.games.take(part)
            notes.append((part, self._finish(packed, buffers, games, len(part) < len(places))))
            ended.put(part, games)
            start += len(part)
        ends = np.cumsum([len(one.games) for one in batches]).tolist()
        spans = [slice(end - len(one.games), end) for one, end in zip(batches, ends, strict=True)]
        grid = _grid_of(notes, ended) if packed.is_noted else None
        return [_outcomes(ended[one], None if grid is None else grid[:, one]) for one in spans]

    def _games_at_once(self, packed: PackedGames) -> int:
        team = self._team(packed)
        size = GAME.itemsize + 4 * Ewn.max_moves + _CELL_BYTES * team * _cells(packed)
        size += packed.is_noted * _LONGEST_GAME * NOTE.itemsize
        return max(1, min(_MOST_BYTES // size, self.budget.items(_step_cost(packed)) // team))

    def _team(self, packed: PackedGames) -> int:
        """The work items that play one game."""
        return self._group_size if packed.has_rollouts else 1

    def _finish(self, packed: PackedGames, fixed: list[Any], games: Array, is_part: bool) -> Array:
        """Play `games` to the end, in place. Returns the notes, [move, game], if any are wanted."""
        device, kernel, cells = self._device, self._kernels[packed.has_rollouts], _cells(packed)
        items = -(-len(games) * self._team(packed) // self._group_size) * self._group_size
        rows = device.upload(games, is_written=True)
        notes = device.room(packed.is_noted * len(games) * _LONGEST_GAME * NOTE.itemsize)
        totals = np.zeros((packed.has_rollouts * len(games), Ewn.max_moves), np.int32)
        scratch = device.room(_CELL_BYTES * cells * items)
        written = [rows, scratch, notes, device.upload(totals, is_written=True)]
        is_first = True
        while is_first or (games["winner"] == NOBODY).any():
            steps = self.budget.steps(_step_cost(packed), items)
            numbers = map(np.int32, (len(games), steps, cells, packed.is_noted))
            started = time.perf_counter()
            kernel(device.queue, (items,), (self._group_size,), *numbers, *fixed, *written)
            cl.enqueue_copy(device.queue, games, rows)
            self.launches += 1
            is_live = games["winner"] == NOBODY
            # A launch in which most games were over already says little about the speed.
            was_cut_short = (is_first and (is_part or is_live.any())) or is_live.mean() > 0.5
            self.budget.observe(time.perf_counter() - started, bool(was_cut_short))
            is_first = False
        noted = np.empty((packed.is_noted * games["made"].max(), len(games)), NOTE)
        if noted.size:
            cl.enqueue_copy(device.queue, noted, notes)
        return noted


def _cells(packed: PackedGames) -> int:
    neurons = int(packed.contestants["neurons"].max())
    return neurons and neurons + STACK_CELLS


def _step_cost(packed: PackedGames) -> int:
    """Roughly the operations of one work item in the dearest step: a move or a rollout."""
    kind, size = packed.contestants["kind"], packed.contestants["size"].astype(np.int64)
    network = np.where(kind == Kind.SPARSE, 40 * size, 80 * size).max()
    return max(3000 if packed.has_rollouts else 200, int(network))


def _grid_of(parts: list[tuple[Array, Array]], games: Array) -> Array:
    grid = np.empty((games["made"].max(initial=0), len(games)), f"V{NOTE.itemsize}")
    for places, notes in parts:
        grid[: len(notes), places] = notes.view(grid.dtype)
    return grid


def _outcomes(games: Array, grid: Array | None) -> Outcomes:
    places = (games["winner"][:, None] != np.arange(2)).astype(np.int64)
    plies, game_hashes = games["plies"].astype(np.int64), games["hash"].astype(np.int64)
    return Outcomes(places, plies, game_hashes, moves=None if grid is None else _moves(games, grid))


def _moves(games: Array, grid: Array) -> Moves:
    """Every game's first move, then every game's second, with the notes of an `Explorer`."""
    was_made = np.arange(len(grid))[:, None] < games["made"]
    made, (steps, owners) = grid[was_made].view(NOTE), np.nonzero(was_made)
    rows, seats = np.arange(len(made)), made["seat"]
    notes = np.empty((len(made), explorer.AFTER + STATE_SIZE), np.int64)
    notes[:, explorer.MOVER], notes[:, explorer.EXPLORED] = seats, made["explored"]
    notes[:, explorer.BEST] = made["best"] * np.int64(FINE)
    after, is_last = notes[:, explorer.AFTER :], steps == games["made"][owners] - 1
    after[rows, seats], after[rows, 1 - seats] = made["own"], made["enemy"]
    after[:, MOVER], after[:, DIE] = 1 - seats, 0
    after[:, WINNER] = np.where(is_last, games["winner"][owners], NOBODY)
    return Moves(owners, made["move"].astype(np.int64), notes)
