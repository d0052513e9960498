"""The learners: what each carries from one generation to the next, and how one begets another."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ludogen.agents.evolution.genes import Genes, express, mutate_genes, neutral_genes
from ludogen.agents.evolution.recipes.selfplay.settings import Play
from ludogen.agents.learning.adam import MEAN, WEIGHTS, genome_of, state_of
from ludogen.agents.networks.deep.genome import (
    BLOCK,
    EXTRA_ROWS,
    Layers,
    random_deep_genome,
    units_by_weight,
    with_units,
)
from ludogen.agents.search.deepening.player import Tuning
from ludogen.games import FULL_SCALE, Array
from ludogen.games.rng import Stream

_GENES = {
    "rate": (300, 3000),
    "blend": (0, 1000),
    "futility": (400, 2500),
    "reduction": (400, 2500),
}
_RESIZE_ODDS = 4


@dataclass(frozen=True)
class Learner:
    state: Array
    """Adam's."""

    genes: Genes = field(default=neutral_genes(_GENES))
    steps: int = 0
    parent: int | None = None
    """The individual that it was, or came from, in the last generation."""

    origin: str = "learned"
    leads: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """[deal]: its points beyond an even share, against the champion in this season."""

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> Self:
        return replace(cls(**fields), genes=tuple(map(tuple, fields["genes"])))

    def widened(self, hidden: int, stream: Stream) -> Self:
        is_wide_enough = self.state.shape[2] >= hidden
        return self if is_wide_enough else replace(self, state=_resized(self.state, hidden, stream))

    def mutated(self, mutation: float, most_hidden: int, stream: Stream) -> Self:
        genes, state = mutate_genes(self.genes, _GENES, mutation, stream), self.state
        hidden = state.shape[2]
        widths = [one for one in (hidden - BLOCK, hidden + BLOCK) if BLOCK <= one <= most_hidden]
        if mutation and widths and stream.integer(_RESIZE_ODDS) == 0:
            state = _resized(state, widths[stream.integer(len(widths))], stream)
        return replace(self, genes=genes, state=state, origin="mutated")


def tuning_of(genes: Genes, play: Play) -> Tuning:
    futility = express(genes, "futility", play.futility, FULL_SCALE)
    reduction = express(genes, "reduction", play.reduction, FULL_SCALE)
    return Tuning(round(futility), round(reduction))


def _resized(state: Array, hidden: int, stream: Stream) -> Array:
    """It loses the units that matter least, or gains some that nothing reads yet."""
    units = units_by_weight(genome_of(state))[:hidden]
    resized = np.stack([with_units(plane, units, hidden) for plane in state])
    fresh = state_of(random_deep_genome(state.shape[1] - EXTRA_ROWS, hidden, stream))
    for plane in (WEIGHTS, MEAN):
        new = np.s_[:, len(units) :]
        Layers.of(resized[plane]).first[new] = Layers.of(fresh[plane]).first[new]
    return resized
