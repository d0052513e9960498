"""A user's own player, in plain Python."""

from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ludogen.agents.arena.batch import CHOICE, COUNT, PLIES, SEAT
from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.players.open_spec import OpenSpec
from ludogen.agents.players.spec import Loader
from ludogen.games import Array, Game
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import shown
from ludogen.games.rng import draw_many


@dataclass(frozen=True)
class View:
    """All that a user's player is told."""

    position: str
    """As the mover may know it."""

    legal: list[str]
    seat: int
    random: Random
    """Seeded by the game and the ply."""


@dataclass(frozen=True)
class PythonPlayer(Player):
    file: UserFile
    own: Any
    """An instance of the user's class."""

    def choose(self, turns: Turns) -> Array:
        batch, counters = turns.batch, turns.batch.counters[turns.games]
        keys = draw_many(counters[:, CHOICE], counters[:, PLIES]).tolist()
        chosen = np.empty(len(turns.games), np.int64)
        for index, game in enumerate(turns.games):
            legal = batch.moves[game, : counters[index, COUNT]].tolist()
            seat = int(counters[index, SEAT])
            chosen[index] = self._ask(turns.game, batch.states[game], legal, seat, keys[index])
        return chosen

    def _ask(self, game: Game, state: Array, legal: list[int], seat: int, key: int) -> int:
        moves = {game.format_move(state, move): move for move in legal}
        position = game.format_position(state, seat)
        context = f"The position was {position!r}."
        with self.file.blaming("choose", context):
            answer = self.own.choose(View(position, list(moves), seat, Random(key)))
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
