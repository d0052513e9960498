"""The moves that led to a position, for the engines that must be told a game from its start."""

from typing import NamedTuple

from ludogen.games.core.jit import Array
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.foreign.literals import START, SetUp
from ludogen.games.interface import CHANCE, Game
from ludogen.games.position import Position


class Step(NamedTuple):
    """A seat's move, and the state in which it was made."""

    state: Array
    seat: int
    move: int


def steps_to(game: Game, state: Array) -> list[Step]:
    """Return the seats' moves that a state itself holds. Only a foreign game's states hold any."""
    if not isinstance(game, ForeignGame):
        return []
    positions, steps = game.host.positions, []
    first_word = positions.source_of(state).first_word
    set_up = None if first_word == START else SetUp.read(first_word)[0]
    position = Position(game, positions.state_after([], set_up))
    for move in positions.path_of(state):
        if (seat := position.turn) != CHANCE:
            steps.append(Step(position.state.copy(), seat, move))
        position.play(move)
    return steps
