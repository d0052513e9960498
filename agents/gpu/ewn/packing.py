"""Which games a device can play from start to end, and packing them for its kernels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Any, Self

import numpy as np

from ludogen.agents.arena.outcomes import Log, Moves, Outcomes
from ludogen.agents.arena.play import OpenGames
from ludogen.agents.arena.player import Player, PolicyPlayer
from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.learning.explorer import AFTER, Explorer
from ludogen.agents.learning.self_play import luck_after
from ludogen.agents.networks.evaluator import Bank, CpuEvaluator
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, SparseBank
from ludogen.agents.networks.sparse.patterns import NO_PATTERNS, patterns_of
from ludogen.agents.networks.tree.architecture import TreeArchitecture, TreeBank
from ludogen.agents.players.ewn_simple import SimplePolicy
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.rollouts import RolloutPlayer
from ludogen.games import Array, Game
from ludogen.games.ewn import Ewn
from ludogen.games.ewn.rules import STATE_SIZE, EwnRules


class EwnAccelerator(ABC):
    """The arena's `Accelerator`, for a device in this process or in another.

    It plays whole the games that the kernels know. Of any others it only evaluates the positions.
    """

    @abstractmethod
    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        """As `Evaluator.evaluate`."""

    @abstractmethod
    def play(
        self,
        work: str,
        packed: Callable[[], "PackedGames"],
        on_cpu: Callable[[], Outcomes],
        log: Log | None = None,
    ) -> Outcomes:
        """Finish a batch, by giving `packed()` to a device or by calling `on_cpu`, or both.

        `work` names the kind of games: see `whole_game_work`. `on_cpu` writes to `log`, and uses
        up the batch, so that the packed games are of no use after it.
        """

    def finish(self, games: OpenGames) -> Outcomes:
        """Play a batch to the end, with the moves that the CPU would make."""
        if games.adjudicator or (work := whole_game_work(games.game, games.players)) is None:
            return self.finish_by_positions(games)
        on_cpu = partial(_finish_on_cpu, games)
        outcomes = self.play(work, partial(PackedGames.of, games), on_cpu, games.log)
        if games.log and outcomes.moves:
            games.log.add(0, outcomes.moves)
        return outcomes

    def finish_by_positions(self, games: OpenGames) -> Outcomes:
        """Play a batch on the CPU, which asks this accelerator for the networks' values."""
        return games.finish(self)


def _finish_on_cpu(games: OpenGames) -> Outcomes:
    """Do all that a device would, so that the two can be compared in results and in time."""
    evaluator, explorer = CpuEvaluator(), games.players[0]
    outcomes = games.finish(evaluator)
    if games.log and isinstance(explorer, Explorer) and explorer.judges_rolls:
        luck = luck_after(explorer, games.game, games.schedule, games.log, outcomes, evaluator)
        return replace(outcomes, roll_luck=luck)
    return outcomes


def games_agree(on_device: Outcomes, on_cpu: Outcomes, log: Log | None) -> bool:
    """Return whether a device played a batch as the CPU did, which wrote its moves to `log`."""
    if not np.array_equal(on_device.summary(), on_cpu.summary()):
        return False
    if log is None or (made := on_device.moves) is None:
        return log is None
    if made.notes is None:
        # The log begins with the openings, which the device did not play.
        games, moves, _ = log.moves()
        played = slice(len(games) - len(made.games), None)
        return np.array_equal(_by_game(made), _by_game(Moves(games[played], moves[played])))
    is_luck_equal = np.array_equal(np.asarray(on_device.roll_luck), np.asarray(on_cpu.roll_luck))
    return is_luck_equal and np.array_equal(
        _by_game(made), _by_game(log.noted(made.notes.shape[1]))
    )


def _by_game(moves: Moves) -> Array:
    """Return a row for each move, game after game. The CPU lists them ply after ply."""
    table = np.column_stack([column for column in moves if column is not None])
    return table[np.argsort(moves.games, kind="stable")]


class Kind(IntEnum):
    """How a contestant chooses its moves, or with rollouts those of its rollouts."""

    RANDOM = 0
    SIMPLE = 1
    SPARSE = 2
    VALUE_TREE = 3
    POLICY_TREE = 4


_POLICIES = {RandomPolicy: Kind.RANDOM, SimplePolicy: Kind.SIMPLE}
_DEAREST_FIRST = _MC, _TREES, _SPARSE, _CHEAP = (
    "Games with mc",
    "Games with tree networks",
    "Games with sparse networks",
    "Games without networks",
)


def whole_game_work(game: Game, players: Sequence[Player]) -> str | None:
    """Return a name for these players' games if a device can play them whole, or else `None`.

    Batches with the same name are about equally well suited to a device.
    """
    if type(game) is not Ewn:
        return None
    # Classes must match exactly, since a subclass may play differently.
    if len(players) == 1 and type(explorer := players[0]) is Explorer:
        return "Games of self-play" if _name_of(explorer.network) == _SPARSE else None
    names = [_name_of(player) for player in players]
    return None if None in names else next(name for name in _DEAREST_FIRST if name in names)


def device_can_help(game: Game, players: Sequence[Player]) -> bool:
    """Return whether `auto` should try a device. Policies play about as fast as games are dealt."""
    thinks = not all(isinstance(player, PolicyPlayer) for player in players)
    return any(player.uses_evaluator for player in players) or (
        thinks and whole_game_work(game, players) is not None
    )


def _name_of(player: Any) -> str | None:
    if type(player) is NetworkPlayer and player.depth == 1:
        return {"sparse": _SPARSE, "tree": _TREES}.get(player.architecture.kind)
    if type(player) in (PolicyPlayer, RolloutPlayer) and type(player.policy) in _POLICIES:
        return _MC if type(player) is RolloutPlayer else _CHEAP
    return None


_FIELDS = (
    *("kind", "rollouts", "exploration"),
    *SimplePolicy._fields,
    *("start", "size", "inputs", "second", "plan", "outputs", "neurons", "feature_sets"),
)
CONTESTANT = np.dtype([(name, np.int32) for name in _FIELDS])
"""One player, or one network of a team. A network lies in the genomes from `start`. A sparse one is
`inputs` rows of `size` weights, then the `plan` words of its patterns. A tree is the layout of its
features, then `size` instructions."""

# Where the parts of a row of a device's log begin: the move, an `Explorer`'s notes, and each seat's
# luck in the next roll. A row ends before the first part that is not wanted.
LOG_MOVE, LOG_NOTES = 0, 1
LOG_LUCK = LOG_NOTES + AFTER + STATE_SIZE

# Every genome starts at a multiple of this, so that a sparse network's vectors can be loaded whole.
_VECTOR_LANES = 32


@dataclass(frozen=True)
class PackedGames:
    """Games in progress and their players, as plain arrays that can be sent to a device."""

    rules: EwnRules
    log_columns: int
    contestants: Array  # [contestant] of CONTESTANT
    genomes: Array  # int16
    states: Array  # as in `Batch`
    counters: Array  # as in `Batch`
    seated: Array  # int32[game, seat]: indices into the contestants

    @classmethod
    def of(cls, games: OpenGames) -> Self:
        """Pack a batch, with only those of its networks that play in it."""
        players, batch = games.players, games.batch
        codes = games.schedule.members * len(players) + games.schedule.seating
        is_used = np.bincount(codes.ravel()) > 0
        rows, genomes, start = [], [], 0
        for code in np.flatnonzero(is_used).tolist():
            member, player = divmod(code, len(players))
            fields, genome = _describe(players[player], member)
            rows.append(tuple({**fields, "start": start}.get(name, 0) for name in _FIELDS))
            genomes += [genome, np.zeros(-len(genome) % _VECTOR_LANES, np.int16)]
            start += len(genome) + len(genomes[-1])
        seated = (np.cumsum(is_used, dtype=np.int32) - 1).take(codes)
        described = np.array(rows, CONTESTANT), np.concatenate(genomes)
        return cls(
            games.game.rules, _log_columns(games), *described, batch.states, batch.counters, seated
        )

    def __len__(self) -> int:
        return len(self.states)

    @property
    def has_rollouts(self) -> bool:
        return bool(self.contestants["rollouts"].any())

    @property
    def layout(self) -> tuple[object, ...]:
        """A value that is equal for batches that can share a launch."""
        return self.rules, self.log_columns, self.has_rollouts

    def ended(self) -> Self:
        """Return a batch of the same layout whose one game is over, to warm up a device with."""
        states, counters = np.zeros_like(self.states[:1]), np.zeros_like(self.counters[:1])
        return replace(self, states=states, counters=counters, seated=self.seated[:1])

    def joined(self, others: Sequence[Self]) -> Self:
        """Return one batch with these games and then those of `others`, of the same layout."""
        if not others:
            return self
        batches = [self, *others]
        arrays = {
            name: np.concatenate([getattr(batch, name) for batch in batches])
            for name in ("contestants", "genomes", "states", "counters", "seated")
        }
        lengths = [(len(batch.genomes), len(batch.contestants), len(batch)) for batch in batches]
        genomes, contestants, games = np.transpose(lengths)
        arrays["contestants"]["start"] += np.repeat(np.cumsum(genomes) - genomes, contestants)
        arrays["seated"] += np.repeat(np.cumsum(contestants) - contestants, games)[:, None]
        return replace(self, **arrays)  # type: ignore[arg-type]


def _log_columns(games: OpenGames) -> int:
    if games.log is None:
        return 0
    if not isinstance(explorer := games.players[0], Explorer):
        return LOG_NOTES
    return LOG_LUCK + games.game.seats if explorer.judges_rolls else LOG_LUCK


def _describe(player: Any, member: int) -> tuple[dict[str, int], Array]:
    """Return a contestant's fields, and its part of the genomes."""
    if isinstance(player, Explorer):
        fields, genome = _describe(player.network, member)
        return {**fields, "exploration": player.exploration}, genome
    if not isinstance(player, NetworkPlayer):
        rollouts = player.rollouts if isinstance(player, RolloutPlayer) else 0
        fields = {"kind": _POLICIES[type(player.policy)], "rollouts": rollouts}
        return {**fields, **player.policy._asdict()}, np.empty(0, np.int16)
    bank, architecture = player.bank, player.architecture
    if isinstance(architecture, SparseArchitecture):
        assert isinstance(bank, SparseBank)
        _, rows, hidden = bank.weights.shape
        fields = {"kind": Kind.SPARSE, "inputs": rows, "size": hidden, "second": bank.second}
        names, game = architecture.patterns, architecture.game
        plan = patterns_of(game, architecture.facts, names).plan if names else NO_PATTERNS
        parts = [bank.weights[member], plan.view(np.int16)]
        return {**fields, "plan": len(plan)}, np.concatenate(parts, None)
    assert isinstance(architecture, TreeArchitecture) and isinstance(bank, TreeBank)
    first, last, neurons = bank.programs[member].tolist()
    fields = {
        "kind": Kind.POLICY_TREE if architecture.is_policy else Kind.VALUE_TREE,
        "size": last - first,
        "inputs": bank.inputs,
        "outputs": bank.outputs,
        "neurons": neurons,
        "feature_sets": len(architecture.layout),
    }
    parts = [architecture.layout, bank.code[first:last]]
    return fields, np.concatenate(parts, None, dtype=np.int16)
