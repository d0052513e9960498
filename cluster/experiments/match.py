"""A match as an experiment."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ludogen.agents.match import Match
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.stats.tally import Tally
from ludogen.agents.workers import LocalWorkers, Work, Workers
from ludogen.games.record import Record
from ludogen.games.records import format_record


@dataclass(frozen=True)
class Recording:
    path: Path
    """Its suffix chooses the format."""

    size: int = 0
    """The bytes that belong to the games already tallied."""


@dataclass(frozen=True)
class MatchExperiment:
    """A match, of which `tally` may hold a first part."""

    match: Match
    deals: int
    tally: Tally
    seconds: float = 0
    recording: Recording | None = None

    @classmethod
    def of(cls, match: Match, games: int, record: Path | None = None) -> "MatchExperiment":
        deals = -(-games // len(match.seatings))
        recording = Recording(record) if record else None
        return cls(match, deals, Tally.empty(match.game.seats), 0, recording)

    @property
    def games(self) -> int:
        return self.deals * len(self.match.seatings)

    @property
    def has_networks(self) -> bool:
        return any(player.uses_evaluator for player in self.match.players())

    def rehearse(self) -> None:
        light = replace(self.match, entrants=tuple(e.rehearsal() for e in self.match.entrants))
        work = replace(self, match=light)._work(range(1))
        list(LocalWorkers().map(work))

    def run(
        self, workers: Workers, on_progress: Callable[[int], None], patience: float | None = None
    ) -> "MatchExperiment":
        """Play the rest; or, given `patience`, only until that looks like taking more seconds."""
        started, done = time.perf_counter(), self
        deals = range(self.tally.games // len(self.match.seatings), self.deals)
        for tally, text in workers.map(self._work(deals)):
            seconds = self.seconds + time.perf_counter() - started
            recording = done.recording and _append(done.recording, text)
            done = replace(done, tally=done.tally + tally, seconds=seconds, recording=recording)
            on_progress(done.tally.games)
            # The first jobs are too small to tell the speed.
            is_timed = patience is not None and seconds > patience / 10
            if is_timed and seconds * self.games / done.tally.games > (patience or 0):
                break
        return done

    def _work(self, deals: range) -> Work[tuple[Tally, bytes]]:
        path = self.recording.path if self.recording else None
        return Work("match", deals, lambda part: partial(_play, self.match, part, path))


def _play(
    match: Match, deals: range, record: Path | None, evaluator: Evaluator
) -> tuple[Tally, bytes]:
    if record is None:
        return match.play(deals, evaluator), b""
    records: list[Record] = []
    tally = match.play(deals, evaluator, records)
    return tally, "".join(format_record(one, record) for one in records).encode()


def _append(recording: Recording, text: bytes) -> Recording:
    with recording.path.open("r+b") as file:
        # A restarted coordinator plays some games again.
        file.truncate(recording.size)
        file.seek(recording.size)
        file.write(text)
    return replace(recording, size=recording.size + len(text))
