"""The tallies of tournaments between players whose true strengths are known."""

from itertools import combinations

import numpy as np

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.stats.tally import Tally


def round_robin(leads, deals, rng):
    """`leads` is [player, rival], in Elo."""
    tables, tallies = list(combinations(range(len(leads)), 2)), []
    for table in tables:
        wins = rng.random(2 * deals) < 1 / (1 + 10 ** (-leads[table] / 400))
        first_seat_wins = wins == (np.arange(2 * deals) % 2 == 0)
        places = np.stack([~first_seat_wins, first_seat_wins], axis=1).astype(np.int64)
        numbers = np.arange(2 * deals)
        tallies.append(Tally.of(0, np.array([[0, 1], [1, 0]]), Outcomes(places, numbers, numbers)))
    return tables, tallies
