"""What evolving the design gains, at equal processor time.

Each run has one core for the same processor time. The default run of each seed then plays each
rival's run of that seed, on fresh games. A dearer network gets fewer nodes, as in the trainer's
tests. A champion that is already in the folder is tested as it is.
"""

import argparse
import re
import statistics
import time
from pathlib import Path
from typing import Any

from ludogen.agents.evolution.recipe import is_tactical
from ludogen.agents.evolution.trainer.costs import Costs
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.experiments.held_out import champion_of
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.cluster.settings.toml import parse_assignment
from ludogen.games.registry import load_game

# The cost of a move in the matches: about 1,000 nodes of a small network.
NANOSECONDS_A_MOVE = 300_000


def evolved(game: str, settings: dict[str, Any], seconds: float, file: Path) -> Path:
    """Write the last champion that was crowned within so much processor time."""
    if file.exists():
        return file
    recipe, workers = new_recipe(Request(None, settings, game, {}))[0], LocalWorkers()
    recipe.lightened().advance(None, workers)
    started = time.process_time()
    last = recipe.advance(None, workers)
    previous, ended = started, time.process_time()
    # A generation that would end further past the limit than it starts before it is not played.
    while ended + (ended - previous) / 2 < started + seconds:
        last = recipe.advance(last, workers)
        previous, ended = ended, time.process_time()
    winner = next(design for design in last.designs if design.is_winner)
    print(f"  {file.stem}, {ended - started:.0f} s, generation {last.number}: {winner.words}")
    file.write_bytes(champion_of(recipe, last).to_bytes())
    return file


def spec_of(file: Path, game: str) -> str:
    champion = Champion.from_bytes(file.read_bytes(), load_game(game), file.name)
    assert isinstance(champion.architecture, SparseArchitecture)
    if not is_tactical(champion.architecture.game):
        return f"{file}:depth=1"
    cost = Costs(champion.architecture, champion.genome.shape[1]).node
    return f"{file}:nodes={max(2, round(NANOSECONDS_A_MOVE / cost))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", action="append", required=True, help="May be repeated.")
    parser.add_argument(
        "--rival",
        action="append",
        help="A rival's settings, such as 'population.size=1 play.nodes=1'. May be repeated. "
        "The default is selection.by=chance.",
    )
    parser.add_argument("--seconds", type=float, default=120, help="Processor time for each run.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--games", type=int, default=400, help="Games in each match.")
    parser.add_argument("--out", type=Path, default=Path("runs/designs"))
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)

    def champion(game: str, settings: str, seed: int) -> str:
        name = re.sub(r"\W+", "-", f"{Path(game).name} {given.seconds:g} {settings} {seed}")
        values = dict(map(parse_assignment, settings.split())) | {"seed": seed}
        return spec_of(evolved(game, values, given.seconds, given.out / f"{name}.json"), game)

    for rival in given.rival or ["selection.by=chance"]:
        leads = []
        for game in given.game:
            for seed in given.seeds:
                players = [champion(game, settings, seed) for settings in ("", rival)]
                match = api.match(players, game=game, games=given.games, seed=99, workers=0)
                leads.append(match.elo or 0)
                print(
                    f"{game}, seed {seed}: {match.elo:+.0f} ± {match.elo_error:.0f} Elo", flush=True
                )
        print(f"The default against {rival}: {statistics.mean(leads):+.0f} Elo on average")


if __name__ == "__main__":
    main()
