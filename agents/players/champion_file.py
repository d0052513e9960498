"""The champion file: one network, with all that is needed to play it, as JSON."""

import contextlib
import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import Field
from pydantic_core import to_json

from ludogen.agents.brain.player import Margin, Weight
from ludogen.agents.migrations import upgrade_champion
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.exporting.porting import known_values
from ludogen.agents.networks.registry import described_architecture
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.tree.genome import GENE
from ludogen.agents.search.options import Futility, Reduction, Tuning
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.formats import CHAMPION_NAME, DATA_VERSION, check_version
from ludogen.games.core.options import Options
from ludogen.games.core.text import decode
from ludogen.games.registry import check_identity, identity_of, with_inputs_of

FORMAT = "ludogen-champion"
MAX_BYTES = 64 * MEBIBYTE
# Parsing a file takes a hundred times as long as asking its network about a position.
_REMEMBERED = 4
_TIGHT = (",", ":")
# A placeholder for the genome in JSON text. It is random, so that no other text contains it.
_GENOME = secrets.token_hex()
# The first bytes of a script, and of a program for Linux or macOS.
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")


class BrainUse(Options):
    """How a champion consults its brain, which is in a file of its own."""

    margin: Margin
    weight: Weight


class _Margins(Options):
    futility: Futility
    reduction: Reduction


class _Limit(Options):
    nodes: int | None = Field(ge=1, le=10**12)


@dataclass(frozen=True)
class Champion:
    """A network, with how deep it searches and how it consults a brain."""

    architecture: Architecture
    genome: Array
    depth: int = 1
    about: dict[str, Any] = field(default_factory=dict)
    """Where it came from and how strong it is, for people. Nothing here affects its play."""

    brain: BrainUse | None = None
    tuning: Tuning | None = None
    """The margins of its search within a limit, if it has its own."""

    evolved_for: dict[str, Any] = field(default_factory=dict)
    """The identity of the game, in the file that it was read from."""

    nodes: int | None = None
    """The nodes that it searches for each move. If this is `None`, it searches to `depth`."""

    def to_bytes(self) -> bytes:
        """Return the content of the champion's file."""
        # A run writes this in most generations, and `json` is slow with so many numbers.
        genome = to_json(self.genome.tolist()).decode()
        network = {**self.architecture.describe(), "depth": self.depth, "genome": _GENOME}
        network |= {"brain": self.brain.model_dump()} if self.brain else {}
        network |= {"nodes": self.nodes} if self.nodes else {}
        if tuning := self.tuning:
            network["margins"] = {"futility": tuning.futility, "reduction": tuning.reduction}
        fields: dict[str, Any] = {
            "format": FORMAT,
            "version": DATA_VERSION,
            "game": identity_of(self.architecture.game, with_inputs=True),
            "about": self.about,
            "checksum": _checksum(network, genome.replace(",", ", ")),
            "network": network,
        }
        if fields["game"].get("origin") == "file" and isinstance(
            self.architecture, SparseArchitecture
        ):
            # These let the champion be exported without running the game's file.
            fields["test_positions"] = known_values(self.architecture, self.genome)
        lines = (
            f' "{key}": {json.dumps(value, separators=_TIGHT)}' for key, value in fields.items()
        )
        return _with_genome("{\n" + ",\n".join(lines) + "\n}\n", genome)

    @classmethod
    @lru_cache(maxsize=_REMEMBERED)
    def from_bytes(cls, content: bytes, game: Game, source: str) -> "Champion":
        """Read a champion that is to play `game`, which may have been edited since.

        `source` names the file in errors. Callers share the result, and must not change it.
        """
        fields = _current_fields(content, source)
        with _naming_errors(source):
            check_identity(fields["game"], game, may_be_edited=True, with_inputs=True)
            network = fields["network"]
            brain = BrainUse.checked(network["brain"], "its brain") if "brain" in network else None
            about, tuning, identity = fields.get("about", {}), _tuning(network), fields["game"]
            nodes = _Limit.checked({"nodes": network.get("nodes")}, "its limit").nodes
            return cls(
                *_read_network(network, identity, game), about, brain, tuning, identity, nodes
            )


@lru_cache(maxsize=_REMEMBERED)
def stored_game(content: bytes, source: str) -> Any:
    """Return the identity of the game for which the champion in a file was evolved."""
    return _read_fields(content, source).get("game")


def stored_test_positions(content: bytes, source: str) -> Any:
    """Return the positions with their values that a champion of a user's game holds, if any."""
    return _read_fields(content, source).get("test_positions")


def check_is_intact(content: bytes, source: str) -> None:
    """Raise `InputError` if a champion file is damaged, as far as can be told without its game."""
    _current_fields(content, source)


def stored_network(content: bytes, source: str) -> tuple[dict[str, Any], Array]:
    """Return a champion's description and its genome, for a reader that lacks its game."""
    fields = _current_fields(content, source)
    with _naming_errors(source):
        network = dict(fields["network"])
        return network, np.array(network.pop("genome"), GENE)


def _current_fields(content: bytes, source: str) -> dict[str, Any]:
    """Parse a champion file, verify its checksum, and migrate it to the current format."""
    fields = _read_fields(content, source)
    if _checksum(fields.get("network")) != fields.get("checksum"):
        raise InputError(f"{source} is damaged: the network does not match its checksum.")
    with _naming_errors(source):
        upgrade_champion(fields, fields["version"])
    return fields


@contextlib.contextmanager
def _naming_errors(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot use the champion {source}: {error}") from None
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError) as error:
        raise InputError(f"The champion {source} is damaged: {shown(error)}.") from None


def _checksum(network: Any, genome: str = "") -> str:
    text = json.dumps(network, sort_keys=True)
    return hashlib.sha256(_with_genome(text, genome)).hexdigest()[:16]


def _with_genome(text: str, genome: str) -> bytes:
    return text.replace(f'"{_GENOME}"', genome).encode()


def _read_fields(content: bytes, source: str) -> dict[str, Any]:
    try:
        fields = json.loads(decode(content))
    except (ValueError, RecursionError) as error:
        if content.startswith(_PROGRAM_STARTS):
            raise InputError(
                f"{source} is a program, and no champion file. To play it as an engine, write "
                f"uci:cmd=[{source}], or the same with gtp or engine for its protocol."
            ) from None
        raise InputError(f"{source} is damaged, or is no champion file: {error}.") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(
            f"{source} is no champion file. Name a run's folder or its {CHAMPION_NAME}."
        )
    check_version(fields.get("version"), DATA_VERSION, source)
    return fields


def _tuning(network: dict[str, Any]) -> Tuning | None:
    if "margins" not in network:
        return None
    margins = _Margins.checked(network["margins"], "its margins")
    return Tuning(margins.futility, margins.reduction)


def _read_network(
    network: dict[str, Any], identity: dict[str, Any], game: Game
) -> tuple[Architecture, Array, int]:
    architecture = described_architecture(network, with_inputs_of(identity, game))
    genome = architecture.adopted(np.array(network["genome"], GENE), identity)
    return architecture, genome, int(network["depth"])
