"""What selection and a larger population add in EWN, by generations and by games played."""

import argparse
from pathlib import Path

from ludogen.cluster import api

# The settings, and the generations at which the champion is measured.
RECIPES = {
    "classic": ({"recipe": "classic"}, [5, 10, 20, 40]),
    "one learner": ({"population.size": 1}, [5, 10, 20, 100]),
    "8 learners, random selection": ({"selection.by": "chance"}, [5, 10, 20]),
    "8 learners": ({}, [5, 10, 20]),
    "32 learners": ({"population.size": 32}, [5, 10, 20]),
}
MEASURED = {"strength.games": 100_000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks/selection"))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with api.connect():
        for index, (name, (settings, stages)) in enumerate(RECIPES.items()):
            folder = arguments.out / f"{arguments.seed}-{index}"
            for generations in stages:
                if generations == stages[0]:
                    first = settings | MEASURED | {"seed": arguments.seed}
                    run = api.evolve(out=folder, generations=generations, settings=first)
                else:
                    run = api.resume(folder, generations=generations)
                print(
                    f"{name}: generation {generations}, {run.games:,} games, {run.seconds:.0f} s: "
                    f"{run.strength.score:.1%} ± {100 * run.strength.score_error:.1f}",
                    "against simple",
                    flush=True,
                )


if __name__ == "__main__":
    main()
