"""Any of Ludogen's own players on a clock: the options `tc` and `time_margin`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from ludogen.agents.arena.clocks import TimeControl
from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.arena.referee import EngineFault
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.options import DAY_SECONDS
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options, normal_key
from ludogen.games.records.record import Annotation

USUAL_MARGIN = 0.1
ClockOption = Annotated[
    str | None, Field(description="A clock, such as 10+0.1 or 40/60. Running out loses the game.")
]
MarginOption = Annotated[
    float, Field(ge=0, le=DAY_SECONDS, description="Seconds by which a move may overstep tc.")
]


def time_control_of(text: str | None, margin: float) -> TimeControl | None:
    """Return the time control for the two options, or `None` without `tc`."""
    if text is None and margin != USUAL_MARGIN:
        raise InputError("time_margin needs a clock. Add one, such as tc=10+0.1.")
    return None if text is None else TimeControl.parse(text, margin)


@dataclass(frozen=True)
class ClockedPlayer(Player):
    """Gives `inner` a share of its clock for each move, but at most `most_seconds`."""

    inner: Player
    control: TimeControl
    most_seconds: float
    needs_referee = True

    @property
    def time_control(self) -> TimeControl:
        return self.control

    @property
    def is_timed(self) -> bool:
        return True

    def choose(self, turns: Turns) -> Array:
        chosen = np.empty(len(turns.games), np.int64)
        for turn, game in enumerate(turns.games.tolist()):
            seat, alone = turns.seat(turn), turns.subset(np.array([turn]))
            budget = min(turns.situation(turn, self.control).clocks[seat].budget, self.most_seconds)
            player = self.inner.timed(budget) if self.inner.is_timed else self.inner
            started = time.perf_counter()
            chosen[turn] = player.choose(alone)[0]
            try:
                if not turns.referee.has_forfeited(game, seat):
                    turns.referee.annotate(game, seat, Annotation(time.perf_counter() - started))
            except EngineFault as fault:
                turns.referee.forfeit(game, seat, fault)
        return chosen

    def timed(self, seconds: float) -> Player:
        return self.inner.timed(seconds) if self.inner.is_timed else self.inner

    def lightest(self) -> Player:
        return self.inner.lightest()


class _ClockOptions(Options):
    tc: ClockOption = None
    time_margin: MarginOption = USUAL_MARGIN

    @model_validator(mode="after")
    def _check_clock(self) -> Self:
        time_control_of(self.tc, self.time_margin)
        return self


class Clocked(PlayerSpec):
    """The spec of another kind of player, with a clock added."""

    inner: Any
    clock: _ClockOptions
    own_time: float | None
    """The user's `time=`. Without one, `inner` has the time for its first move on this clock."""

    @classmethod
    def if_asked(cls, kind: type[PlayerSpec], values: Mapping[str, Any], where: str) -> PlayerSpec:
        """Check a player's options, and return its spec, on a clock if they ask for one."""
        asked = {key: values[key] for key in values if normal_key(key) in _ClockOptions.fields()}
        if not asked or "tc" in kind.fields():
            return kind.checked(values, where)
        others = {key: values[key] for key in values if key not in asked}
        clock = _ClockOptions.checked(asked, where)
        if (control := time_control_of(clock.tc, clock.time_margin)) is None:
            return kind.checked(others, where)
        # A player with a `skill` scales its levels to its time, so that must fit the clock.
        first_move = min(control.start().budget, DAY_SECONDS)
        usual = {"time": first_move} if "time" in kind.fields() else {}
        inner: Any = kind.checked(usual | others, where)
        own_time = inner.time if usual and "time" in others else None
        return cls(inner=inner, clock=clock, own_time=own_time)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.inner.kind

    @property
    def only_for(self) -> str | None:  # type: ignore[override]
        return self.inner.only_for

    def own_game(self) -> Game | None:
        return self.inner.own_game()

    def inner_spec(self) -> str | None:
        return self.inner.inner_spec()

    def changed_options(self) -> dict[str, Any]:
        options = self.inner.changed_options()
        if self._has_added_time:
            del options["time"]
        return options | self.clock.changed_options()

    def build(self, loader: Loader) -> Player:
        try:
            player = self.inner.build(loader)
        except InputError:
            if not self._has_added_time:
                raise
            # It may be a network that cannot search, and so answers at once anyway.
            player = self.inner.but(time=None).build(loader)
        control = time_control_of(self.clock.tc, self.clock.time_margin)
        assert control is not None
        return ClockedPlayer(player, control, self.own_time or DAY_SECONDS)

    @property
    def _has_added_time(self) -> bool:
        return self.own_time is None and "time" in self.inner.fields()
