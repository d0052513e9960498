"""Games a second on one core, where the rules are OpenSpiel's or stay in plain Python.

    python benchmarks/uncompiled.py [GAME ...] [--against PYTHON]

`--against` names the interpreter of another version of Ludogen. The two then take turns at the same
work, and the ratio of their speeds is printed too. The best turn counts, in processor time.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ludogen.cluster import api

COMPILED = Path(__file__).parents[1] / "examples" / "connect_four.py"
OPENSPIEL = ["openspiel:connect_four", "openspiel:hex,board_size=7", "openspiel:backgammon"]
# Every version plays these in the same way. `evolve` comes first, since it makes the network.
WORKS = ["evolve", "network", "random", "mcts:simulations=30"]
SECONDS, TURNS = 0.5, 4


def play(game: str, work: str, size: int, folder: Path) -> int:
    """Do one piece of work, and return how many games it had."""
    if work != "evolve":
        player = str(max(folder.iterdir())) if work == "network" else work
        api.match([player, player], game=game, games=size, workers=0)
        return size
    settings = {"population.size": 4, "evaluation.games": size, "title.games": 2}
    settings |= {"network.kind": "sparse", "network.depth": 1, "strength.games": 0}
    run = folder / str(time.time_ns())
    api.evolve(game=game, recipe="es", out=run, generations=1, settings=settings, workers=0)
    return api.history(run)[-1].games


def serve() -> None:
    """Answer each line of work with its games and its seconds."""
    with tempfile.TemporaryDirectory() as folder:
        for line in sys.stdin:
            started = time.process_time()
            with contextlib.redirect_stdout(sys.stderr):
                games = play(*json.loads(line), Path(folder))
            print(json.dumps([games, time.process_time() - started]), flush=True)


def ask(server: subprocess.Popen[str], *request: object) -> list[float]:
    assert server.stdin and server.stdout
    print(json.dumps(request), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def games_a_second(servers: list[subprocess.Popen[str]], game: str, work: str) -> list[float]:
    """A short piece of work loads the kernels, and longer ones find a size that lasts."""
    size = 2
    for server in servers:
        ask(server, game, work, size)
    while (seconds := ask(servers[0], game, work, size)[1]) < SECONDS:
        size *= 4 if seconds < SECONDS / 3 else 2
    turns = [[ask(server, game, work, size) for server in servers] for _ in range(TURNS)]
    return [
        max(games / seconds for games, seconds in answers) for answers in zip(*turns, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", metavar="GAME")
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve()
        return
    os.environ["LUDOGEN_COMPILE"] = "0"
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        servers = [
            stack.enter_context(subprocess.Popen([python, __file__, "--serve"], text=True, **pipes))
            for python in filter(None, [sys.executable, options.against])
        ]
        for game in options.games or [COMPILED, api.new("game", folder / "plain"), *OPENSPIEL]:
            for work in WORKS:
                ours, *other = games_a_second(servers, str(game), work)
                ratio = f", {ours / other[0]:.1f} times the other's" if other else ""
                print(f"{Path(game).name}, {work}: {ours:,.1f} games/s{ratio}", flush=True)


if __name__ == "__main__":
    main()
