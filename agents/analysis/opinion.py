"""What any player makes of each move of a position, on one scale."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.search.frames import BOUND
from ludogen.agents.search.leaves import WIN
from ludogen.agents.search.rollouts import RolloutPlayer
from ludogen.games.position import Position

_EVERY_MOVE_EXACT = 2 * BOUND


@dataclass(frozen=True)
class Opinion:
    move: int
    """The one that the player makes."""

    values: list[tuple[int, float]]
    """Every legal move, best first, from -1 for coming last to 1 for coming first alone."""

    has_values: bool
    """If not, the player's own move has 1 and the others 0."""


def opinion(player: Player, turns: Turns, scale: int) -> Opinion:
    """For a lone turn. Of equal moves, the player's own comes first."""
    legal = turns.legal(0).tolist()
    if isinstance(player, ValuingPlayer):
        values = player.values(turns, _EVERY_MOVE_EXACT)
        move, exact = int(player.pick(turns, values)[0]), values[0, : len(legal)].tolist()
    else:
        move = int(player.choose(turns)[0])
        exact = [scale * (other == move) for other in legal]
    ranked = sorted(zip(legal, exact, strict=True), key=lambda one: (-one[1], one[0] != move))
    scaled = [(other, max(-1.0, min(1.0, value / scale))) for other, value in ranked]
    return Opinion(move, scaled, isinstance(player, ValuingPlayer))


def scale_of(player: Player, seats: int) -> int:
    """The value that a player gives to a certain win."""
    return player.rollouts * (seats - 1) if isinstance(player, RolloutPlayer) else WIN


class Thinker:
    """Asks any player about one position at a time, in the caller's thread.

    `key` decides what the player leaves to chance. `history`, the earlier positions as the mover
    knew them, is only for outside engines, whose failures raise `LudogenError`.
    """

    def choose(
        self, entrant: Entrant, position: Position, key: int, history: Sequence[str] = ()
    ) -> int:
        """The move that the player would make in a match."""
        with self._thinking(entrant, position) as player:
            return int(player.choose(Turns.of(position, key, CpuEvaluator(), history))[0])

    def opinion(
        self, entrant: Entrant, position: Position, key: int, history: Sequence[str] = ()
    ) -> Opinion:
        """That move with every move's exact value, which takes a search several times longer."""
        scale = scale_of(entrant.player(position.game), position.game.seats)
        with self._thinking(entrant, position) as player:
            return opinion(player, Turns.of(position, key, CpuEvaluator(), history), scale)

    def _thinking(self, entrant: Entrant, position: Position) -> AbstractContextManager[Player]:
        return nullcontext(entrant.player(position.game))
