"""Plain classes that Ludogen compiles, beside the same classes in Python. All on one core."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ludogen.cluster import api
from ludogen.games import CHANCE, load_game

HERE = Path(__file__).parent
BITBOARDS = HERE.parent / "examples" / "connect_four.py"
CLASSES = sorted((HERE.parent / "examples" / "classes").glob("*.py"))
SECONDS = 0.5


def per_second(work: Callable[[int], float]) -> float:
    """Return what `work(games)` counts in a second of the processor, once it has warmed up."""
    games, seconds = 2, 0.0
    work(games)
    while seconds < SECONDS:
        games = games * min(8, 1 + int(1.3 * SECONDS / max(seconds, 1e-3)))
        started = time.process_time()
        count = work(games)
        seconds = time.process_time() - started
    return count / seconds


def bare_loop(start: Callable[[], Any], games: int) -> int:
    """Play random games as a user would without Ludogen, and copy no position."""
    choose = random.Random(0)
    for _ in range(games):
        position = start()
        while moves := position.moves():
            if isinstance(moves, dict) and position.turn() == CHANCE:
                position.play(choose.choices([*moves], [*moves.values()])[0])
            else:
                position.play(choose.choice(moves if isinstance(moves, list) else [*moves]))
    return games


def random_games(files: list[str]) -> Iterator[str]:
    for file in files:
        game: Any = load_game(file)
        ours = per_second(lambda games, file=file: match(file, "random", games).games)
        start = lambda game=game: game.maker[0](**game.arguments)  # noqa: E731
        bare = per_second(lambda games, start=start: bare_loop(start, games))
        yield f"{Path(file).name}: {ours:,.0f} games/s, {ours / bare:.0f} times a loop in Python"


def match(game: str, player: str, games: int) -> Any:
    players = [player] * max(2, load_game(game).seats)
    return api.match(players, game=game, games=games, workers=0)


def nodes_a_second(game: str, folder: Path) -> float:
    settings = {"population.size": 1, "learning.rounds": 1, "play.positions": 500}
    settings |= {"strength.games": 0}
    run = api.evolve(game=game, out=folder, generations=1, settings=settings, workers=0).folder

    def nodes(games: int) -> float:
        """A match gives nodes and seconds for a move, and spends nearly all its time on moves."""
        started = time.monotonic()
        player = match(game, f"{run}:nodes=10000", games).players[0]
        return (time.monotonic() - started) * player.nodes_per_move / player.seconds_per_move

    return per_second(nodes)


def search(files: list[str]) -> Iterator[str]:
    """The first file should be a Connect Four, to compare with the one in bitboards."""
    with tempfile.TemporaryDirectory() as folder:
        ours = nodes_a_second(files[0], Path(folder, "class"))
        best = nodes_a_second(str(BITBOARDS), Path(folder, "bitboards"))
    yield f"{Path(files[0]).name}: {ours:,.0f} nodes/s, {ours / best:.2f} of the bitboards' speed"


def first_use(files: list[str]) -> Iterator[str]:
    """Each command starts with the cache that the one before it left."""
    with tempfile.TemporaryDirectory() as folder:
        for label, game in [("cold", files[0]), ("again", files[0]), ("next class", files[-1])]:
            command = [sys.executable, "-m", "ludogen.cluster", "evolve", "--workers", "0"]
            command += ["--game", str(Path(game).absolute()), "--generations", "1"]
            before, started = os.times(), time.monotonic()
            environment = os.environ | {"LUDOGEN_CACHE_DIR": folder}
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
            used = sum(os.times()[2:4]) - sum(before[2:4])
            yield (
                f"{Path(game).name}, {label}: a generation in {time.monotonic() - started:.1f} s, "
                f"and {used:.1f} s of the processor"
            )


PARTS = {part.__name__.replace("_", "-"): part for part in (random_games, search, first_use)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="By default, the template and examples/classes.")
    parser.add_argument("--only", action="append", choices=PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = arguments.files or [api.new("game", Path(folder, "connect")), *map(str, CLASSES)]
        for name in arguments.only or PARTS:
            for line in PARTS[name](files):
                print(line, flush=True)


if __name__ == "__main__":
    main()
