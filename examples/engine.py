"""An outside engine in plain Python: it reads a request a line, and answers each with a move.

    ludogen match "engine:cmd=[python3 examples/engine.py],name=example" random

In EWN it runs for the goal. In any other game it moves at random. See docs/engines.md.
"""

import json
import random
import sys
from typing import Any


def choose(request: dict[str, Any]) -> str:
    moves = request["legal"]
    if request["game"].partition(":")[0] == "ewn":
        mover = request["position"].split()[1]
        nearest = min(steps_left(move, mover) for move in moves)
        moves = [move for move in moves if steps_left(move, mover) == nearest]
    # Drawing from the request's seed, and from nothing else, lets a match be repeated.
    return random.Random(request["seed"]).choice(moves)


def steps_left(move: str, mover: str) -> int:
    """After a move such as 'e3-d4'. White runs to a5, and Black to e1."""
    column, row = "abcde".index(move[3]), 5 - int(move[4])
    return max(column, row) if mover == "w" else 4 - min(column, row)


if __name__ == "__main__":
    for line in sys.stdin:
        # Without the flush, the answer would sit in a buffer until the time ran out.
        print(json.dumps({"move": choose(json.loads(line))}), flush=True)
