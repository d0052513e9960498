"""Thinking about one position at a time."""

from collections.abc import Sequence
from typing import Self

from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.opinion import Opinion, opinion, scale_of
from ludogen.agents.player import Turns
from ludogen.agents.players.registry import Entrant
from ludogen.cluster.runtime.launch import Notify, log_note
from ludogen.cluster.runtime.placement import Placement
from ludogen.games.position import Position


class Thinker:
    """Serves any player, game and thread within a `with` block.

    `key` decides what the player leaves to chance. `history`, the earlier positions as the mover
    knew them, is only for outside engines, whose failures raise `LudogenError`.
    """

    def __init__(
        self, address: str | None = None, workers: int | None = None, on_note: Notify = log_note
    ) -> None:
        self._placement, self._note = Placement.given(address, workers, "cpu"), on_note

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def choose(
        self, entrant: Entrant, position: Position, key: int, history: Sequence[str] = ()
    ) -> int:
        """The move that the player would make in a match."""
        turns = Turns.of(position, key, CpuEvaluator(), history)
        return int(entrant.player(position.game).choose(turns)[0])

    def opinion(
        self, entrant: Entrant, position: Position, key: int, history: Sequence[str] = ()
    ) -> Opinion:
        """That move with every move's exact value, which takes a search several times longer."""
        player = entrant.player(position.game)
        turns = Turns.of(position, key, CpuEvaluator(), history)
        return opinion(player, turns, scale_of(player, position.game.seats))
