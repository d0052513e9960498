"""The default run against that of another Ludogen, such as the last release, in each game.

    python benchmarks/default_run.py --other OLD_CLONE/.venv/bin/ludogen

Both evolve with no settings on all the cores, one after the other. This Ludogen's champion for each
seed then plays fresh games against the other's. A run that is already in the folder is tested as it
is.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from ludogen.cluster import api

# For each game: the limit of both champions, the games of a match, and the target score.
MATCHES = {
    "ewn": ("depth=1", 200_000, 0.50),
    "switch": ("depth=1", 100_000, 0.50),
    "checkers": ("nodes=1000", 300, 0.55),
    "crusher": ("nodes=1000", 300, 0.55),
}


def evolved(ludogen: list[str], game: str, seed: int, folder: Path) -> float:
    """Return the seconds that the generations of a default run took."""
    if not folder.exists():
        command = [*ludogen, "evolve", f"--game={game}", f"--seed={seed}", f"--out={folder}"]
        subprocess.run(command, check=True, capture_output=True)
    status = subprocess.check_output([*ludogen, "status", str(folder), "--json"])
    return json.loads(status)["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--other", required=True, help="the other Ludogen's command")
    parser.add_argument("--game", action="append", choices=MATCHES)
    parser.add_argument("--seed", action="append", type=int)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks/default"))
    arguments = parser.parse_args()
    for game in arguments.game or MATCHES:
        limit, games, target = MATCHES[game]
        rival = arguments.out / f"{game}-other"
        other = evolved([arguments.other], game, 0, rival)
        for seed in arguments.seed or range(3):
            folder = arguments.out / f"{game}-{seed}"
            this = evolved([sys.executable, "-m", "ludogen.cluster"], game, seed, folder)
            table = [f"{folder}:{limit}", f"{rival}:{limit}"]
            result = api.match(table, game=game, games=games, seed=100 + seed).players[0]
            print(
                f"{game}, seed {seed}: {this:.0f} s against {other:.0f} s; at {limit} it scores "
                f"{result.score:.1%} ± {100 * result.score_error:.1f} (target {target:.0%})",
                flush=True,
            )


if __name__ == "__main__":
    main()
