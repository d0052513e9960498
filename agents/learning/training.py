"""The job that trains one learner for a round."""

from collections.abc import Callable
from typing import NamedTuple

from ludogen.agents.arena.play import Context
from ludogen.agents.learning.adam import Adam, OptimiserSettings
from ludogen.agents.workers import Handle
from ludogen.games import Array, rng

Draw = Callable[[int, int], Array]
"""Takes a count and a key, and returns so many examples. Several threads may call it at once."""

# Training draws this many batches at once.
_BATCHES_PER_DRAW = 32


class Trained(NamedTuple):
    """A learner's optimiser after a round, and the mean squared error of its examples."""

    state: Array
    steps: int
    loss: float


def train(
    state: Handle[Array],
    second: int,
    steps: int,
    settings: OptimiserSettings,
    draw: Draw,
    batches: int,
    key: int,
    context: Context,
) -> Trained:
    """Take a step for each of `batches` batches, from an optimiser that has taken `steps`."""
    adam, errors = Adam(state.get(), second, steps, settings), 0.0
    for done in range(0, batches, _BATCHES_PER_DRAW):
        count = settings.batch * min(_BATCHES_PER_DRAW, batches - done)
        errors += adam.train(draw(count, rng.draw(key, done)))
    return Trained(adam.state, adam.steps, errors / max(1, batches * settings.batch))
