"""Playing what is left of a tournament: ordering its deals, cutting jobs, and counting results."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.stats.evidence import evidence_of_first
from ludogen.agents.stats.sprt import Verdict, checkpoints
from ludogen.agents.stats.tally import Repeats, Tally
from ludogen.agents.tournaments.match import Match
from ludogen.agents.tournaments.tournament import Table, Tournament
from ludogen.agents.workers import Job, JobSizer, Work, Workers
from ludogen.games.records.files import format_record
from ludogen.games.records.jsonl import format_json
from ludogen.games.records.record import Record

_FIRST_ROUND_DEALS, _ROUND_GROWTH = 128, 4
# The last jobs shrink to a worker's fair share of the deals, divided by this.
_TAIL_DIVISOR = 64


@dataclass(frozen=True)
class Recording:
    """Which games are kept move by move."""

    record: Path | None = None
    """If set, every game is kept, in the format of a file with this name."""

    samples: int = 0
    """This many of each table's first games are kept, as lines of JSON."""


@dataclass(frozen=True)
class Played:
    """The results of some consecutive deals at one table."""

    table: int
    tally: Tally
    text: bytes = b""
    """The games as `Recording.record` asks for them."""

    samples: tuple[tuple[int, str], ...] = ()
    """The sampled games, each with its number at the table."""

    check: tuple[int, float] | None = None
    """The pairs so far and their LLR, if a sequential test was judged after these deals."""


@dataclass
class Progress:
    """What has been played. Each table plays its deals in order, so this tells what is left."""

    tallies: list[Tally]
    """One for each table, without the game hashes, which would take megabytes for each."""

    overall: Tally
    verdict: Verdict = "undecided"
    is_exhausted: bool = False
    """Whether the sequential test was given up because its deals only repeat."""

    @classmethod
    def none(cls, tables: int, table_size: int, is_apart: bool = False) -> "Progress":
        """Return the progress before any game."""
        blank = Tally.empty(table_size, is_apart)
        return cls([blank] * tables, blank)

    @property
    def has_test_ended(self) -> bool:
        """Whether a sequential test has decided, or has been given up."""
        return self.verdict != "undecided" or self.is_exhausted

    def is_complete(self, deals: int) -> bool:
        """Return whether nothing is left to play, when each table is to have so many `deals`."""
        return self.has_test_ended or all(tally.deals >= deals for tally in self.tallies)


class Stretch(NamedTuple):
    """Some consecutive deals at one table."""

    table: int
    deals: range


class Rounds:
    """Numbers the deals that are left as the units of one piece of work, and cuts them into jobs.

    The tables take turns, in ever longer rounds, so that early standings already cover them all.
    `done` says how many of its `deals` each table has played.
    """

    def __init__(self, tables: Sequence[Table], done: Sequence[int], deals: int) -> None:
        self._tables, self._stretches = tables, list(_in_rounds(done, deals))
        self._starts = [0, *accumulate(len(stretch.deals) for stretch in self._stretches)]
        self.units = range(self._starts[-1])
        self._pace = JobSizer()
        self._widest: dict[int, int] = {}
        """For each player, the most deals that fit in a job at any of its tables."""

    def stretches(self, units: range) -> Iterator[Stretch]:
        """Yield the tables and deals that a range of units stands for."""
        index = bisect_right(self._starts, units.start) - 1
        while (start := self._starts[index]) < units.stop:
            table, deals = self._stretches[index]
            yield Stretch(table, deals[max(0, units.start - start) : units.stop - start])
            index += 1

    def cuts(self, workers: int) -> Iterator[range]:
        """Yield jobs that take about the same time, however much the tables' speeds differ."""
        fair_share, start = -(-len(self.units) // workers), 0
        while start < len(self.units):
            # Jobs shrink toward the end, so that no worker is left with a long one alone.
            most = min(
                fair_share, max((len(self.units) - start) // workers, fair_share // _TAIL_DIVISOR)
            )
            room, stop = 1.0, start
            for table, deals in self.stretches(self.units[start : start + max(1, most)]):
                fitting = self._fitting(table)
                taken = min(len(deals), int(room * fitting))
                room, stop = room - taken / fitting, stop + taken
                if taken < len(deals):
                    break
            yield range(start, stop)
            start = stop

    def observe(self, table: int, deals: int, seconds: float) -> None:
        """Note how long some deals took at a table, to size later jobs."""
        self._pace.observe(str(table), deals, seconds)
        for player in self._tables[table]:
            self._widest[player] = max(self._widest.get(player, 1), self._fitting(table))

    def _fitting(self, table: int) -> int:
        """Return the deals that fill a job. An untimed table goes by its slowest player."""
        guess = min(self._widest.get(player, 1) for player in self._tables[table])
        return self._pace.size(str(table), guess)


def _in_rounds(done: Sequence[int], deals: int) -> Iterator[Stretch]:
    start, stop = 0, _FIRST_ROUND_DEALS if len(done) > 1 else deals
    while start < deals:
        for table, played in enumerate(done):
            if left := range(max(start, played), min(stop, deals)):
                yield Stretch(table, left)
        start, stop = stop, stop * _ROUND_GROWTH


def play(
    tournament: Tournament, progress: Progress, workers: Workers, recording: Recording
) -> Iterator[list[Played]]:
    """Play the deals that `progress` lacks.

    After each job, this updates `progress` and yields the job's results. The caller may stop there.
    """
    if progress.is_complete(tournament.deals):
        return
    done = [tally.deals for tally in progress.tallies]
    rounds = Rounds(tournament.tables, done, tournament.deals)
    judged_at = list(checkpoints(tournament.deals)) if tournament.sprt else []

    def job_for(units: range) -> Job[list[tuple[list[Played], float]]]:
        tasks = [
            _Task.of(tournament, stretch, judged_at, recording)
            for stretch in rounds.stretches(units)
        ]
        return partial(_play_tasks, tasks, progress.overall.hash_limit)

    cores = tournament.cores
    cuts = rounds.cuts(max(1, workers.size // cores))
    work = Work("tournament", rounds.units, job_for, cuts, cores=cores, needs_cores=True)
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
            # Play one deal that is sampled, and one that is not.
            for deal in {0, recording.samples}:
                _Task(table, light.match(table), [range(deal, deal + 1)], recording)(Context())


def _count(
    tournament: Tournament, progress: Progress, played: Iterator[Played], judged_at: Sequence[int]
) -> Iterator[Played]:
    """Add results to `progress` in order, judging any sequential test at its checkpoints.

    Games after a verdict are dropped, so it does not matter how many were under way.
    """
    for part in played:
        bare = replace(part.tally, game_hashes=part.tally.game_hashes[:0])
        tally = progress.tallies[part.table] = progress.tallies[part.table] + bare
        if (test := tournament.sprt) and tally.deals in judged_at:
            llr = evidence_of_first(tally).llr(test)
            part, progress.verdict = replace(part, check=(tally.deals, llr)), test.verdict(llr)
            progress.is_exhausted = progress.verdict == "undecided" and _only_repeats(
                tournament, tally
            )
        yield part
        if progress.has_test_ended:
            return


def _only_repeats(tournament: Tournament, tally: Tally) -> bool:
    """Return whether the book has been played twice, and more of its deals would tell nothing."""
    has_been_round_twice = tally.deals >= 2 * len(tournament.openings)
    return has_been_round_twice and tally.repeats.leave_nothing_to_learn(tally.deals)


@dataclass(frozen=True)
class _Task:
    """A job's deals at one table, split at each checkpoint of a test and where the samples end."""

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
        match = tournament.match(stretch.table).for_deals(stretch.deals)
        cuts = {start, *judged_at[bisect_right(judged_at, start) : bisect_left(judged_at, stop)]}
        cuts |= {max(start, min(stop, -(-recording.samples // len(match.seatings)))), stop}
        return cls(
            stretch.table, match, [range(*ends) for ends in pairwise(sorted(cuts))], recording
        )

    def __call__(self, context: Context) -> list[Played]:
        size, recording = len(self.match.seatings), self.recording
        recorded = [
            part for part in self.parts if recording.record or part.start * size < recording.samples
        ]
        rest = self.parts[len(recorded) :]
        played = list(self._play_recording(recorded, context)) if recorded else []
        tallies = self.match.play_apart(rest, context) if rest else []
        return played + [Played(self.table, tally) for tally in tallies]

    def _play_recording(self, parts: list[range], context: Context) -> Iterator[Played]:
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
    """Return each task's results and seconds.

    Game hashes above `hash_limit` can no longer count, and would be megabytes to send back.
    """
    results = []
    for task in tasks:
        started = time.perf_counter()
        parts = [replace(part, tally=part.tally.up_to(hash_limit)) for part in task(context)]
        results.append((parts, time.perf_counter() - started))
    return results
