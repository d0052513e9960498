"""`search` and `net`: the players that look ahead, within a limit and perhaps with a brain."""

from functools import partial
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from ludogen.agents.arena.player import Player
from ludogen.agents.arena.stakes import PARTS_PER_LEAF_UNIT, stakes_of
from ludogen.agents.brain import files as brain_files
from ludogen.agents.brain.experience import check_suits_brain
from ludogen.agents.brain.layers import Lookup
from ludogen.agents.brain.player import BrainPlayer, Margin, Weight, check_brain_weight
from ludogen.agents.players import champion_file as champion
from ludogen.agents.players.champion_file import BrainUse
from ludogen.agents.players.skill import FULL_SKILL, SkillOption, with_skill
from ludogen.agents.players.spec import Loader, PlayerSpec, read_named_file, read_where_it_is
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.agents.search.network_player import NetworkPlayer, check_depth
from ludogen.agents.search.options import (
    ESTIMATE_TUNING,
    NETWORK_TUNING,
    Depth,
    Futility,
    Heuristic,
    Limit,
    Reduction,
    Seconds,
    Tuning,
)
from ludogen.agents.search.player import DeepeningPlayer, LeafPlayer, SearchPlayer, check_searchable
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.interface import Game
from ludogen.games.registry import edit_notes, restore_game

_BrainOption = Annotated[
    str | None,
    Field(min_length=1, description="A brain to consult: a file, a run's folder, or none."),
]
_MarginOption = Annotated[
    Margin | None, Field(description="The brain picks among the moves this near the best.")
]
_WeightOption = Annotated[
    Weight | None, Field(description="What a point in the brain adds to a leaf's value.")
]


class _LimitOptions(PlayerSpec):
    """The options by which a player thinks within a limit, rather than to a fixed depth."""

    nodes: int | None = Field(
        None, ge=1, le=10**12, description="Search ever deeper, for this many positions a move."
    )
    time: Seconds | None = Field(
        None, description="Search ever deeper, for so many seconds a move."
    )
    futility: Futility | None = Field(
        None, description="With nodes or time: the margin of futility pruning. 0 turns it off."
    )
    reduction: Reduction | None = Field(
        None,
        description="With nodes or time: late-move reduction, in hundredths of a ply. "
        "0 turns it off.",
    )
    without: Heuristic | None = Field(
        None, description="With nodes or time: a part of the search to leave out."
    )
    skill: SkillOption = FULL_SKILL

    @property
    def is_limited(self) -> bool:
        return self.nodes is not None or self.time is not None

    @model_validator(mode="after")
    def _check_has_limit(self) -> Self:
        tuned = self.model_fields_set & {"futility", "reduction", "without"}
        if tuned and not self.is_limited:
            raise InputError(f"{min(tuned)} needs a limit. Add nodes=N or time=SECONDS.")
        return self

    def deepening(self, leaf: Any, depth: int | None, usual: Tuning) -> DeepeningPlayer:
        """Return the player with this limit, whose tuning is `usual` where no option is given."""
        tuning = Tuning(
            usual.futility if self.futility is None else self.futility,
            usual.reduction if self.reduction is None else self.reduction,
            (self.without,) if self.without else (),
        )
        return DeepeningPlayer(leaf, Limit(self.nodes, self.time, depth), tuning)


class Search(_LimitOptions):
    """Alpha-beta on the game's own estimate, such as the piece difference."""

    kind: ClassVar[str] = "search"

    depth: Depth = Field(3, description="Moves to look ahead.")
    brain: _BrainOption = None
    margin: _MarginOption = None
    brain_weight: _WeightOption = None

    def changed_options(self) -> dict[str, Any]:
        """With a limit, a depth that was given caps the search, even if it equals the default."""
        is_capped = self.is_limited and "depth" in self.model_fields_set
        return super().changed_options() | ({"depth": self.depth} if is_capped else {})

    def own_game(self) -> Game | None:
        if (path := _brain_path(self.brain)) is None:
            return None
        identity = read_where_it_is(brain_files.read_summary, path).game
        with naming(f"Cannot use the brain {path}"):
            return restore_game(identity, may_be_edited=True)

    def build(self, loader: Loader) -> Player:
        check_searchable(loader.game)
        leaf = EstimateLeaf(PARTS_PER_LEAF_UNIT // stakes_of(loader.game).room)
        plain: LeafPlayer = SearchPlayer(leaf, self.depth)
        if self.is_limited:
            deepest = self.depth if "depth" in self.model_fields_set else None
            plain = self.deepening(leaf, deepest, ESTIMATE_TUNING)
        return with_skill(_with_brain(plain, self, loader), self.skill, self, loader)


class Net(_LimitOptions):
    """An evolved network. A bare path means the same."""

    kind: ClassVar[str] = "net"

    path: str = Field(description="A champion file, or a run's folder.")
    depth: Depth | None = Field(
        None, description="Moves to look ahead; by default, as its file says."
    )
    brain: _BrainOption = None
    margin: _MarginOption = None
    brain_weight: _WeightOption = None

    def own_game(self) -> Game:
        content = read_named_file(self.path, champion.MAX_BYTES, CHAMPION_NAME)
        identity = champion.stored_game(content, self.path)
        with naming(f"Cannot use the champion {self.path}"):
            return restore_game(identity, may_be_edited=True)

    def build(self, loader: Loader) -> Player:
        content = loader.read(self.path, champion.MAX_BYTES, CHAMPION_NAME)
        found = champion.Champion.from_bytes(content, loader.game, self.path)
        loader.notes += edit_notes(f"The champion {self.path}", found.evolved_for, loader.game)
        depth = self.depth or found.depth
        # A spec with no limit of its own takes the one at which the champion plays well.
        spec = self if self.is_limited or self.depth else self.but(nodes=found.nodes)
        check_depth(found.architecture, 2 if spec.is_limited else depth)
        check_brain_weight(found.architecture, self.brain_weight)
        network = NetworkPlayer.of(found.architecture, [found.genome], depth)
        tuning = found.tuning or NETWORK_TUNING
        plain = spec.deepening(network.leaf(), self.depth, tuning) if spec.is_limited else network
        full = _with_brain(plain, self, loader, (self.path, found.brain) if found.brain else None)
        return with_skill(full, self.skill, self, loader)


def _with_brain(
    plain: LeafPlayer,
    spec: Search | Net,
    loader: Loader,
    champions_own: tuple[str, BrainUse] | None = None,
) -> Player:
    """Return the player with the brain that `spec` asks for, or else as it is.

    `champions_own` is the path of a champion that evolved with a brain, and how it consults that.
    """
    own_path, usual = champions_own or (None, BrainUse(margin=0, weight=0))
    path = own_path if spec.brain is None else _brain_path(spec.brain)
    if path is None:
        if spec.margin or spec.brain_weight:
            option = "margin" if spec.margin else "brain_weight"
            raise InputError(
                f"Player {spec.kind}: {option} needs a brain. Add brain=PATH, or leave it out."
            )
        return plain
    margin = usual.margin if spec.margin is None else spec.margin
    weight = usual.weight if spec.brain_weight is None else spec.brain_weight
    return BrainPlayer.of(plain, _load_brain(loader, path, spec.brain is None), margin, weight)


def _brain_path(option: str | None) -> str | None:
    return None if option is None or option.lower() == "none" else option


def _load_brain(loader: Loader, path: str, of_champion: bool) -> Lookup:
    """Read the brain at `path`, or else that of the champion at `path`."""
    check_suits_brain(loader.game)
    source = f"of {path}" if of_champion else path
    read = partial(read_where_it_is, brain_files.read_content, path, of_champion)
    content = loader.read_large(f"brain {'of' if of_champion else 'at'} {path}", read)
    brain = brain_files.from_bytes(content, source)
    brain.summary.check_is_for(loader.game, source)
    loader.notes += edit_notes(f"The brain {source}", brain.summary.game, loader.game)
    return Lookup([brain.boards])
