"""Rate the checkers levels, on one core: python benchmarks/checkers_levels.py --games 2000

Each level plays the one below it and `random`. A rating is the sum of the steps up from `random`,
since a level that wins nearly every game against `random` cannot be measured against it alone.
"""

import argparse
import math

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.schedule import default_opening_plies
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.stats.elo import estimate_elo
from ludogen.agents.tournaments.match import Match
from ludogen.games.checkers import Checkers
from ludogen.games.rng import key_for


def measure(player: str, opponent: str, games: int, seed: int) -> tuple[float, float]:
    """The player's lead in Elo, and the half-width of its 95% interval."""
    game = Checkers()
    entrants = (resolve_player(player, game), resolve_player(opponent, game))
    match = Match(game, entrants, key_for(seed, player, opponent), default_opening_plies(game))
    tally = match.play(range(math.ceil(games / 2)), Context())
    return estimate_elo(tally.deal_points[0].tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000, help="games in each pairing")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.games < 1:
        parser.error("--games should be at least 1")
    print(f"level {'rating':>14} {'v level below':>14} {'v random':>14}")
    below, rating, error = "random", 0.0, 0.0
    for level in range(1, 9):
        player = f"level:n={level}"
        step = measure(player, below, options.games, options.seed)
        direct = measure(player, "random", options.games, options.seed)
        below, rating, error = player, rating + step[0], math.hypot(error, step[1])
        cells = (f"{elo:.0f} ± {width:.0f}" for elo, width in ((rating, error), step, direct))
        print(f"{level:5}", *(f"{cell:>14}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
