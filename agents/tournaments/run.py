"""Playing what is left of a tournament."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.stats.evidence import evidence_of_first
from ludogen.agents.stats.repeats import Repeats
from ludogen.agents.stats.sprt import Verdict, checkpoints
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.match import Match
from ludogen.agents.tournaments.rounds import Rounds, Stretch
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.workers import Job, Work, Workers
from ludogen.games.records.files import format_record
from ludogen.games.records.jsonl import format_json
from ludogen.games.records.record import Record


@dataclass(frozen=True)
class Recording:
    """Which games are kept move by move."""

    record: Path | None = None
    """All of them, as text for a file of this name."""

    samples: int = 0
    """The first so many of each table, as lines of JSON."""


@dataclass(frozen=True)
class Played:
    """Some adjoining deals of one table."""

    table: int
    tally: Tally
    text: bytes = b""
    samples: tuple[tuple[int, str], ...] = ()
    """Each with the number of its game at the table."""

    check: tuple[int, float] | None = None
    """The pairs so far and their LLR, if a sequential test was judged after these deals."""


@dataclass
class Progress:
    """Each table has played its first deals, so this says exactly what is left."""

    tallies: list[Tally]
    """By table. They count no distinct games, which would take megabytes for each."""

    overall: Tally
    verdict: Verdict = "undecided"
    is_exhausted: bool = False
    """Whether the test was given up, since its deals only repeat."""

    @classmethod
    def none(cls, tables: int, seats: int) -> "Progress":
        return cls([Tally.empty(seats)] * tables, Tally.empty(seats))

    @property
    def has_test_ended(self) -> bool:
        return self.verdict != "undecided" or self.is_exhausted

    def is_complete(self, deals: int) -> bool:
        return self.has_test_ended or all(one.deals >= deals for one in self.tallies)


def play(
    tournament: Tournament, progress: Progress, workers: Workers, recording: Recording
) -> Iterator[list[Played]]:
    """For each job in turn, add its games to `progress` and yield them. The caller may stop."""
    if progress.is_complete(tournament.deals):
        return
    rounds = Rounds(tournament.tables, [one.deals for one in progress.tallies], tournament.deals)
    judged_at = list(checkpoints(tournament.deals)) if tournament.sprt else []

    def job_for(units: range) -> Job[list[tuple[list[Played], float]]]:
        tasks = [
            _Task.of(tournament, stretch, judged_at, recording)
            for stretch in rounds.stretches(units)
        ]
        return partial(_play_tasks, tasks, progress.overall.hash_limit)

    work = Work("tournament", rounds.units, job_for, rounds.cuts(workers.size))
    for results in workers.map(work):
        for parts, seconds in results:
            rounds.observe(parts[0].table, sum(part.tally.deals for part in parts), seconds)
        played = (part for parts, _ in results for part in parts)
        counted = list(_count(tournament, progress, played, judged_at))
        # One table's deals do not repeat another's.
        added = (replace(part.tally, repeats=Repeats()) for part in counted)
        progress.overall = Tally.total([progress.overall, *added])
        yield counted
        if progress.has_test_ended:
            return


def warm_up(tournament: Tournament, recording: Recording) -> None:
    """Compile or load the kernels: those of each player, and of each mix of kinds of player."""
    light = tournament.with_entrants(Entrant.lightened)
    kinds = [entrant.spec.partition(":")[0] for entrant in light.entrants]
    seen: set[object] = set()
    for table, players in enumerate(light.tables):
        needs = {*players, tuple(kinds[player] for player in players)}
        if not needs <= seen:
            seen |= needs
            # The first deal is a sample, and the last is none.
            for deal in {0, recording.samples}:
                _Task(table, light.match(table), [range(deal, deal + 1)], recording)(Context())


def _count(
    tournament: Tournament, progress: Progress, played: Iterator[Played], judged_at: Sequence[int]
) -> Iterator[Played]:
    """Games after a verdict are dropped, so it does not matter how many were under way."""
    for part in played:
        bare = replace(part.tally, game_hashes=part.tally.game_hashes[:0])
        tally = progress.tallies[part.table] = progress.tallies[part.table] + bare
        if (test := tournament.sprt) and tally.deals in judged_at:
            llr = evidence_of_first(tally).llr(test)
            part, progress.verdict = replace(part, check=(tally.deals, llr)), test.verdict(llr)
            progress.is_exhausted = progress.verdict == "undecided" and _is_spent(tournament, tally)
        yield part
        if progress.has_test_ended:
            return


def _is_spent(tournament: Tournament, tally: Tally) -> bool:
    has_been_round_twice = tally.deals >= 2 * len(tournament.openings)
    return has_been_round_twice and tally.repeats.leave_nothing_to_learn(tally.deals)


@dataclass(frozen=True)
class _Task:
    table: int
    match: Match
    parts: list[range]
    recording: Recording

    @classmethod
    def of(
        cls,
        tournament: Tournament,
        stretch: Stretch,
        judged_at: Sequence[int],
        recording: Recording,
    ) -> "_Task":
        start, stop = stretch.deals.start, stretch.deals.stop
        match = tournament.match(stretch.table)
        cuts = {start, *judged_at[bisect_right(judged_at, start) : bisect_left(judged_at, stop)]}
        cuts |= {max(start, min(stop, -(-recording.samples // len(match.seatings)))), stop}
        return cls(
            stretch.table, match, [range(*ends) for ends in pairwise(sorted(cuts))], recording
        )

    def __call__(self, context: Context) -> list[Played]:
        size, recording = len(self.match.seatings), self.recording
        noted = [
            one for one in self.parts if recording.record or one.start * size < recording.samples
        ]
        rest = self.parts[len(noted) :]
        played = list(self._play_noting(noted, context)) if noted else []
        tallies = self.match.play_apart(rest, context) if rest else []
        return played + [Played(self.table, tally) for tally in tallies]

    def _play_noting(self, parts: list[range], context: Context) -> Iterator[Played]:
        records: list[Record] = []
        path = self.recording.record
        tallies = self.match.play_apart(
            parts, context, records, None if path else self.recording.samples
        )
        remaining = iter(records)
        for part, tally in zip(parts, tallies, strict=True):
            games = list(islice(remaining, tally.games))
            text = "".join(format_record(game, path) for game in games) if path else ""
            numbers = range(part.start * len(self.match.seatings), self.recording.samples)
            samples = tuple(zip(numbers, map(format_json, games), strict=False))
            yield Played(self.table, tally, text.encode(), samples)


def _play_tasks(
    tasks: Sequence[_Task], hash_limit: int, context: Context
) -> list[tuple[list[Played], float]]:
    """Hashes over the limit can no longer count, and would be megabytes to send back."""
    results = []
    for task in tasks:
        started = time.perf_counter()
        parts = [replace(one, tally=one.tally.up_to(hash_limit)) for one in task(context)]
        results.append((parts, time.perf_counter() - started))
    return results
