"""Each shipped champion against that of edition 1, on fresh games and one core."""

import argparse

from ludogen.cluster import api

# For each game: the limit of both players, and the games played with it.
MATCHES = {
    "ewn": {"depth=1": 800_000},
    "checkers": {"nodes=1000": 1000, "depth=6": 1000, "time=0.002": 400},
    "crusher": {"depth=3": 1000, "time=0.001": 800, "time=0.005": 240},
    "switch": {"depth=1": 800_000},
}


def measure(game: str, limit: str, games: int) -> str:
    table = [f"champion:{limit}", f"champion:edition=1,{limit}"]
    latest = api.match(table, game=game, games=games, seed=11, workers=0, device="cpu").players[0]
    return f"{game}, {limit}: {latest.score:.2%} ± {100 * latest.score_error:.2f}, {games:,} games"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=MATCHES)
    for game in parser.parse_args().only or MATCHES:
        for limit, games in MATCHES[game].items():
            print(measure(game, limit, games), flush=True)


if __name__ == "__main__":
    main()
