"""The options by which `search` and `net` take a brain."""

from typing import Annotated, ClassVar, Protocol

from pydantic import Field

from ludogen.agents.brain.player import BrainPlayer, LookingPlayer, Margin, Weight
from ludogen.agents.brain.table import Table
from ludogen.agents.networks.champion import BrainUse
from ludogen.agents.player import Player
from ludogen.agents.players.spec import Loader, read_where_it_is
from ludogen.games.errors import InputError
from ludogen.games.interface import Game
from ludogen.games.registry import restore_game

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
    return BrainPlayer.of(plain, _table(loader, path, asked.brain is None), margin, weight)


def game_of_brain(option: str | None) -> Game | None:
    if option is None or (path := _named(option)) is None:
        return None
    from ludogen.agents.brain.files import read_summary

    identity = read_where_it_is(read_summary, path).game
    try:
        return restore_game(identity)
    except InputError as error:
        raise InputError(f"Cannot use the brain {path}: {error}") from None


def _named(option: str) -> str | None:
    return None if option.lower() == "none" else option


def _table(loader: Loader, path: str, of_champion: bool) -> Table:
    # Imported here, since the arena imports the players.
    from ludogen.agents.brain.experience import check_suits_brain
    from ludogen.agents.brain.files import from_bytes

    check_suits_brain(loader.game)
    source = f"of {path}" if of_champion else path
    brain = from_bytes(loader.read_brain(path, of_champion), source)
    brain.summary.check_is_for(loader.game, source)
    return Table([brain.boards])
