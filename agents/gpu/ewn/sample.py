"""Games with every kind of player, in which a device must match the CPU move for move."""

from dataclasses import dataclass

import numpy as np

from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import Player
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.learning.explorer import WHOLE, Explorer
from ludogen.agents.networks.architecture import Output
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import random_sparse_genome
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games.interface import Game
from ludogen.games.rng import Stream

TEAM_SIZE = 3


@dataclass(frozen=True)
class Pairing:
    """Two players, who take each seat in turn."""

    game: Game
    players: tuple[Player, Player]

    def play(self, games: int, context: Context, log: Log | None = None) -> Outcomes:
        numbers = np.arange(games)
        seating = np.column_stack([numbers % 2, 1 - numbers % 2])
        members = np.column_stack([numbers * TEAM_SIZE // games] * 2)
        schedule = Schedule.of(Keys(1, 2), numbers, numbers, seating, members)
        return play_games(self.game, self.players, schedule, context, log)


def named(game: Game, spec: str) -> Player:
    return resolve_player(spec, game).player(game)


def sparse_team(game: Game, hidden: int = 128) -> NetworkPlayer:
    streams = [Stream("sample", member) for member in range(TEAM_SIZE)]
    genomes = [random_sparse_genome(game.sparse_inputs, hidden, stream) for stream in streams]
    return NetworkPlayer.of(SparseArchitecture(game), genomes, 1)


def tree_team(
    game: Game, inputs: tuple[str, ...], output: Output = "value", links: int = 500
) -> NetworkPlayer:
    architecture = TreeArchitecture(game, inputs, output)
    shape = Shape(
        (architecture.inputs, 20, architecture.outputs), (links, max(20, 2 * architecture.outputs))
    )
    genomes = [random_genome(shape, Stream("sample", member)) for member in range(TEAM_SIZE)]
    return NetworkPlayer.of(architecture, genomes, 1)


def sample_pairings(game: Game) -> dict[str, Pairing]:
    """By the first player's name. The networks are as large as the recipes' own."""
    simple, everything = named(game, "simple"), tuple(game.feature_sets)
    learner = Explorer(sparse_team(game), WHOLE // 8)
    return {
        "sparse networks": Pairing(game, (sparse_team(game), simple)),
        "tree networks": Pairing(
            game, (tree_team(game, everything), tree_team(game, everything, "policy"))
        ),
        "notes for learning": Pairing(game, (learner, learner)),
        "mc": Pairing(game, (named(game, "mc:rollouts=100"), simple)),
    }
