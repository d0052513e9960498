"""Choosing among players whose scores are noisy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ludogen.agents.evolution.scoring import Contender, Scoring
from ludogen.agents.stats.ranking import lead_in_errors
from ludogen.agents.workers import Workers
from ludogen.games.core.jit import Array

# A lead of so many standard errors needs no more games.
_CLEAR_LEAD = 1.0
_CLEAR_WIN = 3.0


@dataclass(frozen=True)
class Shortlist:
    points: list[Array]
    """For each candidate, [deal]. All start with the same deals, and close calls have more."""

    order: list[int]
    """The candidates, best first."""


def rank_candidates(
    scoring: Scoring,
    candidates: Sequence[Contender],
    contenders: int,
    keep: int,
    deals: int,
    rounds: int,
    workers: Workers,
) -> Shortlist:
    """Score all; then give more rounds to those of the first `contenders` that are near the cut.

    One that is clearly above or below the cut stays there, so that scores from different deals
    are never compared.
    """
    points = [np.zeros(0, np.int16) for _ in candidates]
    above: list[int] = []
    below: list[int] = []
    playing = list(range(len(candidates)))
    for round_number in range(rounds):
        part = range(round_number * deals, (round_number + 1) * deals)
        played = scoring.play([candidates[index] for index in playing], part, workers)
        for index, more in zip(playing, played, strict=True):
            points[index] = np.concatenate([points[index], more.T.ravel()])
        ranked = sorted((i for i in playing if i < contenders), key=lambda i: -points[i].sum())
        safe, playing, out = _split_at_cut(ranked, keep - len(above), points)
        above, below = above + safe, out + below
        if not playing:
            break
    return Shortlist(points, above + playing + below)


def _split_at_cut(
    ranked: list[int], places: int, points: list[Array]
) -> tuple[list[int], list[int], list[int]]:
    """Those clearly in the first `places`, the close calls, and those clearly out."""
    if not 0 < places < len(ranked):
        return ranked[:places], [], ranked[places:]

    def is_clear(better: int, worse: int) -> bool:
        return lead_in_errors(points[better] - points[worse]) >= _CLEAR_LEAD

    last_in, first_out = ranked[places - 1], ranked[places]
    safe = [index for index in ranked[:places] if is_clear(index, first_out)]
    out = [index for index in ranked[places:] if is_clear(last_in, index)]
    return safe, [index for index in ranked if index not in safe + out], out


def passes_gating(
    scoring: Scoring, challenger: Array, deals: int, rounds: int, lead: float, workers: Workers
) -> tuple[bool, int]:
    """Whether a challenger beats the one opponent of `scoring`, and the deals that it took to tell.

    It must lead by `lead` standard errors after the last round; before, only a rout or being
    behind ends the test.
    """
    differences = np.zeros(0, np.int16)
    for round_number in range(rounds):
        part = range(round_number * deals, (round_number + 1) * deals)
        points = scoring.play([challenger], part, workers)[0, 0]
        differences = np.concatenate([differences, points - scoring.most_points // 2])
        errors = lead_in_errors(differences)
        if errors <= 0 or errors >= max(lead, _CLEAR_WIN):
            break
    return errors > 0 and errors >= lead, len(differences)
