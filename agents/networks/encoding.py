"""How a game is shown to a network, and what the network's outputs mean."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ludogen.games.errors import unknown
from ludogen.games.interface import Game, write_features
from ludogen.games.jit import Array, kernel

Output = Literal["value", "policy"]


@dataclass(frozen=True)
class Encoding:
    game: Game
    feature_sets: tuple[str, ...]
    output: Output

    def __post_init__(self) -> None:
        for name in self.feature_sets:
            if name not in self.game.feature_sets:
                raise unknown(f"{self.game.name} input", name, self.game.feature_sets)

    @property
    def inputs(self) -> int:
        return int(self._layout[-1, 2])

    @property
    def outputs(self) -> int:
        return 1 if self.output == "value" else self.game.move_slots

    def features(self, states: Array, seats: Array) -> Array:
        """[position, input]: each state as its seat sees it."""
        features = np.zeros((len(states), self.inputs), np.int16)
        _write_all(self.game.rules, self._layout, states, seats, features)
        return features

    @cached_property
    def _layout(self) -> Array:
        """[feature set, 3]: the game's number for it, and where its inputs start and stop."""
        sizes = self.game.feature_sets
        numbers = [list(sizes).index(name) for name in self.feature_sets]
        ends = np.cumsum([0, *(sizes[name] for name in self.feature_sets)])
        return np.column_stack([numbers, ends[:-1], ends[1:]])


@kernel
def _write_all(rules: Any, layout: Array, states: Array, seats: Array, features: Array) -> None:
    for part in range(len(layout)):
        number, start, stop = layout[part, 0], layout[part, 1], layout[part, 2]
        for row in range(len(states)):
            write_features(rules, states[row], seats[row], number, features[row, start:stop])
