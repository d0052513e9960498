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
    return {"recipe": "classic", "minutes": 10, "settings": {"network.inputs": inputs}}


def _variant(game: str, *opponents: str) -> Trial:
    return Trial([Target(name, 0.5) for name in opponents], {"game": game, "generations": 6})


_EWN_RIVALS = [Target("race:depth=3", 0.57, 10_000), Target("mc", 0.59, 2400)]
TRIALS = {
    "classic-board": Trial([Target("simple", 0.40)], _classic("board")),
    "classic-derived": Trial([Target("simple", 0.50)], _classic("derived")),
    **{f"ewn-seed-{seed}": Trial([Target("simple", 0.61)], {"seed": seed}) for seed in range(3)},
    "ewn-long": Trial(
        [Target("simple", 0.65, 100_000), *_EWN_RIVALS, Target("race:depth=5", 0.5, 2000)],
        {"config": ROOT / "examples/long_run.toml"},
    ),
    "checkers": Trial(
        [Target("level:n=8", 0.70, 2000, 4)], {"game": "checkers", "generations": 12}
    ),
    "crusher": Trial(
        [Target("search:depth=3", 0.85, 1000, 3)], {"game": "crusher", "generations": 6}
    ),
    "switch": Trial([Target("aggressive", 0.64)], {"game": "switch", "generations": 20}),
    "black-hole": _variant("ewn:variant=black-hole", "simple"),
    "backward-capture": _variant("ewn:variant=backward-capture", "simple"),
    "switch-house": _variant("switch:players=4,rules=house", "aggressive", "unaggressive"),
    "connect-four": _variant(str(ROOT / "examples/connect_four.py"), "random", "search:depth=1"),
}


def run(name: str, trial: Trial, folder: Path) -> None:
    if not folder.exists():
        started = time.monotonic()
        api.evolve(out=folder, **trial.evolve)
        print(f"{name}: evolved in {time.monotonic() - started:.0f} s, all told")
    status = api.status(folder)
    print(
        f"{name}: {status.generation} generations, {status.games:,} games, {status.seconds:.0f} s"
    )
    for target in trial.targets:
        table = [
            f"net:path=[{folder}],depth={target.depth}",
            *[target.opponent] * (status.seats - 1),
        ]
        played = api.match(table, game=trial.evolve.get("game", "ewn"), games=target.games, seed=1)
        champion = played.players[0]
        print(
            f"  depth {target.depth} against {target.opponent}: {champion.score:.1%} "
            f"± {100 * champion.score_error:.1f} in {played.games:,} games "
            f"(target {target.score:.0%})",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(TRIALS))
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"))
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - set(TRIALS):
        parser.error(f"unknown trials: {', '.join(unknown)}")
    for name in arguments.trials or TRIALS:
        run(name, TRIALS[name], arguments.out / name)


if __name__ == "__main__":
    main()
