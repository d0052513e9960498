"""A brain in a run's database, and the kind of run that only trains one."""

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
    """What the readers of all runs that may hold a brain share."""

    def has_brain(self) -> bool:
        return bool(self._query(journal.IS_THERE))

    def brain(self) -> Brain:
        return self._from_journal(journal.read_journal)

    def brain_summary(self) -> Summary:
        return self._from_journal(journal.read_summary)

    def brain_growth(self, most: int) -> list[Summary]:
        """A brain keeps no record of the rounds that it has merged into its base."""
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
    def add_round(self, ended: journal.Round) -> None:
        with self._transaction() as connection:
            journal.add_round(connection, ended)


def create_training(folder: RunFolder, metadata: Mapping[str, Any], brain: Brain) -> None:
    create_database(
        folder, "", {"kind": "brain", **metadata}, lambda new: journal.start_journal(new, brain)
    )
