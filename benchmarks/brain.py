"""What a brain does for Crusher: varied games, a stronger search, and an evolution run."""

import argparse
import tempfile
from pathlib import Path

from ludogen.agents.brain.content import Brain
from ludogen.agents.brain.sharded import ShardedBrain
from ludogen.agents.brain.training import BrainTrainer, TrainingSettings
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.cli.output import percent
from ludogen.games.registry import load_game

# Matches are on a seed that no training uses.
FRESH = {"game": "crusher", "seed": 99}
VARIETY_GAMES, GENERATIONS = 200, 5


def score(player: str, opponent: str, games: int, **arguments: object) -> str:
    first = api.match([player, opponent], games=games, **{**FRESH, **arguments}).players[0]
    return percent(first.score, first.score_error)


def variety(folder: Path, scale: float) -> None:
    games = round(scale * VARIETY_GAMES)
    run = api.train_brain(folder / "variety", games=games, round_games=1, random_openings=False)
    print(f"sharing a new brain: {run.distinct_games} of {games} games differ")
    print(f"  White won {run.first_wins / games:.1%}, and {run.draws} were drawn")
    game, workers = load_game("crusher"), LocalWorkers()
    trainers = (
        BrainTrainer(game, TrainingSettings(openings=False, seed=seed)) for seed in range(games)
    )
    game_hashes = {
        trainer.play_round(ShardedBrain(Brain.new(game), workers), 1, workers).game_hashes[0]
        for trainer in trainers
    }
    print(f"with the brain emptied after each game: {len(game_hashes)} of {games} differ")


def strength(folder: Path, scale: float) -> None:
    run = api.train_brain(folder / "strength", games=round(scale * 10_000))
    print(f"a brain of {run.games:,} games and {run.boards:,} boards, against plain search:")
    player, games = f"search:depth=3,brain={run.folder}", round(scale * 2000)
    print(f"  from random openings: {score(player, 'search:depth=3', games)}")
    print(f"  from the start: {score(player, 'search:depth=3', games // 4, opening_plies=0)}")
    for options in ("margin=1", "brain_weight=0.05"):
        print(f"  {options}: {score(f'{player},{options}', 'search:depth=3', games // 4)}")


def evolution(folder: Path, scale: float) -> None:
    for game, opponent, games in (("ewn", "simple", 100_000), ("crusher", "search:depth=3", 500)):
        for brain in (False, True):
            run = api.evolve(
                game=game,
                out=folder / f"{game}-{brain}",
                brain=brain,
                generations=max(1, round(scale * GENERATIONS)),
                settings={"strength.games": 0},
            )
            boards = f"{api.show_brain(run.folder).boards:,} boards" if brain else "no brain"
            print(f"{game}, {boards}: {run.games:,} games in {run.seconds:.0f} s")
            for player in (run.folder, f"{run.folder}:brain=none")[: 1 + brain]:
                result = score(player, opponent, round(scale * games), game=game)
                print(f"  {Path(player).name} against {opponent}: {result}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (variety, strength, evolution)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--scale", type=float, default=1, help="of every number of games")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, api.connect():
        for name in arguments.only or parts:
            parts[name](Path(folder), arguments.scale)


if __name__ == "__main__":
    main()
