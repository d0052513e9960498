"""What any player makes of each move of a position, on one scale."""

from dataclasses import dataclass

from ludogen.agents.player import Player, Turns, ValuingPlayer
from ludogen.agents.players.generic import RolloutPlayer
from ludogen.agents.search.frames import BOUND
from ludogen.agents.search.leaves import WIN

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
