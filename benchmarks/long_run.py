"""Whether the long EWN run still gains after ten times the default run's generations."""

import argparse
from pathlib import Path

from champions import ROOT, Target, describe, measure
from ludogen.cluster import api

SIMPLE = Target("simple", 0.65, 400_000)
RIVALS = [Target("race:depth=3", 0.57, 10_000), Target("mc", 0.59, 2400)]
# By generation. The default run has 20 of the same size.
STAGES = {20: [SIMPLE], 200: [SIMPLE, *RIVALS], 300: [SIMPLE, Target("race:depth=5", 0.5, 1000)]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks/ewn-long"))
    folder, earlier = parser.parse_args().out, None
    with api.connect():
        for generations, targets in STAGES.items():
            if earlier:
                api.resume(folder, generations=generations)
            else:
                api.evolve(ROOT / "examples/long_run.toml", out=folder, generations=generations)
            champion = folder / f"champion-{generations}.json"
            api.export(folder, champion=champion)
            print(describe(folder))
            for target in targets + ([Target(str(earlier), 0.5, 400_000)] if earlier else []):
                print(measure(champion, "ewn", 2, target), flush=True)
            earlier = champion


if __name__ == "__main__":
    main()
