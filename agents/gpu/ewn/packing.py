"""Which games a device can play from start to end, and packing them for it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.lockstep import OpenGames
from ludogen.agents.arena.player import Player, PolicyPlayer
from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.gpu.ewn.packed import CONTESTANT, GAME, Kind, PackedGames
from ludogen.agents.learning.explorer import Explorer
from ludogen.agents.networks.sparse.architecture import SparseBank
from ludogen.agents.networks.tree.architecture import TreeArchitecture, TreeBank
from ludogen.agents.players.ewn_simple import SimplePolicy
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.rollouts import RolloutPlayer
from ludogen.games import Array, Game
from ludogen.games.ewn import Ewn
from ludogen.games.ewn.rules import DIE, MOVER, WINNER

_POLICIES = {RandomPolicy: Kind.RANDOM, SimplePolicy: Kind.SIMPLE}
_VECTOR_LANES = 16
_NO_GENOME = np.empty(0, np.int16)
_DEAREST_FIRST = _MC, _TREES, _LEARNERS, _SPARSE, _CHEAP = (
    "with mc",
    "with tree networks",
    "of self-play",
    "with sparse networks",
    "without networks",
)


def whole_game_work(game: Game, players: Sequence[Player]) -> str | None:
    """If a device can play these players' games whole, a name for such games."""
    names = [_name_of(player) for player in players]
    if type(game) is not Ewn or None in names:
        return None
    return next(f"Games {name}" for name in _DEAREST_FIRST if name in names)


def device_can_help(game: Game, players: Sequence[Player]) -> bool:
    """Whether `auto` should try one. Policies alone play about as fast as games are dealt."""
    thinks = not all(isinstance(player, PolicyPlayer) for player in players)
    return any(player.uses_evaluator for player in players) or (
        thinks and whole_game_work(game, players) is not None
    )


def _name_of(player: Any) -> str | None:
    # Exact classes, since a subclass may play otherwise.
    if type(player) is Explorer:
        return _name_of(player.network) and _LEARNERS
    if type(player) is NetworkPlayer and player.depth == 1 and not getattr(player.bank, "second", 0):
        return {"sparse": _SPARSE, "tree": _TREES}.get(player.architecture.kind)
    if type(player) in (PolicyPlayer, RolloutPlayer) and type(player.policy) in _POLICIES:
        return _MC if type(player) is RolloutPlayer else _CHEAP
    return None


def pack(games: OpenGames) -> PackedGames:
    """It carries only the networks that play in the batch."""
    players = games.players
    codes = games.schedule.members * len(players) + games.schedule.seating
    is_used = np.bincount(codes.ravel()) > 0
    used = (divmod(code, len(players)) for code in np.flatnonzero(is_used).tolist())
    described = [_describe(players[player], member) for member, player in used]
    described = [(fields, _padded(genome)) for fields, genome in described]
    contestants = np.array(list(_rows(described)), CONTESTANT)
    genomes = np.concatenate([genome for _, genome in described])
    rows = _games_of(games.batch, (np.cumsum(is_used) - 1)[codes])
    return PackedGames(games.game.rules, contestants, genomes, rows, is_noted=games.log is not None)


def _padded(genome: Array) -> Array:
    """So that the next one starts where a sparse network's vectors can be loaded whole."""
    spare = -len(genome) % _VECTOR_LANES
    return np.pad(genome, (0, spare)) if spare else genome


def _rows(described: Sequence[tuple[dict[str, int], Array]]) -> Iterator[tuple[int, ...]]:
    start = 0
    for fields, genome in described:
        filled = {**fields, "start": start}
        yield tuple(filled.get(name, 0) for name in CONTESTANT.names or ())
        start += len(genome)


def _describe(player: Any, member: int) -> tuple[dict[str, int], Array]:
    """A contestant's fields, and its part of the genomes."""
    if isinstance(player, Explorer):
        fields, genome = _describe(player.network, member)
        return {**fields, "exploration": player.exploration}, genome
    if not isinstance(player, NetworkPlayer):
        rollouts = player.rollouts if isinstance(player, RolloutPlayer) else 0
        kind = _POLICIES[type(player.policy)]
        return {"kind": kind, "rollouts": rollouts, **player.policy._asdict()}, _NO_GENOME
    bank, architecture = player.bank, player.architecture
    if isinstance(bank, SparseBank):
        _, rows, hidden = bank.weights.shape
        return {"kind": Kind.SPARSE, "inputs": rows, "size": hidden}, bank.weights[member].ravel()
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


def _games_of(batch: batches.Batch, seated: Array) -> Array:
    states, counters = batch.states, batch.counters
    games, is_black = np.zeros(len(states), GAME), states[:, MOVER] == 1
    columns = {
        "own": np.where(is_black, states[:, 1], states[:, 0]),
        "enemy": np.where(is_black, states[:, 0], states[:, 1]),
        "luck": counters[:, batches.LUCK],
        "choice": counters[:, batches.CHOICE],
        "hash": counters[:, batches.GAME_HASH],
        "rolls": counters[:, batches.ROLLS],
        "plies": counters[:, batches.PLIES],
        "white": seated[:, 0],
        "black": seated[:, 1],
        "mover": states[:, MOVER],
        "die": states[:, DIE],
        "winner": states[:, WINNER],
    }
    for name, column in columns.items():
        games[name] = column
    return games
