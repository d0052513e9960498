"""What must be known before the figures of a match or a tournament are believed."""

import math
from collections.abc import Sequence
from typing import Any

from ludogen.agents.stats.tally import Tally
from ludogen.cluster.store.results import PlayerResult


def caveats(
    players: Sequence[PlayerResult], tallies: Sequence[Tally], is_exhausted: bool = False
) -> dict[str, Any]:
    """Some fields of `ContestStatus`."""
    forfeits = [_forfeit_warning(player) for player in players if _forfeits_decide(player)]
    repeated = sum(tally.repeats.deals for tally in tallies) * math.factorial(len(tallies[0].duels))
    repeats = [_repeat_warning(repeated, tallies, is_exhausted)] if repeated else []
    warnings = (*forfeits, *repeats)
    return {"repeated_games": repeated, "decided_by_forfeits": bool(forfeits), "warnings": warnings}


def _forfeited(player: PlayerResult) -> tuple[int, int]:
    """Of all its games."""
    return sum(one.games for one in player.forfeits), player.wins + player.draws + player.losses


def _forfeits_decide(player: PlayerResult) -> bool:
    """Whether winning those games would have taken it out of its interval, or ahead."""
    lost, games = _forfeited(player)
    if not lost:
        return False
    error = min(player.score_error, player.adjusted_error or 1)
    return lost / games >= error or player.score <= 0.5 < player.score + lost / games


def _forfeit_warning(player: PlayerResult) -> str:
    lost, games = _forfeited(player)
    return (
        f"Forfeits decide this result: {player.name} forfeited {lost:,} of its {games:,} games, "
        "so the figures do not show how well it plays."
    )


def _repeat_warning(repeated: int, tallies: Sequence[Tally], is_exhausted: bool) -> str:
    games = sum(tally.games for tally in tallies)
    ended = " The test has ended, since more of them could not decide it." * is_exhausted
    return (
        f"{repeated:,} of the {games:,} games only repeat others, since nothing in their deals is "
        f"random. Intervals and tests count each such deal once.{ended} Give more --openings, or "
        "use --opening-plies without them."
    )
