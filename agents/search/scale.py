"""Putting the values of different players on one scale."""

from ludogen.agents.arena.player import Player
from ludogen.agents.search.leaves import WIN
from ludogen.agents.search.rollouts import RolloutPlayer


def scale_of(player: Player, seats: int) -> int:
    """The value that a player gives to a certain win."""
    return player.rollouts * (seats - 1) if isinstance(player, RolloutPlayer) else WIN
