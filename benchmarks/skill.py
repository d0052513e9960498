"""Whether `skill` rises evenly in Elo: each level plays the next, on fresh games.

python benchmarks/skill.py checkers champion:nodes=1000 --games 200
"""

import argparse
import time
from itertools import pairwise

from ludogen.agents.tuning.ranges import with_values
from ludogen.cluster import api
from ludogen.games.registry import load_game

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game")
parser.add_argument("player")
parser.add_argument("--games", type=int, default=400)
arguments = parser.parse_args()

levels = {
    str(skill): with_values(arguments.player, {"skill": skill}) for skill in range(0, 101, 25)
}
for (below, weaker), (above, stronger) in pairwise({"random": "random", **levels}.items()):
    started = time.process_time()
    rivals = [weaker] * (load_game(arguments.game).seats - 1)
    result = api.match([stronger, *rivals], game=arguments.game, games=arguments.games, workers=0)
    seconds = time.process_time() - started
    print(f"{below} to {above}: {result.elo:+.0f} +/- {result.elo_error:.0f} Elo ({seconds:.1f} s)")
