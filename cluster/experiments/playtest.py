"""A playtest as an experiment."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ludogen.agents.players.entrant import Entrant
from ludogen.agents.playtests.plan import Order, Playtest, play_orders
from ludogen.agents.playtests.series import Rows
from ludogen.agents.workers import Workers
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.playtests import PAGE_NAME, PlaytestWriter
from ludogen.games.core.files import naming_os_error, write_atomically


class _StoppedError(Exception):
    """The run has been asked to stop."""


@dataclass(frozen=True)
class PlaytestExperiment(Experiment):
    """Searches any ranges for their fairest values, plays each variant, and writes the page."""

    playtest: Playtest
    folder: Path = Path()

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        return replace(self, playtest=self.playtest.with_entrants(change))

    def warm_up(self) -> None:
        self.playtest.warm_up()

    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> None:
        from ludogen.cluster.store.playtest_page import page_of  # matplotlib is slow to import.

        workers.wait_until_ready()
        folder, state = RunFolder(self.folder), "finished"
        with PlaytestWriter(folder) as store:

            def play(orders: Sequence[Order]) -> None:
                done, started = [store.deals(order.name) for order in orders], time.perf_counter()
                for order, deals, rows in play_orders(orders, done, workers):
                    waited, started = time.perf_counter() - started, time.perf_counter()
                    store.add(order.name, deals, rows, waited)
                    on_progress(store.games())
                    if folder.must_stop():
                        raise _StoppedError

            try:
                play(self._orders(store, play))
            except _StoppedError:
                state = "stopped"
            # The page comes first, so that a run which has ended always has it.
            page = page_of(replace(store.status(is_driven=True), state=state))
            with naming_os_error(f"Cannot write {self.folder / PAGE_NAME}"):
                write_atomically(self.folder / PAGE_NAME, page)
            store.set_state(state)

    def _orders(
        self, store: PlaytestWriter, play: Callable[[Sequence[Order]], None]
    ) -> list[Order]:
        """Return the series of all the variants, once any ranges have been searched."""

        def fill(orders: Sequence[Order]) -> list[Rows]:
            play(orders)
            return [store.rows(order.name) for order in orders]

        orders = []
        for index, variant in enumerate(self.playtest.variants):
            game = variant.game
            if variant.ranges:
                # A resumed search finds its games in the store, and so only repeats its sums.
                values, trials = self.playtest.balance(index, fill)
                store.set_balance(index, values, trials)
                game = variant.with_values(values)
            orders += self.playtest.orders(index, game)
        return orders
