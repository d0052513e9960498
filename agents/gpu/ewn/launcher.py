"""Plays packed games on a device, in launches as large as its memory and its watchdog allow."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ludogen.agents.arena import batch as arena_batch
from ludogen.agents.arena.outcomes import PARTS_PER_POINT, Log, Moves, Outcomes
from ludogen.agents.gpu.ewn.packing import (
    CONTESTANT,
    LOG_LUCK,
    LOG_MOVE,
    LOG_NOTES,
    EwnAccelerator,
    Kind,
    PackedGames,
)
from ludogen.agents.gpu.opencl import GROUP_SIZE, LaunchBudget, OpenClEvaluator, source_text
from ludogen.agents.gpu.training import DeviceTrainer
from ludogen.agents.learning import explorer
from ludogen.agents.learning.training import Learned, Lesson
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.sparse import patterns
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.program import STACK_CELLS
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT
from ludogen.games import BASIC_FACTS, Array
from ludogen.games.ewn import Ewn, inputs, rules as ewn

# A turn seldom has more moves than this. Games with rollouts get a whole work group each.
_TEAM = 8
# Twelve stones each have 8 rows and columns to go, and a capture backward can add 2 and a move.
_LONGEST_GAME = 2 * ewn.STONES * (8 + 3)
_MOST_BYTES = 128 << 20
_TABLE_BYTES = 288
# The columns of a game's result, after the two seats' places.
_PLIES, _HASH, _MOVES, _RESULT_COLUMNS = range(2, 6)


class Launcher(EwnAccelerator):
    """The accelerator for a device in this process. It plays there every batch that it can."""

    def __init__(self, device: OpenClEvaluator) -> None:
        self.budget, self.launches = LaunchBudget(1 << 32), 0
        self._device = device
        self._kernels, self._group_size = device.build(_source())

    @cached_property
    def _trainer(self) -> DeviceTrainer:
        return DeviceTrainer(self._device)

    def train(self, lesson: Callable[[], Lesson], on_cpu: Callable[[], Learned]) -> Learned:
        """As `Trainer.train`."""
        return self._trainer.learn(lesson()) if self._device.has_exact_floats else on_cpu()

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
        """Play batches of one layout together, and return the outcomes of each."""
        packed, write = batches[0].joined(batches[1:]), self._device.write
        players = [
            write("rules", _rules_record(packed.rules)),
            write("contestants", packed.contestants),
            write("genomes", packed.genomes),
        ]
        results, logs, start = np.empty((len(packed), _RESULT_COLUMNS), np.int64), [], 0
        while start < len(packed):
            part = slice(start, start + self._games_at_once(packed))
            self._play_part(packed, players, part, results[part])
            logs.append(self._read_log(packed.log_columns, results[part]))
            start = part.stop
        log = logs[0] if len(logs) == 1 else np.concatenate(logs)
        own_results = np.split(results, np.cumsum([len(batch) for batch in batches])[:-1])
        own_logs = np.split(log, np.cumsum([rows[:, _MOVES].sum() for rows in own_results])[:-1])
        return list(itertools.starmap(_outcomes, zip(own_results, own_logs, strict=True)))

    def _team(self, packed: PackedGames) -> int:
        """Return how many work items play each game."""
        return self._group_size if packed.has_rollouts else min(_TEAM, self._group_size)

    def _games_at_once(self, packed: PackedGames) -> int:
        team = self._team(packed)
        size = _TABLE_BYTES + 2 * team * _cells(packed) + 8 * _LONGEST_GAME * packed.log_columns
        return max(1, min(_MOST_BYTES // size, self.budget.items(_step_cost(packed)) // team))

    def _play_part(
        self, packed: PackedGames, players: list[Any], part: slice, results: Array
    ) -> None:
        """Play some of the games to the end, in as many launches as it takes. Fills `results`."""
        device, count, seated = self._device, len(results), packed.seated[part]
        tables = device.buffer("tables", count * _TABLE_BYTES)
        rows = {"states": packed.states[part], "counters": packed.counters[part], "seated": seated}
        buffers = [*itertools.starmap(device.write, rows.items()), tables]
        arguments = [count, packed.log_columns, *players[:2], *buffers]
        device.launch(self._kernels["seat_games"], count, self._group_size, arguments)

        # Neighbouring teams then run the same network at each step, and so do not diverge.
        order = np.lexsort(seated.T.astype(np.min_scalar_type(len(packed.contestants))))
        team, cells, columns = self._team(packed), _cells(packed), packed.log_columns
        items = count * team + -(count * team) % self._group_size
        buffers = [
            device.write("order", order.astype(np.int32)),
            tables,
            device.buffer("cells", 2 * cells * items),
            device.buffer("logs", 8 * _LONGEST_GAME * columns * count),
            device.buffer("results", results.nbytes),
        ]
        for launch in itertools.count():
            steps = self.budget.steps(_step_cost(packed), items)
            arguments = [count, team, steps, cells, columns, *players, *buffers]
            seconds = device.launch(self._kernels["play_games"], items, self._group_size, arguments)
            device.read("results", results)
            self.launches += 1
            unfinished = np.count_nonzero(results[:, 0] & results[:, 1])
            # A later launch, in which most games are over already, says little about the speed.
            was_cut_short = unfinished > count / 2 if launch else unfinished or count < len(packed)
            self.budget.observe(seconds, bool(was_cut_short))
            if not unfinished:
                return

    def _read_log(self, columns: int, results: Array) -> Array:
        """Return [move, column] for the games that were just played, game after game."""
        if not columns:
            return np.empty((0, 0), np.int64)
        device, first_rows = self._device, np.append(0, results[:, _MOVES].cumsum())
        log = np.empty((first_rows[-1], columns), np.int64)
        buffers = [device.write("first rows", first_rows), device.buffer("gathered", log.nbytes)]
        arguments, size = [columns, device.buffer("logs", 0), *buffers], self._group_size
        device.launch(self._kernels["gather_logs"], len(results) * size, size, arguments)
        device.read("gathered", log)
        return log


def _cells(packed: PackedGames) -> int:
    """Return the cells of scratch space that a work item needs for the largest tree network."""
    neurons = int(packed.contestants["neurons"].max())
    return neurons + STACK_CELLS if neurons else 0


def _step_cost(packed: PackedGames) -> int:
    """Estimate the operations of the dearest task: a policy's move, a rollout or a network."""
    players = packed.contestants
    networks = players["size"].astype(np.int64) * (40 + 4 * players["second"])
    return max(3000 if packed.has_rollouts else 200, int(networks.max()))


def _outcomes(results: Array, log: Array) -> Outcomes:
    moves = luck = None
    if columns := log.shape[1]:
        games = np.repeat(np.arange(len(results)), results[:, _MOVES])
        notes = log[:, LOG_NOTES:LOG_LUCK] if columns > LOG_NOTES else None
        moves = Moves(games, log[:, LOG_MOVE], notes)
        luck = log[:, LOG_LUCK:] if columns > LOG_LUCK else None
    places, plies, hashes = results[:, :2].copy(), results[:, _PLIES], results[:, _HASH]
    return Outcomes(places, plies, hashes, moves=moves, roll_luck=luck)


# The kernels' tables and constants are written out from Python's own, so they cannot differ.
_TABLES = {ewn: "STEP DISTANCE MOVABLE", inputs: "FACES FACE_COUNT ATTACKS URGENCY MIRRORS LEAN"}
_CONSTANTS = {
    ewn: "MOVER DIE WINNER STATE_SIZE NOBODY STONES GOAL CENTRE HOME GONE OFF_BOARD DIAGONAL "
    "FORWARD_DIRECTIONS ALL_DIRECTIONS",
    inputs: "MAX_ACTIVE FACTS_PER_CELL FIRST_DANGER BOARD POSITIONS MOVES SUMMARIES "
    "DERIVED_PER_SIDE",
    arena_batch: "LUCK CHOICE ROLLS PLIES GAME_HASH COUNTERS",
}
_NOTE_COLUMNS = {explorer: "MOVER BEST EXPLORED AFTER"}
_PLAN_LAYOUT = {patterns: "_HEADER _CELL_MASK _DIGIT_SHIFT _DIGIT_MASK _VIEW_SHIFT"}


def _rules_record(rules: ewn.EwnRules) -> Array:
    """Return a variant's rules and the tables as one record.

    The tables are not `__constant`, which a GPU reads slowly if work items want different entries.
    """
    values = {name.lower(): table for name, table in _named(_TABLES).items()} | rules._asdict()
    fields = [(name, np.int32, np.shape(value)) for name, value in values.items()]
    return np.array([tuple(values.values())], fields)


def _source() -> str:
    # No variant has more cells or patterns than the standard game.
    families = patterns.pattern_families(Ewn(), BASIC_FACTS)
    every_pattern = patterns.patterns_of(Ewn(), BASIC_FACTS, families)
    constants = {
        **_named(_CONSTANTS),
        **{kind.name: kind.value for kind in Kind},
        **{f"NOTE_{name}": value for name, value in _named(_NOTE_COLUMNS).items()},
        **{f"PLAN{name}": value for name, value in _named(_PLAN_LAYOUT).items()},
        "PATTERN_CELLS": len(every_pattern.grid.cells),
        "MOST_PATTERNS": every_pattern.max_active,
        "EXPLORATION_SCALE": explorer.CERTAINTY,
        "LEAF_SCALE": PARTS_PER_LEAF_UNIT,
        "LUCK_SCALE": PARTS_PER_POINT,
        "LOG_MOVE": LOG_MOVE,
        "LOG_LUCK": LOG_LUCK,
        "LOG_NOTES": LOG_NOTES,
        "RESULT_PLIES": _PLIES,
        "RESULT_HASH": _HASH,
        "RESULT_MOVES": _MOVES,
        "RESULT_COLUMNS": _RESULT_COLUMNS,
        "LONGEST_GAME": _LONGEST_GAME,
        "TABLE_BYTES": _TABLE_BYTES,
        "MOST_TEAMS": -(-GROUP_SIZE // _TEAM),
    }
    networks = [kind.opencl_files[0] for kind in (TreeArchitecture, SparseArchitecture)]
    networks.append(Path(patterns.__file__).with_suffix(".cl"))
    own = [Path(__file__).with_name(f"{n}.cl") for n in ("rules", "features", "players", "games")]
    parts = [
        *(f"#define {name} ({value})" for name, value in constants.items()),
        _declaration("Rules", _rules_record(Ewn().rules).dtype),
        _declaration("Contestant", CONTESTANT),
        source_text("__private", [*networks, *own]),
    ]
    return "\n".join(parts)


def _named(names: dict[Any, str]) -> dict[str, Any]:
    return {name: getattr(module, name) for module in names for name in names[module].split()}


def _declaration(name: str, record: np.dtype) -> str:
    """Return the C struct for a numpy record of int32 fields."""
    fields = (
        f"int {field}{''.join(f'[{size}]' for size in record[field].shape)};"
        for field in record.names or ()
    )
    return f"typedef struct {{ {' '.join(fields)} }} {name};"
