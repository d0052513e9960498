"""A brain in a run's database, and the kind of run that only trains a brain."""

import sqlite3
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

from ludogen.agents.brain import journal
from ludogen.agents.brain.content import Brain, Summary
from ludogen.agents.brain.files import naming_damage, no_brain_in
from ludogen.agents.brain.layers import BOARD_BYTES
from ludogen.agents.stats.tally import EXACT_DISTINCT, count_distinct
from ludogen.cluster.store.database import Reader, Writer, at_one_moment, create_database
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reports import BrainReport, BrainStatus
from ludogen.games.core.jit import Array

T = TypeVar("T")


def report_of(summary: Summary, game_hashes: Array) -> BrainReport:
    """Return the public report of a brain, from its summary and the hashes of its games."""
    first_wins, draws, second_wins = summary.results
    return BrainReport(
        game=str(summary.game.get("spec")),
        boards=summary.boards,
        max_boards=summary.max_boards,
        bytes=BOARD_BYTES * summary.boards,
        games=summary.games,
        rounds=summary.rounds,
        distinct_games=count_distinct(game_hashes, summary.games),
        distinct_is_exact=len(game_hashes) < EXACT_DISTINCT,
        first_wins=first_wins,
        draws=draws,
        second_wins=second_wins,
        digest=summary.digest,
    )


class BrainHolder(Reader):
    """The base of the readers of runs that may hold a brain. Without one, they raise an error."""

    def has_brain(self) -> bool:
        """Return whether the run holds a brain."""
        return bool(self._query(journal.IS_THERE))

    def brain(self) -> Brain:
        """Return the whole brain, once it has matched its checksum."""
        return self._from_journal(journal.read_journal)

    def brain_summary(self) -> Summary:
        """Return the brain's totals, without reading its boards."""
        return self._from_journal(journal.read_summary)

    def brain_growth(self, most: int) -> list[Summary]:
        """Return about `most` summaries, of rounds since the journal was last compacted."""
        return self._from_journal(lambda connection: journal.read_summaries(connection, most))

    def check_is_whole(self) -> None:
        super().check_is_whole()
        if self.has_brain():
            self.brain()

    def _from_journal(self, read: Callable[[sqlite3.Connection], T | None]) -> T:
        with self.snapshot(), naming_damage(str(self._folder.database)):
            found = read(self._connection)
        if found is None:
            raise no_brain_in(self._folder.path)
        return found


class BrainReader(BrainHolder):
    """Reads a run of `ludogen brain train`."""

    kinds: ClassVar[tuple[str, ...]] = ("brain",)
    required_metadata: ClassVar[tuple[str, ...]] = ("settings", "game_limit")

    def games(self) -> int:
        return self.brain_summary().games

    @at_one_moment
    def status(self, is_driven: bool) -> BrainStatus:
        state = self.state(is_driven)
        return BrainStatus(
            **vars(report_of(self.brain_summary(), self._from_journal(journal.read_game_hashes))),
            folder=str(self._folder.path),
            state=state,
            game_limit=self.meta("game_limit"),
            error=self._error(state),
        )


class BrainWriter(BrainReader, Writer):
    """Writes a run of `ludogen brain train`."""

    def add_round(self, ended: journal.BrainRound) -> None:
        """Store what the brain learned in one round, in one transaction."""
        with self._transaction() as connection:
            journal.add_round(connection, ended)


def create_training(folder: RunFolder, metadata: Mapping[str, Any], brain: Brain) -> None:
    """Make the database of a training that starts from `brain`."""
    create_database(
        folder, "", {"kind": "brain", **metadata}, lambda new: journal.start_journal(new, brain)
    )
