"""A user's own player, in plain Python."""

from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.players.spec import Loader, OpenSpec
from ludogen.games import Array
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import shown


@dataclass(frozen=True)
class View:
    """All that a user's player is told when it is to move."""

    position: str
    """The position in the game's notation, without what the mover may not know."""

    legal: list[str]
    seat: int
    random: Random
    """The player's source of randomness, seeded by the game and the ply."""


@dataclass(frozen=True)
class PythonPlayer(Player):
    """Asks an instance of a user's class for each move, and names its file in any error."""

    file: UserFile
    instance: Any

    def choose(self, turns: Turns) -> Array:
        keys = turns.choice_keys().tolist()
        return np.array([self._ask(turns, turn, key) for turn, key in enumerate(keys)], np.int64)

    def _ask(self, turns: Turns, turn: int, key: int) -> int:
        game, state, seat = turns.game, turns.state(turn), turns.seat(turn)
        moves = {game.format_move(state, move): move for move in turns.legal(turn).tolist()}
        position = game.format_position(state, seat)
        context = f"The position was {position!r}."
        with self.file.blaming("choose", context):
            answer = self.instance.choose(View(position, list(moves), seat, Random(key)))
        if not (isinstance(answer, str) and answer in moves):
            problem = f"choose returned {shown(answer)}, which is not one of {list(moves)}."
            raise self.file.error("choose", f"{problem} {context}")
        return moves[answer]


class Python(OpenSpec):
    """Your own class, with a method `choose(view)`. Other keys go to its constructor."""

    kind: ClassVar[str] = "python"

    path: str = Field(description="The .py file that defines the class.")

    def build(self, loader: Loader) -> Player:
        file = loader.read_code(self.path)
        arguments = file.arguments(self.further_options())
        with file.blaming("__init__"):
            return PythonPlayer(file, file.user_class()(**arguments))
