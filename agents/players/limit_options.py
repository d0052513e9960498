"""The options by which `search` and `net` think within a limit, rather than to a fixed depth."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ludogen.agents.players.spec import PlayerSpec
from ludogen.agents.search.deepening.player import (
    DeepeningPlayer,
    Futility,
    Idea,
    Reduction,
    Tuning,
)
from ludogen.agents.search.limit import Limit
from ludogen.games.core.errors import InputError

DAY_SECONDS = 24 * 3600
Seconds = Annotated[float, Field(ge=0.001, le=DAY_SECONDS)]


class LimitOptions(PlayerSpec):
    nodes: int | None = Field(
        None, ge=1, le=10**12, description="Search ever deeper, for this many positions a move."
    )
    time: Seconds | None = Field(
        None, description="Search ever deeper, for so many seconds a move."
    )
    futility: Futility | None = Field(
        None, description="With those: the margin for pruning, or 0 for none."
    )
    reduction: Reduction | None = Field(
        None, description="With those: how much less late moves get, or 0."
    )
    without: Idea | None = Field(None, description="With those: a part of the search to leave out.")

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
        own = self.filled(futility=usual.futility, reduction=usual.reduction)
        tuning = Tuning(
            own.futility or 0, own.reduction or 0, (self.without,) if self.without else ()
        )
        return DeepeningPlayer(leaf, Limit(self.nodes, self.time, depth), tuning)
