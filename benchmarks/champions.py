"""Evolve champions, and test each against its targets on fresh games.

Name the trials to run, or none for all. A run that is already in the folder is tested as it is.
"""

import argparse
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ludogen.cluster import api

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Target:
    opponent: str
    score: float
    games: int = 20_000
    depth: int = 1


@dataclass(frozen=True)
class Trial:
    targets: list[Target]
    evolve: dict[str, Any] = field(default_factory=dict)


def _classic(inputs: str) -> dict[str, Any]:
    settings = {"network.inputs": inputs, "evaluation.games": 1600}
    return {"recipe": "classic", "minutes": 10, "settings": settings}


def _variant(game: str, *opponents: str) -> Trial:
    return Trial([Target(name, 0.5) for name in opponents], {"game": game, "generations": 6})


TRIALS = {
    "classic-board": Trial([Target("simple", 0.40)], _classic("board")),
    "classic-derived": Trial([Target("simple", 0.50)], _classic("derived")),
    **{f"ewn-seed-{seed}": Trial([Target("simple", 0.61)], {"seed": seed}) for seed in range(3)},
    "checkers": Trial([Target("level:n=8", 0.70, 2000, 4)], {"game": "checkers"}),
    "crusher": Trial([Target("search:depth=3", 0.85, 1000, 3)], {"game": "crusher"}),
    "switch": Trial([Target("aggressive", 0.64)], {"game": "switch"}),
    "black-hole": _variant("ewn:variant=black-hole", "simple"),
    "backward-capture": _variant("ewn:variant=backward-capture", "simple"),
    "switch-house": Trial(
        [Target(style, 0.5, 120_000) for style in ("aggressive", "unaggressive", "random")],
        {"game": "switch:players=4,rules=house"},
    ),
    "connect-four": _variant(str(ROOT / "examples/connect_four.py"), "random", "search:depth=1"),
}


def describe(folder: Path) -> str:
    run = api.status(folder)
    return f"{folder.name}: {run.generation} generations, {run.games:,} games, {run.seconds:.0f} s"


def measure(champion: Path, game: str, seats: int, target: Target) -> str:
    table = [f"net:path=[{champion}],depth={target.depth}", *[target.opponent] * (seats - 1)]
    played = api.match(table, game=game, games=target.games, seed=1)
    score, error = played.players[0].score, played.players[0].score_error
    return (
        f"  depth {target.depth} against {target.opponent}: {score:.1%} ± {100 * error:.1f} "
        f"in {played.games:,} games (target {target.score:.0%})"
    )


def run(trial: Trial, folder: Path) -> None:
    started = time.monotonic()
    if not folder.exists():
        api.evolve(out=folder, **trial.evolve)
    print(f"{describe(folder)}; {time.monotonic() - started:.0f} s with start-up and closing")
    game, seats = trial.evolve.get("game", "ewn"), api.status(folder).seats
    for target in trial.targets:
        print(measure(folder, game, seats, target), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(TRIALS))
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"))
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - set(TRIALS):
        parser.error(f"unknown trials: {', '.join(unknown)}")
    for name in arguments.trials or TRIALS:
        run(TRIALS[name], arguments.out / name)


if __name__ == "__main__":
    main()
