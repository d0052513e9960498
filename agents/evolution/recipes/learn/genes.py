"""The genes that vary how a learner learns. Each scales a setting, in thousandths."""

from ludogen.games.rng import Stream

Genes = tuple[tuple[str, int], ...]

_NEUTRAL = 1000
# Left free, selection would drive the rate toward zero: who learns less ends up less noisy.
_LEAST, _MOST = 667, 1500

NEUTRAL_GENES: Genes = tuple((name, _NEUTRAL) for name in ("rate", "trace", "exploration"))


def mutate_genes(genes: Genes, mutation: float, stream: Stream) -> Genes:
    reach = round(mutation * _NEUTRAL)
    changed = ((name, gene + stream.integer(2 * reach + 1) - reach) for name, gene in genes)
    return tuple((name, max(_LEAST, min(gene, _MOST))) for name, gene in changed)


def express(genes: Genes, name: str, setting: float) -> float:
    """A setting, which is a share, as one learner has it."""
    return min(1.0, setting * dict(genes)[name] / _NEUTRAL)
