"""What any player makes of each move of a position, on one scale."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from ludogen.agents.arena.player import Player, Thoughts, Turns, ValuingPlayer
from ludogen.agents.arena.referee import NO_PAST, Past
from ludogen.agents.arena.stakes import MOST_VALUE, stakes_of
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.search.rollouts import scale_of
from ludogen.games.position import Position
from ludogen.games.rng import key_for

_EVERY_MOVE_EXACT = 4 * MOST_VALUE


@dataclass(frozen=True)
class Opinion:
    """What a player makes of one position."""

    move: int
    """The move that the player makes."""

    values: list[tuple[int, float]]
    """Every legal move with its value, best first.

    That is the payoff to expect, or in a game without payoffs from -1 (last) to 1 (first alone).
    """

    has_values: bool
    """Whether the player values moves. If it only chooses, its move has 1 and the others 0."""

    thoughts: Thoughts | None = None


def opinion(player: Player, turns: Turns, scale: int) -> Opinion:
    """Ask a player about a lone turn. `scale` is what it counts for a value of 1.

    Of equal moves, the player's own comes first.
    """
    legal, told = turns.legal(0).tolist(), list[Thoughts]()
    turns = replace(turns, on_thoughts=lambda games, thoughts: told.append(thoughts))
    shown: Callable[[float], float] = stakes_of(turns.game).shown
    if isinstance(player, ValuingPlayer):
        values = player.values(turns, _EVERY_MOVE_EXACT)
        move, exact = int(player.pick(turns, values)[0]), values[0, : len(legal)].tolist()
    else:
        move = int(player.choose(turns)[0])
        exact, shown = [scale * (other == move) for other in legal], float
    ranked = sorted(zip(legal, exact, strict=True), key=lambda pair: (-pair[1], pair[0] != move))
    scaled = [(other, shown(value / scale)) for other, value in ranked]
    return Opinion(move, scaled, isinstance(player, ValuingPlayer), *told[-1:])


class Thinker:
    """Asks any player about one position at a time, in the caller's thread.

    `key` fixes the player's random choices. `past` is only for outside engines, whose failures
    raise `LudogenError`.
    """

    def choose(self, entrant: Entrant, position: Position, key: int, past: Past = NO_PAST) -> int:
        """Return the move that the player would make in a match."""
        with self._thinking(entrant, position) as player:
            return int(player.choose(Turns.of(position, key, CpuEvaluator(), past))[0])

    def opinion(
        self, entrant: Entrant, position: Position, key: int, past: Past = NO_PAST
    ) -> Opinion:
        """Return that move with every move's exact value, which takes a search much longer."""
        scale = scale_of(entrant.player(position.game), position.game)
        with self._thinking(entrant, position) as player:
            return opinion(player, Turns.of(position, key, CpuEvaluator(), past), scale)

    def _thinking(self, entrant: Entrant, position: Position) -> AbstractContextManager[Player]:
        """Provide the player for one decision. A subclass may spread its thinking over cores."""
        return nullcontext(entrant.player(position.game))


def decision_key(position: Position, seed: int) -> int:
    """Return a random key that depends only on the seed and on what the mover sees."""
    return key_for(seed, "engine", position.text(position.turn))
