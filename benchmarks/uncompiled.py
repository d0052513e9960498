"""Connect Four on one core: compiled, from OpenSpiel, and in plain Python."""

import tempfile
import time
from pathlib import Path

from ludogen.cluster import api

COMPILED = Path(__file__).parents[1] / "examples" / "connect_four.py"
SECONDS = 2


def games_a_second(player: str, game: str) -> float:
    """Of a match that lasts long enough, after shorter ones have loaded the kernels."""
    games, seconds = 2, 0.0
    api.match([player, player], game=game, games=games, workers=0)
    while seconds < SECONDS / 2:
        games, started = 4 * games, time.process_time()
        api.match([player, player], game=game, games=games, workers=0)
        seconds = time.process_time() - started
    return games / seconds


def network_for(game: str, folder: Path) -> str:
    settings = {"play.positions": 1, "network.depth": 1, "strength.games": 0}
    return api.evolve(game=game, out=folder, generations=1, settings=settings, workers=0).folder


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        games = [str(COMPILED), "openspiel:connect_four", api.new("game", folder / "plain")]
        for number, game in enumerate(games):
            players = {"random": "random", "network": network_for(game, folder / str(number))}
            speeds = (f"{name} {games_a_second(one, game):,.0f}" for name, one in players.items())
            print(f"{Path(game).name}: {', '.join(speeds)} games/s", flush=True)


if __name__ == "__main__":
    main()
