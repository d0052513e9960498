"""A tournament or a match as an experiment."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ludogen.agents.gpu.ewn.packing import device_can_help
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.tournaments.few_games import spread_out
from ludogen.agents.tournaments.run import Played, Recording, play, warm_up
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.workers import Workers
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.tournaments import RecordFile, TournamentWriter

_SAVE_SECONDS = 1


@dataclass(frozen=True)
class TournamentExperiment(Experiment):
    """Plays the games of a tournament, and stores the results about once a second."""

    tournament: Tournament
    recording: Recording
    folder: Path = Path()
    record: Path | None = None
    """A user's file, to which the recorded games are copied as they are stored."""

    @property
    def has_networks(self) -> bool:
        game = self.tournament.game
        players = [entrant.player(game) for entrant in self.tournament.entrants]
        seated = ([players[own] for own in table] for table in self.tournament.tables)
        return any(device_can_help(game, table) for table in seated)

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        return replace(self, tournament=self.tournament.with_entrants(change))

    def warm_up(self) -> None:
        warm_up(self.tournament, self.recording)

    def run(
        self, workers: Workers, on_progress: Callable[[int], None], patience: float | None = None
    ) -> None:
        """Play the remaining games.

        If they look like taking more than `patience` seconds, return early and leave the state as
        running, so that the caller can go on with more cores.
        """
        folder, copy = RunFolder(self.folder), self.record and RecordFile(self.record)
        with TournamentWriter(folder) as store:
            progress, before = store.progress(), store.meta("totals")
            fresh: list[Played] = []
            tournament, workers = spread_out(self.tournament, progress.overall.deals, workers)
            workers.wait_until_ready()
            started = saved = time.perf_counter()

            def save() -> None:
                store.save(progress, fresh, before["seconds"] + time.perf_counter() - started)
                fresh.clear()
                if copy:
                    copy.catch_up(store.record_chunk)

            for played in play(tournament, progress, workers, self.recording):
                fresh += played
                if time.perf_counter() - saved >= _SAVE_SECONDS:
                    save()
                    saved = time.perf_counter()
                on_progress(progress.overall.games)
                spent, games = time.perf_counter() - started, progress.overall.games
                is_slow = patience and self._is_slow(spent / patience, before["games"], games)
                if is_slow or folder.must_stop():
                    break
            save()
            if progress.is_complete(self.tournament.deals):
                store.set_state("finished")
            elif folder.must_stop():
                store.set_state("stopped")

    def _is_slow(self, patience_spent: float, first: int, games: int) -> bool:
        if self.tournament.sprt:
            # There is no telling when a test will end.
            return patience_spent > 0.5
        # The first jobs are too small to tell the speed.
        left = (self.tournament.games - games) / (games - first)
        return patience_spent > 0.1 and patience_spent * left > 1
