"""Matches with outside engines: what Ludogen costs them, and how a champion fares against one.

engines.py clock                  Stockfish against itself: the share of time inside the engines
engines.py othello GAME.py        a champion against gtp-rhino, at equal time
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

import chess.pgn

from ludogen.cluster import api

_CALIBRATION_GAMES = 20


def program(name: str) -> str:
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/games"]))
    if found is None:
        raise SystemExit(f"Install {name} first.")
    return found


def clock(given: argparse.Namespace, folder: Path) -> None:
    """An engine's time runs from `go` to `bestmove`. The wall time is that of the whole call."""
    spec, record = f"uci:cmd=[{program('stockfish')}],tc={given.tc}", folder / "games.pgn"
    started = time.perf_counter()
    result = api.match([spec, spec], games=given.games, workers=given.workers, record=record)
    wall, cores = time.perf_counter() - started, max(1, given.workers)
    with record.open() as file:
        games = iter(lambda: chess.pgn.read_game(file), None)
        moves = [node.emt() or 0 for game in games for node in game.mainline()]
    forfeits = [row for player in result.players for row in player.forfeits]
    print(f"{result.games} games and {len(moves):,} moves in {wall:.1f} s, on {cores} cores")
    print(f"inside the engines: {sum(moves) / cores / wall:.1%} of the call,", end=" ")
    print(f"{sum(moves) / cores / result.seconds:.1%} once the workers had started")
    print(f"losses on time: {sum(row.games for row in forfeits if row.cause == 'time')}")
    print(f"forfeits of all kinds: {sum(row.games for row in forfeits)}")


def othello(given: argparse.Namespace, folder: Path) -> None:
    """Rhino searches to a set depth, so the champion gets the time that Rhino takes on average."""
    run = given.run or api.evolve(game=given.game, minutes=given.minutes, out=folder / "run").folder
    rhino = f"gtp:cmd=[{program('gtp-rhino')} --level={given.level}],name=rhino"
    seconds, terms = 0.01, {"game": given.game, "workers": given.workers}
    for seed, games in enumerate([min(_CALIBRATION_GAMES, given.games), given.games]):
        champion = f"net:path=[{run}],time={seconds:.4f},name=champion"
        ours, theirs = api.match([champion, rhino], games=games, seed=seed, **terms).players
        print(
            f"{games} games: the champion scores {ours.score:.1%} ± {ours.score_error:.1%}, with",
            f"{1000 * ours.seconds_per_move:.1f} ms a move against Rhino's",
            f"{1000 * theirs.seconds_per_move:.1f} ms. Forfeits: {len(theirs.forfeits)}",
            flush=True,
        )
        seconds = max(0.001, theirs.seconds_per_move)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["clock", "othello"])
    parser.add_argument("game", nargs="?", help="The file of a class that plays Othello.")
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--tc", default="2+0.02")
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--run", help="Use this run's champion, rather than evolve one.")
    parser.add_argument("--level", type=int, default=3, help="Rhino's level. Its default is 3.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (clock if given.measure == "clock" else othello)(given, Path(folder))


if __name__ == "__main__":
    main()
