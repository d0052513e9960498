"""The arena's `Accelerator`, for a device that is here or in another process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

from ludogen.agents.arena.lockstep import OpenGames
from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.gpu.ewn.packed import PackedGames
from ludogen.agents.gpu.ewn.packing import pack, whole_game_work
from ludogen.agents.networks.evaluator import Bank, CpuEvaluator
from ludogen.games.core.jit import Array


class EwnAccelerator(ABC):
    """Plays whole what games it can. Of any others, it only evaluates the positions."""

    @abstractmethod
    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array: ...

    @abstractmethod
    def play(
        self,
        work: str,
        packed: Callable[[], PackedGames],
        on_cpu: Callable[[], Outcomes],
        log: Log | None = None,
    ) -> Outcomes:
        """Finish a batch of games in either way. `packed` is of no use after `on_cpu`.

        Batches with the same name for their `work` are about as well suited to a device.
        `log` is the one that `on_cpu` writes to.
        """

    def finish(self, games: OpenGames) -> Outcomes:
        if games.adjudicator or (work := whole_game_work(games.game, games.players)) is None:
            return self.finish_by_positions(games)
        on_cpu = partial(games.finish, CpuEvaluator())
        outcomes = self.play(work, partial(pack, games), on_cpu, games.log)
        if games.log and outcomes.moves:
            games.log.add(0, outcomes.moves)
        return outcomes

    def finish_by_positions(self, games: OpenGames) -> Outcomes:
        return games.finish(self)
