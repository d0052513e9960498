"""What taking out the luck gains in EWN, in variance and in processor time, on one core."""

import argparse
import statistics
import time
from dataclasses import replace

from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.stats.elo import student_95
from ludogen.agents.stats.evidence import Estimate, evidence_of_first
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.match import Match
from ludogen.games import load_game

PART_DEALS = 100


def timed(match: Match, deals: range) -> tuple[list[Tally], float]:
    parts = [deals[start : start + PART_DEALS] for start in range(0, len(deals), PART_DEALS)]
    started = time.process_time()
    return match.play_apart(parts, Context()), time.process_time() - started


def estimate_of(tallies: list[Tally]) -> Estimate:
    return evidence_of_first(Tally.total(tallies)).estimate()


def with_interval(values: list[float]) -> str:
    error = student_95(len(values) - 1) * statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.mean(values):.2f} ± {error:.2f}"


def measure(plain: Match, judged: Match, rounds: int, deals: int) -> None:
    gains, costs, parts = [], [], []
    judged.warm_up()
    for number in range(rounds):
        own = range(number * deals, (number + 1) * deals)
        (_, plain_seconds), (tallies, seconds) = timed(plain, own), timed(judged, own)
        estimate = estimate_of(tallies)
        gains.append((estimate.score_error / estimate.adjusted_error) ** 2)
        costs.append(seconds / plain_seconds)
        parts += tallies
    whole, estimates = estimate_of(parts), [estimate_of([part]) for part in parts]
    held = [
        abs(part.adjusted_score - whole.adjusted_score) <= part.adjusted_error for part in estimates
    ]
    savings = [gain / cost for gain, cost in zip(gains, costs, strict=True)]
    print(f"  score {whole.score:.2%} ± {100 * whole.score_error:.2f}")
    print(f"  without luck {whole.adjusted_score:.2%} ± {100 * whole.adjusted_error:.2f}")
    print(f"  variance divided by {with_interval(gains)}")
    print(f"  time for a game multiplied by {with_interval(costs)}")
    print(f"  time for the same interval divided by {with_interval(savings)}")
    print(f"  {sum(held)} of {len(held)} intervals from {PART_DEALS} pairs hold the mean of all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", nargs=2, default=["champion", "champion:depth=2"])
    parser.add_argument("--judge", default="champion")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--deals", type=int, default=4000, help="In each round.")
    arguments, game = parser.parse_args(), load_game("ewn")
    plain = Match(game, tuple(resolve_player(spec, game) for spec in arguments.players), 0, 0)
    print(f"{' against '.join(arguments.players)}, judged by {arguments.judge}:")
    judged = replace(plain, judge=resolve_player(arguments.judge, game))
    measure(plain, judged, arguments.rounds, arguments.deals)


if __name__ == "__main__":
    main()
