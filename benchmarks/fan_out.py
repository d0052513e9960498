"""One large decision, and one pair of slow games, on several workers beside one."""

import argparse
import statistics
from collections.abc import Callable

from ludogen.cluster import api

POSITION = "abc../de.../f...A/...BC/..DEF w 1"


def compare(
    title: str, ask: Callable[[int], tuple[float, object]], workers: int, rounds: int
) -> None:
    """`ask` takes a number of workers, and returns its seconds and its answer."""
    timings = [(ask(1), ask(workers)) for _ in range(rounds)]
    if any(alone[1] != spread[1] for alone, spread in timings):
        raise SystemExit(f"{title}: the answers differ.")
    alone, spread = (statistics.median(one[0] for one in own) for own in zip(*timings, strict=True))
    print(
        f"{title}: {alone:.2f} s, {spread:.2f} s on {workers} workers: {alone / spread:.2f} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rollouts", type=int, default=2_000_000)
    parser.add_argument("--depth", type=int, default=7, help="of the search")
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    given = parser.parse_args()

    def analysis(player: str) -> Callable[[int], tuple[float, object]]:
        def ask(workers: int) -> tuple[float, object]:
            # One worker is the bare kernel in this process, with none of Ray's costs.
            found = api.analyse(player, POSITION, game="ewn", workers=workers)
            return found.seconds, found.moves

        return ask

    def pair(workers: int) -> tuple[float, object]:
        player = f"mc:rollouts={given.rollouts // 2}"
        played = api.match([player, "simple"], games=2, workers=workers)
        return played.seconds, played.digest

    decision = analysis(f"mc:rollouts={given.rollouts}")
    with api.connect(workers=given.workers):
        decision(given.workers)  # so that Ray's workers have started and loaded their kernels
        compare("mc decision (target 1.7 on two)", decision, given.workers, given.rounds)
        compare("search", analysis(f"race:depth={given.depth}"), given.workers, 1)
        compare("pair of mc games", pair, given.workers, 1)


if __name__ == "__main__":
    main()
