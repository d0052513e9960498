"""Ludogen beside its peers, in one run and on the same cores. It needs the `peers` extra."""

import argparse
import os
from importlib import import_module

from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.session.embedded import ONE_THREAD

PARTS = ("random-games", "evolving", "bare-loop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="a part; may be repeated")
    parser.add_argument("--minutes", type=float, default=10, help="for each entrant of `evolving`")
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="count those minutes in CPU time, summed over the cores: for a busy machine",
    )
    parser.add_argument(
        "--entrant", action="append", default=[], help="only this one; may be repeated"
    )
    cores = Capacity.here().actors
    parser.add_argument("--workers", type=int, default=cores, help="the cores to use")
    parser.add_argument(
        "--rounds", type=int, default=3, help="repeats of the other parts; the median counts"
    )
    options = parser.parse_args()
    # Every entrant has a process for each core, in which more threads would only be in the way.
    os.environ.update(ONE_THREAD)
    for part in options.only or PARTS:
        module = import_module(f"beside.{part.replace('-', '_')}")
        print(f"\n{module.__doc__.splitlines()[0]}")
        for line in module.measure(options):
            print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
