"""How matches and tournaments scale: with workers, beside a bare loop, and with their size."""

import argparse
import contextlib
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments.match import Match
from ludogen.cluster import api
from ludogen.games.registry import load_game

WORKERS = 2
# From under a microsecond a move to a thousand times that.
FIELD = ["random", "simple:keep=1|2", "race:depth=1|2", "mc:rollouts=10"]
FIELD_GAMES = 15_000
DUEL, DUEL_GAMES = ["simple", "random"], 12_000_000


def tournament_seconds(players: list[str], games: int, workers: int, device: str = "auto") -> float:
    with tempfile.TemporaryDirectory() as temp:
        return api.tournament(
            players, games=games, workers=workers, device=device, out=temp
        ).seconds


def match_seconds(games: int) -> float:
    return api.match(DUEL, games=games, workers=WORKERS).seconds


def bare_share(deals: range, barrier: Any) -> float:
    game = load_game("ewn")
    match = Match(game, tuple(resolve_player(spec, game) for spec in DUEL), 0, 0)
    match.play(range(1), Context())
    barrier.wait()
    started = time.perf_counter()
    for start in range(0, len(deals), 1 << 17):
        match.play(deals[start : start + (1 << 17)], Context())
    return time.perf_counter() - started


def bare_seconds(games: int) -> float:
    """Plain processes that each play a share in a loop, with no Ray and no store."""
    context, share = multiprocessing.get_context("spawn"), games // 2 // WORKERS
    with context.Manager() as manager, context.Pool(WORKERS) as pool:
        barrier = manager.Barrier(WORKERS)
        shares = [(range(at * share, (at + 1) * share), barrier) for at in range(WORKERS)]
        return statistics.mean(pool.starmap(bare_share, shares, chunksize=1))


def peak_megabytes(games: int) -> dict[str, int]:
    """The most that a tournament's coordinator, any one game actor, and its folder come to."""
    peaks = dict.fromkeys(["Coordinator", "GameActor"], 0)

    def look(played: int, limit: int) -> None:
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                for role in (role for role in peaks if role in "".join(child.cmdline()[:1])):
                    peaks[role] = max(peaks[role], child.memory_info().rss >> 20)

    with tempfile.TemporaryDirectory() as temp:
        api.tournament(copies(3), games=games // 3, workers=WORKERS, out=temp, on_progress=look)
        return {**peaks, "folder": sum(file.stat().st_size for file in Path(temp).iterdir()) >> 20}


def copies(count: int) -> list[str]:
    return [f"simple:name=s{number}" for number in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="the median ratio is reported")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of games")
    parser.add_argument("--memory", action="store_true", help="measure memory instead of speed")
    options = parser.parse_args()
    field, duel = round(FIELD_GAMES * options.scale), round(DUEL_GAMES * options.scale)

    def compare(what: str, over: Callable[[], float], under: Callable[[], float]) -> None:
        times = sorted(
            ((over(), under()) for _ in range(options.rounds)), key=lambda pair: pair[0] / pair[1]
        )
        top, bottom = times[len(times) // 2]
        print(f"{what}: {top:.2f} s / {bottom:.2f} s = {top / bottom:.2f}", flush=True)

    with api.connect(workers=WORKERS):
        if options.memory:
            for games in (duel // 4, 10 * duel // 4):
                print(f"{games:,} games, in MiB: {peak_megabytes(games)}", flush=True)
            return
        for device, games in (("cpu", field), ("auto", 2 * field), ("auto", 4 * field)):
            compare(
                f"A tournament of {games:,} games a table, device {device}, on one worker / on two",
                partial(tournament_seconds, FIELD, games, 1, device),
                partial(tournament_seconds, FIELD, games, WORKERS, device),
            )
        compare(
            "A bare loop / a match through Ray",
            lambda: bare_seconds(duel),
            lambda: match_seconds(duel),
        )
        compare(
            "Ten times the games / once",
            lambda: match_seconds(2 * duel),
            lambda: match_seconds(duel // 5),
        )
        compare(
            "1,035 pairings / 105",
            lambda: tournament_seconds(copies(46), duel // 600, WORKERS),
            lambda: tournament_seconds(copies(15), duel // 600, WORKERS),
        )


if __name__ == "__main__":
    main()
