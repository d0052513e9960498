"""The kinds of network."""

from collections.abc import Mapping
from typing import Any

from ludogen.agents.networks.architecture import Architecture, Sample
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.games import Game, InputError

ARCHITECTURES: dict[str, type[Architecture]] = {
    kind.kind: kind for kind in (TreeArchitecture, SparseArchitecture)
}


def described_architecture(description: Mapping[str, Any], game: Game) -> Architecture:
    """Return the architecture whose `describe` gave `description`."""
    kind = ARCHITECTURES.get(description["kind"])
    if found := kind and kind.described(description, game):
        return found
    raise InputError("this Ludogen does not know its kind of network. Upgrade Ludogen.")


def samples() -> list[Sample]:
    """Return the samples of every kind, on which a device must match the CPU."""
    return [sample for kind in ARCHITECTURES.values() for sample in kind.samples()]


def cpu_matches_reference() -> bool:
    """Return whether this processor's kernels give what plain Python does, on every sample."""
    return all(
        sample.bank.evaluate(sample.networks, sample.features).tolist() == kind.expected(sample)
        for kind in ARCHITECTURES.values()
        for sample in kind.samples()
    )
