"""Playing a schedule of games, in the context that a job was given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

from ludogen.agents.arena.lockstep import OpenGames
from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.player import Player
from ludogen.agents.arena.schedule import Schedule
from ludogen.agents.networks.evaluator import CpuEvaluator, Evaluator
from ludogen.games.interface import Game

Observer = Callable[[Game, Schedule, Log, Outcomes], None]
"""Is told of each batch once it has ended."""


class Accelerator(Evaluator, Protocol):
    """An evaluator with a device behind it, which may know a faster way to play some games."""

    def finish(self, games: OpenGames) -> Outcomes:
        """The same as `games.finish(self)`, move for move."""
        ...


@dataclass(frozen=True)
class Context:
    """What a job has to play with. Nothing here changes a result. The default is this core."""

    evaluator: Evaluator = field(default_factory=CpuEvaluator)
    accelerator: Accelerator | None = None
    observer: Observer | None = None

    @classmethod
    def on(cls, device: Accelerator) -> Self:
        return cls(device, device)


def play_games(
    game: Game,
    players: Sequence[Player],
    schedule: Schedule,
    context: Context,
    log: Log | None = None,
) -> Outcomes:
    """Play every game of the schedule to its end, noting the moves in `log` if there is one."""
    log = log or (Log() if context.observer else None)
    games, device = OpenGames.of(game, players, schedule, log), context.accelerator
    outcomes = device.finish(games) if device else games.finish(context.evaluator)
    if log and context.observer:
        context.observer(game, schedule, log, outcomes)
    return outcomes
