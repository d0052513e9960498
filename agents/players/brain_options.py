"""The options by which `search` and `net` take a brain."""

from typing import Annotated

from pydantic import Field

from ludogen.agents.brain.player import BrainPlayer, LookingPlayer
from ludogen.agents.brain.table import Table
from ludogen.agents.players.spec import Loader
from ludogen.games.errors import InputError
from ludogen.games.interface import FULL_SCALE

BrainPath = Annotated[
    str | None, Field(min_length=1, description="A brain to consult: its file, or a run's folder.")
]
Margin = Annotated[
    float | None,
    Field(ge=0, le=2 * FULL_SCALE, description="The brain picks among moves this near the best."),
]
BrainWeight = Annotated[
    float | None,
    Field(ge=0, le=FULL_SCALE, description="What a point in the brain adds to a leaf's value."),
]


def with_brain(
    plain: LookingPlayer, loader: Loader, path: str, margin: float | None, weight: float | None
) -> BrainPlayer:
    # Imported here, so that a player without a brain starts no slower.
    from ludogen.agents.brain.experience import check_suits_brain
    from ludogen.agents.brain.files import MAX_BYTES, from_bytes

    check_suits_brain(loader.game)
    brain = from_bytes(loader.read(path, MAX_BYTES, "champion.brain"), path)
    brain.summary.check_is_for(loader.game, path)
    return BrainPlayer.of(plain, Table([brain.boards]), margin or 0, weight or 0)


def check_no_brain_options(kind: str, margin: float | None, weight: float | None) -> None:
    if margin or weight:
        option = "margin" if margin else "brain_weight"
        raise InputError(f"Player {kind}: {option} needs a brain. Add brain=PATH, or leave it out.")
