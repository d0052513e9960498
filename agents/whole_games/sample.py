"""Games with every kind of player, in which a device must match the CPU move for move."""

from dataclasses import dataclass

import numpy as np

from ludogen.agents.arena import Log, Outcomes, Schedule, play_games
from ludogen.agents.evolution.variation import random_genome
from ludogen.agents.networks.encoding import Output, SparseEncoding, TreeEncoding
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.networks.genome import Shape
from ludogen.agents.networks.sparse import random_sparse_genome
from ludogen.agents.player import Player
from ludogen.agents.players.net import NetworkPlayer
from ludogen.agents.players.registry import resolve_player
from ludogen.games.interface import Game
from ludogen.games.rng import Stream, draw_many

TEAM_SIZE = 3


@dataclass(frozen=True)
class Table:
    """Two players, who take each seat in turn."""

    game: Game
    players: tuple[Player, Player]

    def play(self, games: int, evaluator: Evaluator, log: Log | None = None) -> Outcomes:
        numbers = np.arange(games)
        seating = np.column_stack([numbers % 2, 1 - numbers % 2])
        members = np.column_stack([numbers * TEAM_SIZE // games] * 2)
        schedule = Schedule(seating, members, draw_many(1, numbers), draw_many(2, numbers))
        return play_games(self.game, self.players, schedule, evaluator, log)


def named(game: Game, spec: str) -> Player:
    return resolve_player(spec, game).player(game)


def sparse_team(game: Game, hidden: int = 128) -> NetworkPlayer:
    streams = [Stream("sample", member) for member in range(TEAM_SIZE)]
    genomes = [random_sparse_genome(game.sparse_inputs, hidden, stream) for stream in streams]
    return NetworkPlayer.of(SparseEncoding(game), genomes, 1)


def tree_team(
    game: Game, inputs: tuple[str, ...], output: Output = "value", links: int = 500
) -> NetworkPlayer:
    encoding = TreeEncoding(game, inputs, output)
    shape = Shape((encoding.inputs, 20, encoding.outputs), (links, max(20, 2 * encoding.outputs)))
    genomes = [random_genome(shape, Stream("sample", member)) for member in range(TEAM_SIZE)]
    return NetworkPlayer.of(encoding, genomes, 1)


def sample_tables(game: Game) -> dict[str, Table]:
    """By the first player's name. The networks are as large as the recipes' own."""
    simple, everything = named(game, "simple"), tuple(game.feature_sets)
    return {
        "sparse networks": Table(game, (sparse_team(game), simple)),
        "tree networks": Table(
            game, (tree_team(game, everything), tree_team(game, everything, "policy"))
        ),
        "mc": Table(game, (named(game, "mc:rollouts=100"), simple)),
    }
