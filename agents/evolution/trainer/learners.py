"""Learners: what each carries from one generation to the next, and what a child inherits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.agents.evolution.trainer.design import Design
from ludogen.agents.learning.adam import MEAN, SQUARES, WEIGHTS, state_of
from ludogen.agents.learning.replay_buffer import ReplayBuffer
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import EXTRA_ROWS, Layers, silent_genome, with_units
from ludogen.agents.workers import Handle
from ludogen.games import Array
from ludogen.games.rng import Stream

# How many times less often a pattern is true than the commonest fact, as a first guess.
_RARER = 16


class SelfPlayRequest(NamedTuple):
    """What a round's games depend on. It is fixed a round ahead, so that they can start early."""

    genome: Array
    games: int
    jobs: int


@dataclass(frozen=True)
class Learner:
    """A network in training, with its design, its optimiser and its replay buffer."""

    number: int
    """The number of its design within the run."""
    design: Design
    state: Array
    """The optimiser's state: see `adam.py`."""
    positions_per_game: float
    steps: int = 0
    buffer: ReplayBuffer = field(default_factory=ReplayBuffer)
    request: SelfPlayRequest | None = None
    """Its games of the next round."""
    host: int | None = None
    """The number of the learner whose games it trains on, or `None` if it plays its own."""
    parents: tuple[int, ...] = ()
    """The ids of the individual that it was, or of those it was bred from, a generation ago."""
    origin: str = "learned"
    seasons: int = 0
    """The seasons that it has completed."""
    lead: int = 0
    """Its points beyond the leader's, in this season's tests, and in earlier ones while a
    challenge or the race's final is undecided."""
    variance: int = 0
    """The sum of the squares of that lead in each deal."""

    def memory(self) -> dict[str, Any]:
        """Return it as plain data. The store keeps the examples, so only their sizes go here."""
        return {**vars(self), "design": self.design.genes, "buffer": self.buffer.sizes}

    @classmethod
    def stored(cls, fields: dict[str, Any], window: Mapping[int, Handle[Array]]) -> Self:
        """Undo `memory`. Its buffer has those of its parts that are in `window`."""
        sizes = {key: size for key, size in fields["buffer"].items() if key in window}
        return replace(
            cls(**fields),
            design=Design().with_genes(fields["design"]),
            buffer=ReplayBuffer({key: window[key] for key in sizes}, sizes),
            request=fields["request"] and SelfPlayRequest(*fields["request"]),
            parents=tuple(fields["parents"]),
        )

    def redesigned(self, design: Design, architecture: SparseArchitecture, stream: Stream) -> Self:
        """Return it with another design. New inputs and new units leave its play as it was."""
        before, after = (replace(architecture, patterns=d.patterns) for d in (self.design, design))
        state = after.refitted(self.state, before).copy()
        if before != after:
            # Adam divides by the second moments, so a weight with none would take huge first steps.
            patterns = state[SQUARES, after.own_inputs : after.inputs]
            patterns[~patterns.any(axis=1)] = (
                state[SQUARES, : after.own_inputs].max(axis=0) / _RARER
            )
        if design.hidden > self.design.hidden:
            state = _widened(state, architecture.second, design.hidden, stream)
        return replace(self, design=design, state=state, request=None)


def _widened(state: Array, second: int, hidden: int, stream: Stream) -> Array:
    """Add random units that nothing reads yet."""
    units = np.arange(state.shape[2])
    wider = np.stack([with_units(plane, second, units, hidden) for plane in state])
    fresh = state_of(silent_genome(state.shape[1] - EXTRA_ROWS - second, hidden, stream, second))
    new = np.s_[:, len(units) :]
    for plane in (WEIGHTS, MEAN):
        Layers.of(wider[plane], second).first[new] = Layers.of(fresh[plane], second).first[new]
    # Each new unit borrows an old one's second moments.
    wider[SQUARES] = with_units(state[SQUARES], second, np.arange(hidden) % len(units), hidden)
    return wider
