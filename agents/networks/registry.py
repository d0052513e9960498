"""The kinds of network."""

from collections.abc import Mapping
from typing import Any

from ludogen.agents.networks.architecture import Architecture, Sample
from ludogen.agents.networks.deep.architecture import DeepArchitecture
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.games import Game, InputError

ARCHITECTURES: dict[str, type[Architecture]] = {
    one.kind: one for one in (TreeArchitecture, SparseArchitecture, DeepArchitecture)
}


def described_architecture(description: Mapping[str, Any], game: Game) -> Architecture:
    """The inverse of `Architecture.describe`."""
    kind = ARCHITECTURES.get(description["kind"])
    if found := kind and kind.described(description, game):
        return found
    raise InputError("this Ludogen does not know its kind of network. Upgrade Ludogen.")


def samples() -> list[Sample]:
    return [kind.sample() for kind in ARCHITECTURES.values()]


def cpu_matches_reference() -> bool:
    pairs = zip(ARCHITECTURES.values(), samples(), strict=True)
    return all(CpuEvaluator().evaluate(*one).tolist() == kind.expected(one) for kind, one in pairs)
