"""The course of a game: how many choices its turns had, and who led as it went on."""

from dataclasses import dataclass

import numpy as np

from ludogen.agents.arena.batch import ABANDON, COUNT, PLIES, SEAT
from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.arena.stakes import stakes_of
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.agents.search.rollouts import scale_of
from ludogen.games import Array

STAGES = 10
"""The lead is noted after each of so many equal parts of a game."""

NOBODY = -1

# The columns of a move's notes. The value is the mover's, and a sure win is `_SURE_WIN`.
_MOVER, _CHOICES, _VALUE, _COLUMNS = range(4)
_SURE_WIN, _UNVALUED = 1000, 1 << 62
# A seat leads once its value is this far above all others'. With two seats, that is 60 to 40.
_CLEAR_LEAD = 400


@dataclass(frozen=True)
class Commentator(Player):
    """Plays as `player` does, and notes each turn's number of moves and its value to the mover.

    Given a `script` of moves, [game, ply], it makes those, and so comments on others' games.
    """

    player: ValuingPlayer
    script: Array | None = None

    def choose(self, turns: Turns) -> Array:
        return self.choose_and_note(turns)[0]

    def choose_and_note(self, turns: Turns) -> tuple[Array, Array]:
        counters, chosen = turns.batch.counters[turns.games], turns.batch.moves[turns.games, 0]
        counts = counters[:, COUNT]
        notes = np.column_stack([counters[:, SEAT], counts, np.full(len(counts), _UNVALUED)])
        if len(free := np.flatnonzero(counts > 1)):
            asked = turns.subset(free)
            values = self.player.values(asked, self.player.margin)
            chosen[free] = self.player.pick(asked, values)
            is_legal = np.arange(counts.max()) < counts[free, None]
            best = values[:, : counts.max()].max(axis=1, where=is_legal, initial=-_UNVALUED)
            unit = scale_of(self.player, turns.game) / stakes_of(turns.game).room
            notes[free, _VALUE] = np.rint(_SURE_WIN * best / unit)
        if self.script is not None:
            chosen = self.script[turns.games, counters[:, PLIES]]
        return chosen, notes

    def courses(self, log: Log, winners: Array, seats: int) -> dict[str, Array]:
        """Sum up the notes in a log, with a row for each game. A winner may be `NOBODY`."""
        games, _, notes = log.noted(_COLUMNS)
        assert notes is not None
        ends = np.bincount(games, minlength=len(winners)).cumsum()[:-1]
        by_game = np.split(notes[np.argsort(games, kind="stable")], ends)
        searcher = getattr(self.player, "plain", self.player)
        is_estimated = isinstance(getattr(searcher, "leaf", None), EstimateLeaf)
        leaders = [_leaders(turns, seats, is_estimated) for turns in by_game]
        changes, decided, stages = zip(*map(_lead_summary, leaders, winners), strict=True)
        return {
            "turns": np.array([len(turns) for turns in by_game]),
            "choices": np.array([turns[:, _CHOICES].sum() for turns in by_game]),
            "forced": np.array([(turns[:, _CHOICES] == 1).sum() for turns in by_game]),
            "lead_changes": np.array(changes),
            "decided": np.array(decided, np.float64),
            "leaders": np.array(stages, np.int8),
        }


def script_of(log: Log) -> Array:
    """Return a log's moves as [game, ply]. A forfeited game is abandoned after its last."""
    games, moves, _ = log.moves()
    lengths = np.bincount(games, minlength=len(log.starts))
    script = np.full((len(lengths), lengths.max() + 1), ABANDON)
    script[np.arange(script.shape[1]) < lengths[:, None]] = moves[np.argsort(games, kind="stable")]
    return script


def _leaders(notes: Array, seats: int, is_estimated: bool) -> Array:
    """Return who leads at each turn. A seat keeps the lead until another is clearly ahead.

    Seats are compared by their own latest values, so that a player's optimism cancels out.
    """
    if seats == 1:
        return np.full(len(notes), NOBODY)
    is_valued = notes[:, _VALUE] != _UNVALUED
    own_turns = (is_valued & (notes[:, _MOVER] == seat) for seat in range(seats))
    values = np.column_stack([_latest(notes[:, _VALUE], turns, 0) for turns in own_turns])
    leads, clear = np.diff(np.sort(values)[:, -2:])[:, 0], _CLEAR_LEAD
    if is_estimated:
        # A game's own estimate is no chance of winning, and may fill little of the scale.
        usual = np.sort(leads[(leads > 0) & (np.abs(values).max(axis=1) < _SURE_WIN)])
        clear = min(clear, usual[len(usual) // 3]) if len(usual) else clear
    return _latest(values.argmax(axis=1), leads >= clear, NOBODY)


def _latest(values: Array, is_new: Array, before: int) -> Array:
    """Return at each turn the latest value marked by `is_new`, or `before` until there is one."""
    source = np.maximum.accumulate(np.where(is_new, np.arange(len(values)), -1))
    return np.where(source >= 0, values[source], before)


def _lead_summary(leaders: Array, winner: int) -> tuple[int, float, Array]:
    """Return a game's lead changes, the share of it played until it was decided, and its leaders.

    There is one leader for each of the `STAGES`.
    """
    whole = np.append(leaders, winner)
    changes = np.count_nonzero(np.diff(whole[whole != NOBODY]))
    open_turns = np.flatnonzero(leaders != winner).max(initial=-1) + 1
    decided = np.nan if winner == NOBODY else open_turns / max(1, len(leaders))
    stages = np.maximum(0, np.arange(1, STAGES + 1) * len(leaders) // STAGES - 1)
    return int(changes), decided, whole[stages]
