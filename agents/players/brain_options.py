"""The options by which `search` and `net` take a brain."""

from functools import partial
from typing import Annotated, ClassVar, Protocol

from pydantic import Field

from ludogen.agents.arena.player import Player
from ludogen.agents.brain.experience import check_suits_brain
from ludogen.agents.brain.files import from_bytes, read_content, read_summary
from ludogen.agents.brain.lookup import Lookup
from ludogen.agents.brain.player import BrainPlayer, Margin, Weight
from ludogen.agents.players.champion_file import BrainUse
from ludogen.agents.players.spec import Loader, read_where_it_is
from ludogen.agents.search.player import LookingPlayer
from ludogen.games.core.errors import InputError, naming
from ludogen.games.interface import Game
from ludogen.games.registry import edit_notes, restore_game

BrainPath = Annotated[
    str | None,
    Field(min_length=1, description="A brain to consult: a file, a run's folder, or none."),
]
MarginOption = Annotated[
    Margin | None, Field(description="The brain picks among the moves this near the best.")
]
WeightOption = Annotated[
    Weight | None, Field(description="What a point in the brain adds to a leaf's value.")
]


class _Asked(Protocol):
    kind: ClassVar[str]

    @property
    def brain(self) -> str | None: ...
    @property
    def margin(self) -> float | None: ...
    @property
    def brain_weight(self) -> float | None: ...


def as_asked(
    plain: LookingPlayer, asked: _Asked, loader: Loader, own: tuple[str, BrainUse] | None = None
) -> Player:
    """The player with the brain that its options ask for. `own` is a champion's path and habit."""
    own_path, use = own or (None, BrainUse(margin=0, weight=0))
    path = own_path if asked.brain is None else _named(asked.brain)
    if path is None:
        if asked.margin or asked.brain_weight:
            option = "margin" if asked.margin else "brain_weight"
            raise InputError(
                f"Player {asked.kind}: {option} needs a brain. Add brain=PATH, or leave it out."
            )
        return plain
    margin = use.margin if asked.margin is None else asked.margin
    weight = use.weight if asked.brain_weight is None else asked.brain_weight
    return BrainPlayer.of(plain, _lookup(loader, path, asked.brain is None), margin, weight)


def game_of_brain(option: str | None) -> Game | None:
    if option is None or (path := _named(option)) is None:
        return None
    identity = read_where_it_is(read_summary, path).game
    with naming(f"Cannot use the brain {path}"):
        return restore_game(identity, may_be_edited=True)


def _named(option: str) -> str | None:
    return None if option.lower() == "none" else option


def _lookup(loader: Loader, path: str, of_champion: bool) -> Lookup:
    check_suits_brain(loader.game)
    source = f"of {path}" if of_champion else path
    read = partial(read_where_it_is, read_content, path, of_champion)
    content = loader.read_large(f"brain {'of' if of_champion else 'at'} {path}", read)
    brain = from_bytes(content, source)
    brain.summary.check_is_for(loader.game, source)
    loader.notes += edit_notes(f"The brain {source}", brain.summary.game, loader.game)
    return Lookup([brain.boards])
