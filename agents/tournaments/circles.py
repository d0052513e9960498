"""Players that beat each other in a circle, which no ratings can describe."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ludogen.agents.stats.elo import Z_95
from ludogen.agents.stats.evidence import Evidence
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
    """[player, rival]."""
    meetings = defaultdict[tuple[int, int], list[tuple[Tally, int, int]]](list)
    for table, tally in zip(tables, tallies, strict=True):
        for own, rival in combinations(range(len(table)), 2):
            meetings[table[own], table[rival]].append((tally, own, rival))
    beats = np.zeros((np.max(tables) + 1,) * 2, np.bool_)
    for (player, rival), met in meetings.items():
        lead, doubt = _lead(met)
        beats[player, rival], beats[rival, player] = lead > doubt, -lead > doubt
    return beats


def _lead(met: Sequence[tuple[Tally, int, int]]) -> tuple[float, float]:
    """One's share of the points against another, less a half, and its error."""
    evidence = Evidence([(tally, own) for tally, own, _ in met])
    found = evidence.estimate_against([rival for *_, rival in met])
    score = found.score if found.adjusted_score is None else found.adjusted_score
    return score - 0.5, (found.adjusted_error or found.score_error) * _Z_99 / Z_95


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
