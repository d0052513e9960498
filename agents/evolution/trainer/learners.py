"""Learners: what each carries from one generation to the next, and how one is bred from another."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ludogen.agents.evolution.population import Genes
from ludogen.agents.evolution.trainer.settings import Network, Play
from ludogen.agents.learning.adam import MEAN, WEIGHTS, genome_of, state_of
from ludogen.agents.networks.sparse.genome import (
    EXTRA_ROWS,
    Layers,
    hidden_step,
    silent_genome,
    units_by_weight,
    with_units,
)
from ludogen.agents.search.options import Tuning
from ludogen.games import FULL_SCALE, Array
from ludogen.games.rng import Stream

# A gene scales the setting of its name, in thousandths, and stays within these bounds. Left free,
# selection would drive the rate toward zero, since a learner that learns less is less noisy.
_GENE_BOUNDS = {
    "rate": (300, 3000),
    "blend": (0, 1000),
    "futility": (400, 2500),
    "reduction": (400, 2500),
}
_NEUTRAL = 1000
# One mutant in this many also changes its width.
_RESIZE_ODDS = 4


def genes_from(genes: Genes = ()) -> Genes:
    """Return a learner's full set of genes: those among `genes`, and the others neutral."""
    return tuple((name, dict(genes).get(name, _NEUTRAL)) for name in _GENE_BOUNDS)


def express(genes: Genes, name: str, setting: float, most: float = 1.0) -> float:
    """Return a setting as a learner has it: scaled by its gene of that name, up to `most`."""
    return min(most, setting * dict(genes).get(name, _NEUTRAL) / _NEUTRAL)


def tuning_of(genes: Genes, play: Play) -> Tuning:
    """Return the margins with which a learner searches."""
    futility = express(genes, "futility", play.futility, FULL_SCALE)
    reduction = express(genes, "reduction", play.reduction, FULL_SCALE)
    return Tuning(round(futility), round(reduction))


@dataclass(frozen=True)
class Learner:
    """A network in training, with its optimiser and its genes."""

    state: Array
    """The optimiser's state: see `adam.py`."""
    genes: Genes = field(default=genes_from())
    steps: int = 0
    parent: int | None = None
    """The id of the individual that it was, or was bred from, in the last generation."""
    origin: str = "learned"
    lead: int = 0
    """Its points beyond an even share, in all the test games of this season."""

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> Self:
        """Return the learner whose `vars` were stored as `fields`."""
        return replace(cls(**fields), genes=tuple(map(tuple, fields["genes"])))

    def widened(self, network: Network, stream: Stream) -> Self:
        """Return it with at least `network.hidden` units, playing as before."""
        if self.state.shape[2] >= network.hidden:
            return self
        return replace(
            self, state=_resized(self.state, network.second or 0, network.hidden, stream)
        )

    def mutated(self, mutation: float, network: Network, stream: Stream) -> Self:
        """Return a copy whose genes differ by up to `mutation`, and whose width may differ too."""
        reach, genes = round(mutation * _NEUTRAL), []
        for name, gene in self.genes:
            least, most = _GENE_BOUNDS[name]
            genes.append(
                (name, max(least, min(gene + stream.integer(2 * reach + 1) - reach, most)))
            )
        state, second, widest = self.state, network.second or 0, network.most_hidden or 0
        hidden, step = state.shape[2], hidden_step(second)
        widths = [width for width in (hidden - step, hidden + step) if step <= width <= widest]
        if mutation and widths and stream.integer(_RESIZE_ODDS) == 0:
            state = _resized(state, second, widths[stream.integer(len(widths))], stream)
        return replace(self, genes=tuple(genes), state=state, origin="mutated")


def _resized(state: Array, second: int, hidden: int, stream: Stream) -> Array:
    """Drop the units that matter least, or add random ones that nothing reads yet."""
    units = units_by_weight(genome_of(state), second)[:hidden]
    resized = np.stack([with_units(plane, second, units, hidden) for plane in state])
    fresh = state_of(silent_genome(state.shape[1] - EXTRA_ROWS - second, hidden, stream, second))
    new = np.s_[:, len(units) :]
    for plane in (WEIGHTS, MEAN):
        Layers.of(resized[plane], second).first[new] = Layers.of(fresh[plane], second).first[new]
    return resized
