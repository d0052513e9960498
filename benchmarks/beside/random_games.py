"""Random games a second on one core: `ludogen match` beside OpenSpiel's C++ rollouts."""

import statistics
import time
from argparse import Namespace
from collections.abc import Iterator

import pyspiel

from ludogen.cluster import api

# By Ludogen's name for a game: OpenSpiel's name, and the games that each plays in a round.
GAMES = {
    "ewn": ("einstein_wurfelt_nicht", 5_000_000, 200_000),
    "checkers": ("checkers", 600_000, 10_000),
}


def open_spiel_speed(name: str, games: int, seed: int) -> float:
    """One call, all in C++: a tree search of one node, which its evaluator plays out from."""
    game = pyspiel.load_game(name)
    state = game.new_initial_state()
    # The search must start at a seat's turn, so OpenSpiel is spared each game's set-up.
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    evaluator = pyspiel.RandomRolloutEvaluator(games, seed)
    bot = pyspiel.MCTSBot(game, evaluator, 2.0, 1, 1000, False, seed, False)
    started = time.perf_counter()
    bot.mcts_search(state)
    return games / (time.perf_counter() - started)


def ludogen_speed(game: str, games: int, seed: int) -> float:
    played = api.match(["random", "random"], game=game, games=games, seed=seed, workers=1)
    return played.games / played.seconds


def measure(options: Namespace) -> Iterator[str]:
    rounds = range(options.rounds)
    with api.connect(workers=1):
        for game, (peer, games, peer_games) in GAMES.items():
            pairs = [
                (ludogen_speed(game, games, seed), open_spiel_speed(peer, peer_games, seed))
                for seed in rounds
            ]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            yield (
                f"{game}: Ludogen {ours:,.0f} games/s, OpenSpiel {theirs:,.0f}: "
                f"{ours / theirs:.1f} times"
            )
