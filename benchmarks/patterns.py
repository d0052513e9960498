"""What patterns and images cost: in a search, and in preparing examples for training.

A network gains each family with weights of 0, so every search visits the same nodes.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ludogen.agents.arena.player import Turns
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, best_facts
from ludogen.agents.networks.sparse.images import symmetry_images
from ludogen.agents.networks.sparse.patterns import pattern_families
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games import CHANCE, Game, Position, load_game
from ludogen.games.rng import Stream, dice


def least_seconds(works: Sequence[Callable[[], object]]) -> list[float]:
    """Of the processor, for each in the best of several rounds. The first may compile."""
    spans = np.empty((12, len(works)))
    for index in np.ndindex(spans.shape):
        started = time.process_time()
        works[index[1]]()
        spans[index] = time.process_time() - started
    return spans.min(axis=0).tolist()


def random_positions(game: Game, count: int) -> list[Position]:
    positions, position, roll = list[Position](), Position.start(game), dice(1)
    while len(positions) < count:
        if not (legal := position.legal()):
            position = Position.start(game, len(positions))
            continue
        positions += [position.copy()] if position.turn != CHANCE else []
        position.play(legal[roll(len(legal))])
    return positions


def search(player: NetworkPlayer, positions: list[Position]) -> None:
    for position in positions:
        player.choose(Turns.of(position, 0, CpuEvaluator()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="examples/connect_four.py")
    parser.add_argument("--depth", type=int, default=5)
    given = parser.parse_args()
    game = load_game(given.game)
    facts, positions = best_facts(game), random_positions(game, 60)
    plain, images = SparseArchitecture(game, facts, 32), symmetry_images(game, facts, "all")
    genome = plain.random_genome(128, Stream(1))
    states = np.array([position.state for position in positions] * 300)
    examples = plain.own_features(states, np.zeros(len(states), np.int64))
    networks = [
        plain,
        *(replace(plain, patterns=(name,)) for name in pattern_families(game, facts)),
    ]
    players = [
        NetworkPlayer.of(net, [net.refitted(genome, plain)], given.depth) for net in networks
    ]
    searching = least_seconds([partial(search, player, positions) for player in players])
    drawing = least_seconds([partial(net.for_training, examples, 0, images, 1) for net in networks])
    for network, searched, drawn in zip(networks, searching, drawing, strict=True):
        print(
            f"{' '.join(network.patterns) or 'none':10} {network.inputs:6,} inputs, "
            f"{network.mean_active:4.0f} true; a search takes {searched / searching[0]:.2f} times "
            f"as long; {1e9 * drawn / len(states):.0f} ns an example"
        )


if __name__ == "__main__":
    main()
