"""What the arena asks of an evaluator that may have a device behind it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ludogen.agents.networks.evaluator import Bank, Evaluator
from ludogen.agents.whole_games.order import Order
from ludogen.games.jit import Array

if TYPE_CHECKING:
    from ludogen.agents.arena import Outcomes

# With fewer games, two calls a ply cost more than the waiting that they hide.
_FEWEST_TO_HALVE = 2048


class Accelerator(ABC):
    @abstractmethod
    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        """As `Evaluator.evaluate`. Two threads may call it at once if `is_remote`."""

    @abstractmethod
    def play(
        self, work: str, order: Callable[[], Order], on_cpu: Callable[[], "Outcomes"]
    ) -> "Outcomes":
        """Finish a batch of games in either way. `order` is of no use after `on_cpu`.

        Batches with the same name for their `work` are about as well suited to a device.
        """

    @property
    def is_remote(self) -> bool:
        """Whether `evaluate` leaves this core idle while it waits."""
        return False


def overlapping(
    play: Callable[[Array, Evaluator], None], rows: Array, evaluator: Evaluator
) -> None:
    """`play(rows, evaluator)` for all of a batch's rows.

    For a remote evaluator they are cut in two, and one half plays while the other's positions
    travel. The halves are threads that take turns, so that no player is asked twice at once.
    """
    games = len(rows)
    if not (isinstance(evaluator, Accelerator) and evaluator.is_remote) or games < _FEWEST_TO_HALVE:
        play(rows, evaluator)
        return
    yielding = _Yielding(evaluator, threading.Lock())

    def play_half(half: Array) -> None:
        with yielding.turn:
            play(half, yielding)

    with ThreadPoolExecutor(1) as other:
        second = other.submit(play_half, rows[games // 2 :])
        play_half(rows[: games // 2])
        second.result()


@dataclass(frozen=True)
class _Yielding:
    """Gives up the turn while it waits."""

    evaluator: Evaluator
    turn: threading.Lock

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        self.turn.release()
        try:
            return self.evaluator.evaluate(bank, networks, features)
        finally:
            self.turn.acquire()
