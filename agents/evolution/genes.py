"""The genes that vary how a learner learns. Each scales a setting, in thousandths."""

from collections.abc import Mapping

from ludogen.games.rng import Stream

Genes = tuple[tuple[str, int], ...]
Bounds = Mapping[str, tuple[int, int]]
"""By gene. Left free, selection would drive a rate toward zero: who learns less is less noisy."""

_NEUTRAL = 1000


def neutral_genes(bounds: Bounds) -> Genes:
    return tuple((name, _NEUTRAL) for name in bounds)


def mutate_genes(genes: Genes, bounds: Bounds, mutation: float, stream: Stream) -> Genes:
    reach = round(mutation * _NEUTRAL)
    changed = ((name, gene + stream.integer(2 * reach + 1) - reach) for name, gene in genes)
    return tuple((name, max(bounds[name][0], min(gene, bounds[name][1]))) for name, gene in changed)


def express(genes: Genes, name: str, setting: float, most: float = 1.0) -> float:
    """A setting as one learner has it."""
    return min(most, setting * dict(genes)[name] / _NEUTRAL)
