"""How near `tune` comes to an optimum that was planted in three options."""

import argparse
import tempfile
from pathlib import Path

import planted_player as planted

from ludogen.cluster import api


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=40_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=0)
    given = parser.parse_args()
    spec = f"python:path=[{planted.__file__}],{planted.RANGES}"
    print(f"planted: {planted.OPTIMUM}")
    for seed in range(given.seeds):
        with tempfile.TemporaryDirectory() as folder:
            terms = {"games": given.games, "seed": seed, "workers": given.workers}
            run = api.tune(spec, against=["random"], out=Path(folder, "run"), **terms)
        misses = [
            abs(value - planted.OPTIMUM[name]) / planted.WIDTHS[name]
            for name, value in run.values.items()
        ]
        print(
            f"seed {seed}: {run.values}, at most {max(misses):.1%} of a range away;",
            f"gain {100 * run.gain:+.1f} ± {100 * run.gain_error:.1f} points,",
            f"{run.games:,} games in {run.seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
