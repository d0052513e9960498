"""Where a person's opponents do their thinking."""

from collections.abc import Sequence
from typing import Protocol

from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.opinion import Opinion, opinion, scale_of
from ludogen.agents.player import Turns
from ludogen.agents.players.registry import Entrant
from ludogen.games.position import Position


class Thinking(Protocol):
    """What a game needs of `runtime.thinker.Thinker`."""

    def choose(
        self, entrant: Entrant, position: Position, key: int, history: Sequence[str]
    ) -> int: ...

    def opinion(
        self, entrant: Entrant, position: Position, key: int, history: Sequence[str]
    ) -> Opinion: ...


class LoneThinker:
    """Stays in the caller's thread, for a web request, which may start no Ray."""

    def choose(self, entrant: Entrant, position: Position, key: int, history: Sequence[str]) -> int:
        turns = Turns.of(position, key, CpuEvaluator(), history)
        return int(entrant.player(position.game).choose(turns)[0])

    def opinion(
        self, entrant: Entrant, position: Position, key: int, history: Sequence[str]
    ) -> Opinion:
        player = entrant.player(position.game)
        turns = Turns.of(position, key, CpuEvaluator(), history)
        return opinion(player, turns, scale_of(player, position.game.seats))
