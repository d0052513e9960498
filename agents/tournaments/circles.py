"""Players that beat each other in a circle, which no ratings can describe."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ludogen.agents.stats.elo import Z_95, estimate_score
from ludogen.agents.stats.ratings import sum_by_pair
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.tournament import Table
from ludogen.games.core.jit import Array

# Among hundreds of pairs, leads that are only 95% sure would close a circle by luck.
_Z_99 = 2.575829


def find_circles(
    tables: Sequence[Table], tallies: Sequence[Tally], players: int
) -> list[tuple[int, ...]]:
    """Among the first `players`. In each, one clearly beat the next, and the last the first.

    Everyone who is in any circle is in one of these.
    """
    beats, circles = _clear_leads(tables, tallies)[:players, :players], list[tuple[int, ...]]()
    for player in range(players):
        is_new = not any(player in circle for circle in circles)
        if is_new and (circle := _shortest_circle(beats, player)):
            circles.append(circle)
    return circles


def _clear_leads(tables: Sequence[Table], tallies: Sequence[Tally]) -> Array:
    """[player, rival]. The errors of the tables at which two met add up as variances do."""
    seated = np.array(tables)
    leads = [_shares(tally) - 0.5 for tally in tallies]
    variances = [np.full(tally.duels.shape, _variance(tally)) for tally in tallies]
    return sum_by_pair(seated, leads) > _Z_99 * np.sqrt(sum_by_pair(seated, variances))


def _shares(tally: Tally) -> Array:
    return tally.duels / (2 * tally.games)


def _variance(tally: Tally) -> float:
    """Of one player's share against another. With more seats, only its limit is known."""
    if len(tally.duels) > 2:
        return 0.25 / tally.deals
    return (estimate_score(tally.deal_points[0].tolist())[1] / Z_95) ** 2


def _shortest_circle(beats: Array, first: int) -> tuple[int, ...] | None:
    chains, seen = deque[tuple[int, ...]]([(first,)]), {first}
    while chains:
        chain = chains.popleft()
        if beats[chain[-1], first]:
            return chain
        beaten = sorted(set(np.flatnonzero(beats[chain[-1]]).tolist()) - seen)
        seen.update(beaten)
        chains.extend((*chain, rival) for rival in beaten)
    return None
